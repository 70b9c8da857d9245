// The review queue. A key shows the next card at once, and its verdict is sent behind, in order.
// A verdict that does not land is never silent: it stays on show until it is dealt with.
import { element } from "../js/dom.js";
import { keepNote, offerNote } from "../js/notes.js";
import { gettext } from "../js/words.js";
import { api } from "./api.js";
import { Deck } from "./deck.js";
import { remember, wireKeys } from "./viewing.js";

const AHEAD = 3;
const A_SHEET = 8;
const CLASS_KEYS = "QWETY"; // R leads here from the viewer, and would be pressed for "reject".
const NEWS = {
  confirmed: (values) => gettext("{named} confirmed.", values),
  rejected: (values) => gettext("{named} rejected.", values),
  skipped: (values) => gettext("{named} skipped.", values),
};
const workspace = document.querySelector(".workspace");
const part = (id) => document.getElementById(id);
const deck = new Deck(workspace.querySelectorAll("[data-defect]"), workspace.dataset.card);
const steps = []; // For undoing: the entries of each, their outcomes before it, and the reviews that it made.
let current = deck.entries[0];
let shown = [];
let isMany = new URLSearchParams(location.search).has("many");
let sending = Promise.resolve();
let unsent = 0;

const tell = (text) => (part("news").textContent = text);
const named = (entries) => (entries.length === 1 ? entries[0].reference : gettext("{count} findings", { count: entries.length }));
const noteKey = (entry) => (entry ? `finding=${entry.id}` : `many on ${location.pathname}`);
const tick = ({ card }) => card?.querySelector(".tick input");
/** Only what is on the screen can be judged. */
const chosen = () => shown.filter((entry) => entry.card?.isConnected && (!isMany || tick(entry).checked));

function show(entry) {
  current = entry;
  const waiting = deck.waiting(entry);
  const mine = (shown = isMany ? waiting.slice(0, A_SHEET) : entry ? [entry] : []);
  const loading = (reference) => element("p", "muted loading", gettext("Loading {reference}…", { reference }));
  const places = mine.map(({ card, reference }) => card ?? loading(reference));
  part("cards").replaceChildren(...places);
  mine.forEach(async (one, i) => {
    const card = await one.load();
    if (mine === shown && card !== places[i]) places[i].replaceWith(card);
    offer();
  });
  for (const next of waiting.slice(0, mine.length + AHEAD)) next.load();
  for (const { button } of deck.entries) {
    button.ariaCurrent = button === entry?.button ? "true" : null;
    button.tabIndex = button === (entry ?? deck.entries[0]).button ? 0 : -1;
  }
  entry?.button.scrollIntoView({ block: "nearest" });
  if (entry && !isMany) part("cards").scrollIntoView({ block: "nearest" });
  offerNote(part("note"), noteKey(isMany ? null : entry));
  remember({ defect: isMany ? "" : entry?.id, many: isMany ? "1" : "" });
  offer();
}

/** Fits the buttons and the counts to what is on show. */
function offer() {
  const [left, judged] = [deck.waiting().length, deck.count("confirmed", "rejected")];
  const [skipped, lost] = [deck.count("skipped"), deck.count("clash", "failed")];
  part("tally").textContent = gettext("{judged} reviewed, {left} to go", { judged, left });
  part("done").value = deck.entries.length - left;
  const counts = { confirmed: deck.count("confirmed"), rejected: deck.count("rejected"), skipped, lost };
  const summary = [
    gettext("You confirmed {confirmed} and rejected {rejected}.", counts),
    skipped && gettext("{skipped} skipped, and still unreviewed.", counts),
    lost && gettext("{lost} not recorded: see above.", counts),
  ];
  part("finished").querySelector("p").textContent = summary.filter(Boolean).join(" ");
  workspace.classList.toggle("many", isMany);
  part("many").ariaPressed = isMany;
  part("undo").disabled = !steps.length;
  part("finished").hidden = Boolean(shown.length);
  for (const id of ["cards", "verdicts", "reasons"]) part(id).hidden = !shown.length;
  part("all").hidden = !isMany || !shown.length;
  const entries = chosen();
  part("of-one").hidden = isMany || !entries.length;
  if (!part("of-one").hidden) {
    part("view").href = entries[0].card.dataset.viewer;
    part("box").href = `${entries[0].card.dataset.viewer}&adjust=1`;
  }
  // Whoever presses "Pipe or cable" on a pick of a pipe means to agree with it, and must not take it off the plan.
  part("reasons").querySelector("[data-reason=utility]").hidden = entries.some(({ card }) => card.dataset.label === "hyperbola");
  const [options = [], ...others] = entries.map(({ card }) => [...card.querySelector("datalist").options]);
  const shared = options.filter(({ value }) => others.every((some) => some.some((one) => one.value === value)));
  const key = shared.map(({ value }) => value).join();
  if (part("classes").dataset.key !== key) part("classes").replaceChildren(...shared.map(classButton));
  part("classes").dataset.key = key;
}

function classButton({ value, text }, index) {
  const key = CLASS_KEYS[index];
  const title = gettext("Confirm as {label}", { label: text.toLowerCase() });
  const button = element("button", "", `${title} `, key ? element("kbd", "", key) : "");
  button.ariaKeyShortcuts = key ?? null;
  button.addEventListener("click", () => judge({ verdict: "confirmed", label: value }));
  return button;
}

