// A hyperbola that is dragged over an echo to read the velocity above it, and the form that puts that velocity to use.
import { UNIT, length } from "../js/units.js";
import { gettext } from "../js/words.js";
import { api, say } from "./api.js";
import { stationOf, valueAt } from "./axes.js";
import { outline } from "./boxes.js";

const [SLOWEST, FASTEST, LIGHT] = [0.02, 0.3, 0.299792458]; // m/ns
const GRIP = 16; // pixels round the apex
const USED = {
  finding: (values) => gettext("The finding now has {velocity}.", values),
  line: (values) => gettext("The line now has {velocity}. Its settings page can take that back.", values),
  survey: (values) => gettext("The survey now has {velocity}. Its settings page can take that back.", values),
};
const [form, opener, news] = ["fitting", "fit", "news"].map((id) => document.getElementById(id));

/** A stage's tool. The echo is that of a thin target, with the antennas one behind the other. */
class Curve {
  #isMoving = false;

  constructor(pane, apex, velocity, onChange) {
    Object.assign(this, { pane, stage: pane.stage, apex, velocity, onChange });
  }

  depth(velocity = this.velocity) {
    const { surface_sample: surface, interval_ns: interval, separation_m: separation } = this.pane.line.geometry;
    const slant = (Math.max(this.apex[1] - surface, 0) * interval * velocity) / 2;
    return Math.sqrt(Math.max(slant ** 2 - (separation / 2) ** 2, 0));
  }

  sampleAt(trace, velocity = this.velocity) {
    const { interval_ns: interval, separation_m: separation } = this.pane.line.geometry;
    const [depth, away] = [this.depth(velocity), this.#metres(trace) - this.#metres(this.apex[0])];
    const path = (x) => Math.hypot(x - separation / 2, depth) + Math.hypot(x + separation / 2, depth);
    return this.apex[1] + (path(away) - path(0)) / velocity / interval;
  }

  grab(at) {
    const [x, y] = this.stage.toScreen(this.apex);
    this.#isMoving = Math.hypot(at[0] - x, at[1] - y) < GRIP || at[1] < y;
  }

  /** Below the apex, the curve is made to pass through the pointer. */
  drag(at) {
    const [trace, sample] = this.stage.toPicture(at);
    if (this.#isMoving) return this.set({ apex: [trace, sample] });
    let [slow, fast] = [SLOWEST, FASTEST];
    while (fast - slow > 1e-5) {
      if (this.sampleAt(trace, (slow + fast) / 2) > sample) slow = (slow + fast) / 2;
      else fast = (slow + fast) / 2;
    }
    this.set({ velocity: slow });
  }

  nudge([right, down], isWidening) {
    const [x, y] = this.stage.toScreen(this.apex);
    if (isWidening) this.set({ velocity: this.velocity * 1.01 ** (right - down) });
    else this.set({ apex: this.stage.toPicture([x + 2 * right, y + 2 * down]) });
  }

  set({ apex = this.apex, velocity = this.velocity }) {
    this.apex = apex.map((value, axis) => Math.min(Math.max(value, 0), this.stage.size[axis] - 1));
    this.velocity = Math.min(Math.max(velocity, SLOWEST), FASTEST);
    this.stage.redraw();
    this.onChange();
  }

  draw(pen) {
    const [{ stage }, path] = [this, new Path2D()];
    for (let x = stage.area.left; x <= stage.area.left + stage.area.width; x += 2) {
      const [trace] = stage.toPicture([x, 0]);
      path.lineTo(...stage.toScreen([trace, this.sampleAt(trace)]));
    }
    const [x, y] = stage.toScreen(this.apex);
    path.moveTo(x + 6, y);
    path.arc(x, y, 6, 0, 2 * Math.PI);
    outline(pen, path, "#fff", 1.5);
  }

  #metres(trace) {
    const { stations } = this.pane.along;
    return valueAt(stations.position_m, stationOf(stations, trace));
  }
}

export class Hyperbola {
  #active = null; // The pane that was last used.
  #curve = null;

  /** `reload` fetches the lines and their findings again. */
  constructor(panes, picking, reload) {
    Object.assign(this, { panes, picking, reload });
    const { velocity, close } = form.elements;
    opener.addEventListener("click", () => this.#open());
    close.addEventListener("click", () => this.#close());
    velocity.addEventListener("change", () => this.#curve.set({ velocity: velocity.valueAsNumber * UNIT.size_m || undefined }));
    // Enter in the field must not press the first of the buttons that change depths.
    velocity.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.#curve.stage.canvas.focus({ preventScroll: true });
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#use(event.submitter);
    });
  }

  watch(pane) {
    if (!pane.line.geometry) return;
    this.#active ??= pane;
    opener.hidden = false;
    pane.stage.canvas.addEventListener("focus", () => (this.#active = pane));
  }

  /** On the chosen finding, if it is in view; or else in the middle. */
  #open() {
    const isChosen = ({ id }) => id === this.picking.chosen?.id;
    const pane = this.panes.find(({ line, findings }) => line.geometry && findings.some(isChosen)) ?? this.#active;
    if (!pane.along) return;
    const [finding, [first, top, last, bottom]] = [pane.findings.find(isChosen), pane.stage.shown];
    const apex = finding?.apex ?? [(first + last) / 2, top + (bottom - top) / 3];
    const velocity = finding?.velocity_m_per_ns ?? pane.line.depth.velocity_m_per_ns;
    pane.stage.tool = this.#curve = new Curve(pane, apex, velocity, () => this.#read());
    pane.stage.canvas.classList.add("editing");
    form.elements.finding?.toggleAttribute("disabled", !finding);
    form.hidden = false;
    say(form.querySelector(".error"));
    say(news);
    this.#curve.set({});
    pane.stage.canvas.focus({ preventScroll: true });
  }

  #read() {
    const [{ velocity }, depth] = [this.#curve, this.#curve.depth()];
    form.elements.velocity.value = (velocity / UNIT.size_m).toFixed(4);
    form.elements.reading.value = gettext("Permittivity {permittivity}; {depth} deep", {
      permittivity: ((LIGHT / velocity) ** 2).toFixed(1),
      depth: length(depth, depth < 0.2 ? 3 : 2),
    });
  }

  #close() {
    const { stage } = this.#curve;
    stage.tool = null;
    stage.canvas.classList.remove("editing");
    form.hidden = true;
    stage.redraw();
    stage.canvas.focus({ preventScroll: true });
  }

  async #use(button) {
    const [{ picking }, { pane }] = [this, this.#curve];
    const setup = { velocity_m_per_ns: Number(this.#curve.velocity.toFixed(4)) };
    button.disabled = true;
    try {
      if (button.name === "finding") {
        const version = Number(document.getElementById("chosen").firstElementChild?.dataset.version);
        const review = await api("POST", `findings/${picking.chosen.id}/velocity/`, { ...setup, version });
        picking.made(review.version, pane, "velocity");
      } else await api("POST", `surveys/${pane.line.survey}/setup/`, { setup, ...(button.name === "line" && { lines: [pane.line.id] }) });
      await this.reload();
      this.#close();
      await picking.choose(this.panes.flatMap(({ findings }) => findings).find(({ id }) => id === picking.chosen?.id));
      say(news, USED[button.name]({ velocity: `${length(setup.velocity_m_per_ns, 4)}/ns` }));
    } catch (error) {
      say(form.querySelector(".error"), error.message);
    }
    button.disabled = false;
  }
}
