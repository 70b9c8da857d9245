// Draws what an import read, and asks whether to keep it. The server has changed nothing yet.
import { createMap } from "./basemap.js";
import { element } from "./dom.js";
import { gettext } from "./words.js";

const READ = { color: "#155e8c", weight: 4, fillOpacity: 0.1 };
const BENEATH = { color: "#5b6570", weight: 2, dashArray: "6 6", fill: false };

function draw(container, { read, beneath, labels, is_local: local }) {
  const map = createMap(container, { local });
  const pointToLayer = (_, at) => L.circleMarker(at, { radius: 4 });
  const layer = (shapes, style) => L.geoJSON(shapes, { style, pointToLayer, interactive: false });
  const [under, over] = [layer(beneath, BENEATH), layer(read, READ)];
  // Both are kept in view, so that a file which lands far from the asset shows as such.
  const bounds = L.featureGroup([under, over]).getBounds();
  map.fitBounds(bounds, { padding: [60, 40], maxZoom: local ? 7 : 21, animate: false });
  under.addTo(map);
  over.addTo(map);
  for (const [text, x, y] of labels) {
    L.circleMarker([y, x], { ...READ, radius: 5, weight: 2, fillColor: "#fff", fillOpacity: 1, interactive: false })
      .bindTooltip(element("span", "", text), { permanent: true, direction: "top" })
      .addTo(map);
  }
  return map;
}

function describe({ facts, warnings }) {
  const list = element("dl", "facts");
  for (const [title, text] of facts) list.append(element("dt", "", title), element("dd", "", text));
  const read = element("div", "read stack", ...warnings.map((text) => element("p", "note warning", text)), list);
  read.tabIndex = 0;
  return read;
}

/** Resolves to whether the button named `verb` was pressed. */
export function isAccepted(preview, verb) {
  const [accept, cancel] = [element("button", "primary", verb), element("button", "", gettext("Cancel"))];
  const container = element("div", "drawn");
  const hasShapes = preview.read.length + preview.beneath.length > 0;
  const state = preview.beneath.length
    ? gettext("Nothing has changed yet. The dashed line is the asset as it stands.")
    : gettext("Nothing has changed yet.");
  const dialog = element(
    "dialog",
    "preview",
    element(
      "div",
      "stack",
      element("h2", "", gettext("Check what was read")),
      element("p", "muted", state),
      element("div", "shaping", ...(hasShapes ? [container] : []), describe(preview)),
      element("div", "row", accept, cancel),
    ),
  );
  dialog.setAttribute("aria-label", gettext("Check what was read"));
  container.setAttribute("aria-label", gettext("Map of what was read"));
  cancel.autofocus = true; // A second Enter must not accept what has not been looked at.
  accept.addEventListener("click", () => dialog.close("accepted"));
  cancel.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  const map = hasShapes && draw(container, preview);
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      if (map) map.remove();
      dialog.remove();
      resolve(dialog.returnValue === "accepted");
    }),
  );
}
