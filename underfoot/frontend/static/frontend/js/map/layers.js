// Draws an asset's features on one canvas, in the styles that the server gives, with a legend that switches them.
import * as address from "./address.js";
import { element } from "../dom.js";

const INK = "#1c2530";
const OUTLINE = "#566170";
const PROMINENT = 10; // A dot wider than this is a defect.
const CROWD = 500; // With more small dots than this in view, they shrink, so that the ratings under them show.

/** A feature's Leaflet paths: its outlines, and what lies on top of them. The last is the mark itself. */
export function pathsOf({ geometry, extent }, { mark, colour, width, dashed }, isOverSlice) {
  const dashArray = dashed ? "6 5" : null;
  const path = (shape, style) => {
    const options = { lineCap: "butt", bubblingMouseEvents: false, ...style };
    const pointToLayer = (_, at) => L.circleMarker(at, options);
    return shape ? [L.GeoJSON.geometryToLayer(shape, { ...options, pointToLayer })] : [];
  };
  const isArea = geometry.type.endsWith("Polygon");
  const isLine = geometry.type.endsWith("LineString");
  if (mark === "dot" && dashed) {
    // A possible finding is hollow.
    const hollow = { radius: width / 2, color: colour, weight: 2, fillColor: "#fff", fillOpacity: 1 };
    return [[], [...path(extent, { color: colour, weight: 3, dashArray: "4 3" }), ...path(geometry, hollow)]];
  }
  if (mark === "dot" && isOverSlice) {
    const dot = { radius: width / 2 - 1, color: "#fff", weight: 1.5, fillColor: colour, fillOpacity: 1 };
    return [path(extent, { color: "#fff", weight: 6 }), [...path(extent, { color: colour, weight: 4 }), ...path(geometry, dot)]];
  }
  if (mark === "dot") {
    // A defect has its segment's colour, so a white ring sets it off.
    const ring = { radius: width / 2 + 2.5, color: INK, weight: 1, fillColor: "#fff", fillOpacity: 1 };
    const dot = { radius: width / 2, stroke: false, fillColor: colour, fillOpacity: 1 };
    return [
      [...path(extent, { color: INK, weight: 8 }), ...path(width > PROMINENT && geometry, ring)],
      [...path(extent, { color: colour, weight: 6 }), ...path(geometry, dot)],
    ];
  }
  if (mark === "pin")
    return [[], path(geometry, { radius: width / 2, color: "#fff", weight: 1, fillColor: colour, fillOpacity: 1 })];
  if (mark === "area") {
    const wash = { color: colour, weight: width, opacity: 0.6, dashArray, fillOpacity: 0.06 };
    const bare = isOverSlice && { opacity: 0.3, fillOpacity: 0 }; // Many footprints would tint the ground under them.
    return [[], path(geometry, { ...wash, ...bare, interactive: false })];
  }
  if (mark === "band" && geometry.type === "Point") {
    // From afar a segment is a speck. The worst are drawn last, so they are never hidden.
    const speck = { stroke: false, fillOpacity: 1 };
    return [
      path(geometry, { ...speck, radius: width / 2 + 1, fillColor: OUTLINE }),
      path(geometry, { ...speck, radius: width / 2, fillColor: colour }),
    ];
  }
  if (mark === "halo")
    return [[], path(geometry, { color: colour, weight: isLine ? width : 2, opacity: isLine ? 0.45 : 1 })];
  if (isArea)
    return [[], path(geometry, { color: OUTLINE, weight: 1, dashArray, fillColor: colour, fillOpacity: isOverSlice ? 0 : 0.35 })];
  if (mark === "run")
    return [path(geometry, { color: isOverSlice ? "#fff" : INK, weight: width + 2 }), path(geometry, { color: colour, weight: width })];
  if (mark === "line")
    return [[], path(geometry, { color: colour, weight: width, dashArray, opacity: isOverSlice && width < 2 ? 0.35 : 1 })];
  if (isOverSlice) return [[], path(geometry, { color: colour, weight: 2, dashArray })];
  return [
    path(geometry, { color: OUTLINE, weight: width + 2, dashArray }),
    path(geometry, { color: colour, weight: width }),
  ];
}

export function swatch({ mark, colour, width, dashed }) {
  const made = element("span", `swatch ${mark}${dashed ? " dashed" : ""}`);
  made.style.setProperty("--colour", colour);
  made.style.setProperty("--width", `${width}px`);
  return made;
}

export class Layers {
  #drawn = new Map(); // By "finding=12", as in the page's address.
  #hidden = new Set(address.get("hide")?.split(","));
  #met = new Set(); // The legend keeps what has scrolled out of view.
  #features = [];
  #styles = {};
  #small = [];
  #defects = new Set();
  #inventory = new Set();
  #depthOf = null;

