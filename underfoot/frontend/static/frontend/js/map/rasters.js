// Draws a raster's tiles under the map's features. A raster keeps its own rows and columns, whatever its coordinate
// system: each tile is a canvas that is stretched between its corners.
import { respond } from "./asking.js";

const PANE = "rasters";
const PIXELS_TO_A_CELL = 1.5; // at least, or a coarser level is drawn. A source may give its own.
const KEPT = 24;
const AT_ONCE = 3;

const latLngOf = ([x, y]) => L.latLng(y, x);

export const rasterPane = (map) => map.getPane(PANE) ?? map.createPane(PANE);

/** A source's `load`, for an `address` that has a query. `read(answer)` resolves to what its `paint` needs. */
export function tileLoader(address, read = async (answer) => ({ picture: await createImageBitmap(await answer.blob()) })) {
  return async (level, column, row) => {
    const answer = await respond(`${address}&${new URLSearchParams({ level, column, row })}`);
    return { ...(await read(answer)), corners: JSON.parse(answer.headers.get("X-Corners")) };
  };
}

/** `grid` has the raster's width, height, tile size, top level and corners. `source.load(level, column, row)` resolves
 * to a tile's `corners` and whatever else `source.paint(tile)` needs to fill the tile's `canvas`.
 * It lies in `parent`, if that is given. It fires "busy", with `isBusy`, and "failed", with the `error`. */
export const RasterLayer = L.Layer.extend({
  initialize(grid, source, parent) {
    Object.assign(this, { grid, source, parent, tiles: new Map(), loading: new Set(), look: 0 });
    this.holder = L.DomUtil.create("div", "raster");
  },

  onAdd(map) {
    (this.parent ?? rasterPane(map)).append(this.holder);
    this.update();
  },

  onRemove() {
    this.holder.remove();
  },

  getEvents() {
    const animate = ({ zoom, center }) => this.place((at) => this._map._latLngToNewLayerPoint(at, zoom, center));
    return { moveend: this.update, viewreset: this.update, zoom: () => this.place(), zoomanim: animate };
  },

  getBounds() {
    return L.latLngBounds(this.grid.corners.map(latLngOf));
  },

  /** Call when `paint` would give another picture. Nothing is fetched. */
  repaint() {
    this.look++;
    this.paintShown();
  },

  /** The tile that is drawn at a place, with the column and row of its cell there; or null. */
  cellAt(latlng) {
    const [x, y] = this.cellOf(latlng);
    const tile = this.shown().findLast(({ left, top, right, bottom }) => x >= left && x < right && y >= top && y < bottom);
    return tile ? { tile, column: (x - tile.left) >> tile.level, row: (y - tile.top) >> tile.level } : null;
  },

  cellOf(latlng) {
    const [origin, right, , bottom] = this.grid.corners.map((corner) => this._map.project(latLngOf(corner)));
    const [at, across, down] = [this._map.project(latlng), right, bottom].map((point) => point.subtract(origin));
    const cross = (a, b) => a.x * b.y - a.y * b.x;
    return [cross(at, down) * this.grid.width, cross(across, at) * this.grid.height].map((one) => one / cross(across, down));
  },

  wanted() {
    const { width, height, tile, top_level: topLevel, corners } = this.grid;
    const [origin, right] = corners.map((corner) => this._map.project(latLngOf(corner)));
    const finest = Math.ceil(Math.log2(((this.source.pixelsToACell ?? PIXELS_TO_A_CELL) * width) / origin.distanceTo(right)));
    const level = Math.min(Math.max(finest, 0), topLevel);
    const view = this._map.getBounds();
    const cells = ["NorthWest", "NorthEast", "SouthEast", "SouthWest"].map((name) => this.cellOf(view[`get${name}`]()));
    const [columns, rows] = [width, height].map((size, axis) => {
      const ends = cells.map((cell) => cell[axis]);
      const [first, last] = [Math.max(Math.min(...ends), 0), Math.min(Math.max(...ends), size - 1)];
      const [from, to] = [first, last].map((cell) => Math.floor(cell / (tile << level)));
      return first > last ? [] : Array.from({ length: to - from + 1 }, (_, index) => from + index);
    });
    return columns.flatMap((column) => rows.map((row) => `${level}/${column}/${row}`));
  },

  update() {
    if (!this._map) return;
    const wanted = this.wanted();
    const missing = wanted.filter((key) => !this.tiles.has(key));
    for (const key of missing) if (this.loading.size < AT_ONCE && !this.loading.has(key)) this.load(key);
    // What was drawn stands in until all that is wanted has come.
    for (const [key, tile] of this.tiles) {
      if (wanted.includes(key)) tile.canvas.hidden = false;
      else if (!missing.length) tile.canvas.hidden = true;
      if (tile.canvas.hidden && this.tiles.size > KEPT && this.tiles.delete(key)) tile.canvas.remove();
    }
    this.paintShown();
    this.place();
    this.fire("busy", { isBusy: missing.length > 0 });
  },

  async load(key) {
    const [level, column, row] = key.split("/").map(Number);
    const side = this.grid.tile << level;
    const [left, top] = [column * side, row * side];
    const [right, bottom] = [Math.min(left + side, this.grid.width), Math.min(top + side, this.grid.height)];
    this.loading.add(key);
    try {
      const tile = await this.source.load(level, column, row);
      const canvas = L.DomUtil.create("canvas", "leaflet-zoom-animated", this.holder);
      [canvas.width, canvas.height] = [right - left, bottom - top].map((cells) => Math.ceil(cells / 2 ** level));
      this.tiles.set(key, { ...tile, canvas, level, left, top, right, bottom });
    } catch (error) {
      return this.fire("failed", { error }); // The next move asks again.
    } finally {
      this.loading.delete(key);
    }
    this.update();
  },

  shown() {
    return [...this.tiles.values()].filter(({ canvas }) => !canvas.hidden);
  },

  paintShown() {
    for (const tile of this.shown().filter(({ look }) => look !== this.look)) {
      this.source.paint(tile);
      tile.look = this.look;
    }
  },

  place(toPoint = (at) => this._map.project(at).subtract(this._map.getPixelOrigin())) {
    for (const { canvas, corners } of this.shown()) {
      const [origin, right, , bottom] = corners.map((corner) => toPoint(latLngOf(corner)));
      // Half a pixel more, so that no seam shows between tiles.
      const step = (end, cells) => end.subtract(origin).multiplyBy((1 + 0.5 / end.distanceTo(origin) || 0) / cells);
      const [across, down] = [step(right, canvas.width), step(bottom, canvas.height)];
      canvas.style.transform = `matrix(${[across, down, origin].flatMap(({ x, y }) => [x, y])})`;
    }
  },
});
