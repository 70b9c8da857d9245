// Depth slices on the map. A tile holds every depth, so the slider, the thickness and the contrast need no server.
import { element } from "../dom.js";
import { length, UNIT } from "../units.js";
import { gettext } from "../words.js";
import * as address from "./address.js";
import { ask, asker } from "./asking.js";
import { RasterLayer, tileLoader } from "./rasters.js";

const WAIT_MS = 2000; // between looks at slices that are being made
const DOUBLE_CLICK_MS = 280;
const WHEEL_STEP = 50;
const LOOKS = ["contrast", "opacity", "palette"];

const keyOf = ({ survey, raster }) => (raster ? `${survey}.${raster}` : `${survey}`);

/** The colour of each level of a tile, as it lies in an ImageData. Level 0 is blank. */
function colourTable(colours, headroom, contrast) {
  const stops = colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const bytes = Array.from({ length: 256 }, (_, level) => {
    const place = Math.min(headroom * ((level - 1) / 254) ** 2 * 2 ** (contrast / 5), 1) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return [...stops[below].map((value, i) => value + (place - below) * (stops[below + 1][i] - value)), level && 255];
  });
  return new Uint32Array(new Uint8ClampedArray(bytes.flat()).buffer);
}

export class Slices {
  #middle = null;
  set = null; // that is on show
  #listing = { sets: [] };
  #askListing = asker("json");
  #overlay = null;
  #layer = null;
  #table = null;
  #timers = {};
  #wheeled = 0;

