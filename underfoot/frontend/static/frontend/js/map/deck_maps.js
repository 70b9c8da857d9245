// A deck's attenuation or cover, under the map's features.
import { element } from "../dom.js";
import * as address from "./address.js";
import { asker } from "./asking.js";
import { RasterLayer, tileLoader } from "./rasters.js";

const WAIT_MS = 2000; // between looks at maps that are being made

const keyOf = ({ survey, raster, measure }) => [survey, measure, raster].filter(Boolean).join(".");

function keyEntry({ title, colour, dashed }) {
  const [entry, swatch] = [element("span", "row", title), element("span", `swatch band${dashed ? " dashed" : ""}`)];
  swatch.style.setProperty("--colour", colour);
  entry.prepend(swatch);
  return entry;
}

export class DeckMaps {
  #listed = [];
  #askListing = asker("json");
  #shown = null;
  #layer = null;
  #timer;

  /** `onChosen` is called when the user turns a map on, and `onShown` is told whether one is on show. */
  constructor(map, form, { frame, onChosen, onShown, onTrouble }) {
    Object.assign(this, { map, form, frame, onShown, onTrouble, controls: form.elements });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      address.change({ deck: this.controls.deck.value }, true);
      this.#show();
      if (!this.#shown) return;
      onChosen();
      if (!map.getBounds().intersects(this.bounds)) map.fitBounds(this.bounds, { animate: false });
    });
  }

  get bounds() {
    return this.#layer?.getBounds();
  }

  /** Follows the address, and whatever has changed on the server. */
  async refresh() {
    clearTimeout(this.#timer);
    const listing = await this.#askListing(this.form.dataset.listing);
    if (!listing) return;
    const [{ maps, waiting, failed }, list] = [listing, this.controls.deck];
    this.#listed = maps.filter(({ frame }) => frame === this.frame);
    list.replaceChildren(list.options[0], ...this.#listed.map((one) => new Option(one.title, keyOf(one))));
    const news = [...(waiting.length ? [this.form.dataset.waiting] : []), ...failed].join(" ");
    Object.assign(this.controls.news, { value: news, hidden: !news });
    this.form.hidden = !this.#listed.length && !news;
    if (waiting.length) this.#timer = setTimeout(() => this.refresh().catch(this.onTrouble), WAIT_MS);
    this.#show();
  }

  turnOff() {
    address.change({ deck: "" });
    this.#show();
  }

  #show() {
    const [was, one] = [this.#shown, this.#listed.find((listed) => keyOf(listed) === address.get("deck")) ?? null];
    this.controls.deck.value = one ? keyOf(one) : "";
    if (one?.result === was?.result && (!one || keyOf(one) === keyOf(was))) return;
    this.#layer?.remove();
    [this.#shown, this.#layer] = [one, one && this.#layerOf(one).addTo(this.map)];
    for (const part of this.form.querySelectorAll("[data-on]")) part.hidden = !one;
    this.onShown(Boolean(one));
    if (!one) return;
    this.form.querySelector("[data-key]").replaceChildren(...one.key.map(keyEntry));
    this.form.querySelector("[data-download]").href = `/api/v1/results/${one.result}/file/?raster=${one.raster}`;
  }

  #layerOf({ survey, raster, measure, grid }) {
    const load = tileLoader(`/api/v1/decks/${survey}/tile/?${new URLSearchParams({ raster, measure })}`);
    const paint = ({ canvas, picture }) => canvas.getContext("2d").drawImage(picture, 0, 0);
    return new RasterLayer(grid, { load, paint }).on({
      busy: ({ isBusy }) => (this.form.ariaBusy = isBusy),
      failed: ({ error }) => this.onTrouble(new Error(`${this.form.dataset.trouble} ${error.message}`)),
    });
  }
}
