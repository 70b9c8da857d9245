// Findings drawn on a stage, and the tool that draws or adjusts a box.
import { gettext } from "../js/words.js";

const COLOURS = { unreviewed: "#ffb000", confirmed: "#35e08a", rejected: "#b9c2cc", possible: "#ff9de2" };
const DASHES = { rejected: [4, 4], possible: [7, 3] };
const STATES = {
  confirmed: gettext("confirmed"),
  rejected: gettext("rejected"),
  repaired: gettext("repaired"),
  possible: gettext("possible"),
};
const [CURVE, KEYPOINT, INK] = ["#00c8ff", "#ff3d8b", "#1c2530"];
const GRIP = 9; // pixels
const LEAST = 6;

/** [x, y, width, height] on the screen, never too small to see. */
function rectangle(stage, box) {
  const [[x0, y0], [x1, y1]] = [stage.toScreen(box), stage.toScreen(box.slice(2))];
  const [width, height] = [Math.max(x1 - x0, LEAST), Math.max(y1 - y0, LEAST)];
  return [(x0 + x1 - width) / 2, (y0 + y1 - height) / 2, width, height];
}

/** A dark edge keeps a line visible on any ground. */
export function outline(pen, path, colour, width) {
  for (const [strokeStyle, lineWidth] of [
    [`${INK}a0`, width + 2],
    [colour, width],
  ])
    Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
}

export function drawFinding(pen, stage, finding, isChosen) {
  const { box, reference, curve = [], keypoints = [] } = finding;
  const state = finding.is_possible && finding.state !== "rejected" ? "possible" : finding.state;
  const [x, y, width, height] = rectangle(stage, box);
  if (x > stage.canvas.clientWidth || x + width < 0) return;
  const frame = new Path2D();
  frame.rect(x, y, width, height);
  pen.setLineDash(DASHES[state] ?? []);
  outline(pen, frame, COLOURS[state] ?? COLOURS.confirmed, isChosen ? 3 : 1.25);
  pen.setLineDash([]);
  if (width > 24) {
    const path = new Path2D();
    for (const point of curve) path.lineTo(...stage.toScreen(point));
    outline(pen, path, CURVE, 1.5);
    for (const point of keypoints) {
      const dot = new Path2D();
      dot.arc(...stage.toScreen(point), 3, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: KEYPOINT, strokeStyle: "#fff", lineWidth: 1 }).fill(dot);
      pen.stroke(dot);
    }
  }
  if (!isChosen && width < 64) return;
  const text = state === "unreviewed" ? reference : `${reference} ${STATES[state]}`;
  Object.assign(pen, { font: "600 11px system-ui", textAlign: "left", textBaseline: "middle" });
  const top = y - 16 < stage.area.top ? y + height : y - 16;
  Object.assign(pen, { fillStyle: COLOURS[state] ?? COLOURS.confirmed });
  pen.fillRect(x - 1, top, pen.measureText(text).width + 8, 16);
  Object.assign(pen, { fillStyle: INK }).fillText(text, x + 3, top + 8.5);
}

/** The smallest under a point of the picture, so that one inside another can be reached. */
export function findingAt(stage, findings, point) {
  const [x, y] = stage.toScreen(point);
  return findings
    .map((finding) => [finding, rectangle(stage, finding.box)])
    .filter(([, [x0, y0, w, h]]) => x > x0 - 4 && x < x0 + w + 4 && y > y0 - 4 && y < y0 + h + 4)
    .sort(([, a], [, b]) => a[2] * a[3] - b[2] * b[3])[0]?.[0];
}

/** Drag a side or a corner to move it, the inside to move the whole, or anywhere else to draw afresh. */
export class BoxTool {
  #held;

  constructor(stage, box) {
    const [x0, y0, x1, y1] = stage.shown;
    const between = (from, to, share) => from + share * (to - from);
    this.stage = stage;
    this.isFresh = !box; // Until it is first touched, any drag draws it anew.
    this.#set(box ?? [between(x0, x1, 0.45), between(y0, y1, 0.4), between(x0, x1, 0.55), between(y0, y1, 0.6)]);
  }

  grab(at) {
    const [x, y, width, height] = rectangle(this.stage, this.box);
    const edges = [x, y, x + width, y + height];
    const isOn = !this.isFresh && [0, 1].every((i) => at[i] > edges[i] - GRIP && at[i] < edges[i + 2] + GRIP);
    const away = (side) => Math.abs(at[side % 2] - edges[side]);
    const sides = [0, 1].map((i) => (away(i) < away(i + 2) ? i : i + 2)).filter((side) => away(side) < GRIP);
    const from = this.stage.toPicture(at);
    this.#held = isOn
      ? { from, box: this.box, sides: sides.length ? sides : [0, 1, 2, 3] }
      : { from, box: [...from, ...from], sides: [2, 3] };
  }

  drag(at) {
    const [{ from, box, sides }, to] = [this.#held, this.stage.toPicture(at)];
    this.isFresh = false;
    this.#set(box.map((value, side) => value + (sides.includes(side) ? to[side % 2] - from[side % 2] : 0)));
  }

  nudge(way, resize) {
    const [from, to] = [this.stage.toPicture([0, 0]), this.stage.toPicture(way.map((step) => 4 * step))];
    this.isFresh = false;
    this.#set(this.box.map((value, side) => value + (resize && side < 2 ? 0 : to[side % 2] - from[side % 2])));
  }

  draw(pen) {
    const [x, y, width, height] = rectangle(this.stage, this.box);
    const path = new Path2D();
    path.rect(x, y, width, height);
    for (const across of [0, 1])
      for (const down of [0, 1]) path.rect(x + across * width - 3, y + down * height - 3, 6, 6);
    outline(pen, path, "#fff", 2);
  }

  #set([x0, y0, x1, y1]) {
    const { size, origin } = this.stage;
    const ordered = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    this.box = ordered.map((value, side) => Math.min(Math.max(value, 0), size[side % 2] + 2 * origin));
    this.stage.redraw();
  }
}
