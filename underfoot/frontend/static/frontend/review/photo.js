// The photo viewer. A small picture comes first, and a sharper one when the zoom calls for it.
import { given } from "../js/dom.js";
import { gettext } from "../js/words.js";
import { api, say } from "./api.js";
import { Checking } from "./checking.js";
import { Picking } from "./picking.js";
import { Stage } from "./stage.js";
import { Thermal } from "./thermal.js";
import { numbers, remember, settled, wireZoom } from "./viewing.js";

const SIDES = [1600, 4096, 8192];
const { photo, size, searched, palettes } = given("drawn");
const [canvas, stack, status, boxes] = ["photo", "stack", "trouble", "boxes"].map((id) => document.getElementById(id));
const query = new URLSearchParams(location.search);
const stage = new Stage(canvas, { size, keepShape: true, paint });
const pane = { stage, source: { photo }, findings: [] };
const picking = new Picking([pane], loadFindings);
const thermalForm = document.getElementById("thermal");
const thermal = thermalForm && new Thermal(stage, thermalForm, palettes);
let picture = null;
let sideAsked = 0;

function paint(pen) {
  const [[x0, y0], [x1, y1]] = [stage.toScreen([0, 0]), stage.toScreen(size)];
  Object.assign(pen, { fillStyle: "#e9edf0" }).fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  const shown = thermal?.picture ?? picture;
  if (shown) pen.drawImage(shown, x0, y0, x1 - x0, y1 - y0);
  thermal?.draw(pen, stage.tool?.box ?? picking.chosen?.box);
  if (!boxes.checked && !stage.tool) return;
  if (searched) {
    const edge = new Path2D();
    for (const [first, ...rest] of searched.coordinates.flat(searched.type === "MultiPolygon" ? 1 : 0)) {
      edge.moveTo(...stage.toScreen(first));
      for (const point of rest) edge.lineTo(...stage.toScreen(point));
    }
    pen.setLineDash([8, 6]);
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 }).stroke(edge);
    pen.setLineDash([]);
  }
  picking.draw(pen, pane);
}

async function sharpen() {
  const scale = (stage.toScreen([1, 0])[0] - stage.toScreen([0, 0])[0]) * devicePixelRatio;
  const wanted = Math.max(...size) * Math.min(scale, 1);
  const side = picture ? (SIDES.find((one) => one >= wanted) ?? SIDES.at(-1)) : SIDES[0];
  if (side <= sideAsked) return;
  sideAsked = side;
  const image = Object.assign(new Image(), { src: `/api/v1/photos/${photo}/picture/?side=${side}` });
  try {
    await image.decode();
    if (image.width > (picture?.width ?? 0)) picture = image;
    stage.redraw();
    await sharpen();
  } catch {
    sideAsked = 0;
    if (picture) say(status, gettext("The sharper picture could not be loaded. Reload the page to try again."));
    else say(status, gettext("The photo could not be loaded. Reload the page to try again."));
  }
}

async function loadFindings() {
  const { features } = await api("GET", `findings/?photo=${photo}&possible=include&page_size=1000`);
  pane.findings = features.map(({ id, properties }) => ({ ...properties, id }));
  stage.redraw();
}

function reveal({ box: [x0, y0, x1, y1] }) {
  const reach = Math.max(3 * (x1 - x0), 3 * (y1 - y0), 200);
  stage.show([x0 - reach, y0 - reach, x1 + reach, y1 + reach]);
}

picking.neighbour = (isBack) => {
  const order = isBack ? pane.findings.toReversed() : pane.findings;
  const found = order[order.findIndex(({ id }) => id === picking.chosen?.id) + 1];
  if (found) reveal(found);
  return found;
};

picking.watch(pane);
wireZoom(stage);
boxes.addEventListener("change", () => stage.redraw());
const pixels = numbers(query.get("pixels"), 4);
stage.show(pixels ?? undefined);
const arriving = Promise.all([sharpen(), thermal?.open().catch((error) => say(status, error.message))]);
await loadFindings().catch((error) => say(status, gettext("The findings could not be loaded. {why}", { why: error.message })));
const asked = pane.findings.find(({ id }) => `${id}` === query.get("finding"));
stage.view.addEventListener(
  "change",
  settled(sharpen, () => remember({ pixels: stage.shown.map(Math.round).join("_") })),
);
if (asked && !pixels) reveal(asked);
await Promise.all([arriving, picking.open(asked), new Checking([pane]).open()]);
stack.ariaBusy = false;
