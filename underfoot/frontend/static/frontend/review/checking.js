// Marking a stretch or a photo as checked, and showing what already is.
import { element } from "../js/dom.js";
import { gettext } from "../js/words.js";
import { api, say } from "./api.js";
import { numbers } from "./viewing.js";

const [COLOUR, BAND] = ["#35e08a", 6];
const form = document.getElementById("checking");
const query = new URLSearchParams(location.search);
const lot = query.has("lot") ? (numbers(query.get("lot"), 2) ?? []) : null; // A photo's has no traces.

export class Checking {
  #stretches = new Map(); // by pane

  /** A pane has a `stage`, and the `source` that the API knows it by. A lot lies on the line `own`. */
  constructor(panes, own) {
    Object.assign(this, { panes, own });
    form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#attempt(() => this.#mark());
    });
  }

  open() {
    this.panes[0].stage.view.addEventListener("change", () => this.#list());
    return this.#attempt(() => {});
  }

  draw(pen, pane) {
    const { stage } = pane;
    const across = (trace) => stage.toScreen([trace, 0])[0];
    for (const { first_trace: first, last_trace: last } of this.#stretches.get(pane) ?? [])
      Object.assign(pen, { fillStyle: COLOUR }).fillRect(across(first), stage.area.top, across(last) - across(first), BAND);
    for (const trace of (pane.source.line === this.own && lot) || []) {
      pen.setLineDash([8, 6]);
      Object.assign(pen, { strokeStyle: COLOUR, lineWidth: 2 }).strokeRect(across(trace), 0, 0, stage.canvas.clientHeight);
      pen.setLineDash([]);
    }
  }

  async #attempt(work) {
    try {
      await work();
      for (const pane of this.panes) {
        const { results } = await api("GET", `checked-stretches/?${new URLSearchParams(pane.source)}&page_size=5000`);
        this.#stretches.set(pane, results);
        pane.stage.redraw();
      }
      this.#list();
      if (form) say(form.querySelector(".error"));
    } catch (error) {
      if (form) say(form.querySelector(".error"), error.message);
    }
  }

  async #mark() {
    const detectors = new FormData(form).getAll("detectors");
    const { stage } = this.panes[0];
    const [first, top, last, bottom] = stage.shown;
    if (!detectors.length) throw new Error(gettext("Tick what you have checked it for."));
    if (this.own && (top > 0.05 * stage.size[1] || bottom < 0.9 * stage.size[1]))
      throw new Error(gettext("Zoom out to the whole depth first."));
    if (lot?.length && (lot[1] < first || lot[0] > last)) throw new Error(gettext("Bring the dashed lines into view first."));
    const [from, to] = lot?.length ? lot : [Math.max(Math.ceil(first), 0), Math.floor(last)];
    const range = this.own && { first_trace: from, last_trace: to };
    for (const { source } of this.panes.filter(({ source }) => !lot || source.line === this.own))
      await api("POST", "checked-stretches/", { ...source, ...range, detectors, is_random: Boolean(lot) });
    document.getElementById("next-lot").hidden = !lot;
  }

  /** Those in view. One mark may stand for several channels and detectors. */
  #list() {
    const [first, , last] = this.panes[0].stage.shown;
    const all = [...this.#stretches.values()].flat();
    const shown = all.filter((one) => one.photo || (one.first_trace < last && one.last_trace > first));
    const named = ({ photo, first_trace: from, last_trace: to, user }) =>
      photo
        ? gettext("This photo: checked by {user}.", { user })
        : gettext("Traces {from} to {to}: checked by {user}.", { from, to, user });
    const rows = [...Map.groupBy(shown, named)].map(([text, some]) => {
      const button = Object.assign(element("button", "link", gettext("Withdraw")), { type: "button" });
      const withdraw = () => Promise.all(some.map(({ id }) => api("DELETE", `checked-stretches/${id}/`)));
      button.addEventListener("click", () => this.#attempt(withdraw));
      return element("li", "", `${text} `, button);
    });
    const [list, key] = [form?.querySelector(".checked"), shown.map(({ id }) => id).join()];
    if (!list || list.dataset.key === key) return;
    list.dataset.key = key;
    list.replaceChildren(...rows);
  }
}
