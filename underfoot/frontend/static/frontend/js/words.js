// Text in the reader's language. The page holds the translations, and none in English.
const WORDS = new Map(Object.entries(JSON.parse(document.getElementById("words")?.textContent ?? "{}")));

export const filled = (text, values) => text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);

/** `text` is a whole sentence in plain quotes, with a {name} for each of `values`. */
export const gettext = (text, values = {}) => filled(WORDS.get(text) ?? text, values);

/** {count} is filled in too, unless `values` has its own. */
export const ngettext = (one, many, count, values = {}) =>
  filled(WORDS.get(one) ?? (count === 1 ? one : many), { count, ...values });