  constructor(map, legend, onSelect) {
    Object.assign(this, { map, legend, onSelect, group: L.layerGroup().addTo(map) });
    map.on("moveend", () => this.#thin());
    this.tooltip = L.tooltip({ direction: "top", offset: [0, -8] });
  }

  set(styles, features) {
    const order = Object.keys(styles);
    this.#styles = styles;
    this.#features = features.toSorted((a, b) => order.indexOf(a.style) - order.indexOf(b.style));
    this.#draw();
    const known = this.#met.size;
    for (const { style } of features) this.#met.add(style);
    if (this.#met.size > known) this.#list();
  }

  /** Over a depth slice, marks are lighter, and only those at its depth are drawn. A defect at another depth is still a
   * faint ring, since the map must never look clear of it. Null ends all that. */
  overSlice(depthOf) {
    const isRestyled = !depthOf !== !this.#depthOf;
    this.#depthOf = depthOf;
    if (isRestyled) this.#draw();
    else this.#sift();
  }

  /** The topmost path of what is drawn under a key such as "segment=3". */
  find(key) {
    return this.#drawn.get(key)?.at(-1);
  }

  /** The key of a thing of this kind under a point of the canvas. */
  keyAt(kind, point) {
    const under = (path) => path._containsPoint?.(point);
    return [...this.#drawn].find(([key, paths]) => key.startsWith(kind) && paths.some(under))?.[0];
  }

  boundsOf(key) {
    return this.#drawn.has(key) ? boundsOf(this.#drawn.get(key)[0]) : null;
  }

  #draw() {
    this.group.clearLayers();
    this.#drawn.clear();
    this.#defects.clear();
    this.#inventory.clear();
    this.#small = [];
    this.tooltip.close();
    // Outlines go under all of their kind, or those of marks that overlap would blot out their colours.
    const passes = new Map();
    for (const feature of this.#features.filter(({ style }) => !this.#hidden.has(style))) {
      const style = this.#styles[feature.style];
      const kind = feature.style.split(" ")[0];
      const levels = pathsOf(feature, style, Boolean(this.#depthOf));
      const paths = this.#listen(levels.flat(), `${kind}=${feature.id}`, feature.title);
      if (kind === "finding" && style.width > PROMINENT) this.#defects.add(`${kind}=${feature.id}`);
      if (feature.style === "finding inventory") this.#inventory.add(`${kind}=${feature.id}`);
      const pass = `${kind} ${style.width > PROMINENT}`;
      if (!passes.has(pass)) passes.set(pass, [[], []]);
      levels.forEach((level, index) => passes.get(pass)[index].push(...level));
      if (style.mark === "dot" && style.width <= PROMINENT && !this.#depthOf) this.#small.push([paths.at(-1), style.width / 2]);
    }
    this.#thin();
    for (const path of [...passes.values()].flat(2)) this.group.addLayer(path);
    this.#sift();
  }

  #sift() {
    if (!this.#depthOf) return;
    for (const [key, paths] of this.#drawn) {
      const where = this.#depthOf(key, this.#inventory.has(key));
      const isShown = where === "here" || (where === "elsewhere" && this.#defects.has(key));
      const fillOpacity = where === "here" ? 1 : 0;
      if (this.#defects.has(key) && paths.at(-1).options.fillOpacity !== fillOpacity)
        for (const path of paths) path.setStyle({ fillOpacity, opacity: fillOpacity || 0.4 });
      if (isShown !== this.group.hasLayer(paths[0]))
        for (const path of paths) this.group[isShown ? "addLayer" : "removeLayer"](path);
    }
  }

  #listen(paths, key, title) {
    const events = {
      click: ({ latlng, originalEvent }) => this.onSelect(this.#meant(key, originalEvent), latlng),
      // Leaflet would read a string as markup.
      mouseover: ({ latlng }) =>
        this.tooltip
          .setContent(element("span", "", title))
          .setLatLng(latlng)
          .openOn(this.map),
      mouseout: () => this.tooltip.close(),
    };
    this.#drawn.set(key, paths);
    return paths.map((path) => path.on(events));
  }

  /** Where dots overlap, Leaflet gives a click to the topmost. It was meant for the nearest. */
  #meant(key, event) {
    if (!this.find(key).getLatLng || !key.startsWith("finding")) return key;
    const point = this.map.mouseEventToLayerPoint(event);
    const away = (name) => point.distanceTo(this.map.latLngToLayerPoint(this.find(name).getLatLng()));
    const dots = [...this.#drawn.keys()].filter((name) => name.startsWith("finding") && this.group.hasLayer(this.find(name)));
    const nearest = dots.reduce((best, name) => (away(name) < away(best) - 0.5 ? name : best), key);
    return away(nearest) <= PROMINENT ? nearest : key; // Else it was on the length of a body.
  }

  #thin() {
    const view = this.map.getBounds();
    const isCrowded = this.#small.filter(([dot]) => view.contains(dot.getLatLng())).length > CROWD;
    for (const [dot, full] of this.#small) {
      const radius = isCrowded ? 1.5 : full;
      if (dot.getRadius() !== radius) dot.setRadius(radius);
    }
  }

  #list() {
    const entries = Object.entries(this.#styles)
      .filter(([key]) => this.#met.has(key))
      .reverse();
    this.legend.lastElementChild.replaceChildren(...entries.map(([key, style]) => this.#entry(key, style)));
    this.legend.hidden = false;
  }

  #entry(key, style) {
    const box = Object.assign(element("input", ""), { type: "checkbox", checked: !this.#hidden.has(key) });
    box.addEventListener("change", () => {
      if (box.checked) this.#hidden.delete(key);
      else this.#hidden.add(key);
      address.change({ hide: [...this.#hidden].join() });
      this.#draw();
    });
    return element("label", "", box, swatch(style), style.title);
  }
}

function boundsOf(path) {
  return path.getBounds?.() ?? L.latLngBounds([path.getLatLng()]);
}
