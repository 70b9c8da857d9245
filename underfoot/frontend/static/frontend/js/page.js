// What any page may ask for, by attribute.
import { send } from "./sending.js";

/** data-when="name=a b" shows its element only while the form's field `name` is a or b; hidden fields are not sent. */
function showWhatApplies(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const [name, values] = part.dataset.when.split("=");
    part.hidden = !values.split(" ").includes(form.elements[name].value);
    for (const control of part.querySelectorAll("input, select, textarea")) control.disabled = part.hidden;
  }
}

for (const form of document.querySelectorAll("form:has([data-when])")) {
  showWhatApplies(form);
  form.addEventListener("change", () => showWhatApplies(form));
}

const SENDING_MS = 10_000; // A form that is answered with a file never leaves its page.
const sentAt = new Map();
addEventListener("pageshow", () => sentAt.clear());

// A second click sends nothing while the first is being answered.
// On a form, data-confirm="Question?" asks first, and data-keep sends it by script, so that a refusal keeps its files.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  const { confirm: question, keep } = form.dataset;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (Date.now() - sentAt.get(form) < SENDING_MS || (question && !confirm(question))) return event.preventDefault();
  sentAt.set(form, Date.now());
  if (keep === undefined) return;
  event.preventDefault();
  const next = await send(event);
  if (!next) return void sentAt.delete(form);
  if (next === location.pathname + location.search) location.replace(next);
  else location.assign(next);
});

/** data-live marks work in progress: the element is fetched again until it comes back without the mark.
 * Then data-live="reload" loads the whole page again. */
async function follow(part) {
  const lost = document.getElementById("lost-contact");
  while (part.hasAttribute("data-live")) {
    await new Promise((resume) => setTimeout(resume, document.hidden ? 5000 : 1000));
    const response = await fetch(location.href).catch(() => null);
    if (response?.status === 404) return location.reload();
    lost.hidden = Boolean(response?.ok);
    if (!response?.ok) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById(part.id);
    if (!fresh || (part.dataset.live && !fresh.dataset.live)) return location.reload();
    if (fresh.isEqualNode(part)) continue;
    const focused = part.contains(document.activeElement) && document.activeElement.id;
    part.replaceWith(fresh);
    part = fresh;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

// On a narrow screen the tabs scroll sideways.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo(tab.offsetLeft + tab.offsetWidth / 2 - innerWidth / 2, 0);

document.querySelectorAll("[data-live]").forEach(follow);
document.querySelector("[aria-invalid], .faults:not([hidden])")?.focus();
