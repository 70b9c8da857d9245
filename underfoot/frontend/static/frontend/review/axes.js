// The scales round a radargram: chainage or distance above it, depth to its left and time to its right.
import { UNIT, length } from "../js/units.js";
import { gettext } from "../js/words.js";

export const MARGIN = [24, 44, 4, 60];

/** How many marks to ask for across a stage. Those that would overlap are left out. */
export const ticksAcross = (stage) => Math.max(stage.area.width / 100, 5);

/** Round values between two ends, no more than about `most` of them. */
function roundValues(from, to, most) {
  const least = (to - from) / Math.max(most, 1);
  if (!(least > 0)) return [];
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((size) => size >= least);
  const first = Math.ceil(from / step - 1e-9);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => Number(((first + i) * step).toFixed(9)));
}

/** The value at a fractional index. */
export function valueAt(values, index) {
  const below = Math.min(Math.max(Math.floor(index), 0), values.length - 2);
  const [a, b] = [values[below], values[below + 1]];
  return a === null || b === null ? null : a + (index - below) * (b - a);
}

/** The fractional index at which values that never fall pass this one for the last time. */
function indexOf(values, value) {
  const below = Math.min(
    values.findLastIndex((one) => one <= value),
    values.length - 2,
  );
  return below < 0 ? NaN : below + (value - values[below]) / (values[below + 1] - values[below] || 1);
}

export function depthAt({ depth, samples }, sample) {
  return depth && Math.max(valueAt(depth.depths_m, (sample / (samples - 1)) * (depth.depths_m.length - 1)), 0);
}

/** In the air and in the direct wave there is no depth to read, and the scale stands still. */
export function isAboveGround({ depth, samples }, sample) {
  const flat = depth ? depth.depths_m.lastIndexOf(depth.depths_m[0]) : 0;
  return flat > 0 && sample < (flat / (depth.depths_m.length - 1)) * (samples - 1);
}

export function timeAt({ used }, sample) {
  return used.sample_interval_ns ? sample * used.sample_interval_ns - (used.time_zero_ns ?? 0) : null;
}

/** [trace, text] pairs: in chainage, else in distance from the first trace, else in traces. */
function ticksAlong(stage, { stations, ticks }) {
  if (ticks.length) return ticks.map(({ trace, chainage }) => [trace, chainage]);
  const [first, , last] = stage.shown;
  const most = ticksAcross(stage);
  if (stations.position_m[0] === null)
    return roundValues(first, last, Math.min(most, last - first)).map((trace) => [trace, gettext("trace {trace}", { trace })]);
  const [from, to] = [first, last].map(
    (trace) => valueAt(stations.position_m, stationOf(stations, trace)) / UNIT.size_m,
  );
  return roundValues(from, to, most).map((value) => [
    valueAt(stations.trace, indexOf(stations.position_m, value * UNIT.size_m)),
    `${value} ${UNIT.symbol}`,
  ]);
}

/** The fractional index of a trace among the evenly spaced stations. */
export function stationOf({ trace: traces }, trace) {
  const share = (trace - traces[0]) / (traces.at(-1) - traces[0] || 1);
  return Math.min(Math.max(share, 0), 1) * (traces.length - 1);
}

/** For each side, its unit and its [sample, text] pairs. */
function ticksDown(stage, line) {
  const [, top, , bottom] = stage.shown;
  const most = stage.area.height / 44;
  if (!line.depth) return [[gettext("sample"), roundValues(top, bottom, most).map((sample) => [sample, sample])]];
  const { depths_m: depths } = line.depth;
  const [shallow, deep] = [top, bottom].map((sample) => depthAt(line, sample) / UNIT.size_m);
  const [early, late] = [top, bottom].map((sample) => timeAt(line, sample));
  const sampleOf = (depth) => (indexOf(depths, depth * UNIT.size_m) / (depths.length - 1)) * (line.samples - 1);
  const between = (time) => top + ((time - early) / (late - early)) * (bottom - top);
  return [
    [gettext("depth {unit}", { unit: UNIT.symbol }), roundValues(shallow, deep, most).map((depth) => [sampleOf(depth), depth])],
    ["ns", roundValues(early, late, most).map((time) => [between(time), time])],
  ];
}

