// The radargram viewer: a line's channels, stacked and moving together. The address holds the whole view.
import { element, given } from "../js/dom.js";
import { length } from "../js/units.js";
import { gettext } from "../js/words.js";
import { api, say } from "./api.js";
import {
  MARGIN,
  depthAt,
  drawAxes,
  drawGaps,
  drawReach,
  isAboveGround,
  levelOf,
  stationOf,
  ticksAcross,
  timeAt,
  valueAt,
} from "./axes.js";
import { Checking } from "./checking.js";
import { Hyperbola } from "./hyperbola.js";
import { Interfaces } from "./interfaces.js";
import { Locator } from "./locator.js";
import { Picking } from "./picking.js";
import { Processing } from "./processing.js";
import { drawElevation, drawTrace, elevationAt } from "./profiles.js";
import { Stage, View } from "./stage.js";
import { Tiles } from "./tiles.js";
import { numbers, remember, settled, wireZoom } from "./viewing.js";

const TRACES_TO_A_PIXEL = 2; // as it opens
const SOURCES = {
  calibrated: gettext("calibrated"),
  entered: gettext("entered"),
  fitted: gettext("fitted"),
  pooled: gettext("pooled"),
  assumed: gettext("assumed"),
};
const { line: own, finding: asked, channels: shownIds, detectors } = given("drawn");
const [stack, controls, status, readout] = ["stack", "look", "trouble", "readout"].map((id) =>
  document.getElementById(id),
);
const query = new URLSearchParams(location.search);
const view = new View();
const panes = [];
const picking = new Picking(panes, loadWindows);
const checking = new Checking(panes, own);
const interfaces = new Interfaces(panes);
const processing = new Processing(controls);
const hyperbola = new Hyperbola(panes, picking, reloadLines);
let cursor = null; // The trace under the pointer, marked on every channel.
const spot = numbers(query.get("at"), 2); // The trace and sample that a click on a depth slice meant.
let locator;
let turn = 0;

const tier = () => `possible=${controls.possible.checked ? "include" : "exclude"}`;
const redraw = () => panes.forEach(({ stage }) => stage.redraw());

function paint(pen, pane) {
  const { stage, line, tiles, along } = pane;
  stage.within(pen, () => {
    Object.assign(pen, { fillStyle: "#e9edf0" }).fillRect(0, 0, stage.canvas.clientWidth, stage.canvas.clientHeight);
    tiles.draw(pen, stage, processing.look(line));
    if (controls.elevation.checked) drawElevation(pen, stage, line);
    drawReach(pen, stage, line);
    drawGaps(pen, stage, line, detectors);
    checking.draw(pen, pane);
    interfaces.draw(pen, pane);
    if (controls.boxes.checked || stage.tool) picking.draw(pen, pane);
    if (spot && line.id === own) drawSpot(pen, stage.toScreen(spot));
    if (cursor === null) return;
    if (controls.trace.checked) drawTrace(pen, stage, line, cursor, tiles.column(stage, cursor, processing.look(line)));
    Object.assign(pen, { fillStyle: "#ff3d8b" }).fillRect(
      stage.toScreen([cursor, 0])[0],
      0,
      1,
      stage.canvas.clientHeight,
    );
  });
  drawAxes(pen, stage, line, along);
  stack.ariaBusy = !panes.every((one) => one.tiles.isComplete && one.along);
  say(status, panes.map((one) => one.tiles.failure || one.failure).find(Boolean));
}

