// Draws a utility run on the map, reshapes one, or picks the run to join another to. It takes the map's clicks meanwhile.
import { api } from "../../review/api.js";
import { UNIT } from "../units.js";
import { gettext } from "../words.js";

const CASING = { color: "#fff", weight: 6, interactive: false };
const LINE = { color: "#155e8c", weight: 3, dashArray: "6 4", interactive: false };
const ADVICE = {
  draw: gettext("Click along the run. Enter takes the map's centre."),
  reshape: gettext("Drag a point, or double-click to remove it. Click to extend."),
  join: gettext("Click the run to join it to."),
};

export class RunEditor {
  #mode = null; // a key of ADVICE
  #run = null; // the id and version of one that is being reshaped
  #steps = []; // every course so far, as latlngs; the last is the present one

  /** `sliceDepth` gives the depth on show, which a new run is offered. `onSaved` gets the run's id. */
  constructor(map, form, panel, { frame, asset, sliceDepth, onSaved }) {
    Object.assign(this, { map, form, panel, frame, asset, onSaved, group: L.layerGroup().addTo(map) });
    document.getElementById("draw-run")?.addEventListener("click", () => {
      const depth = sliceDepth();
      form.elements.depth.value = depth === null ? "" : Number((depth / UNIT.size_m).toPrecision(2));
      this.#begin("draw", []);
    });
    panel.addEventListener("click", ({ target: { dataset } }) => {
      if ("join" in dataset) this.#begin("join", []);
      if (!dataset.reshape) return;
      if (dataset.in !== frame) return location.assign(`?run=${dataset.reshape}&frame=${dataset.in}`);
      this.#run = { id: dataset.reshape, version: Number(dataset.version) };
      this.#begin("reshape", L.GeoJSON.coordsToLatLngs(JSON.parse(dataset.corners)));
    });
    map.on("keypress", ({ originalEvent }) => originalEvent.key === "Enter" && this.takesClick("", map.getCenter()));
    form.elements.cancel.addEventListener("click", () => this.cancel());
    form.elements.undo.addEventListener("click", () => {
      this.#steps.pop();
      this.#show();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save();
    });
  }

  get #points() {
    return this.#steps.at(-1);
  }

  /** Whether a click on what is drawn under `key` was meant for the editor. */
  takesClick(key, at) {
    if (this.#mode === "join") this.#join(key);
    else if (this.#mode) this.#extend(at);
    else return false;
    return true;
  }

  /** Whether there was anything to cancel. */
  cancel() {
    if (!this.#mode) return false;
    this.#mode = null;
    this.form.hidden = true;
    this.group.clearLayers();
    this.map.doubleClickZoom.enable();
    this.map.getContainer().classList.remove("drawing");
    return true;
  }

  #begin(mode, points) {
    const { type, depth, undo, save } = this.form.elements;
    [this.#mode, this.#steps] = [mode, [points]];
    for (const control of [type, depth]) control.closest("label").hidden = control.disabled = mode !== "draw";
    undo.hidden = save.hidden = mode === "join";
    this.form.hidden = false;
    this.map.doubleClickZoom.disable();
    this.map.getContainer().classList.add("drawing");
    this.map.getContainer().focus();
    this.#show();
  }

  #say(text) {
    this.form.querySelector("[role=status]").textContent = text;
  }

  #change(points) {
    this.#steps.push(points);
    this.#show();
  }

  #extend(at) {
    const points = this.#points;
    if (points.some((point) => point.equals(at, 0))) return;
    const away = (point) => this.map.distance(point, at);
    const isBefore = this.#mode === "reshape" && away(points[0]) < away(points.at(-1));
    this.#change(isBefore ? [at, ...points] : [...points, at]);
  }

  #join(key) {
    const [kind, id] = key.split("=");
    const choice = this.panel.querySelector("[name=other]");
    if (kind !== "run" || ![...(choice?.options ?? [])].some(({ value }) => value === id)) return;
    choice.value = id;
    this.cancel();
    choice.form.requestSubmit();
  }

  #show() {
    const points = this.#points;
    this.group.clearLayers().addLayer(L.polyline(points, CASING)).addLayer(L.polyline(points, LINE));
    points.slice(1).forEach((point, index) => {
      const middle = L.latLngBounds(points[index], point).getCenter();
      this.#handle(middle, "vertex between", (to) => points.toSpliced(index + 1, 0, to));
    });
    points.forEach((point, index) =>
      this.#handle(point, "vertex", (to) => points.with(index, to)).on("dblclick", () => {
        if (this.#mode === "reshape" && points.length > 2) this.#change(points.toSpliced(index, 1));
      }),
    );
    this.form.elements.undo.disabled = this.#steps.length < 2;
    this.form.elements.save.disabled = points.length < 2;
    this.#say(ADVICE[this.#mode]);
  }

  /** `moved` gives the course once the handle has been dragged to a place. */
  #handle(at, className, moved) {
    const icon = L.divIcon({ className, iconSize: [14, 14] });
    const marker = L.marker(at, { icon, draggable: true, keyboard: false }).addTo(this.group);
    return marker.on("dragend", () => this.#change(moved(marker.getLatLng())));
  }

  async #save() {
    const { type, depth, save } = this.form.elements;
    const course = { frame: this.frame, points: this.#points.map(({ lng, lat }) => [lng, lat]) };
    const details = { type: type.value, entered_depth_m: depth.value ? depth.valueAsNumber * UNIT.size_m : null };
    save.disabled = true;
    try {
      const saved = await (this.#mode === "draw"
        ? api("POST", "utility-runs/", { asset: this.asset, ...course, ...details })
        : api("PATCH", `utility-runs/${this.#run.id}/`, { version: this.#run.version, ...course }));
      this.cancel();
      await this.onSaved(saved.id);
    } catch (refusal) {
      this.#say(refusal.message);
      save.disabled = false;
    }
  }
}
