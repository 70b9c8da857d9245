// A measure of the layers as a colour beside the centre-line, from what the strip chart has fetched.
import * as address from "./address.js";
import { Profiles, shown } from "./profiles.js";

const RAMP = ["#e3f2c1", "#9bd4a8", "#46a9b0", "#2a6db0", "#3b2a80"]; // from the best to the worst, as in strip.css
const BESIDE = 16; // pixels, to clear the segments' ratings

/** Gives the strip chart its lanes of layers, if the asset has any. `onChange` is to show the chart again. */
export function colourByLayers(map, axis, strip, onChange) {
  const [choice, scale] = ["measure", "measure-scale"].map((id) => document.getElementById(id));
  if (!choice) return;
  const group = L.layerGroup().addTo(map);
  if ([...choice.options].some(({ value }) => value === address.get("measure"))) choice.value = address.get("measure");
  strip.profiles = Object.assign(new Profiles(choice.dataset.url), { measure: choice.value, onData: draw });
  choice.addEventListener("change", async () => {
    strip.profiles.measure = choice.value;
    address.change({ measure: choice.value });
    await onChange();
    map.invalidateSize();
  });

  function beside(metres, step) {
    const [a, b] = [metres - step, metres + step].map((one) => map.project(axis.at(Math.min(Math.max(one, 0), axis.length))));
    const across = L.point(a.y - b.y, b.x - a.x).multiplyBy(BESIDE / (a.distanceTo(b) || 1));
    return map.unproject(map.project(axis.at(Math.min(metres, axis.length))).add(across));
  }

  function draw({ lanes, measures, from_m, bin_m }) {
    group.clearLayers();
    scale.hidden = !lanes.length;
    if (!lanes.length) return;
    const measure = measures.find(({ key }) => key === choice.value);
    const isLow = measure.worse === "low";
    const ends = isLow ? [measure.most, 0] : [0, measure.most];
    [scale.firstChild.textContent, scale.lastChild.textContent] = ends.map((value) => shown(measure, value));
    const pieces = RAMP.map(() => []);
    lanes[0].worst[measure.key].forEach((_, at) => {
      const known = lanes.map(({ worst }) => worst[measure.key][at]).filter((value) => value !== null);
      if (!known.length) return;
      const share = isLow ? 1 - Math.min(...known) / measure.most : Math.max(...known) / measure.most;
      const piece = [at, at + 1].map((edge) => beside(from_m + edge * bin_m, 2 * bin_m));
      pieces[Math.min(Math.floor(share * RAMP.length), RAMP.length - 1)].push(piece);
    });
    pieces.forEach((some, index) => group.addLayer(L.polyline(some, { color: RAMP[index], weight: 7, lineCap: "round", interactive: false })));
  }
}
