// The upload page. The form makes a draft, whose address the page then takes, so that a reload comes back to it.
import { given } from "../js/dom.js";
import { send, showFaults } from "../js/sending.js";
import { gettext, ngettext } from "../js/words.js";
import { api } from "./api.js";
import { Files, size } from "./choosing.js";
import { Transfers } from "./transfers.js";

const PACE_MS = 15_000; // Time left goes by the speed over this long.
const { limits, transfers: begun, unsent } = given("given");
const arrived = [...begun, ...unsent.map((name) => ({ name, size_bytes: 0, offset: 0 }))];
const part = (id) => document.getElementById(id);
const form = part("upload");
const bar = form.querySelector("progress");
const files = new Files(part("files"), form.querySelector(".drop"), arrived, { onChange: changed, onRemove: remove });
const refuse = (text) => showFaults(form, [{ text }]);
let transfers = null;

function show() {
  files.list();
  part("resume").hidden = !files.missing.length;
  part("sending").textContent = files.size
    ? ngettext("{count} file, {size}", "{count} files, {size}", files.size, { size: size(files.bytes) })
    : "";
}

/** What was understood no longer describes what would be run. */
function changed() {
  show();
  if (!part("start")) return;
  part("start").disabled = true;
  part("send").classList.add("primary");
  part("stale").textContent = gettext("Something has changed: check again, below.");
}

async function remove(item) {
  try {
    if (item.id) await api("DELETE", `transfers/${item.id}/`);
    files.delete(item.name);
    changed();
  } catch (error) {
    refuse(gettext("{name} was not removed. {why}", { name: item.name, why: error.message }));
  }
}

function objection() {
  if (!files.size) return gettext("Choose the files or the folder to upload.");
  if (files.size > limits.files)
    return gettext("An upload may hold at most {count} files. Send them as a ZIP.", { count: limits.files });
  if (files.bytes > limits.bytes)
    return gettext("An upload may hold at most {size}. Send the survey in parts.", { size: size(limits.bytes) });
  const [cut] = files.missing;
  if (cut?.id) return gettext("Only part of {name} has arrived. Choose it again, or remove it.", cut);
  if (cut) return gettext("Nothing of {name} has arrived. Choose it again, or remove it.", cut);
}

function pace(sent, seconds) {
  const values = { size: size(sent), minutes: Math.round(seconds / 60) };
  if (transfers.isRetrying) return gettext("{size} sent. No connection: still trying", values);
  if (!(seconds > 0 && seconds < Infinity)) return gettext("{size} sent", values);
  if (seconds < 60) return gettext("{size} sent, under a minute left", values);
  return gettext("{size} sent, about {minutes} min left", values);
}

function showPace(marks) {
  const [now, { sent, bytes }] = [Date.now(), files];
  marks.push([now, sent]);
  while (now - marks[0][0] > PACE_MS) marks.shift();
  const seconds = ((bytes - sent) * (now - marks[0][0])) / (sent - marks[0][1]) / 1000;
  bar.value = sent / (bytes || 1);
  part("pace").textContent = `· ${pace(sent, seconds)}`;
  files.list();
}

function lock(isLocked) {
  files.isLocked = part("settings").disabled = part("send").hidden = isLocked;
  part("pause").hidden = bar.hidden = !isLocked;
  part(isLocked ? "pause" : "send").focus({ preventScroll: true });
  window.onbeforeunload = isLocked ? (leaving) => leaving.preventDefault() : null;
  show();
}

/** Whether everything arrived. */
async function carry(survey) {
  const marks = [];
  transfers = new Transfers(survey);
  const watching = setInterval(() => showPace(marks), 500);
  lock(true);
  await transfers.send(files);
  clearInterval(watching);
  lock(false);
  const failed = [...files.values()].filter(({ fault }) => fault);
  const paused = gettext("paused at {size}", { size: size(files.sent) });
  part("pace").textContent = transfers.isPaused ? `· ${paused}` : "";
  if (transfers.isPaused) part("send").textContent = gettext("Go on");
  else if (failed.length) {
    part("send").textContent = gettext("Try again");
    const said = [
      gettext("{name} did not arrive. {fault}", failed[0]),
      failed.length > 1 && gettext("{count} more failed: see the list.", { count: failed.length - 1 }),
      gettext("What has arrived is kept."),
    ];
    refuse(said.filter(Boolean).join(" "));
  }
  return !transfers.isPaused && !failed.length;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form);
  const track = body.get("file");
  if (track?.name) files.add(track.name, track, "track");
  if (objection()) return refuse(objection());
  body.delete("file");
  body.set("paths", JSON.stringify([...files.keys()]));
  const draft = await send(event, body);
  if (!draft) return;
  history.replaceState(null, "", draft);
  const [survey] = draft.match(/\d+/);
  if (!(await carry(survey))) return;
  await api("POST", `surveys/${survey}/read/`).then(
    () => location.replace(draft),
    (error) => refuse(error.message),
  );
});
part("settings").addEventListener("input", changed);
history.scrollRestoration = "manual"; // What matters after a reload is at the top.
part("pause").addEventListener("click", () => transfers.pause());
show();
