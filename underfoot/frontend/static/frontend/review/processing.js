// How a radargram is processed and coloured. The address holds the choice, and the browser remembers the last one.
import { gettext } from "../js/words.js";
import { remember } from "./viewing.js";

const STORED = "underfoot.radargram";
const CURVE = ["curve0", "curve1", "curve2", "curve3", "curve4"];
const STEPS = {
  ...{ raw: false, low: "", high: "", background: true, auto: true, migrate: false, envelope: false },
  ...Object.fromEntries(CURVE.map((name) => [name, "0"])),
};
const REST = { gain: "0", palette: "grey", trace: true, elevation: true }; // A preset leaves these as they are.
const PRESETS = {
  processed: [gettext("Processed"), {}],
  layers: [gettext("Layers"), { background: false }],
  migrated: [gettext("Migrated"), { migrate: true }],
  envelope: [gettext("Migrated envelope"), { migrate: true, envelope: true }],
  raw: [gettext("Raw"), { raw: true }],
};
const OWN = "own:";

function stored() {
  try {
    return { presets: {}, ...JSON.parse(localStorage.getItem(STORED)) };
  } catch {
    return { presets: {} }; // Storage is switched off.
  }
}

function store(values) {
  try {
    localStorage.setItem(STORED, JSON.stringify({ ...stored(), ...values }));
  } catch {
    // The address still holds the choice.
  }
}

export class Processing {
  #values = { ...STEPS, ...REST };

  constructor(form) {
    Object.assign(this, { form, controls: form.elements });
  }

  open(line) {
    const { form, controls } = this;
    controls.migrate.disabled = !line.geometry;
    controls.low.disabled = controls.high.disabled = !line.used.sample_interval_ns;
    controls.low.placeholder = controls.high.placeholder = gettext("auto");
    controls.elevation.closest("label").hidden = !line.elevations;
    this.#show(this.#asked() ?? { ...stored().last, low: "", high: "" }); // A band suits one antenna only.
    form.addEventListener("submit", (event) => event.preventDefault());
    // These listen first, so that whoever redraws on the same event has the new look.
    form.addEventListener("input", ({ target }) => target.type !== "number" && this.#changed(target));
    form.addEventListener("change", ({ target }) => {
      if (target.type === "number") this.#changed(target);
      this.#remember();
      form.dispatchEvent(new Event("input"));
    });
    controls.keep.addEventListener("click", () => {
      const title = controls.title.value.trim();
      if (!title) return controls.title.focus();
      const steps = Object.fromEntries(Object.keys(STEPS).map((name) => [name, this.#values[name]]));
      store({ presets: { ...stored().presets, [title]: steps } });
      this.#show({}, OWN + title);
    });
    controls.forget.addEventListener("click", () => {
      const { [controls.show.value.slice(OWN.length)]: _, ...presets } = stored().presets;
      store({ presets });
      this.#show({});
    });
  }

  /** `query` is what the server does to a line's tiles; the rest is done as they are drawn. */
  look({ geometry, depth, used }) {
    const { raw, low, high, background, auto, migrate, envelope, gain, palette } = this.#values;
    const steps = {
      low_mhz: used.sample_interval_ns && low,
      high_mhz: used.sample_interval_ns && high,
      background: !background,
      auto_gain: !auto && "false",
      migrate_m_per_ns: migrate && geometry && depth && Math.min(Math.max(depth.velocity_m_per_ns, 0.02), 0.3).toFixed(4),
      envelope,
    };
    const query = new URLSearchParams(raw ? { raw } : Object.entries(steps).filter(([, value]) => value));
    const curve = CURVE.map((name) => Number(this.#values[name]));
    return { query: query.toString(), isEnvelope: envelope && !raw, gain: Number(gain), palette, curve };
  }

  /** What the address asks for, or null if it says nothing of this. */
  #asked() {
    const query = new URLSearchParams(location.search);
    const named = Object.entries({ ...STEPS, ...REST }).filter(([name]) => query.has(name));
    if (!named.length && !query.has("show")) return null;
    const values = named.map(([name, usual]) => [name, typeof usual === "boolean" ? query.get(name) === "on" : query.get(name)]);
    return { ...PRESETS[query.get("show")]?.[1], ...Object.fromEntries(values) };
  }

  #presets() {
    const own = Object.entries(stored().presets).map(([title, steps]) => [OWN + title, [title, steps]]);
    return new Map([...Object.entries(PRESETS), ...own]);
  }

  #changed({ name, type, checked, value }) {
    if (name === "show") this.#show({ ...STEPS, ...this.#presets().get(value)?.[1] }, value);
    else if (name in this.#values) this.#show({ [name]: type === "checkbox" ? checked : value });
  }

  /** Passing through the controls drops any value that makes no sense. */
  #show(changes, preferred = this.controls.show.value) {
    const [{ controls }, usual] = [this, { ...STEPS, ...REST }];
    const values = Object.assign(this.#values, changes);
    for (const [name, control] of Object.keys(usual).map((one) => [one, controls[one]])) {
      if (control?.type === "checkbox") control.checked = values[name];
      else if (control) {
        control.value = values[name];
        values[name] = control.value = (control.checkValidity() && control.value) || usual[name];
      }
    }
    if (values.low && values.high && Number(values.low) >= Number(values.high)) {
      const [low, high] = values.low === values.high ? [values.low, ""] : [values.high, values.low];
      return this.#show({ low, high });
    }
    const presets = this.#presets();
    const fits = (key) => Object.entries({ ...STEPS, ...presets.get(key)[1] }).every(([name, one]) => values[name] === one);
    const chosen = [preferred, ...presets.keys()].find((key) => presets.has(key) && fits(key)) ?? "custom";
    const options = [...presets].map(([key, [title]]) => new Option(title, key));
    controls.show.replaceChildren(...options, ...(chosen === "custom" ? [new Option(gettext("Custom"), "custom")] : []));
    controls.show.value = chosen;
    controls.steps.disabled = values.raw;
    controls.forget.disabled = !chosen.startsWith(OWN);
    controls.decibels.value = `${values.gain} dB`;
  }

  /** The address spells out a preset of one's own, so that it can be shared. */
  #remember() {
    const show = Object.hasOwn(PRESETS, this.controls.show.value) ? this.controls.show.value : "processed";
    const usual = { ...STEPS, ...REST, ...PRESETS[show][1] };
    const spelt = (value) => ({ true: "on", false: "off" })[value] ?? value;
    const values = Object.entries(usual).map(([name, one]) => [name, this.#values[name] === one ? "" : spelt(this.#values[name])]);
    remember({ show, ...Object.fromEntries(values) });
    store({ last: this.#values });
  }
}
