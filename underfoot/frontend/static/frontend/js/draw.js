// Drawing a new asset. The text box of points is the truth, so the same can be done from the keyboard alone.
import { createMap } from "./basemap.js";
import { given } from "./dom.js";
import { length } from "./units.js";
import { gettext } from "./words.js";

const form = document.getElementById("shape");
const settings = given("drawing-settings");
const box = form.elements.points;
const container = document.getElementById("drawing-map");
const map = createMap(container, { doubleClickZoom: false });
const PRESENT = { color: "#5b6570", weight: 3, dashArray: "6 6", fill: false, className: "present" };
if (settings.present) L.geoJSON(settings.present, { style: PRESENT, interactive: false }).addTo(map);
const drawn = L.layerGroup().addTo(map);
const STYLE = { color: "#155e8c", weight: 3, interactive: false };

function typedPoints() {
  const pairs = box.value.split("\n").map((row) =>
    row
      .trim()
      .split(/[\s,;\uff0c]+/)
      .map(Number),
  );
  return pairs.filter((pair) => pair.length === 2 && Math.abs(pair[0]) <= 90 && Math.abs(pair[1]) <= 180);
}

function write(points) {
  box.value = points.map((pair) => pair.map((degrees) => degrees.toFixed(8)).join(", ")).join("\n");
  draw();
}

function handle(point, index) {
  const icon = L.divIcon({ className: "vertex", iconSize: [12, 12] });
  return L.marker(point, { icon, draggable: true, keyboard: false }).on("dragend", ({ target }) => {
    const { lat, lng } = target.getLatLng().wrap();
    write(typedPoints().with(index, [lat, lng]));
  });
}

function draw() {
  const points = typedPoints();
  const area = settings.areas.includes(settings.kind || form.elements.kind.value);
  drawn.clearLayers().addLayer((area ? L.polygon : L.polyline)(points, STYLE));
  points.forEach((point, index) => drawn.addLayer(handle(point, index)));
  const metres = points.slice(1).reduce((sum, point, index) => sum + map.distance(points[index], point), 0);
  const advice = area ? gettext("Click each corner of the site.") : gettext("Click along the centre-line, from its start.");
  const placed =
    area || !metres
      ? gettext("{count} placed. Drag one to move it.", { count: points.length })
      : gettext("{count} placed, about {length}. Drag one to move it.", { count: points.length, length: length(metres) });
  document.getElementById("drawn").textContent = points.length ? placed : advice;
}

function fit() {
  const points = typedPoints().length ? typedPoints() : settings.corners;
  map.invalidateSize();
  if (points.length) map.fitBounds(points, { padding: [40, 40], maxZoom: 18, animate: false });
  else map.setView([30, 10], 2);
}

map.on("click", ({ latlng }) => write([...typedPoints(), [latlng.wrap().lat, latlng.wrap().lng]]));
document.getElementById("undo").addEventListener("click", () => write(typedPoints().slice(0, -1)));
box.addEventListener("input", () => {
  draw();
  if (typedPoints().length) fit();
});
form.addEventListener("change", ({ target }) => (target.name === "source" ? fit() : draw()));
fit();
draw();
