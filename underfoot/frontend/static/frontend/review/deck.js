// The queue's entries: which are waiting, and their cards, fetched with their pictures before they are needed.
import { element } from "../js/dom.js";
import { gettext } from "../js/words.js";
import { fragment } from "./api.js";

const OUTCOMES = {
  confirmed: gettext("Confirmed"),
  rejected: gettext("Rejected"),
  skipped: gettext("Skipped"),
  clash: gettext("Clash"),
  failed: gettext("Not saved"),
};

export class Entry {
  outcome = "";
  card = null; // Set only once its evidence can be seen.
  #loading = null;

  constructor(button, address) {
    this.button = button;
    this.id = Number(button.dataset.defect);
    this.reference = button.querySelector("strong").textContent;
    this.address = address.replace("/0/", `/${this.id}/`);
  }

  /** Resolves to what to show: the card, or else why it could not be had. */
  load() {
    const loading = (this.#loading ??= this.#fetch().then(
      (card) => (this.#loading === loading ? (this.card = card) : this.load()),
      (error) => {
        this.#loading = null;
        const text = gettext("{reference} could not be loaded. {why}", { reference: this.reference, why: error.message });
        return element("p", "note error", text);
      },
    ));
    return loading;
  }

  /** Its card is dropped, since whatever gave it an outcome may have changed what the card says. */
  mark(outcome) {
    const tag = this.button.querySelector(".tag");
    this.outcome = outcome;
    this.card = this.#loading = null;
    Object.assign(tag, { hidden: !outcome, className: `tag ${outcome}`, textContent: OUTCOMES[outcome] ?? "" });
  }

  async #fetch() {
    const card = await fragment(this.address);
    await card
      .querySelector(".evidence-picture")
      .decode()
      .catch(() => Promise.reject(new Error(gettext("Its picture did not come, so it cannot be judged. Skip it for now."))));
    return card;
  }
}

export class Deck {
  constructor(buttons, address) {
    this.entries = [...buttons].map((button) => new Entry(button, address));
  }

  /** Those with no outcome, from this one on and then from the top. */
  waiting(from) {
    const at = Math.max(this.entries.indexOf(from), 0);
    return [...this.entries.slice(at), ...this.entries.slice(0, at)].filter(({ outcome }) => !outcome);
  }

  count(...outcomes) {
    return this.entries.filter(({ outcome }) => outcomes.includes(outcome)).length;
  }
}
