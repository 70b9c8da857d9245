// The map of many assets. The server says what to draw in each view: shapes, markers and urgent defects.
import { createMap } from "./basemap.js";
import { element, given } from "./dom.js";
import * as address from "./map/address.js";
import { asker } from "./map/asking.js";
import { pathsOf } from "./map/layers.js";

const CLOSEST_FIT = 18;
const container = document.getElementById("map");
const { api, project, asset: assetPage, group } = container.dataset;
const legend = document.getElementById("legend");
const status = document.getElementById("map-status");
const colours = given("colours");
const map = createMap(container);
const drawn = L.layerGroup().addTo(map);
const ask = asker("json");

function fitAll() {
  const [west, south, east, north] = given("whole-box");
  const clear = { paddingTopLeft: [40, 60], paddingBottomRight: [40 + (legend.open ? legend.offsetWidth : 0), 90] };
  map.fitBounds([[south, west], [north, east]], { ...clear, maxZoom: CLOSEST_FIT });
}

const open = (asset, query = "") => location.assign(assetPage.replace("0", asset) + query);

function described(layer, name, rating, onClick) {
  const words = () => element("div", "", element("div", "", name), element("strong", "", colours[rating].title));
  return layer.bindTooltip(words, { sticky: true }).on("click", onClick);
}

/** Outlines go under all of their kind, or those of marks that overlap would blot out their colours. */
function drawPaths(things, styleOf, onClick) {
  const paths = things.map((one) => pathsOf(one, { colour: colours[one.rating].colour, ...styleOf(one) }));
  for (const part of [0, 1]) {
    things.forEach((one, index) => {
      for (const path of paths[index][part]) described(path, one.name, one.rating, () => onClick(one)).addTo(drawn);
    });
  }
}

function drawMarker({ lon, lat, rating, count, asset, name }) {
  const html = element("span", rating, count > 1 ? String(count) : "");
  html.style.setProperty("--colour", colours[rating].colour);
  const zIndexOffset = -1000 * Object.keys(colours).indexOf(rating);
  const icon = L.divIcon({ html, className: "asset-marker", iconSize: [0, 0] });
  const marker = L.marker([lat, lon], { icon, zIndexOffset, keyboard: false });
  const onClick = () => (asset ? open(asset) : map.setView([lat, lon], map.getZoom() + 2));
  described(marker, name ?? group.replace("{count}", count), rating, onClick).addTo(drawn);
}

function draw({ shapes, markers, defects, has_more_defects }) {
  drawn.clearLayers();
  const band = ({ rating }) => ({ mark: "band", width: 6, dashed: rating === "not_assessed" });
  drawPaths(shapes, band, ({ asset }) => open(asset));
  const dots = defects.toReversed().map((one) => ({ ...one, geometry: { type: "Point", coordinates: [one.lon, one.lat] } }));
  drawPaths(dots, () => ({ mark: "dot", width: 11 }), ({ asset, id }) => open(asset, `?finding=${id}`));
  markers.forEach(drawMarker);
  document.getElementById("more-defects").hidden = !has_more_defects;
}

async function refresh() {
  const view = map.getBounds().pad(0.1);
  const within = (value, most) => Math.min(Math.max(value, -most), most);
  const box = [within(view.getWest(), 180), within(view.getSouth(), 85), within(view.getEast(), 180), within(view.getNorth(), 85)];
  const query = new URLSearchParams({ box, zoom: Math.round(map.getZoom()), ...(project && { project }) });
  container.setAttribute("aria-busy", true);
  try {
    const answer = await ask(`${api}?${query}`);
    if (!answer) return;
    draw(answer);
    status.hidden = true;
  } catch (error) {
    Object.assign(status, { textContent: error.message, hidden: false });
  }
  container.setAttribute("aria-busy", false);
}

legend.open = container.clientWidth > 600;
const kept = address.view();
if (kept) map.setView(kept.centre, kept.zoom);
else fitAll();
map.on("moveend", () => {
  address.keepView(map);
  refresh();
});
document.getElementById("fit-all").addEventListener("click", fitAll);
// While a survey runs, the lists are replaced as they change. The map follows them.
new MutationObserver(refresh).observe(document.getElementById("overview").parentElement, { childList: true });
refresh();
