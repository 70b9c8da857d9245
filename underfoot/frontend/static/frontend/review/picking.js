// The findings in a viewer: choosing one, adjusting its box, and adding one that was missed.
import { keepNote, offerNote } from "../js/notes.js";
import { gettext } from "../js/words.js";
import { api, fragment, say } from "./api.js";
import { BoxTool, drawFinding, findingAt } from "./boxes.js";
import { remember, wireKeys } from "./viewing.js";

const [details, browsing, form, news] = ["chosen", "browsing", "editing", "news"].map((id) =>
  document.getElementById(id),
);
const hint = details.firstElementChild;
const on = (id, action) => document.getElementById(id)?.addEventListener("click", action);

// What is said of each kind of change once it has been undone.
const UNDONE = {
  added: (values) => gettext("{reference} was taken back. It stays as rejected, and does not count.", values),
  box: (values) => gettext("{reference} has its earlier box.", values),
  velocity: (values) => gettext("{reference} has its earlier velocity.", values),
};

export class Picking {
  chosen = null;
  neighbour = null; // The viewer sets this: it brings the next or the previous finding into view, and returns it.
  #active = null; // The pane that was last used.
  #isAdding = false;
  #made = []; // For undoing: each review that was made here, with its finding and its pane.

  /** A pane has a `stage`, its `findings`, and the `source` that the API knows it by. `reload` fetches the findings. */
  constructor(panes, reload) {
    Object.assign(this, { panes, reload });
    on("previous", () => this.#step(true));
    on("next", () => this.#step(false));
    on("adjust", () => this.#edit(false));
    on("add", () => this.#edit(true));
    on("undo", () => this.#undo());
    on("stop", () => this.#stop());
    form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save();
    });
    wireKeys();
  }

  watch(pane) {
    const { stage } = pane;
    this.#active ??= pane;
    stage.addEventListener("pick", ({ detail }) => this.choose(findingAt(stage, pane.findings, detail)));
    stage.canvas.addEventListener("keydown", ({ key }) => key === "Enter" && stage.tool instanceof BoxTool && form.requestSubmit());
    const activate = () => {
      if (this.#active.stage.tool && (!this.#isAdding || form.hidden)) return;
      if (this.#active.stage.tool && this.#active !== pane) this.#giveTool(pane);
      this.#active = pane;
    };
    stage.canvas.addEventListener("focus", activate);
    stage.canvas.parentElement.addEventListener("pointerdown", activate, { capture: true });
  }

  /** With the finding that the address names, if any, and at once in editing if it asks for that. */
  async open(finding) {
    const query = new URLSearchParams(location.search);
    await this.choose(finding);
    if (finding && form && query.has("adjust")) this.#edit(false);
    remember({ adjust: "" });
  }

  draw(pen, { stage, findings }) {
    const isChosen = ({ id }) => id === this.chosen?.id;
    for (const finding of findings) if (!isChosen(finding)) drawFinding(pen, stage, finding, false);
    const chosen = findings.find(isChosen);
    if (chosen && (!(stage.tool instanceof BoxTool) || this.#isAdding)) drawFinding(pen, stage, chosen, true);
    stage.tool?.draw(pen);
  }

  async choose(finding = null) {
    this.chosen = finding;
    remember({ finding: finding?.id });
    this.panes.forEach(({ stage }) => stage.redraw());
    document.getElementById("adjust")?.toggleAttribute("disabled", !finding);
    try {
      const address = finding && `${details.dataset.card.replace("/0/", `/${finding.defect}/`)}?brief`;
      const shown = finding ? await fragment(address) : hint;
      if (finding === this.chosen) details.replaceChildren(shown);
    } catch (error) {
      details.textContent = gettext("{reference} could not be loaded. {why}", { reference: finding.reference, why: error.message });
    }
  }

  async #step(isBack) {
    try {
      const found = await this.neighbour(isBack);
      const none = isBack ? gettext("There is no finding before this.") : gettext("There is no finding after this.");
      say(news, found ? "" : none);
      if (found) await this.choose(found);
    } catch (error) {
      say(news, error.message);
    }
  }

  #giveTool(pane, box) {
    for (const { stage } of this.panes) {
      stage.tool = stage === pane?.stage ? new BoxTool(stage, box) : null;
      stage.canvas.classList.toggle("editing", Boolean(pane));
      stage.redraw();
    }
  }

  #edit(isAdding) {
    const holder = isAdding
      ? this.#active
      : this.panes.find(({ findings }) => findings.some(({ id }) => id === this.chosen.id));
    if (!holder) return say(news, gettext("Bring {reference} into view first.", this.#named));
    [this.#isAdding, this.#active] = [isAdding, holder];
    this.#giveTool(holder, isAdding ? null : this.chosen.box);
    form.querySelector("h2").textContent = isAdding
      ? gettext("Add a missed finding")
      : gettext("Adjust the box of {reference}", this.#named);
    form.elements.label.closest(".field").hidden = !isAdding;
    offerNote(form.elements.note, this.#noteKey);
    [form.hidden, browsing.hidden] = [false, true];
    say(news);
    say(form.querySelector(".error"));
    holder.stage.canvas.focus({ preventScroll: true });
  }

  get #named() {
    return { reference: this.chosen?.reference ?? gettext("It") };
  }

  get #noteKey() {
    return this.#isAdding ? `new on ${location.pathname}` : `finding=${this.chosen?.defect}`;
  }

  #stop() {
    this.#giveTool(null);
    [form.hidden, browsing.hidden] = [true, false];
    this.#active.stage.canvas.focus({ preventScroll: true });
  }

  async #save() {
    const { stage, source } = this.#active;
    const [button, fault] = [form.querySelector(".primary"), form.querySelector(".error")];
    if (button.disabled) return;
    if (stage.tool.isFresh) return say(fault, gettext("Draw a box around the target first."));
    if (this.#isAdding && !form.elements.label.value) return say(fault, gettext("Choose its class."));
    const sent = { box: stage.tool.box.map((value) => Number(value.toFixed(2))), note: form.elements.note.value };
    button.disabled = true;
    try {
      const answer = this.#isAdding
        ? await api("POST", "findings/", { ...sent, ...source, label: form.elements.label.value })
        : await api("POST", `findings/${this.chosen.id}/box/`, {
            ...sent,
            version: Number(details.firstElementChild?.dataset.version),
          });
      const { id } = this.#isAdding ? answer : this.chosen;
      keepNote(this.#noteKey, "");
      this.#made.push({ review: (answer.properties ?? answer).version, id, pane: this.#active, change: this.#isAdding ? "added" : "box" });
      document.getElementById("undo").hidden = false;
      await this.reload();
      this.#stop();
      await this.choose(this.#active.findings.find((finding) => finding.id === id));
      if (this.#isAdding) say(news, gettext("{reference} was added.", this.#named));
      else say(news, gettext("{reference} has its new box.", this.#named));
    } catch (error) {
      say(fault, error.message);
      if (error.status === 409) await this.#showWhatClashed();
    }
    button.disabled = false;
  }

  /** A review that was made beside this, and that Undo should take back. `change` is a key of UNDONE. */
  made(review, pane, change) {
    this.#made.push({ review, id: this.chosen.id, pane, change });
    document.getElementById("undo").hidden = false;
  }

  async #undo() {
    const made = this.#made.pop();
    const { review, id, pane, change } = made;
    try {
      await api("POST", `reviews/${review}/undo/`);
      await this.reload();
      await this.choose(pane.findings.find((finding) => finding.id === id));
      say(news, UNDONE[change](this.#named));
    } catch (error) {
      if (!error.status) this.#made.push(made);
      say(news, gettext("It was not taken back. {why}", { why: error.message }));
    }
    document.getElementById("undo").hidden = !this.#made.length;
  }

  /** The user's own box stays in the tool, so that saving again, knowingly, needs no redrawing. */
  async #showWhatClashed() {
    await this.reload();
    await this.choose(this.#active.findings.find(({ id }) => id === this.chosen.id) ?? this.chosen);
  }
}
