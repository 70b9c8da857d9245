// The phone's position, and links to its own maps.
import { gettext } from "../js/words.js";
import { say } from "./api.js";

// Android opens a geo: link in whichever map its user has chosen. Nothing else knows them.
for (const link of /Android/.test(navigator.userAgent) ? [] : document.querySelectorAll("a[href^='geo:']")) {
  const point = new URL(link.href).pathname;
  link.target = "_blank";
  link.href = /iPhone|iPad|Macintosh/.test(navigator.userAgent)
    ? `https://maps.apple.com/?daddr=${point}`
    : `https://www.openstreetmap.org/directions?to=${point}`;
}

const note = document.getElementById("locating");
const form = document.getElementById("whereabouts");

function found({ coords: { latitude, longitude, accuracy } }) {
  const query = new URLSearchParams(new FormData(form));
  const here = { lat: latitude.toFixed(6), lon: longitude.toFixed(6), accuracy: Math.ceil(accuracy) };
  for (const [name, value] of Object.entries(here)) query.set(name, value);
  location.replace(`?${query}`);
}

function failed(error) {
  const refusal = isSecureContext
    ? gettext("This site is not allowed to use your position. Allow it in the browser's settings, or type one below.")
    : gettext("Browsers give a position only to a site on HTTPS, and this one is not. Tell whoever runs it, or type one below.");
  const silence = gettext("No position came. Try again in the open, or type one below.");
  say(note, error.code === error.PERMISSION_DENIED ? refusal : silence);
  note.classList.add("warning");
  form.closest("details").open = true;
}

function locate() {
  say(note, gettext("Finding your position…"));
  navigator.geolocation.getCurrentPosition(found, failed, { enableHighAccuracy: true, timeout: 30_000 });
}

if (form) {
  document.getElementById("locate").addEventListener("click", locate);
  form.addEventListener("input", ({ target }) => target.type === "number" && (form.elements.accuracy.value = ""));
  const { state } = await navigator.permissions.query({ name: "geolocation" });
  if (state === "granted" && !location.search) locate();
}
