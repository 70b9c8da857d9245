// The REST API, as the signed-in user.
import { gettext } from "../js/words.js";

export class Refusal extends Error {
  constructor(status, body) {
    super(reason(status, body));
    Object.assign(this, { status, body });
  }
}

function reason(status, body) {
  if (!status) return gettext("The server does not answer. Check the connection, and try again.");
  if (status === 401 || status === 403) return gettext("You have been signed out. Reload the page to sign in again.");
  if (status === 404) return gettext("It has been removed, or your role does not allow this.");
  return (
    body?.detail ??
    (Object.values(body ?? {})
      .flat()
      .join(" ") ||
      gettext("The server answered {status}.", { status }))
  );
}

export const csrf = () => ({ "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value });

/** Resolves to the answer's JSON, or throws a Refusal whose message can be shown as it is. */
export async function api(method, path, data) {
  const isJson = data && !(data instanceof FormData);
  const answer = await fetch(`/api/v1/${path}`, {
    method,
    headers: { ...csrf(), ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(data) : data,
  }).catch(() => null);
  const body = await answer?.json().catch(() => null);
  if (!answer?.ok) throw new Refusal(answer?.status ?? 0, body);
  return body;
}

/** An element that the server renders. A redirect is to the sign-in page. */
export async function fragment(address) {
  const answer = await fetch(address).catch(() => null);
  if (!answer?.ok || answer.redirected) throw new Refusal(answer?.redirected ? 403 : (answer?.status ?? 0));
  const holder = document.createElement("div");
  holder.innerHTML = await answer.text();
  return holder.firstElementChild;
}

/** Puts text in a note, which is hidden while it has none. */
export function say(note, text = "") {
  note.textContent = text;
  note.hidden = !text;
}
