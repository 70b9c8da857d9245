// Two curves over a radargram: the trace under the pointer, and the ground's elevation.
import { length } from "../js/units.js";
import { gettext } from "../js/words.js";
import { valueAt } from "./axes.js";
import { outline } from "./boxes.js";

const SWING = 36; // pixels on each side, for a strong echo
const RELIEF = 44; // pixels from the lowest ground in view to the highest
const LEAST_RELIEF_M = 0.5; // so that level ground looks level

export function drawTrace(pen, stage, { tiles }, trace, amplitudes) {
  const path = new Path2D();
  amplitudes?.forEach((amplitude, row) => {
    const [x, y] = stage.toScreen([trace, (row + 0.5) * tiles.samples_to_a_row - 0.5]);
    path.lineTo(x + 2 * SWING * Math.tanh(amplitude / 2), y);
  });
  outline(pen, path, "#ffe066", 1);
}

/** Null beyond its first and last fix. */
export function elevationAt({ elevations }, trace) {
  if (!elevations) return null;
  const { trace: traces, elevation_m: values } = elevations;
  const share = (trace - traces[0]) / (traces.at(-1) - traces[0]);
  return share >= 0 && share <= 1 ? valueAt(values, share * (values.length - 1)) : null;
}

export function drawElevation(pen, stage, line) {
  const { left, width, height } = stage.area;
  const top = stage.area.top + height - RELIEF - 44; // At the foot, where it hides least.
  const across = Array.from({ length: Math.ceil(width / 3) }, (_, index) => left + 3 * index);
  const known = across.map((x) => [x, elevationAt(line, stage.toPicture([x, top])[0])]).filter(([, one]) => one !== null);
  if (known.length < 2) return;
  const [low, high] = [Math.min, Math.max].map((end) => end(...known.map(([, one]) => one)));
  const path = new Path2D();
  for (const [x, one] of known) path.lineTo(x, top + 22 + (RELIEF * (high - one)) / Math.max(high - low, LEAST_RELIEF_M));
  outline(pen, path, "#7be0a4", 1.5);
  const text = gettext("Ground from {low} to {high}, by GPS", { low: length(low, 2), high: length(high, 2) });
  Object.assign(pen, { font: "12px system-ui", textAlign: "left", textBaseline: "middle" });
  Object.assign(pen, { fillStyle: "#e4f7ec" }).fillRect(left, top, pen.measureText(text).width + 8, 17);
  Object.assign(pen, { fillStyle: "#14532d" }).fillText(text, left + 4, top + 9);
}
