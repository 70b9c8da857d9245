// The strip chart: lanes of marks along a stretch of a centre-line. It draws and listens; its owner says which stretch.
import { element } from "../dom.js";
import { asker } from "./asking.js";
import { Profiles } from "./profiles.js";

const TICK_ROOM = 120; // pixels
const LEAST_DRAG = 6;

export class Strip {
  #ask = asker("json");
  #selected = "";
  #stretch = [0, 1];

  /** It calls onSelect(key, metres) for a click, onStretch(from, to) for a drag or a key, and onPoint(metres or null). */
  constructor(container, url, listeners) {
    Object.assign(this, { container, url, ...listeners });
    this.profiles = container.dataset.layers ? new Profiles(container.dataset.layers) : null;
    this.titles = element("div", "strip-titles");
    this.lanes = element("div", "");
    this.cursor = Object.assign(element("div", "strip-cursor"), { hidden: true });
    this.plot = element("div", "strip-plot", this.lanes, this.cursor);
    container.replaceChildren(this.titles, this.plot);
    this.plot.addEventListener("pointerdown", (event) => this.#press(event));
    this.plot.addEventListener("pointermove", (event) => this.#move(event));
    this.plot.addEventListener("pointerup", (event) => this.#release(event));
    this.plot.addEventListener("pointercancel", () => this.#leave());
    this.plot.addEventListener("pointerleave", () => this.#leave());
    container.addEventListener("keydown", (event) => this.#key(event));
  }

  async show([from_m, to_m], filters, styles) {
    const ticks = Math.max(Math.floor(this.plot.clientWidth / TICK_ROOM), 3);
    const query = new URLSearchParams([...filters, ...Object.entries({ from_m, to_m, ticks })]);
    const asked = [this.#ask(`${this.url}?${query}`), this.profiles?.rows([from_m, to_m], filters)];
    const [strip, profiles = () => []] = await Promise.all(asked);
    if (!strip || !profiles) return;
    this.#stretch = [strip.from_m, strip.to_m];
    const lanes = strip.lanes.map(({ marks }) =>
      element("div", "strip-lane", ...marks.map((mark) => this.#mark(mark, styles[mark.style]))),
    );
    const axis = element("div", "strip-axis", ...strip.ticks.map((tick) => this.#tick(tick)));
    this.titles.replaceChildren(...strip.lanes.map(({ title }) => element("div", "", title)));
    for (const [title, drawing, height] of profiles(this.#stretch)) {
      this.titles.append(element("div", `strip-title ${height}`, title));
      lanes.push(element("div", `strip-profile ${height}`, drawing));
    }
    this.lanes.replaceChildren(...lanes, axis);
    this.select(this.#selected);
  }

  select(key) {
    this.#selected = key;
    for (const mark of this.lanes.querySelectorAll("[data-key]"))
      mark.classList.toggle("chosen", mark.dataset.key === key);
  }

  /** Puts the cursor at a distance, or over a stretch. With null, takes it away. */
  point(metres, other = metres) {
    this.cursor.hidden = metres === null;
    if (metres !== null) this.#span(this.cursor, Math.min(metres, other), Math.max(metres, other));
  }

  #share(metres) {
    const [from, to] = this.#stretch;
    return Math.min(Math.max((metres - from) / (to - from), 0), 1);
  }

  #span(made, from, to) {
    made.style.left = `${this.#share(from) * 100}%`;
    made.style.width = `${(this.#share(to) - this.#share(from)) * 100}%`;
    return made;
  }

  #mark({ from_m, to_m, style, title, id }, { colour }) {
    const made = Object.assign(element("div", `strip-mark ${style}`), { title });
    made.style.setProperty("--colour", colour);
    if (id) made.dataset.key = `${style.split(" ")[0]}=${id}`;
    if (style === "structure") made.append(title);
    return this.#span(made, from_m, to_m);
  }

  #tick({ at_m, label }) {
    const share = this.#share(at_m);
    const made = element("div", share > 0.93 ? "last" : share < 0.04 ? "first" : "", element("span", "", label));
    return this.#span(made, at_m, at_m);
  }

  #metres({ clientX }) {
    const { left, width } = this.plot.getBoundingClientRect();
    const [from, to] = this.#stretch;
    return from + Math.min(Math.max((clientX - left) / width, 0), 1) * (to - from);
  }

  #press(event) {
    if (event.button) return;
    this.pressed = { x: event.clientX, metres: this.#metres(event), key: event.target.dataset.key };
    this.plot.setPointerCapture(event.pointerId);
  }

  #move(event) {
    this.point(this.#metres(event), this.pressed?.metres);
    this.onPoint(this.#metres(event));
  }

  #release(event) {
    if (!this.pressed) return;
    const { x, metres, key } = this.pressed;
    this.#leave();
    if (Math.abs(event.clientX - x) < LEAST_DRAG) this.onSelect(key ?? "", metres);
    else this.onStretch(...[metres, this.#metres(event)].sort((a, b) => a - b));
  }

  #leave() {
    this.pressed = null;
    this.point(null);
    this.onPoint(null);
  }

  #key(event) {
    const [from, to] = this.#stretch;
    const shares = { ArrowLeft: [-0.5, 0.5], ArrowRight: [0.5, 1.5], "+": [0.25, 0.75], "-": [-0.5, 1.5] };
    const wanted = shares[event.key === "=" ? "+" : event.key];
    if (!wanted || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.onStretch(...wanted.map((share) => from + share * (to - from)), event.key.startsWith("Arrow"));
  }
}
