// A small map beside a viewer: the line, the part of it that is on show, and the cursor.
import { createMap } from "../js/basemap.js";

const [INK, ACCENT, CURSOR] = ["#8792a0", "#155e8c", "#ff3d8b"];

export class Locator {
  /** `whole` is the stations from one end of the line to the other. */
  constructor(container, whole) {
    const isKnown = (values) => values.some((value) => value !== null);
    this.axes = isKnown(whole.lat) ? ["lat", "lon"] : isKnown(whole.y_m) ? ["y_m", "x_m"] : null;
    container.hidden = !this.axes;
    if (!this.axes) return;
    this.map = createMap(container, { local: this.axes[0] === "y_m" });
    const track = L.polyline(this.#points(whole), { color: INK, weight: 3, interactive: false });
    this.map.fitBounds(track.getBounds(), { padding: [24, 24], maxZoom: this.map.getMaxZoom() - 2 });
    track.addTo(this.map);
    this.part = L.polyline([], { color: ACCENT, weight: 6, interactive: false }).addTo(this.map);
    this.cursor = L.circleMarker([0, 0], { radius: 6, color: "#fff", weight: 2, fillColor: CURSOR, fillOpacity: 1 });
    this.map.on("click", ({ latlng }) => {
      const away = whole.trace.map((_, i) =>
        this.#point(whole, i) ? this.map.distance(latlng, this.#point(whole, i)) : Infinity,
      );
      this.onPick?.(whole.trace[away.indexOf(Math.min(...away))]);
    });
  }

  showPart(stations, first, last) {
    const points = this.#points(stations, (trace) => trace >= first && trace <= last);
    if (!this.part?.setLatLngs(points) || !points.length) return;
    if (!this.map.getBounds().intersects(this.part.getBounds())) this.map.panTo(this.part.getBounds().getCenter());
  }

  showCursor(stations, index) {
    const point = this.#point(stations, index);
    if (point) this.cursor.setLatLng(point).addTo(this.map);
    else this.cursor?.remove();
  }

  #point(stations, index) {
    return this.axes && stations[this.axes[0]][index] !== null ? this.axes.map((axis) => stations[axis][index]) : null;
  }

  #points(stations, isWanted = () => true) {
    return stations.trace.map((trace, i) => isWanted(trace) && this.#point(stations, i)).filter(Boolean);
  }
}
