// The upload page. The form makes a draft, whose address the page then takes, so that a reload comes back to it.
import { given } from "../js/dom.js";
import { send, showFaults } from "../js/sending.js";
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
    ? `${files.size} ${files.size === 1 ? "file" : "files"}, ${size(files.bytes)}`
    : "";
}

/** What was understood no longer describes what would be run. */
function changed() {
  show();
  if (!part("start")) return;
  part("start").disabled = true;
  part("send").classList.add("primary");
  part("stale").textContent = "Something has changed: check again, below.";
}

async function remove(item) {
  try {
    if (item.id) await api("DELETE", `transfers/${item.id}/`);
    files.delete(item.name);
    changed();
  } catch (error) {
    refuse(`${item.name} was not removed. ${error.message}`);
  }
}

function objection() {
  if (!files.size) return "Choose the files or the folder to upload.";
  if (files.size > limits.files) return `An upload may hold at most ${limits.files} files. Send them as a ZIP.`;
  if (files.bytes > limits.bytes) return `An upload may hold at most ${size(limits.bytes)}. Send the survey in parts.`;
  const [cut] = files.missing;
  if (cut) return `${cut.id ? "Only part" : "Nothing"} of ${cut.name} has arrived. Choose it again, or remove it.`;
}

function showPace(marks) {
  const [now, { sent, bytes }] = [Date.now(), files];
  marks.push([now, sent]);
  while (now - marks[0][0] > PACE_MS) marks.shift();
  const seconds = ((bytes - sent) * (now - marks[0][0])) / (sent - marks[0][1]) / 1000;
  const left = seconds < 60 ? "under a minute" : `about ${Math.round(seconds / 60)} min`;
  const outlook = transfers.isRetrying
    ? ". No connection: still trying"
    : seconds > 0 && seconds < Infinity
      ? `, ${left} left`
      : "";
  bar.value = sent / (bytes || 1);
  part("pace").textContent = `· ${size(sent)} sent${outlook}`;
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
  part("pace").textContent = transfers.isPaused ? `· paused at ${size(files.sent)}` : "";
  if (transfers.isPaused) part("send").textContent = "Go on";
  else if (failed.length) {
    part("send").textContent = "Try again";
    const others = failed.length > 1 ? ` ${failed.length - 1} more failed: see the list.` : "";
    refuse(`${failed[0].name} did not arrive. ${failed[0].fault}${others} What has arrived is kept.`);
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
