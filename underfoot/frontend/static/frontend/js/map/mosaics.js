// A flight's picture of the ground, under the map's features, and a swipe between two of them.
import * as address from "./address.js";
import { ask, asker } from "./asking.js";
import { RasterLayer, rasterPane, tileLoader } from "./rasters.js";

const WAIT_MS = 2000; // between looks at a mosaic that is being made
const NEAR_ZOOM = 18; // From farther off, the ratings matter more than the ground under them.
const FAR = 1e6; // pixels

const keyOf = ({ survey, kind }) => `${survey}.${kind}`;

/** One mosaic. Only the sheets in view have a layer, so a long levee holds no more tiles than a short one. */
const Mosaic = L.Layer.extend({
  initialize(mosaic, sheets) {
    Object.assign(this, { mosaic, sheets, layers: new Map(), holder: L.DomUtil.create("div", "mosaic") });
  },

  onAdd(map) {
    rasterPane(map).append(this.holder);
    this.update();
  },

  onRemove() {
    for (const layer of this.layers.values()) layer.remove();
    this.holder.remove();
  },

  getEvents() {
    return { moveend: this.update };
  },

  update() {
    const view = this._map.getBounds();
    for (const sheet of this.sheets) {
      const isInView = view.intersects(L.latLngBounds(sheet.grid.corners.map(([lon, lat]) => [lat, lon])));
      if (isInView && !this.layers.has(sheet)) this.layers.set(sheet, this.layerOf(sheet).addTo(this._map));
      if (isInView) continue;
      this.layers.get(sheet)?.remove();
      this.layers.delete(sheet);
    }
    this.fire("busy");
  },

  isBusy() {
    return [...this.layers.values()].some(({ loading }) => loading.size);
  },

  layerOf({ raster, grid }) {
    const load = tileLoader(`/api/v1/mosaics/${this.mosaic.result}/tile/?raster=${raster}`);
    const paint = ({ canvas, picture }) => canvas.getContext("bitmaprenderer").transferFromImageBitmap(picture);
    return new RasterLayer(grid, { load, paint, pixelsToACell: 0.75 }, this.holder).on("busy failed", ({ type, error }) => this.fire(type, { error }));
  },
});

export class Mosaics {
  #listed = [];
  #askListing = asker("json");
  #shown = { photos: null, against: null };
  #flight = null; // of the finding that is selected
  #timer;
  #turn = 0;

  /** `swipe` lies over the map. `onShown` is told whether a mosaic is on show, near enough to be read. */
  constructor(map, form, swipe, { onShown, onTrouble }) {
    Object.assign(this, { map, form, swipe, onShown, onTrouble, controls: form.elements, slider: swipe.firstElementChild });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      address.change({ photos: this.controls.photos.value, against: this.controls.against.value }, true);
      this.#show().catch(onTrouble);
    });
    this.slider.value = address.get("swipe") ?? this.slider.defaultValue;
    this.slider.addEventListener("input", () => this.#clip());
    this.slider.addEventListener("change", () => address.change({ swipe: this.slider.value }));
    map.on("zoomend", () => this.#tellShown());
    map.on("move resize viewreset", () => this.#clip());
  }

  /** Follows the address, and whatever has changed on the server. */
  async refresh() {
    clearTimeout(this.#timer);
    const listing = await this.#askListing(this.form.dataset.listing);
    if (!listing) return;
    const { mosaics, waiting, failed } = listing;
    this.#listed = mosaics;
    for (const list of [this.controls.photos, this.controls.against])
      list.replaceChildren(list.options[0], ...mosaics.map((one) => new Option(one.title, keyOf(one))));
    const news = [...(waiting.length ? [this.form.dataset.waiting] : []), ...failed].join(" ");
    Object.assign(this.controls.news, { value: news, hidden: !news });
    this.form.hidden = !mosaics.length && !news;
    if (waiting.length) this.#timer = setTimeout(() => this.refresh().catch(this.onTrouble), WAIT_MS);
    await this.#show();
  }

  /** Until the user chooses a flight, a selected finding is shown on its own. */
  follow(survey) {
    if (!survey || survey === this.#flight) return;
    this.#flight = survey;
    this.#show().catch(this.onTrouble);
  }

  #chosen() {
    const [asked, survey] = [address.get("photos"), Number(address.get("survey") ?? this.#flight)];
    const named = (key) => this.#listed.find((one) => keyOf(one) === key);
    const usual = this.#listed.find((one) => one.survey === survey) ?? (address.get("survey") ? null : this.#listed[0]);
    const photos = asked ? named(asked) : usual;
    const against = photos && named(address.get("against"));
    return { photos, against: against === photos ? null : against };
  }

  async #show() {
    const [turn, chosen] = [++this.#turn, this.#chosen()];
    const on = Object.values(chosen).filter(Boolean);
    for (const [name, one] of Object.entries(chosen)) this.controls[name].value = one ? keyOf(one) : this.controls[name].options[0].value;
    this.controls.against.parentElement.hidden = !chosen.photos || this.#listed.length < 2;
    for (const option of this.controls.against.options) option.disabled = option.value === this.controls.photos.value;
    for (const tag of this.form.querySelectorAll("[data-kind]")) tag.hidden = !on.some(({ kind }) => kind === tag.dataset.kind);
    this.form.querySelector(".simulated").hidden = !on.some((one) => one.is_simulated);
    this.swipe.hidden = !chosen.against;
    this.swipe.querySelector(".left").textContent = chosen.against?.title ?? "";
    this.swipe.querySelector(".right").textContent = chosen.photos?.title ?? "";
    this.#tellShown();
    for (const [name, one] of Object.entries(chosen)) {
      const { result, kind } = this.#shown[name]?.mosaic ?? {};
      if (result === one?.result && kind === one?.kind) continue;
      this.#shown[name]?.remove();
      this.#shown[name] = null;
      if (!one) continue;
      this.form.ariaBusy = true;
      const { sheets } = await ask(`/api/v1/mosaics/${one.result}/sheets/`, "json");
      if (turn !== this.#turn) return;
      this.#shown[name] = new Mosaic(one, sheets.filter((sheet) => sheet.kind === one.kind)).on({
        busy: () => this.#sayBusy(),
        failed: ({ error }) => this.onTrouble(new Error(`${this.form.dataset.trouble} ${error.message}`)),
      });
      this.#shown[name].addTo(this.map);
    }
    this.#sayBusy();
    this.#clip();
  }

  #tellShown() {
    this.onShown(this.controls.photos.selectedIndex > 0 && this.map.getZoom() >= NEAR_ZOOM);
  }

  #sayBusy() {
    this.form.ariaBusy = Object.values(this.#shown).some((one) => one?.isBusy());
  }

  /** Each flight is cut off at the line, so that neither shows through a gap in the other. */
  #clip() {
    const { photos, against } = this.#shown;
    if (!photos) return;
    const { x } = this.map.containerPointToLayerPoint([(this.map.getSize().x * this.slider.valueAsNumber) / 100, 0]);
    const towards = (far) => `polygon(${x}px ${-FAR}px, ${x}px ${FAR}px, ${far}px ${FAR}px, ${far}px ${-FAR}px)`;
    this.swipe.style.setProperty("--at", `${this.slider.value}%`);
    photos.holder.style.clipPath = against ? towards(FAR) : "";
    if (against) against.holder.style.clipPath = towards(-FAR);
  }
}
