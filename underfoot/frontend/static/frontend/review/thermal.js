// A thermal frame, drawn from its sensor's values: an adjustable range, a reading, and a spot's contrast.
import { respond } from "../js/map/asking.js";
import { filled } from "../js/words.js";
import { outline } from "./boxes.js";
import { numbers, remember, settled } from "./viewing.js";

const STEPS = 1000; // of the sliders, from the frame's lowest value to its highest
const TAIL = 0.005; // of the pixels, left outside a fitted range at each end
const STRAY = 0.0001; // likewise, outside the sliders' reach: a few dead pixels would take up most of it
const SCATTER_TO_MAD = 1.4826;

const at = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];
const grown = ([x0, y0, x1, y1]) => [2 * x0 - x1, 2 * y0 - y1, 2 * x1 - x0, 2 * y1 - y0];

/** 256 colours, as they lie in an ImageData. */
function colourTable(colours) {
  const pen = new OffscreenCanvas(256, 1).getContext("2d");
  pen.fillStyle = pen.createLinearGradient(0, 0, 256, 0);
  colours.forEach((colour, index) => pen.fillStyle.addColorStop(index / (colours.length - 1), colour));
  pen.fillRect(0, 0, 256, 1);
  return new Uint32Array(pen.getImageData(0, 0, 256, 1).data.buffer);
}

export class Thermal {
  #canvas = document.createElement("canvas");
  #cursor = null;
  #values = null;

  constructor(stage, form, palettes) {
    Object.assign(this, { stage, form, palettes, controls: form.elements });
  }

  /** What to draw in place of the camera's own picture; or null. */
  get picture() {
    return this.#values && this.controls.palette.value ? this.#canvas : null;
  }

  async open() {
    const { form, controls, stage } = this;
    const answer = await respond(form.dataset.values);
    [this.#canvas.width, this.#canvas.height] = JSON.parse(answer.headers.get("X-Size"));
    this.#values = new Float32Array(await answer.arrayBuffer());
    const all = this.#within([0, 0, ...stage.size]);
    [this.least, this.most] = [at(all, STRAY), at(all, 1 - STRAY)];
    const decimals = Math.max(0, Math.min(Math.ceil(-Math.log10((this.most - this.least || 1) / 100)), 4));
    this.say = (value, signDisplay) => value.toLocaleString("en", { maximumFractionDigits: decimals, signDisplay });
    const query = new URLSearchParams(location.search);
    if ([...controls.palette.options].some(({ value }) => value === query.get("colours"))) controls.palette.value = query.get("colours");
    this.#setRange(numbers(query.get("range"), 2) ?? [at(all, TAIL), at(all, 1 - TAIL)]);
    const keep = settled(() => remember({ range: this.#range.join("_"), colours: controls.palette.value }));
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => {
      const { low, high } = controls;
      if (low.valueAsNumber >= high.valueAsNumber) target.valueAsNumber = target === low ? high.valueAsNumber - 1 : low.valueAsNumber + 1;
      this.#colour();
      keep();
    });
    controls.fit.addEventListener("click", () => {
      const shown = this.#within(stage.shown);
      if (shown.length) this.#setRange([at(shown, TAIL), at(shown, 1 - TAIL)]);
      keep();
    });
    stage.addEventListener("hover", ({ detail }) => {
      this.#cursor = detail;
      stage.redraw();
    });
    form.ariaBusy = false;
  }

  /** Outlines the spot under the cursor with its surroundings, and gives the readings of it and of a finding's box. */
  draw(pen, box) {
    if (!this.#values) return;
    const { controls, stage } = this;
    const [x, y] = this.#cursor ?? [-1, -1];
    const [value] = this.#within([x, y, x, y]);
    const half = (controls.spot.valueAsNumber * stage.size[0]) / this.#canvas.width / 2;
    const spot = value !== undefined && [x - half, y - half, x + half, y + half];
    controls.reading.value = spot ? filled(controls.reading.dataset.text, { value: this.say(value) }) : controls.reading.dataset.empty;
    this.#tell(controls.contrast, spot);
    this.#tell(controls.boxed, box);
    for (const edges of spot && !stage.tool ? [spot, grown(spot)] : []) {
      const [[left, top], [right, bottom]] = [stage.toScreen(edges), stage.toScreen(edges.slice(2))];
      const path = new Path2D();
      path.rect(left, top, right - left, bottom - top);
      outline(pen, path, "#fff", edges === spot ? 1 : 0.5);
    }
  }

  /** The median in a box against that round it, and how that compares with the scatter of the surroundings. */
  #tell(output, box) {
    const [inner, around] = box ? [this.#within(box), this.#within(grown(box), box)] : [[], []];
    if (!inner.length || !around.length) return (output.value = "");
    const usual = at(around, 0.5);
    const difference = at(inner, 0.5) - usual;
    const scatter = SCATTER_TO_MAD * at(around.map((value) => Math.abs(value - usual)).sort(), 0.5);
    output.value = filled(output.dataset.text, { difference: this.say(difference, "exceptZero"), scatter: this.say(scatter) });
  }

  /** The known values in a box of the picture's pixels, less those in a hole, in rising order. */
  #within(box, hole = [-1, -1, -1, -1]) {
    const { width, height } = this.#canvas;
    const cells = (edges) => edges.map((edge, side) => Math.floor((edge * [width, height][side % 2]) / this.stage.size[side % 2]));
    const [[left, top, right, bottom], [x0, y0, x1, y1]] = [cells(box), cells(hole)];
    const found = [];
    for (let row = Math.max(top, 0); row <= Math.min(bottom, height - 1); row++)
      for (let column = Math.max(left, 0); column <= Math.min(right, width - 1); column++) {
        const value = this.#values[row * width + column];
        if (!Number.isNaN(value) && (row < y0 || row > y1 || column < x0 || column > x1)) found.push(value);
      }
    return Float32Array.from(found).sort();
  }

  get #range() {
    const { low, high } = this.controls;
    return [low, high].map(({ valueAsNumber }) => Number((this.least + (valueAsNumber / STEPS) * (this.most - this.least)).toPrecision(7)));
  }

  #setRange(ends) {
    const [low, high] = ends.map((value) => Math.round((STEPS * (value - this.least)) / (this.most - this.least || 1)));
    this.controls.low.valueAsNumber = Math.min(low, STEPS - 1);
    this.controls.high.valueAsNumber = Math.max(high, this.controls.low.valueAsNumber + 1);
    this.#colour();
  }

  #colour() {
    const [{ controls }, [low, high]] = [this, this.#range];
    const colours = this.palettes[controls.palette.value];
    controls.low.ariaValueText = controls.lowest.value = this.say(low);
    controls.high.ariaValueText = controls.highest.value = this.say(high);
    this.form.querySelector(".ramp").style.background = colours ? `linear-gradient(to right, ${colours})` : "";
    for (const name of ["low", "high", "fit"]) controls[name].disabled = !colours;
    if (colours) {
      const [table, image] = [colourTable(colours), new ImageData(this.#canvas.width, this.#canvas.height)];
      const [pixels, gain] = [new Uint32Array(image.data.buffer), 255 / (high - low || 1)];
      this.#values.forEach((value, index) => (pixels[index] = table[Math.round(Math.min(Math.max((value - low) * gain, 0), 255))] ?? 0));
      this.#canvas.getContext("2d").putImageData(image, 0, 0);
    }
    this.stage.redraw();
  }
}