  /** `onDepth` gets a function that says of "finding=12" whether it is "here", "elsewhere" in depth or "off"; or null. */
  constructor(map, form, { frame, onDepth, onTrouble }) {
    Object.assign(this, { map, form, frame, onDepth, onTrouble, controls: form.elements });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => (target.name === "slices" ? this.#chosen() : this.#adjusted()));
    form.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    const overMap = { passive: false, capture: true };
    map.getContainer().addEventListener("wheel", (event) => event.shiftKey && this.#wheel(event), overMap);
    map.getContainer().addEventListener("keydown", (event) => {
      const way = { PageUp: -1, "[": -1, PageDown: 1, "]": 1 }[event.key];
      if (way && this.#step(way)) event.preventDefault();
    });
    map.on("dblclick", () => clearTimeout(this.#timers.click));
  }

  get count() {
    return this.#listing.sets.length;
  }

  get bounds() {
    return this.#layer?.getBounds();
  }

  /** Follows the address, and whatever has changed on the server. */
  async refresh() {
    clearTimeout(this.#timers.wait);
    const listing = await this.#askListing(this.form.dataset.listing);
    if (!listing) return;
    const { waiting, failed } = listing;
    this.#listing = { ...listing, sets: listing.sets.filter(({ frame }) => frame === this.frame) };
    const { sets } = this.#listing;
    const asked = address.get("slices");
    const usual = "opens" in this.form.dataset && sets.find((one) => one.survey === Number(address.get("survey") ?? one.survey));
    const set = (asked ? sets.find((one) => keyOf(one) === asked) : usual) || null;
    this.controls.slices.replaceChildren(new Option(gettext("Off"), "off"), ...sets.map((one) => new Option(one.title, keyOf(one))));
    this.controls.slices.value = set ? keyOf(set) : "off";
    const isAwaited = waiting.includes(parseInt(asked));
    this.form.hidden = !sets.length && !isAwaited && !failed.length;
    const failures = failed.map((why) => gettext("No slices of {why}", { why })).join(" ");
    this.#say("waiting", isAwaited ? gettext("These slices are being made…") : failures);
    if (waiting.length) this.#timers.wait = setTimeout(() => this.refresh().catch(this.onTrouble), WAIT_MS);
    await this.#show(set);
  }

  /** Opens the nearest line, at this place and the depth on show. False where the slice is blank. */
  openLineAt(latlng) {
    const cell = this.#layer?.cellAt(latlng);
    if (!cell) return false;
    const { tile, column, row } = cell;
    const { width, height } = tile.canvas;
    if (!tile.levels[(this.#bands()[0] * height + row) * width + column]) return false;
    const place = new URLSearchParams({ x: latlng.lng, y: latlng.lat, depth_m: this.#depth });
    const open = async () => {
      const { line, trace, sample } = await ask(`${this.#url("nearest")}&${place}`, "json");
      location.assign(`${this.form.dataset.viewer.replace("/0/", `/${line}/`)}?at=${trace}_${sample}`);
    };
    clearTimeout(this.#timers.click);
    this.#timers.click = setTimeout(() => open().catch(this.onTrouble), DOUBLE_CLICK_MS);
    return true;
  }

  get #depth() {
    return this.set.depths_m[this.controls.depth.valueAsNumber];
  }

  #url(what, { result, raster } = this.set) {
    return `/api/v1/slices/${result}/${what}/?raster=${raster}`;
  }

  #say(name, text) {
    Object.assign(this.controls[name], { value: text, hidden: !text });
  }

  #chosen() {
    address.change({ slices: this.controls.slices.value }, true);
    const set = this.#listing.sets.find((one) => keyOf(one) === this.controls.slices.value) ?? null;
    this.#show(set)
      .then(() => this.bounds && !this.#isInSight() && this.map.fitBounds(this.bounds, { animate: false }))
      .catch(this.onTrouble);
  }

  #isInSight() {
    const [from, to] = [this.bounds.getNorthWest(), this.bounds.getSouthEast()].map((at) => this.map.project(at));
    return this.map.getBounds().intersects(this.bounds) && from.distanceTo(to) > 100;
  }

  async #show(set) {
    const overlay = set && (await ask(this.#url("overlay", set), "json"));
    if (this.controls.slices.value !== (set ? keyOf(set) : "off")) return; // Another has been chosen since.
    if (!set || set.result !== this.set?.result || set.raster !== this.set.raster) {
      this.#layer?.remove();
      this.#layer = set && this.#layerOf(set);
    }
    [this.set, this.#overlay] = [set, overlay];
    this.form.classList.toggle("on", Boolean(set));
    if (!set) return this.onDepth(null);
    this.form.querySelector("ul").replaceChildren(...overlay.notes.map((note) => element("li", "", note)));
    this.form.querySelector("[data-download]").href = `/api/v1/results/${set.result}/file/?raster=${set.raster}`;
    if (!this.#timers.keep) this.#readAddress();
    this.#draw();
    this.#layer.addTo(this.map);
  }

  #layerOf(set) {
    const load = tileLoader(this.#url("tile", set), async (answer) => {
      const bytes = await new Response(answer.body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
      return { levels: new Uint8Array(bytes) };
    });
    return new RasterLayer(set.grid, { load, paint: (tile) => this.#paint(tile) }).on({
      busy: ({ isBusy }) => (this.form.ariaBusy = isBusy),
      failed: ({ error }) => this.onTrouble(new Error(gettext("Part of the slice could not be loaded. {why}", { why: error.message }))),
    });
  }

  #readAddress() {
    const [{ depths_m: depths, thickness_m: step }, { controls }] = [this.set, this];
    const number = (name, usual) => (Number.isFinite(parseFloat(address.get(name))) ? parseFloat(address.get(name)) : usual);
    controls.depth.max = depths.length - 1;
    controls.depth.value = Math.round((number("depth", this.#overlay.opening_depth_m) - depths[0]) / step);
    controls.thickness.max = depths.length;
    controls.thickness.value = Math.round(number("thickness", step) / step);
    for (const name of ["contrast", "opacity"]) controls[name].value = number(name, controls[name].defaultValue);
    controls.palette.value = Object.hasOwn(this.#listing.palettes, address.get("palette")) ? address.get("palette") : "heat";
    controls.marks.checked = address.get("marks") !== "off";
  }

  #adjusted() {
    this.#draw();
    // Browsers limit how often the address may change.
    clearTimeout(this.#timers.keep);
    this.#timers.keep = setTimeout(() => {
      const { controls, set } = this;
      this.#timers.keep = 0;
      if (!set) return;
      const thickness = Number((controls.thickness.valueAsNumber * set.thickness_m).toFixed(6));
      address.change({
        ...Object.fromEntries(LOOKS.map((name) => [name, controls[name].value])),
        ...{ slices: keyOf(set), depth: this.#depth, thickness, marks: controls.marks.checked ? "" : "off" },
      });
    }, 100);
  }

  /** The first slice on show, and the one after the last. */
  #bands() {
    const [middle, count] = [this.controls.depth.valueAsNumber, this.controls.thickness.valueAsNumber];
    const first = middle - Math.floor((count - 1) / 2);
    return [Math.max(first, 0), Math.min(first + count, this.set.depths_m.length)];
  }

  #draw() {
    const [{ controls, set }, { palettes, headroom }, [first, stop]] = [this, this.#listing, this.#bands()];
    const [top, bottom] = [set.depths_m[first] - set.thickness_m / 2, set.depths_m[stop - 1] + set.thickness_m / 2];
    const inUnits = (metres) => (metres / UNIT.size_m).toFixed(set.thickness_m < 0.02 ? 3 : 2);
    const range = gettext("{top} to {bottom} {unit}", { top: inUnits(top), bottom: inUnits(bottom), unit: UNIT.symbol });
    controls.depth.ariaValueText = controls.shown.value = range;
    controls.thickness.ariaValueText = length(bottom - top, 3);
    this.form.querySelector("[data-report]").search = `slices=${inUnits(top)}-${inUnits(bottom)}`;
    this.#middle = (top + bottom) / 2;
    this.#table = colourTable(palettes[controls.palette.value], headroom, controls.contrast.valueAsNumber);
    this.#layer.holder.style.opacity = controls.opacity.valueAsNumber / 100;
    this.#layer.repaint();

    const { blur_m: blur, finding: findings } = this.#overlay;
    const isNear = (depth) => depth >= top - blur && depth <= bottom + blur;
    const [here, all] = [Object.values(findings).filter(isNear).length, Object.keys(findings).length];
    this.#say("count", all ? gettext("{here} of {all} at this depth", { here: here.toLocaleString("en"), all: all.toLocaleString("en") }) : "");
    this.#say("faded", top > set.reach_m ? gettext("Mostly noise below {depth}", { depth: length(set.reach_m, 2) }) : "");
    this.onDepth((key) => {
      const [kind, id] = key.split("=");
      const depth = this.#overlay[kind]?.[id];
      if (depth === undefined) return "here";
      return controls.marks.checked ? (isNear(depth) ? "here" : "elsewhere") : "off";
    });
  }

  /** In metres; null while no slice is shown. */
  get middleDepth() {
    return this.set ? this.#middle : null;
  }

  /** The strongest echo within the thickness, so that a pipe that dips shows whole. */
  #paint({ canvas, levels }) {
    const [cells, [first, stop]] = [canvas.width * canvas.height, this.#bands()];
    const strongest = levels.slice(first * cells, (first + 1) * cells);
    for (let start = (first + 1) * cells; start < stop * cells; start += cells)
      for (let i = 0; i < cells; i++) if (levels[start + i] > strongest[i]) strongest[i] = levels[start + i];
    const image = new ImageData(canvas.width, canvas.height);
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < cells; i++) pixels[i] = this.#table[strongest[i]];
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  #step(slices) {
    if (!this.set) return false;
    this.controls.depth.valueAsNumber += slices;
    this.#adjusted();
    return true;
  }

  #wheel(event) {
    if (!this.set || event.ctrlKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.#wheeled += (event.deltaY || event.deltaX) * (event.deltaMode ? WHEEL_STEP : 1);
    if (Math.abs(this.#wheeled) < WHEEL_STEP) return;
    this.#step(Math.sign(this.#wheeled));
    this.#wheeled = 0;
  }
}
