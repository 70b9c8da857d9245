// An asset's map, with the strip chart and the table of what is in view, and the panel of what is selected.
// Each follows the page's address and the map's view, and changes only those.
import { createMap } from "../basemap.js";
import { element } from "../dom.js";
import { keepNote, offerNote } from "../notes.js";
import { send } from "../sending.js";
import { gettext } from "../words.js";
import * as address from "./address.js";
import { ask, asker } from "./asking.js";
import { Axis } from "./axis.js";
import { boundsOfBox, Captions } from "./captions.js";
import { DeckMaps } from "./deck_maps.js";
import { colourByLayers } from "./layer_colours.js";
import { Layers } from "./layers.js";
import { Mosaics } from "./mosaics.js";
import { part } from "./parts.js";
import { RunEditor } from "./run_editor.js";
import { Slices } from "./slices.js";
import { Strip } from "./strip.js";
import { levelOf, Tiles } from "./tiles.js";

const [container, panel, status, legend, table, filters, finder, possible] = [
  ...["map", "panel", "map-status", "legend", "in-view", "filters", "finder", "possible"],
].map((id) => document.getElementById(id));
const { frame, asset, api, running, ...pages } = container.dataset;
const isLocal = frame === "grid";
const NEAR = isLocal ? 4 : 18; // the zoom at which a point is shown among its neighbours
const INK = { color: "#1c2530", weight: 2, fill: false, interactive: false };
const DASHED = { ...INK, weight: 1.5, dashArray: "4 4" };
const WATCH_MS = 5000;

const map = createMap(container, { local: isLocal });
const layers = new Layers(map, legend, clicked);
const under = { depthOf: null, hasPhotos: false, hasDeck: false }; // what the marks are drawn over
const slices = new Slices(map, document.getElementById("slices"), {
  frame,
  onDepth: (depthOf) => drawOver({ depthOf }),
  onTrouble: (error) => say(error.message),
});
const mosaics = isLocal ? null : new Mosaics(map, document.getElementById("mosaics"), document.getElementById("swipe"), {
  onShown: (hasPhotos) => drawOver({ hasPhotos }),
  onTrouble: (error) => say(error.message),
});
const deckMaps = new DeckMaps(map, document.getElementById("deck-maps"), {
  frame,
  onChosen() {
    address.change({ slices: "off" });
    told(slices.refresh());
  },
  onShown: (hasDeck) => drawOver({ hasDeck }),
  onTrouble: (error) => say(error.message),
});
slices.controls.slices.addEventListener("change", ({ target }) => target.value !== "off" && deckMaps.turnOff());
const editor = new RunEditor(map, document.getElementById("run-editor"), panel, {
  frame,
  asset,
  sliceDepth: () => slices.middleDepth,
  async onSaved(id) {
    address.select(`run=${id}`);
    await Promise.all([describe(), refresh()]);
  },
});
const captions = new Captions(map);
const [ring, cursor] = [L.layerGroup().addTo(map), L.layerGroup().addTo(map)];
const tiles = new Tiles(api);
const askSheet = asker("json");
const [fillPanel, fillTable] = [panel, table.querySelector("[role=region]")].map(part);
let sheet, axis, strip;
let turn = 0;

function say(text) {
  status.textContent = text;
  status.hidden = !text;
}

/** Over photos, marks are as light as over a slice, and all of them are drawn. A deck's bars would hide its map. */
function drawOver(change) {
  const { depthOf, hasPhotos, hasDeck } = Object.assign(under, change);
  const withoutBars = (key, isInventory) => (isInventory || /^(linked|run|span)=/.test(key) ? "elsewhere" : "here");
  layers.overSlice(depthOf ?? (hasDeck ? withoutBars : hasPhotos ? () => "here" : null));
}

const refreshRasters = () => Promise.all([slices.refresh(), deckMaps.refresh(), mosaics?.refresh()]);
const told = (work) =>
  work.catch((error) => {
    say(error.message);
    if (error.constructor !== Error) reportError(error); // a fault in these scripts, and no refusal
  });