export function drawAxes(pen, stage, line, along) {
  const { left, top, width, height } = stage.area;
  Object.assign(pen, { font: "12px system-ui", fillStyle: "#3d4754", textAlign: "center", textBaseline: "bottom" });
  let taken = left + 2;
  for (const [trace, text] of along ? ticksAlong(stage, along) : []) {
    const [x] = stage.toScreen([trace, 0]);
    const half = pen.measureText(text).width / 2;
    if (!(x - half >= taken && x <= left + width && x + half <= left + width + 10)) continue;
    pen.fillRect(Math.round(x), top - 5, 1, 5);
    pen.fillText(text, x, top - 6);
    taken = x + half + 10;
  }
  ticksDown(stage, line).forEach(([unit, ticks], isRight) => {
    const [edge, way] = isRight ? [left + width, 1] : [left, -1];
    Object.assign(pen, { textAlign: isRight ? "left" : "right", textBaseline: "middle" });
    pen.fillText(unit, edge + way * (isRight ? 12 : 3), 10);
    let above = -Infinity;
    for (const [sample, text] of ticks) {
      const [, y] = stage.toScreen([0, sample]);
      if (!(y >= top && y <= top + height) || y - above < 14) continue;
      pen.fillRect(edge, Math.round(y), way * 5, 1);
      pen.fillText(text, edge + way * 8, Math.min(y, top + height - 3));
      above = y;
    }
  });
}

/** Marks how deep the radar saw, and tints what lies below. */
export function drawReach(pen, stage, { reach }) {
  const { left, top, width, height } = stage.area;
  const y = reach ? Math.max(stage.toScreen([0, reach.sample])[1], top) : Infinity;
  if (y >= top + height) return;
  Object.assign(pen, { fillStyle: "#d99a1c30" }).fillRect(left, y, width, top + height - y);
  Object.assign(pen, { fillStyle: "#d99a1c" }).fillRect(left, y - 1, width, 2);
  Object.assign(pen, { font: "12px system-ui", textAlign: "right", textBaseline: "middle" });
  const text = gettext("Not assessed below {level}", { level: levelOf(reach) });
  const [across, at] = [pen.measureText(text).width + 8, y + 19 > top + height ? y - 19 : y + 1];
  Object.assign(pen, { fillStyle: "#fdf5e1" }).fillRect(left + width - across, at, across, 18);
  Object.assign(pen, { fillStyle: "#7a4b00" }).fillText(text, left + width - 4, at + 10);
}

export function levelOf({ depth_m: depth, sample }) {
  return depth === null ? gettext("sample {sample}", { sample: Math.round(sample) }) : length(depth, depth < 0.2 ? 3 : 2);
}

/** Tints what could not be assessed, which must never pass for healthy ground. Each detector has a row to say why. */
export function drawGaps(pen, stage, { not_assessed: gaps }, titles) {
  const { left, top, width, height } = stage.area;
  const detectors = [...new Set(gaps.map(({ detector }) => detector))];
  const shown = gaps.flatMap((gap) => {
    const [from, to] = [gap.first_trace - 0.5, gap.last_trace + 0.5].map((trace) => stage.toScreen([trace, 0])[0]);
    const [x0, x1] = [Math.max(from, left), Math.min(Math.max(to, from + 2), left + width)];
    return x1 > x0 ? [{ ...gap, x: x0, across: x1 - x0 }] : [];
  });
  for (const { x, across } of shown) Object.assign(pen, { fillStyle: "#d99a1c30" }).fillRect(x, top, across, height);
  for (const { x, across, detector, reason } of shown) {
    const y = top + height - 18 * (1 + detectors.indexOf(detector));
    Object.assign(pen, { fillStyle: "#fdf5e1" }).fillRect(x, y, across, 18);
    Object.assign(pen, { fillStyle: "#7a4b00", font: "12px system-ui", textAlign: "left", textBaseline: "middle" });
    const texts = [
      gettext("Not assessed for {target}: {reason}", { target: titles[detector], reason }),
      gettext("Not assessed for {target}", { target: titles[detector] }),
      gettext("Not assessed"),
    ];
    const text = texts.find((one) => pen.measureText(one).width < across - 8);
    if (text) pen.fillText(text, x + 4, y + 10);
  }
}
