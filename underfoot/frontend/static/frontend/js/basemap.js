// A Leaflet map that zooms from a continent to a few centimetres, with or without a base map.
import { given } from "./dom.js";
import { inFeet } from "./units.js";
import { gettext } from "./words.js";

const DEEPEST_ZOOM = 26; // About 2 mm a pixel.
const DEEPEST_TILES = 21; // Beyond this, enlarged tiles are only a blur.
const CHOICE = "base-map";

/** Leaflet's own scale stops at one metre or one foot. */
const Scale = L.Control.Scale.extend({
  _updateMetric(metres) {
    if (metres >= 1) return L.Control.Scale.prototype._updateMetric.call(this, metres);
    const centimetres = this._getRoundNum(metres * 100);
    this._updateScale(this._mScale, `${centimetres} cm`, centimetres / (metres * 100));
  },
  _updateImperial(metres) {
    const most = metres / 0.0254;
    if (most >= 12) return L.Control.Scale.prototype._updateImperial.call(this, metres);
    const inches = this._getRoundNum(most);
    this._updateScale(this._iScale, `${inches} in`, inches / most);
  },
});

function layerOf({ url, options, wms }) {
  const all = { ...options, maxZoom: Math.max(DEEPEST_TILES, options.maxNativeZoom + 2) };
  return wms ? L.tileLayer.wms(url, { ...all, ...wms }) : L.tileLayer(url, all);
}

/** Shows the base map that was last chosen in this browser, or else the first; and, of several, offers the choice. */
function addBaseMaps(map, listed) {
  const layers = new Map(listed.map((one) => [one.name, layerOf(one)]));
  if (layers.size < 2) return layers.forEach((layer) => layer.addTo(map));
  const select = document.getElementById("base-map-choice").content.firstElementChild.cloneNode(true);
  select.prepend(...listed.map(({ name }) => new Option(name, name)));
  const show = () => layers.forEach((layer, name) => (name === select.value ? layer.addTo(map) : layer.remove()));
  const kept = localStorage.getItem(CHOICE);
  select.value = kept === "" || layers.has(kept) ? kept : listed[0].name;
  select.addEventListener("change", () => {
    localStorage.setItem(CHOICE, select.value);
    show();
  });
  L.DomEvent.disableClickPropagation(select).on(select, "keydown", L.DomEvent.stopPropagation);
  Object.assign(L.control({ position: "bottomleft" }), { onAdd: () => select }).addTo(map);
  show();
}

/** With `local`, coordinates are metres on a grid that has no place on the globe. */
export function createMap(container, { local = false, ...options } = {}) {
  const frame = local ? { crs: L.CRS.Simple, minZoom: -6, maxZoom: 9 } : { minZoom: 1, maxZoom: DEEPEST_ZOOM };
  const renderer = L.canvas({ padding: 0.4, tolerance: L.Browser.mobile ? 10 : 3 });
  const map = L.map(container, { renderer, zoomSnap: 0.25, zoomControl: false, ...frame, ...options });
  L.control.zoom({ zoomInTitle: gettext("Zoom in"), zoomOutTitle: gettext("Zoom out") }).addTo(map);
  map.attributionControl.setPrefix(false);
  new Scale({ metric: !inFeet, imperial: inFeet }).addTo(map);
  if (!local) addBaseMaps(map, given("base-maps"));
  const resizing = new ResizeObserver(() => map.invalidateSize());
  resizing.observe(container);
  map.on("unload", () => resizing.disconnect());
  return map;
}
