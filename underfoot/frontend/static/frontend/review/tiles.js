// A line's tiles: fetched as they come into view, coloured here, and forgotten when long unseen.
import { gettext } from "../js/words.js";
import { valueAt } from "./axes.js";

const KEPT = 48;
const AT_ONCE = 3; // Few, so that a quick pan leaves no queue of tiles that are no longer wanted.
const RETRY_MS = 4000;

// Colours from the most negative amplitude to the most positive.
const PALETTES = {
  grey: ["#000000", "#ffffff"],
  inverted: ["#ffffff", "#000000"],
  polarity: ["#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f"],
  strength: ["#fde725", "#21918c", "#24043a", "#21918c", "#fde725"],
};

const amplitudeOf = ({ knee, limit }, grey) => knee * Math.sinh((grey / 127.5 - 1) * Math.asinh(limit / knee));

/** In dB, at a share of the way down. The curve's points are evenly spaced. */
const gainAt = ({ gain, curve }, share) => gain + valueAt(curve, share * (curve.length - 1));

/** The colour of each grey level of a tile, as it lies in an ImageData. */
function colourTable(coding, gain, { palette, isEnvelope }) {
  const stops = PALETTES[palette].map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const bytes = Array.from({ length: 256 }, (_, grey) => {
    const swing = Math.tanh(amplitudeOf(coding, grey) * 10 ** (gain / 20));
    // An envelope is never negative, so it takes the whole of a grey scale.
    const place = (isEnvelope && stops.length === 2 ? Math.max(swing, 0) : (1 + swing) / 2) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return [...stops[below].map((value, i) => value + (place - below) * (stops[below + 1][i] - value)), 255];
  });
  return new Uint32Array(new Uint8ClampedArray(bytes.flat()).buffer);
}

export class Tiles {
  failure = "";
  isComplete = false; // Whether the last drawing had every tile that it wanted.
  #kept = new Map(); // Least recently drawn first.
  #loading = new Set();
  #pausedUntil = 0;

  constructor(line, onArrival) {
    Object.assign(this, { line, onArrival });
  }

  /** The coarsest at which a column is no wider than a pixel or two. */
  level(stage) {
    const [first, , last] = stage.shown;
    return Math.min(Math.max(Math.round(Math.log2((last - first) / stage.area.width)), 0), this.line.tiles.top_level);
  }

  draw(pen, stage, look) {
    const [first, , last] = stage.shown;
    const { columns, top_level: top } = this.line.tiles;
    const level = this.level(stage);
    const indexes = (at) => {
      const [from, to] = [first, last].map((trace) =>
        Math.floor(Math.min(Math.max(trace, 0), this.line.traces - 1) / (columns * 2 ** at)),
      );
      return Array.from({ length: to - from + 1 }, (_, i) => from + i);
    };
    const query = (at, index) => `level=${at}&index=${index}&${look.query}`;
    const missing = indexes(level).filter((index) => !this.#kept.has(query(level, index)));
    this.isComplete = !missing.length;
    // Other levels stand in until the right tiles come.
    const standIns = missing.length ? [level + 3, level + 2, level + 1, level - 1] : [];
    for (const at of [...standIns, level].filter((one) => one >= 0 && one <= top))
      for (const index of indexes(at)) this.#drawOne(pen, stage, query(at, index), look, 2 ** at, index * columns);
    for (const index of missing) this.#load(query(level, index));
  }

  /** The column that is drawn at a trace, top to bottom, where 1 is a strong echo. Null until its tile has come. */
  column(stage, trace, look) {
    const [level, { columns }] = [this.level(stage), this.line.tiles];
    const at = Math.floor(Math.round(trace) / 2 ** level);
    const tile = this.#kept.get(`level=${level}&index=${Math.floor(at / columns)}&${look.query}`);
    if (!tile) return null;
    const { width, height } = tile.canvas;
    const amplitude = (row) => amplitudeOf(this.line.tiles, tile.levels[row * width + (at % columns)]);
    return Array.from({ length: height }, (_, row) => amplitude(row) * 10 ** (gainAt(look, row / height) / 20));
  }

  #drawOne(pen, stage, key, look, step, firstColumn) {
    const tile = this.#kept.get(key);
    if (!tile) return;
    this.#kept.delete(key);
    this.#kept.set(key, tile);
    const { canvas, levels } = tile;
    if (tile.look !== JSON.stringify(look)) {
      const tables = {};
      const image = new ImageData(canvas.width, canvas.height);
      const pixels = new Uint32Array(image.data.buffer);
      for (let row = 0; row < canvas.height; row++) {
        const gain = Math.round(2 * gainAt(look, row / canvas.height)) / 2;
        const table = (tables[gain] ??= colourTable(this.line.tiles, gain, look));
        for (let i = row * canvas.width; i < (row + 1) * canvas.width; i++) pixels[i] = table[levels[i]];
      }
      canvas.getContext("2d").putImageData(image, 0, 0);
      tile.look = JSON.stringify(look);
    }
    const bottom = canvas.height * this.line.tiles.samples_to_a_row;
    const [x0, y0] = stage.toScreen([firstColumn * step - 0.5, -0.5]).map(Math.round);
    const [x1, y1] = stage.toScreen([(firstColumn + canvas.width) * step - 0.5, bottom - 0.5]).map(Math.round);
    pen.drawImage(canvas, x0, y0, x1 - x0, y1 - y0);
  }

  async #load(key) {
    if (this.#loading.has(key) || this.#loading.size >= AT_ONCE || Date.now() < this.#pausedUntil) return;
    this.#loading.add(key);
    try {
      const image = new Image();
      image.src = `/api/v1/radargrams/${this.line.id}/tile/?${key}`;
      await image.decode();
      const canvas = new OffscreenCanvas(image.width, image.height);
      const pen = canvas.getContext("2d", { willReadFrequently: true });
      pen.drawImage(image, 0, 0);
      const levels = new Uint8Array(new Uint32Array(pen.getImageData(0, 0, image.width, image.height).data.buffer));
      this.#kept.set(key, { canvas, levels });
      if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
      this.failure = "";
    } catch {
      this.failure = gettext("Part of the radargram could not be loaded, and is left blank. Still trying.");
      this.#pausedUntil = Date.now() + RETRY_MS;
      setTimeout(this.onArrival, RETRY_MS + 50);
    }
    this.#loading.delete(key);
    this.onArrival();
  }
}
