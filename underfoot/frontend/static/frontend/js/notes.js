// A note that has been typed and not yet saved. It stays with its finding in this tab, from one page to the next.

/** `key` is such as "finding=12", with the id of the defect. An empty text forgets it. */
export function keepNote(key, text) {
  if (text) sessionStorage.setItem(`note ${key}`, text);
  else sessionStorage.removeItem(`note ${key}`);
}

/** Fills a field with the note that was kept, and keeps what is then typed into it. */
export function offerNote(field, key) {
  if (!field) return;
  field.value = sessionStorage.getItem(`note ${key}`) ?? field.defaultValue;
  field.oninput = () => keepNote(key, field.value);
}
