// A canvas that pans and zooms over a picture, by mouse, touch and keyboard. It knows nothing of what it shows.

const MOST_PIXELS_TO_A_UNIT = 40;
const CLICK_PIXELS = 4;

/** The part of a picture that is on show, as shares of its width and height. Stages that share one move together. */
export class View extends EventTarget {
  x = [0, 1];
  y = [0, 1];

  set(x, y) {
    const inside = ([from, to]) => {
      const span = to - from;
      const start = span >= 1 ? (1 - span) / 2 : Math.min(Math.max(from, 0), 1 - span);
      return [start, start + span];
    };
    [this.x, this.y] = [inside(x), inside(y)];
    this.dispatchEvent(new Event("change"));
  }
}

/** Sends "pick" and "hover", each with a point of the picture as its detail. */
export class Stage extends EventTarget {
  tool = null; // While set, it takes drags and arrow keys: see BoxTool.
  #pointers = new Map();
  #moved = 0;
  #frame = 0;

  /** `size` is in the picture's units, and `origin` is the coordinate of its top left edge. */
  constructor(canvas, { size, origin = 0, view = new View(), margin = [0, 0, 0, 0], keepShape = false, paint }) {
    super();
    Object.assign(this, { canvas, size, origin, view, margin, keepShape, paint });
    this.#measure();
    view.addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.#resized()).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => this.#down(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#up(event));
    canvas.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.#key(event));
  }

  /** [x0, y0, x1, y1] of what is on show, in the picture's units. */
  get shown() {
    const { left, top, width, height } = this.area;
    return [...this.toPicture([left, top]), ...this.toPicture([left + width, top + height])];
  }

  toScreen([x, y]) {
    const along = (value, axis, [from, to]) => ((value - this.origin) / this.size[axis] - from) / (to - from);
    const { left, top, width, height } = this.area;
    return [left + width * along(x, 0, this.view.x), top + height * along(y, 1, this.view.y)];
  }

  toPicture([x, y]) {
    const at = (share, axis, [from, to]) => this.origin + this.size[axis] * (from + share * (to - from));
    const { left, top, width, height } = this.area;
    return [at((x - left) / width, 0, this.view.x), at((y - top) / height, 1, this.view.y)];
  }

  /** Shows this box, or the whole picture, as nearly as the limits allow. */
  show(box = [this.origin, this.origin, ...this.size.map((size) => size + this.origin)]) {
    const pixels = [this.area.width, this.area.height];
    let scales = [0, 1].map((axis) => pixels[axis] / Math.max(box[axis + 2] - box[axis], 1e-9));
    if (this.keepShape) scales = scales.map(() => Math.min(...scales));
    const middle = [0, 1].map((axis) => (box[axis] + box[axis + 2]) / 2);
    this.#place(scales, middle, [0.5, 0.5]);
  }

  /** About a point of the screen, or else the middle. A picture that keeps its shape takes only the first factor. */
  zoom(across, down = 1, at = this.#middle) {
    const { left, top, width, height } = this.area;
    const [x0, y0, x1, y1] = this.shown;
    const scales = [(across * width) / (x1 - x0), ((this.keepShape ? across : down) * height) / (y1 - y0)];
    this.#place(scales, this.toPicture(at), [(at[0] - left) / width, (at[1] - top) / height]);
  }

