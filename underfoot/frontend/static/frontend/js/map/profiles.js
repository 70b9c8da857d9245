// The layers of a track bed or a pavement as lanes of the strip chart, under a strip of the radargram.
import { element } from "../dom.js";
import { filled } from "../words.js";
import { length } from "../units.js";
import { asker } from "./asking.js";

const DEPTHS = ["#d9540e", "#155e8c"];
const [INK, EARLIER, LIMIT] = ["#1c2530", "#8d97a3", "#8f1414"];
const LEAST_CHANGE_M = 0.05; // at the ends of the scale of a change

export const shown = ({ is_length }, value) => (is_length ? length(value, 3) : value.toFixed(2));

function drawn(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const line = (d, stroke, more) => drawn("path", { d, stroke, fill: "none", "vector-effect": "non-scaling-stroke", ...more });
const curve = (values) =>
  values.map((value, at) => (value === null ? "" : `${(values[at - 1] ?? null) === null ? `M${at} ${value}` : ""}L${at + 0.5} ${value}`)).join("");
const band = (mean, worst) => mean.map((value, at) => (value === null ? "" : `M${at} ${value}h1V${worst[at]}h-1z`)).join("");

/** With no `measure`, it shows every one. With "none", it shows nothing. `onData` is told of what it has fetched. */
export class Profiles {
  #ask = asker("json");
  #words = document.getElementById("layer-words").dataset;
  measure = null;
  onData = () => {};

  constructor(url) {
    this.url = url;
  }

  /** Gives a function from the chart's stretch to its rows, each a title, a lane and a height. Null if overtaken. */
  async rows([from_m, to_m], filters) {
    const wanted = [...filters].filter(([name, value]) => value && ["survey", "earlier"].includes(name));
    const query = new URLSearchParams([...wanted, ...Object.entries({ from_m: Math.max(from_m, 0), to_m })]);
    const data = this.measure === "none" ? { lanes: [] } : await this.#ask(`${this.url}?${query}`);
    if (!data) return null;
    this.onData(data);
    return (stretch) => data.lanes.flatMap((lane, index) => this.#rowsOf({ ...data, stretch }, lane, index));
  }

  #rowsOf(data, lane, index) {
    const depths = data.measures.slice(0, 2);
    const chosen = data.measures.find(({ key }) => key === this.measure);
    if (chosen) {
      const size = data.lanes.length > 1 ? "low" : "middle";
      const picture = index ? [] : [["", this.#picture(data, lane), size]];
      return index > 2 ? [] : [...picture, this.#chart(data, lane, depths.includes(chosen) ? depths : [chosen], lane.title, size)];
    }
    if (lane.change) return [this.#chart(data, lane, depths, lane.title, "high"), this.#change(data, lane, depths)];
    return [
      [lane.title, this.#picture(data, lane), "middle"],
      this.#chart(data, lane, depths, this.#words.depths, "high"),
      ...data.measures.slice(2).map((measure) => this.#chart(data, lane, [measure], measure.title, "low")),
    ];
  }

  #frame({ stretch, from_m, bin_m }, top, height, ...children) {
    const [left, right] = stretch.map((metres) => (metres - from_m) / bin_m);
    const box = { viewBox: `${left} ${top} ${right - left} ${height}`, preserveAspectRatio: "none", "aria-hidden": true };
    return drawn("svg", box, ...children);
  }

  #picture(data, lane) {
    const place = { width: Object.values(lane.mean)[0].length, height: 1, preserveAspectRatio: "none" };
    return this.#frame(data, 0, 1, drawn("image", { ...place, href: `data:image/png;base64,${lane.picture}` }));
  }

  /** Depths run down from the top, and the others up from the bottom. */
  #chart(data, lane, measures, title, size) {
    const [most, count] = [Math.max(...measures.map((one) => one.most)), lane.mean[measures[0].key].length];
    const isDepth = measures[0].worse === "low";
    const parts = measures.toReversed().flatMap((measure) => {
      const { key, limit } = measure;
      const colour = DEPTHS[data.measures.indexOf(measure)] ?? INK;
      const cores = data.cores.filter((core) => key in core.depths_m && core.lane === lane.lane);
      const dots = cores.map(({ at_m, depths_m }) => `M${(at_m - data.from_m) / data.bin_m} ${depths_m[key]}h0`);
      return [
        drawn("path", { d: band(lane.mean[key], lane.worst[key]), fill: colour, opacity: 0.25 }),
        line(lane.earlier ? curve(lane.earlier[key]) : "", EARLIER),
        line(limit === null ? "" : `M0 ${limit}H${count}`, LIMIT, { "stroke-dasharray": "4 4" }),
        line(curve(lane.mean[key]), colour, { "stroke-width": 1.5 }),
        line(dots.join(""), INK, { "stroke-width": 7, "stroke-linecap": "round" }),
      ];
    });
    const frame = this.#frame(data, isDepth ? 0 : -most, most, drawn("g", { transform: `scale(1 ${isDepth ? 1 : -1})` }, ...parts));
    const scale = element("span", isDepth ? "deepest" : "", shown(measures[0], most));
    return [title, this.#read(data, lane, measures, frame, scale), size];
  }

  #change(data, lane, measures) {
    const most = Math.max(LEAST_CHANGE_M, ...measures.flatMap(({ key }) => lane.change[key].map(Math.abs)));
    const curves = measures.map(({ key }, index) => line(curve(lane.change[key]), DEPTHS[index], { "stroke-width": 1.5 }));
    const frame = this.#frame(data, -most, 2 * most, line(`M0 0H${lane.change[measures[0].key].length}`, EARLIER), ...curves);
    const scale = element("span", "deepest", `+${shown(measures[0], most)}`);
    return [this.#words.change, this.#read(data, lane, measures, frame, scale), "middle"];
  }

  /** Under the pointer, the lane says its values and where their velocity came from. */
  #read(data, lane, measures, ...children) {
    const reading = element("output", "");
    const holder = element("div", "", ...children, reading);
    holder.addEventListener("pointerleave", () => reading.replaceChildren());
    holder.addEventListener("pointermove", ({ clientX }) => {
      const [{ left, width }, [from, to]] = [holder.getBoundingClientRect(), data.stretch];
      const at = Math.floor((from + ((clientX - left) / width) * (to - from) - data.from_m) / data.bin_m);
      reading.textContent = measures.map((measure) => `${measure.title}: ${this.#said(data, lane, measure, at)}`).join(" · ");
    });
    return holder;
  }

  #said(data, lane, measure, at) {
    const [mean, worst, source, earlier] = [lane.mean, lane.worst, lane.sources, lane.earlier].map((one) => one?.[measure.key]?.[at] ?? null);
    if (mean === null) return this.#words.gap;
    const asides = [
      worst !== mean && filled(this.#words.worst, { value: shown(measure, worst) }),
      earlier !== null && filled(this.#words.earlier, { value: shown(measure, earlier) }),
      source && filled(this.#words.velocity, { source: data.sources[source] }),
    ];
    return [shown(measure, mean), ...asides.filter(Boolean)].join(", ");
  }
}