const inView = () => ({ [isLocal ? "grid_box" : "box"]: map.getBounds().toBBoxString() });

/** On a depth slice, the ground and the radar lines lead to the radargram. */
function clicked(key, at) {
  const [kind] = key.split("=");
  if (editor.takesClick(key, at)) return;
  if (["", "segment", "track", "linked"].includes(kind) && slices.openLineAt(at)) return;
  select(kind in pages || !kind ? key : segmentAt(at));
}

/** Radar lines run along the middle of segments, and must not swallow a click that was meant for one. */
function segmentAt(at) {
  return layers.keyAt("segment", map.latLngToLayerPoint(at)) ?? "";
}

async function loadSheet(more = {}) {
  const fresh = await askSheet(`${api}sheet/?${address.filters({ frame, ...more })}`);
  if (fresh && !more.grid_box) sheet = fresh;
  return fresh;
}

async function draw() {
  const mine = ++turn;
  const base = sheet.left_out ? await loadSheet(inView()) : sheet;
  const tiled = isLocal ? [] : await tiles.features(map, address.filters());
  if (mine !== turn || !base) return;
  layers.set(base.styles, [...base.features, ...tiled]);
  if (base.left_out)
    say(gettext("{count} more findings, the least urgent, appear as you zoom in", { count: base.left_out.toLocaleString("en") }));
  else say(isLocal || levelOf(map) >= base.near_level ? "" : gettext("Zoom in to see the findings"));
  mark();
}

async function list() {
  if (!table.open) return;
  await fillTable(
    `${pages.table}?${address.filters({ panel: asset, order: address.get("order") ?? "", ...inView() })}`,
  );
  mark();
}

async function follow() {
  address.keepView(map);
  container.ariaBusy = "true";
  const stretch = axis?.within(map.getBounds());
  const work = [draw(), list(), strip?.show(stretch, address.filters(), sheet.styles)];
  const mine = turn;
  await told(Promise.all(work));
  if (mine === turn) container.ariaBusy = "false";
}

/** After a review or a change of filter, nothing that was fetched still holds. */
async function refresh() {
  tiles.forget();
  const [fresh] = await Promise.all([told(loadSheet()), told(refreshRasters())]);
  if (fresh) await follow();
}

function mark() {
  const key = address.selected();
  const path = layers.find(key);
  ring.clearLayers();
  strip?.select(key);
  for (const link of table.querySelectorAll("[data-select]")) link.ariaCurrent = link.dataset.select === key || null;
  const outline = panel.querySelector("[data-outline]")?.dataset.outline;
  if (outline) ring.addLayer(L.geoJSON(JSON.parse(outline), DASHED));
  const within = panel.querySelector("[data-within]")?.dataset.within;
  if (within && path?.getLatLng) ring.addLayer(L.circle(path.getLatLng(), { ...DASHED, radius: Number(within) }));
  if (path?.getLatLng) ring.addLayer(L.circleMarker(path.getLatLng(), { ...INK, radius: 12 }));
  else if (path instanceof L.Polygon) ring.addLayer(L.polygon(path.getLatLngs(), { ...INK, weight: 3 }));
  else if (path) {
    const line = L.polyline(path.getLatLngs(), { ...INK, weight: 26, opacity: 0.25, lineCap: "butt" }).addTo(ring);
    if (key.startsWith("segment")) line.bringToBack();
  }
}

async function describe() {
  const [kind, id] = address.selected().split("=");
  const page = kind in pages ? pages[kind].replace("/0/", `/${id}/`) : location.pathname;
  if (await fillPanel(`${page}?panel=${asset}`)) {
    document.getElementById("announced").textContent = panel.querySelector("h2")?.textContent ?? "";
    offerNote(panel.querySelector("[name=note]"), address.selected());
  } else if (!panel.childElementCount)
    panel.append(Object.assign(element("a", "", gettext("Close")), { href: location.pathname }));
  mark();
  mosaics?.follow(Number(panel.querySelector("[data-flight]")?.dataset.flight));
  table.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", container: "nearest" });
}