  pan(right, down) {
    const moved = ([from, to], share) => [from + share * (to - from), to + share * (to - from)];
    this.view.set(moved(this.view.x, right / this.area.width), moved(this.view.y, down / this.area.height));
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight].map((size) =>
        Math.round(size * devicePixelRatio),
      );
      if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
      const pen = this.canvas.getContext("2d");
      pen.reset();
      pen.scale(devicePixelRatio, devicePixelRatio);
      this.paint(pen);
    });
  }

  /** Runs `draw` with the margins masked. */
  within(pen, draw) {
    pen.save();
    pen.beginPath();
    pen.rect(this.area.left, this.area.top, this.area.width, this.area.height);
    pen.clip();
    draw();
    pen.restore();
  }

  get #middle() {
    return [this.area.left + this.area.width / 2, this.area.top + this.area.height / 2];
  }

  /** Sets the pixels to a unit on each axis, with `point` at those shares of the way across and down. */
  #place(scales, point, shares) {
    const pixels = [this.area.width, this.area.height];
    const whole = pixels.map((length, axis) => length / this.size[axis]);
    const spans = scales.map((scale, axis) => {
      const least = this.keepShape ? Math.min(...whole) : whole[axis];
      const span = whole[axis] / Math.max(Math.min(scale, MOST_PIXELS_TO_A_UNIT), least);
      const from = (point[axis] - this.origin) / this.size[axis] - shares[axis] * span;
      return [from, from + span];
    });
    this.view.set(...spans);
  }

  #measure() {
    const [top, right, bottom, left] = this.margin;
    const [width, height] = [this.canvas.clientWidth - left - right, this.canvas.clientHeight - top - bottom];
    this.area = { left, top, width: Math.max(width, 1), height: Math.max(height, 1) };
  }

  #resized() {
    const before = this.shown;
    this.#measure();
    if (this.keepShape && this.canvas.clientWidth) this.show(before);
    this.redraw();
  }

  #tell(name, at) {
    this.dispatchEvent(new CustomEvent(name, { detail: this.toPicture(at) }));
  }

  #down(event) {
    if (event.button) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.#moved = 0;
    if (this.#pointers.size === 1) this.tool?.grab([event.offsetX, event.offsetY]);
  }

  #move({ pointerId, offsetX, offsetY }) {
    const [at, before] = [[offsetX, offsetY], this.#pointers.get(pointerId)];
    if (!before) return this.#tell("hover", at);
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    this.#pointers.set(pointerId, at);
    this.#moved += Math.hypot(at[0] - before[0], at[1] - before[1]);
    if (other) {
      const apart = ([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
      const isUpright = !this.keepShape && Math.abs(at[1] - other[1]) > 2 * Math.abs(at[0] - other[0]);
      const factor = apart(at) / apart(before);
      this.zoom(isUpright ? 1 : factor, isUpright ? factor : 1, other);
    } else if (!this.tool) this.pan(before[0] - at[0], before[1] - at[1]);
    else if (this.#moved >= CLICK_PIXELS) this.tool.drag(at);
  }

  #up({ pointerId, offsetX, offsetY }) {
    if (!this.#pointers.delete(pointerId) || this.#moved >= CLICK_PIXELS || this.tool) return;
    this.#tell("hover", [offsetX, offsetY]);
    this.#tell("pick", [offsetX, offsetY]);
  }

  #wheel(event) {
    event.preventDefault();
    const { deltaX, deltaY, deltaMode, shiftKey, offsetX, offsetY } = event;
    if (!shiftKey && Math.abs(deltaX) > Math.abs(deltaY)) return this.pan(deltaX, 0);
    const factor = 2 ** (-(deltaY || deltaX) / (deltaMode ? 8 : 250));
    const isDown = shiftKey && !this.keepShape;
    this.zoom(isDown ? 1 : factor, isDown ? factor : 1, [offsetX, offsetY]);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const { width, height } = this.area;
    const zoom = { "+": [1.5], "=": [1.5], "-": [1 / 1.5], "]": [1, 1.5], "[": [1, 1 / 1.5] }[event.key];
    const pages = { PageUp: -0.9, PageDown: 0.9 }[event.key];
    if (way && this.tool) this.tool.nudge(way, event.shiftKey);
    else if (way) this.pan((way[0] * width) / 8, (way[1] * height) / 8);
    else if (pages) this.pan(pages * width, 0);
    else if (zoom) this.zoom(...zoom);
    else if (event.key === "Home") this.show();
    else return;
    event.preventDefault();
    this.#tell("hover", this.#middle);
  }
}
