// The chart of an asset's layers. With no map to follow, it keeps its own stretch, in the address.
import { given } from "./dom.js";
import { Strip } from "./map/strip.js";

const container = document.getElementById("strip");
const whole = Number(container.dataset.length);
const strip = new Strip(container, container.dataset.url, { onPoint() {}, onSelect() {}, onStretch: show });

async function show(from, to) {
  const across = Math.min(Math.max(to - from, 5), whole);
  const start = Math.min(Math.max(from, 0), whole - across);
  history.replaceState(null, "", `#${start.toFixed(1)}_${(start + across).toFixed(1)}`);
  await strip.show([start, start + across], [], given("styles")).catch((error) => (container.textContent = error.message));
}

const asked = location.hash.slice(1).split("_").map(parseFloat);
document.getElementById("fit-all").addEventListener("click", () => show(0, whole));
show(...(asked.length === 2 && asked.every(Number.isFinite) ? asked : given("stretch")));