function later(work) {
  unsent += 1;
  workspace.ariaBusy = true;
  sending = sending.then(work).finally(() => (workspace.ariaBusy = --unsent > 0));
}

function advance(entries, outcome) {
  const step = { entries, before: entries.map((entry) => entry.outcome), reviews: [] };
  steps.push(step);
  for (const entry of entries) entry.mark(outcome);
  show(deck.waiting(current)[0]);
  const next = isMany || !current ? "" : gettext("Now {next}.", { next: current.button.innerText.replaceAll("\n", ", ") });
  part("news").replaceChildren(NEWS[outcome]({ named: named(entries) }), element("span", "unseen", next && ` ${next}`));
  return step;
}

function judge(verdict) {
  const entries = chosen();
  if (!entries.length) return tell(isMany ? gettext("Tick the findings that it is for.") : gettext("Wait for the evidence to load."));
  const defects = entries.map(({ id, card }) => ({ id, version: Number(card.dataset.version) }));
  const sent = { ...verdict, defects, note: part("note").value };
  keepNote(noteKey(isMany ? null : current), "");
  const step = advance(entries, verdict.verdict);
  later(() => record(step, sent));
}

async function record(step, sent) {
  try {
    const { reviews, conflicts } = await api("POST", "defects/review-many/", sent);
    step.reviews = reviews;
    for (const { id, detail } of conflicts) {
      const entry = step.entries.find((one) => one.id === id);
      entry.mark("clash");
      keepNote(noteKey(entry), sent.note);
      trouble(sent.note ? gettext("{why} Your note is kept.", { why: detail }) : detail, gettext("Look again"), () => open(entry));
    }
  } catch (error) {
    for (const entry of step.entries) entry.mark("failed");
    for (const entry of step.entries) keepNote(noteKey(entry), sent.note);
    step.unsaved = trouble(
      gettext("The verdict on {named} was not saved. {why}", { named: named(step.entries), why: error.message }),
      gettext("Send it again"),
      () => {
        for (const entry of step.entries) entry.mark(sent.verdict);
        for (const entry of step.entries) keepNote(noteKey(entry), "");
        later(() => record(step, sent));
      },
    );
    step.unsaved.classList.add("unsaved");
  }
  offer();
}

function trouble(text, remedy, action) {
  const [fix, dismiss] = [element("button", "end", remedy), element("button", "", gettext("Dismiss"))];
  const note = element("div", "note error row", element("span", "", text), fix, dismiss);
  fix.addEventListener("click", action);
  note.addEventListener("click", ({ target }) => target.matches("button") && note.remove());
  part("troubles").append(note);
  tell("");
  return note;
}

function open(entry) {
  isMany = false;
  show(entry);
  part("cards").focus({ preventScroll: true });
}

async function undo({ entries, before, reviews, unsaved }) {
  unsaved?.remove();
  const kept = new Set();
  for (const { id, defect } of reviews) {
    await api("POST", `reviews/${id}/undo/`).catch((error) => {
      const entry = entries.find((one) => one.id === defect);
      kept.add(entry);
      const text = gettext("{reference} was not taken back. {why}", { reference: entry.reference, why: error.message });
      trouble(text, gettext("Look again"), () => open(entry));
    });
  }
  const undone = entries.filter((entry) => !kept.has(entry));
  for (const entry of undone) entry.mark(before[entries.indexOf(entry)]);
  if (undone.length) tell(gettext("{named} taken back.", { named: named(undone) }));
  show(undone[0] ?? current);
}

const ACTIONS = {
  confirm: () => judge({ verdict: "confirmed" }),
  skip: () => advance(isMany && chosen().length ? chosen() : shown, "skipped"),
  undo() {
    const step = steps.pop();
    // Until it is back on show, no key may fall on the card that happens to be there.
    part("cards").replaceChildren(element("p", "muted loading", gettext("Taking it back…")));
    shown = [...shown];
    offer();
    later(() => undo(step));
  },
  many() {
    isMany = !isMany;
    show(current);
  },
  all() {
    const boxes = shown.map(tick).filter(Boolean);
    const checked = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = checked;
    offer();
  },
};
for (const [id, action] of Object.entries(ACTIONS)) part(id).addEventListener("click", action);
for (const button of part("reasons").querySelectorAll("button"))
  button.addEventListener("click", () => judge({ verdict: "rejected", reason: button.dataset.reason }));
deck.entries.forEach((entry, index) => {
  entry.button.addEventListener("click", () => open(entry));
  entry.button.addEventListener("keydown", (event) => {
    const next = deck.entries[index + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (next) event.preventDefault();
    next?.button.focus();
  });
});
part("cards").addEventListener("change", offer);
part("cards").addEventListener("click", ({ target }) => {
  if (isMany && target.matches(".evidence-picture")) target.closest("article").querySelector(".tick input").click();
});
part("note").addEventListener("keydown", ({ key, target }) => {
  if (!["Enter", "Escape"].includes(key)) return;
  target.blur();
  part("cards").focus();
});
window.addEventListener(
  "beforeunload",
  (event) => (unsent || workspace.querySelector(".unsaved")) && event.preventDefault(),
);
wireKeys();
show(current);
