// What the two viewers share: their address, and their zoom buttons.

const SETTLE_MS = 120;

/** Changes the address without adding to the history. An empty value is taken out. */
export function remember(values) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(values)) value ? query.set(name, value) : query.delete(name);
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
}

/** "1_2.5" as [1, 2.5]; null unless it holds just so many numbers. */
export function numbers(text, count) {
  const values = text?.split("_").map(parseFloat);
  return values?.length === count && values.every(Number.isFinite) ? values : null;
}

/** A listener that does these things once its events pause. */
export function settled(...actions) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => actions.forEach((action) => action()), SETTLE_MS);
  };
}

/** data-zoom="across down" on a button gives its factors; with none, it shows the whole picture. */
export function wireZoom(stage) {
  for (const button of document.querySelectorAll("[data-zoom]")) {
    const factors = button.dataset.zoom.split(" ").map(Number);
    button.addEventListener("click", () => (button.dataset.zoom ? stage.zoom(...factors) : stage.show()));
  }
}

/** Presses the visible button whose aria-keyshortcuts names the key, unless the user is typing. */
export function wireKeys() {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox], [type=range])");
    if (event.ctrlKey || event.metaKey || event.altKey || (isTyping && event.key !== "Escape")) return;
    const named = (button) => button.ariaKeyShortcuts.toLowerCase().split(" ").includes(event.key.toLowerCase());
    const offered = [...document.querySelectorAll("[aria-keyshortcuts]")].filter((one) => one.checkVisibility());
    const button = offered.find(named);
    if (!button) return;
    event.preventDefault();
    // A key that is held down must not judge a run of findings unseen.
    if (!event.repeat) button.click();
  });
}