async function select(key) {
  if (key === address.selected()) return;
  address.select(key);
  mark();
  await describe();
  panel.scrollTop = 0;
  if (key) panel.querySelector("h2")?.scrollIntoView({ block: "nearest" }); // On a phone it is below the map.
}

function fit(bounds, maxZoom = map.getMaxZoom() - 1) {
  const beside = legend.open && container.clientWidth > 3 * legend.offsetWidth ? legend.offsetWidth : 0;
  const padding = { paddingTopLeft: [45, 55], paddingBottomRight: [35 + beside, 45] };
  if (bounds) map.fitBounds(bounds, { ...padding, maxZoom, animate: false });
}

const boxed = (box) => box && boundsOfBox(box);

/** Brings what is selected into view: a point among its neighbours, and anything larger whole. */
function reveal(farthest = NEAR - 2) {
  const box = panel.querySelector(`[data-box][data-frame=${frame}]`)?.dataset.box;
  const bounds = box ? boundsOfBox(JSON.parse(box)) : layers.boundsOf(address.selected());
  if (!bounds) return;
  if (!address.selected().startsWith("finding")) return fit(bounds);
  if (map.getZoom() < farthest) fit(bounds, NEAR);
  else if (!map.getBounds().pad(-0.05).contains(bounds)) fit(bounds, map.getZoom());
}

function pin(latlng) {
  cursor.clearLayers();
  if (latlng) cursor.addLayer(L.circleMarker(latlng, { ...INK, radius: 7, weight: 3 }));
}

function addStrip() {
  const inside = (metres) => Math.min(Math.max(metres, 0), axis.length);
  strip = new Strip(document.getElementById("strip"), `${api}strip/`, {
    onPoint: (metres) => pin(metres !== null && axis.at(metres)),
    onSelect: (key, metres) => (key ? select(key) : map.panTo(axis.at(metres))),
    onStretch(from, to, isStep) {
      if (isStep) map.panTo(axis.at(inside((from + to) / 2)), { animate: false });
      else if (from < 0 || to > axis.length) map.zoomOut(1, { animate: false });
      else map.fitBounds(axis.bounds(from, to), { animate: false });
    },
  });
  colourByLayers(map, axis, strip, follow);
  map.on("mousemove", ({ latlng }) => strip.point(axis.nearest(latlng)));
  map.on("mouseout", () => strip.point(null));
}

async function goTo(typed) {
  const place = await ask(`${api}place/?${new URLSearchParams({ q: typed })}`, "json");
  if (place.lat === null)
    return select(place.defect ? `finding=${place.defect}` : `segment=${place.segment}`).then(() => reveal(NEAR));
  address.change({}, true);
  map.setView([place.lat, place.lon], Math.max(map.getZoom(), NEAR), { animate: false });
  pin([place.lat, place.lon]);
  document.getElementById("announced").textContent = gettext("At {place}", { place: place.title });
}

function showFilters() {
  for (const name of address.FILTERS) filters.elements[name].value = address.get(name) ?? "";
  possible.checked = address.showsPossible();
  const count = address.FILTERS.filter(address.get).length;
  document.getElementById("filtered").textContent = count ? ` (${count})` : "";
}

function applyFilters(values) {
  address.change(Object.fromEntries(address.FILTERS.map((name) => [name, values.get(name)])), true);
  showFilters();
  refresh();
}