function drawSpot(pen, [x, y]) {
  for (const [strokeStyle, lineWidth] of [["#fff", 4], ["#ff3d8b", 2]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
    pen.arc(x, y, 14, 0, 2 * Math.PI);
    pen.stroke();
  }
}

function addPane(line) {
  const canvas = document.getElementById(`line-${line.id}`);
  const pane = { line, source: { line: line.id }, findings: [], tiles: new Tiles(line, redraw) };
  const shape = { size: [line.traces, line.samples], origin: -0.5, margin: MARGIN };
  pane.stage = new Stage(canvas, { ...shape, view, paint: (pen) => paint(pen, pane) });
  pane.stage.addEventListener("hover", ({ detail }) => follow(pane, detail));
  pane.caption = element("span", "muted end");
  canvas.closest("figure").querySelector("figcaption").append(pane.caption);
  describe(pane);
  panes.push(pane);
  picking.watch(pane);
  hyperbola.watch(pane);
}

/** After a change of velocity, the depth scales and the findings are all new. */
async function reloadLines() {
  await Promise.all(panes.map(async (pane) => Object.assign(pane.line, await api("GET", `radargrams/${pane.line.id}/`))));
  panes.forEach(describe);
  await loadWindows();
}

function describe({ line, caption }) {
  const { velocity_m_per_ns: speed, velocity_source: source } = line.depth ?? {};
  const scale = speed
    ? gettext("Depths at {length}/ns ({source}).", { length: length(speed, 3), source: SOURCES[source] ?? source })
    : gettext("No time scale, so no depths.");
  const reach = line.reach
    ? gettext("Not assessed below {level}", { level: levelOf(line.reach) })
    : gettext("How deep it saw was not measured");
  caption.textContent = `${scale} ${reach}`;
}

function gapsAt({ not_assessed: gaps }, trace) {
  const here = gaps.filter(({ first_trace: first, last_trace: last }) => trace >= first - 0.5 && trace <= last + 0.5);
  return here.map(({ detector }) => gettext("not assessed for {target}", { target: detectors[detector] }));
}

function follow(pane, [trace, sample]) {
  const { line, along } = pane;
  if (!along) return;
  interfaces.read(pane, trace);
  cursor = Math.min(Math.max(trace, 0), line.traces - 1);
  const { stations } = along;
  const index = stationOf(stations, cursor);
  const [position, depth, time] = [valueAt(stations.position_m, index), depthAt(line, sample), timeAt(line, sample)];
  readout.textContent = [
    stations.chainage[Math.round(index)],
    position !== null && gettext("{distance} along", { distance: length(position, 2) }),
    gettext("trace {trace}", { trace: Math.round(cursor).toLocaleString("en") }),
    depth !== null &&
      (isAboveGround(line, sample)
        ? gettext("in the air or the direct wave")
        : gettext("{depth} deep", { depth: length(depth, depth < 0.2 ? 3 : 2) })),
    time === null ? gettext("sample {sample}", { sample: Math.round(sample) }) : `${time.toFixed(1)} ns`,
    elevationAt(line, cursor) !== null && gettext("ground at {elevation} by GPS", { elevation: length(elevationAt(line, cursor), 2) }),
    ...(line.reach && sample > line.reach.sample ? [gettext("not assessed")] : gapsAt(line, cursor)),
  ]
    .filter(Boolean)
    .join(" · ");
  locator?.showCursor(stations, Math.round(index));
  redraw();
}

/** Asks for a little more than is on show, so that a short pan has its scale and its findings already. */
async function loadWindows() {
  const [mine, [{ stage, tiles }]] = [++turn, panes];
  const [first, , last] = stage.shown;
  const from = Math.max(Math.floor(first - (last - first) / 2), 0);
  const to = Math.min(Math.ceil(last + (last - first) / 2), stage.size[0] - 1);
  const ticks = Math.max(Math.round(((to - from) / (last - first)) * ticksAcross(stage)), 2);
  const load = async (pane) => {
    try {
      const wanted = `first=${from}&last=${to}&ticks=${ticks}&${tier()}`;
      const along = await api("GET", `radargrams/${pane.line.id}/window/?${wanted}`);
      if (mine === turn) Object.assign(pane, { along, findings: along.findings, failure: "" });
    } catch (error) {
      pane.failure = gettext("The scale and the findings could not be loaded. {why}", { why: error.message });
    }
  };
  await Promise.all([...panes.map(load), interfaces.load(from, to)]);
  if (mine !== turn) return;
  const leftOut = panes.reduce((sum, { along }) => sum + (along?.left_out ?? 0), 0);
  const [step, { averaged }] = [2 ** tiles.level(stage), panes[0].line.tiles];
  const sampled = step > averaged && gettext("Only {averaged} of every {step} traces are drawn at this zoom.", { averaged, step });
  const more = leftOut && gettext("{count} more findings appear as you zoom in.", { count: leftOut });
  say(document.getElementById("detail"), [sampled, more].filter(Boolean).join(" "));
  if (panes[0].along) locator?.showPart(panes[0].along.stations, first, last);
  redraw();
}

function rememberView() {
  const [first, top, last, bottom] = panes[0].stage.shown.map((value) => Number(value.toFixed(1)));
  const { boxes, possible } = controls;
  remember({ traces: `${first}_${last}`, samples: `${top}_${bottom}`, boxes: boxes.checked ? "" : "off" });
  remember({ possible: possible.checked ? "" : "off" });
}

/** Among its surroundings, at the present depth range if that holds it. */
function reveal({ box: [x0, y0, x1, y1] }, isOpening) {
  const [{ stage }] = panes;
  const [first, top, last, bottom] = stage.shown;
  const wanted = Math.max(8 * (x1 - x0), 120);
  const span = !isOpening && last - first > 1.5 * (x1 - x0) && last - first < 8 * wanted ? last - first : wanted;
  const down = y0 >= top && y1 <= bottom ? [top, bottom] : [0, stage.size[1]];
  stage.show([(x0 + x1 - span) / 2, down[0], (x0 + x1 + span) / 2, down[1]]);
}

picking.neighbour = async (isBack) => {
  const [first, , last] = panes[0].stage.shown;
  const { id = 0, box: [trace] = [isBack ? last : first] } = picking.chosen ?? {};
  const from = `trace=${trace}&finding=${id}&back=${isBack}&${tier()}`;
  const found = await api("GET", `radargrams/${own}/neighbour/?${from}`);
  if (found) reveal(found);
  return found;
};

async function open() {
  for (const line of await Promise.all(shownIds.map((id) => api("GET", `radargrams/${id}/`)))) addPane(line);
  const [{ stage, line }] = panes;
  processing.open(line);
  controls.boxes.checked = query.get("boxes") !== "off";
  controls.possible.checked = query.get("possible") !== "off";
  controls.possible.addEventListener("change", loadWindows);
  controls.addEventListener("input", redraw);
  controls.addEventListener("change", rememberView);
  wireZoom(stage);
  const [traces, samples] = [numbers(query.get("traces"), 2), numbers(query.get("samples"), 2) ?? [-0.5, line.samples]];
  if (asked && !traces) reveal(asked, true);
  else if (spot && !traces) stage.show([spot[0] - stage.area.width / 4, samples[0], spot[0] + stage.area.width / 4, samples[1]]);
  else stage.show([traces?.[0] ?? -0.5, samples[0], traces?.[1] ?? TRACES_TO_A_PIXEL * stage.area.width, samples[1]]);
  view.addEventListener("change", settled(loadWindows, rememberView));
  const { stations } = await api("GET", `radargrams/${own}/window/?first=0&last=${line.traces}&ticks=1`);
  locator = new Locator(document.getElementById("locator"), stations);
  locator.onPick = (trace) => {
    const [first, top, last, bottom] = stage.shown;
    stage.show([trace - (last - first) / 2, top, trace + (last - first) / 2, bottom]);
  };
  await loadWindows();
  if (spot) follow(panes.find((pane) => pane.line.id === own) ?? panes[0], spot);
  picking.open(asked);
  checking.open();
}

open().catch((error) => say(status, gettext("The line could not be opened. {why}", { why: error.message })));
