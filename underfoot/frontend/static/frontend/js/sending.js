// Sends a form without leaving the page. The server answers with where to go next, what is wrong, or a preview.
import { element } from "./dom.js";
import { gettext } from "./words.js";

export function showFaults(form, faults) {
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
  const notes = faults.map(({ field, text }) => {
    const control = field && form.querySelector(`[name="${field}"]`);
    control?.setAttribute("aria-invalid", "true");
    control?.closest("details")?.setAttribute("open", "");
    const label = control?.closest(".field")?.querySelector("legend, label").textContent;
    return element("p", "note error", label ? gettext("{label}: {text}", { label, text }) : text);
  });
  const list = form.querySelector(".faults");
  list.replaceChildren(...notes);
  list.hidden = !notes.length;
  if (notes.length) (form.querySelector("[aria-invalid]") ?? list).focus();
  if (notes.length) list.scrollIntoView({ block: "nearest" });
}

function trouble({ status, statusText }) {
  if (!status) return gettext("The connection was lost. Nothing here has been cleared: try again.");
  if (status === 200 || status === 403) return gettext("You have been signed out. Sign in again, then reload this page.");
  return gettext("The server answered {status} {statusText}. Nothing here has been cleared: try again.", { status, statusText });
}

/** Takes a submit event. Resolves to the address to go to, or to nothing once the faults are on show. */
export function send({ target: form, submitter }, body = new FormData(form, submitter), onProgress = null) {
  const request = new XMLHttpRequest(); // fetch() cannot report an upload's progress.
  request.open("POST", form.getAttribute("action") ?? location.href);
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.upload.onprogress = onProgress;
  request.send(body);
  showFaults(form, []);
  if (submitter) submitter.disabled = true;
  return new Promise((resolve) => {
    request.onloadend = async () => {
      const { next, faults, preview, revised = {} } = request.response ?? {};
      // Such as the version that a clash has now told of, so that sending it again, knowingly, succeeds.
      for (const input of form.querySelectorAll("[type=hidden]")) input.value = revised[input.name] ?? input.value;
      if (submitter) submitter.disabled = false;
      if (preview) {
        const { isAccepted } = await import("./preview.js");
        const accepted = await isAccepted(preview, submitter?.textContent ?? gettext("Import"));
        submitter?.focus();
        if (!accepted) return resolve();
        body.set("confirmed", "yes");
        return resolve(send({ target: form, submitter }, body, onProgress));
      }
      if (!next) showFaults(form, faults ?? [{ text: trouble(request) }]);
      resolve(next);
    };
  });
}
