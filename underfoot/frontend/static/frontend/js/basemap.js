// A Leaflet map that zooms from a continent to a few centimetres, with or without a base map.
import { given } from "./dom.js";
import { inFeet } from "./units.js";

const DEEPEST_ZOOM = 26; // About 2 mm a pixel.
const DEEPEST_TILES = 21; // Beyond this, enlarged tiles are only a blur.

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

/** With `local`, coordinates are metres on a grid that has no place on the globe. */
export function createMap(container, { local = false, ...options } = {}) {
  const frame = local ? { crs: L.CRS.Simple, minZoom: -6, maxZoom: 9 } : { minZoom: 1, maxZoom: DEEPEST_ZOOM };
  const renderer = L.canvas({ padding: 0.4, tolerance: L.Browser.mobile ? 10 : 3 });
  const map = L.map(container, { renderer, zoomSnap: 0.25, ...frame, ...options });
  map.attributionControl.setPrefix(false);
  new Scale({ metric: !inFeet, imperial: inFeet }).addTo(map);
  for (const [, url, tiles] of local ? [] : given("base-maps").slice(0, 1)) {
    L.tileLayer(url, { ...tiles, maxZoom: DEEPEST_TILES }).addTo(map);
  }
  const resizing = new ResizeObserver(() => map.invalidateSize());
  resizing.observe(container);
  map.on("unload", () => resizing.disconnect());
  return map;
}