function listen() {
  document.querySelector(".atlas").addEventListener("click", (event) => {
    const link = event.target.closest("[data-select], [data-order]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if ("select" in link.dataset) return select(link.dataset.select).then(() => reveal());
    address.change({ order: link.dataset.order });
    list();
  });
  panel.addEventListener("submit", async (event) => {
    event.preventDefault();
    panel.focus({ preventScroll: true });
    const [key, { note }] = [address.selected(), event.target.elements];
    if (!(await send(event))) return;
    if (note) keepNote(key, "");
    await Promise.all([describe(), refresh()]);
  });
  finder.addEventListener("submit", (event) => {
    event.preventDefault();
    say("");
    told(goTo(finder.elements.q.value));
  });
  filters.addEventListener("change", () => filters.reportValidity() && applyFilters(new FormData(filters)));
  filters.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("unfilter").addEventListener("click", () => applyFilters(new Map()));
  possible.addEventListener("change", () => {
    address.change({ possible: possible.checked ? "" : "exclude" }, true);
    refresh();
  });
  let wasOpen = table.open; // Opening it at the start fires the event too, a moment later.
  table.addEventListener("toggle", () => {
    if (table.open === wasOpen) return;
    wasOpen = table.open;
    address.change({ table: table.open ? "open" : "shut" });
    list();
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape" || editor.cancel()) return;
    if (panel.contains(target) && target.matches("input, select, textarea")) return panel.focus({ preventScroll: true });
    const menu = filters.closest("details");
    if (!menu.open) return select("");
    menu.open = false;
    menu.firstElementChild.focus();
  });
  window.addEventListener("popstate", () => {
    const view = address.view();
    if (view) map.setView(view.centre, view.zoom, { animate: false });
    showFilters();
    describe();
    refresh();
  });
  document.getElementById("fit-all").addEventListener("click", () => fit(boxed(sheet.boxes.whole)));
  document.getElementById("fit-surveyed").addEventListener("click", () => fit(boxed(sheet.boxes.surveyed)));
  map.on("click", ({ latlng }) => clicked("", latlng));
  map.on("moveend", follow);
}

/** A 3 m scan is a speck on its road, so a survey that is small beside its asset is what opens. */
function opening() {
  const [whole, surveyed] = [sheet.boxes.whole, sheet.boxes.surveyed].map(boxed);
  const across = (bounds) => map.distance(bounds.getSouthWest(), bounds.getNorthEast());
  return surveyed && across(surveyed) < 0.3 * across(whole) ? surveyed : whole;
}

/** A flight's suspects appear as its photos are searched. */
async function watch(surveys) {
  while (surveys.length) {
    await new Promise((resume) => setTimeout(resume, WATCH_MS));
    if (document.hidden) continue;
    const states = await Promise.all(surveys.map((url) => ask(url, "json").catch(() => null)));
    surveys = surveys.filter((_, index) => ["queued", "running"].includes(states[index]?.status));
    await Promise.all([refresh(), address.selected() || describe()]);
  }
}

async function start() {
  const view = address.view();
  legend.open = container.clientWidth > 600;
  // The form cannot hold a filter that makes no sense, so passing through it drops any such.
  showFilters();
  address.change(Object.fromEntries(address.FILTERS.map((name) => [name, filters.elements[name].value])));
  showFilters();
  map.setView([0, 0], 1);
  await Promise.all([loadSheet(), address.selected() && describe()]);
  axis = sheet.axis && new Axis(sheet.axis);
  captions.set(sheet.captions, axis);
  if (axis) {
    addStrip();
    await strip.show([0, axis.length], address.filters(), sheet.styles); // Its lanes decide how tall the map is.
  }
  layers.set(sheet.styles, sheet.features);
  await told(refreshRasters()); // Their controls too decide how tall the map is.
  const hasRoom = innerHeight >= (slices.set ? 1100 : 900) && innerWidth > 900;
  table.open = address.get("table") ? address.get("table") === "open" : hasRoom;
  map.invalidateSize();
  document.getElementById("fit-surveyed").hidden = !sheet.boxes.surveyed;
  if (view) map.setView(view.centre, view.zoom, { animate: false });
  else {
    fit(deckMaps.bounds || ((address.get("slices") || slices.count === 1) && slices.bounds) || opening() || slices.bounds);
    reveal();
  }
  listen();
  await follow();
  container.dataset.ready = "";
  await watch(running.split(" ").filter(Boolean));
}

told(start());
