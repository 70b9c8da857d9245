// The page's address is the state of the map: its query holds the selection and the filters, and its #part the view.
export const SELECTABLE = ["finding", "segment", "photo", "span", "linked", "run"];
export const FILTERS = ["label", "rating", "state", "change", "min_score", "survey", "since", "until"];

export function get(name) {
  return new URLSearchParams(location.search).get(name) || null;
}

/** An empty value removes its name. With `step`, the Back button undoes the change. */
export function change(values, step = false) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(values)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  const search = query.size ? `?${query}` : "";
  history[step ? "pushState" : "replaceState"](null, "", `${location.pathname}${search}${location.hash}`);
}

/** Such as "finding=12", or "". */
export function selected() {
  const kind = SELECTABLE.find((name) => /^\d+$/.test(get(name)));
  return kind ? `${kind}=${get(kind)}` : "";
}

export function select(key) {
  const [kind, id] = key.split("=");
  change(Object.fromEntries(SELECTABLE.map((name) => [name, name === kind && id])), true);
}

export const showsPossible = () => get("possible") !== "exclude";

/** The filters as a query, with any more that are given. */
export function filters(more = {}) {
  const chosen = Object.fromEntries(FILTERS.filter(get).map((name) => [name, get(name)]));
  return new URLSearchParams({ ...chosen, possible: showsPossible() ? "include" : "exclude", ...more });
}

export function view() {
  const [zoom, ...centre] = location.hash.slice(1).split("/").map(Number);
  return centre.length === 2 && [zoom, ...centre].every(Number.isFinite) ? { zoom, centre } : null;
}

export function keepView(map) {
  const { lat, lng } = map.getCenter();
  history.replaceState(null, "", `#${map.getZoom()}/${lat.toFixed(8)}/${lng.toFixed(8)}`);
}
