import { gettext } from "../words.js";

/** Gives a function that fetches an address and reads the answer as "json" or "text". Answers may overtake one another,
 * so a question that has been overtaken gives null. A refusal is thrown, in words for the user. */
export function asker(kind) {
  let latest = 0;
  return async (url) => {
    const turn = ++latest;
    const result = await ask(url, kind).catch((error) => error);
    if (turn !== latest) return null;
    if (result instanceof Error) throw result;
    return result;
  };
}

export const ask = async (url, kind) => (await respond(url))[kind]();

/** The answer, if it is no refusal. */
export async function respond(url) {
  const answer = await fetch(url).catch(() => null);
  if (!answer) throw new Error(gettext("The server does not answer."));
  // A page sends the signed-out to the sign-in form, with its own address inside the query.
  if ([401, 403].includes(answer.status) || new URL(answer.url).searchParams.has("next"))
    throw new Error(gettext("You have been signed out. Reload the page."));
  if (answer.status === 404) throw new Error(gettext("This is no longer there."));
  if (answer.status === 400) {
    const refusal = await answer.json();
    throw new Error(refusal.detail ?? Object.values(refusal).flat().join(" "));
  }
  if (!answer.ok) throw new Error(gettext("The server answered {status}. Try again.", { status: answer.status }));
  return answer;
}
