// The files of an upload: those chosen in this window, and those of which the server has some or all.
import { element } from "../js/dom.js";
import { gettext } from "../js/words.js";

const LISTED = 200;

export function size(bytes) {
  const step = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** step).toFixed(step ? 1 : 0)} ${[gettext("bytes"), "kB", "MB", "GB"][step]}`;
}

const settle = (start) => new Promise(start);

/** Each item has a `name` and `bytes`; `file` if it is chosen; `id` and `sent` if the server knows it; `fault`. */
export class Files extends Map {
  isLocked = false;

  constructor(table, drop, transfers, { onChange, onRemove }) {
    super(transfers.map(({ id, name, size_bytes: bytes, offset: sent }) => [name, { id, name, bytes, sent }]));
    Object.assign(this, { table, onChange, onRemove });
    for (const input of drop.querySelectorAll("input")) {
      input.addEventListener("change", () => {
        for (const file of input.files) this.add(file.webkitRelativePath || file.name, file);
        input.value = "";
        onChange();
      });
    }
    // Anywhere on the page: a file that missed the box would be opened by the browser, in place of this form.
    document.addEventListener("dragover", (event) => {
      event.preventDefault();
      drop.classList.add("over");
    });
    document.addEventListener("dragleave", () => drop.classList.remove("over"));
    document.addEventListener("drop", async (event) => {
      if (event.target.matches("input[type=file]")) return;
      event.preventDefault();
      drop.classList.remove("over");
      const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
      for (const entry of entries) await this.#addDropped(entry);
      onChange();
    });
  }

  get bytes() {
    return [...this.values()].reduce((sum, item) => sum + item.bytes, 0);
  }

  get sent() {
    return [...this.values()].reduce((sum, item) => sum + (item.sent ?? 0), 0);
  }

  /** Cut off or never begun, and not chosen again. */
  get missing() {
    return [...this.values()].filter(({ id, file, sent, bytes }) => !file && (!id || sent < bytes));
  }

  /** By path, which keeps same-named files of different folders apart. */
  add(name, file, role = "") {
    const known = this.get(name);
    if (known?.file && this.isLocked) return;
    this.set(name, {
      id: known?.id,
      sent: known?.bytes === file.size ? known.sent : 0,
      name,
      bytes: file.size,
      file,
      role,
    });
  }

  /** Those that need attention come first, so that a long list cannot hide them. */
  list() {
    const missing = new Set(this.missing);
    const isWanting = (item) => Number(Boolean(item.fault) || missing.has(item));
    const items = [...this.values()].sort((a, b) => isWanting(b) - isWanting(a));
    const rows = items.slice(0, LISTED).map((item) => this.#row(item));
    if (items.length > LISTED)
      rows.push(element("tr", "", element("td", "muted", gettext("and {count} more", { count: items.length - LISTED }))));
    this.table.querySelector("tbody").replaceChildren(...rows);
    this.table.hidden = !this.size;
  }

  #row(item) {
    const { name, bytes, sent, fault, file, isDone } = item;
    const remove = Object.assign(element("button", "link", gettext("Remove")), { type: "button", disabled: this.isLocked });
    remove.ariaLabel = gettext("Remove {name}", { name });
    remove.addEventListener("click", () => this.onRemove(item));
    let state = sent || !file ? gettext("{share} sent", { share: `${Math.floor((100 * sent) / bytes)}%` }) : "";
    if (isDone || (!file && sent === bytes)) state = gettext("Arrived");
    if (!file && !item.id) state = gettext("Not sent");
    const cells = [
      ["", name],
      ["number", file || item.id ? size(bytes) : ""],
      fault ? ["bad", fault] : ["number muted", state],
      ["number", remove],
    ];
    return element("tr", "", ...cells.map((cell) => element("td", ...cell)));
  }

  async #addDropped(entry) {
    if (entry.isFile) return this.add(entry.fullPath.slice(1), await settle((...ways) => entry.file(...ways)));
    const reader = entry.createReader();
    for (let batch; (batch = await settle((...ways) => reader.readEntries(...ways))).length;)
      for (const child of batch) await this.#addDropped(child);
  }
}
