// The interfaces of a track bed or a pavement on the radargram, and the tool that redraws, re-tracks or erases a stretch.
import { filled } from "../js/words.js";
import { length } from "../js/units.js";
import { api, say } from "./api.js";
import { outline } from "./boxes.js";

const COLOURS = ["#ff9a3d", "#00c8ff"];
const CORRECTED = "#35e08a";
const DOUBTFUL = 0.5; // Under this confidence an interface is dashed.
const STEP = 4; // pixels

/** A course across the picture, from points that are dragged, clicked or stepped to. */
class CourseTool {
  points = [];

  constructor(stage, onUse) {
    Object.assign(this, { stage, onUse });
  }

  grab(at) {
    this.onUse(this);
    this.drag(at);
  }

  drag(at) {
    const { size } = this.stage;
    const point = this.stage.toPicture(at).map((value, axis) => Number(Math.min(Math.max(value, 0), size[axis] - 1).toFixed(2)));
    const apart = ([trace]) => Math.abs(this.stage.toScreen([trace, 0])[0] - at[0]) >= STEP;
    this.points = [...this.points.filter(apart), point];
    this.stage.redraw();
  }

  nudge([right, down], isNew) {
    const { left, top, width, height } = this.stage.area;
    const last = isNew ? this.points.at(-1) : this.points.pop();
    const [x, y] = last ? this.stage.toScreen(last) : [left + width / 2, top + height / 2];
    this.grab([x + right * STEP * (isNew ? 8 : 2), y + down * STEP]);
  }

  draw(pen) {
    const path = new Path2D();
    for (const point of this.points.toSorted(([a], [b]) => a - b)) path.lineTo(...this.stage.toScreen(point));
    if (this.points.length) path.rect(...this.stage.toScreen(this.points.at(-1)).map((value) => value - 2), 4, 4);
    outline(pen, path, "#fff", 2);
  }
}

export class Interfaces {
  #part = document.getElementById("interfaces");
  #turn = 0;
  #window;

  constructor(panes) {
    this.panes = panes;
    if (!this.#part) return;
    [this.form, this.news] = ["form", "[role=status]"].map((name) => this.#part.querySelector(name));
    this.#named("shown").addEventListener("change", () => this.#redraw());
    this.#named("start")?.addEventListener("click", () => this.#edit(true));
    this.#named("cancel")?.addEventListener("click", () => this.#edit(false));
    this.#named("undo")?.addEventListener("click", () => this.#send("DELETE", `layer-corrections/${this.#latest}/`));
    this.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save(event.submitter.value);
    });
  }

  async load(from, to) {
    if (!this.#part) return;
    const mine = ++this.#turn;
    this.#window = [from, to];
    const asked = this.panes.map(({ line }) => api("GET", `interfaces/${line.id}/?first=${from}&last=${to}`));
    const answers = await Promise.all(asked).catch((error) => say(this.news, error.message));
    if (mine !== this.#turn || !answers) return;
    this.panes.forEach((pane, index) => (pane.layers = answers[index]));
    const notes = answers.flatMap((one) => [...one.notes, one.is_too_long ? this.#part.dataset.tooLong : ""]);
    say(document.getElementById("interface-notes"), [...new Set(notes)].join(" ").trim());
    this.#named("undo")?.toggleAttribute("hidden", !this.#latest);
    this.#part.dataset.ready = "";
    this.#redraw();
  }

  draw(pen, { stage, layers }) {
    if (!layers || !this.#named("shown").checked) return;
    for (const [index, { samples, confidence, is_corrected }] of [...layers.interfaces.entries()].reverse()) {
      const [sure, doubtful, corrected] = [new Path2D(), new Path2D(), new Path2D()];
      let before = null;
      for (let at = 1; at < samples.length; at++) {
        const isGap = samples[at] === null || samples[at - 1] === null;
        const path = isGap ? null : is_corrected[at] ? corrected : confidence[at] < DOUBTFUL ? doubtful : sure;
        if (path !== before) path?.moveTo(...stage.toScreen([layers.traces[at - 1], samples[at - 1]]));
        path?.lineTo(...stage.toScreen([layers.traces[at], samples[at]]));
        before = path;
      }
      outline(pen, sure, COLOURS[index], 1.5);
      outline(pen, corrected, CORRECTED, 1.5);
      pen.setLineDash([3, 4]);
      outline(pen, doubtful, COLOURS[index], 1.5);
      pen.setLineDash([]);
    }
  }

  /** Says what was tracked at a trace. */
  read({ layers }, trace) {
    if (!layers?.traces.length) return;
    const away = (index) => Math.abs(layers.traces[index] - trace);
    const at = layers.traces.reduce((best, _, index) => (away(index) < away(best) ? index : best), 0);
    const { reading, corrected, gap } = this.#part.dataset;
    const said = layers.interfaces.map(({ title, depth_m, sources, confidence, is_corrected }) =>
      filled(depth_m[at] === null ? gap : is_corrected[at] ? corrected : reading, {
        title,
        depth: length(depth_m[at], 3),
        source: layers.sources[sources[at]],
        confidence: confidence[at],
      }),
    );
    this.#named("reading").innerText = said.join("\n");
  }

  get #latest() {
    return Math.max(0, ...this.panes.flatMap(({ layers }) => layers.corrections.map(({ id }) => id)));
  }

  #named(name) {
    return this.#part.querySelector(`[name=${name}]`);
  }

  #redraw() {
    for (const { stage } of this.panes) stage.redraw();
  }

  #edit(isOn) {
    if (isOn && this.panes.some(({ stage }) => stage.tool)) return;
    const clearOthers = (used) => {
      for (const { stage } of this.panes) if (stage.tool !== used) stage.tool.points = [];
      this.#redraw();
    };
    for (const { stage } of this.panes) {
      stage.tool = isOn ? new CourseTool(stage, clearOthers) : null;
      stage.canvas.classList.toggle("editing", isOn);
    }
    [this.form.hidden, this.#named("start").hidden] = [!isOn, isOn];
    say(this.news);
    this.panes[0].stage.canvas.focus({ preventScroll: true });
    this.#redraw();
  }

  async #save(kind) {
    const pane = this.panes.find(({ stage }) => stage.tool.points.length > 1);
    if (!pane) return say(this.news, this.#part.dataset.drawFirst);
    const sent = { line: pane.line.id, measure: this.form.elements.measure.value, kind, points: pane.stage.tool.points };
    if (!(await this.#send("POST", "layer-corrections/", sent))) return;
    this.#edit(false);
    say(this.news, this.#part.dataset.saved);
  }

  async #send(...request) {
    this.#part.inert = true;
    try {
      await api(...request);
      await this.load(...this.#window);
      say(this.news);
      return true;
    } catch (error) {
      say(this.news, error.message);
    } finally {
      this.#part.inert = false;
    }
  }
}
