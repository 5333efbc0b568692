// Draws over the picture: a mark on each object, the region, and the values of pixels that are large enough.

import { box, byId, svg } from "./dom.js";
import { Trails } from "./trails.js";

/** In screen pixels. */
const [DOT, SMALLEST_RING, FONT, NUMBER_FONT, CROSS, ARROW] = [2.5, 7, 13, 11, 12, 7];
/** More labels than this would overlap. */
const MAX_LABELS = 40;
/** A rounder or smaller object's heading is mostly noise. The length is in screen pixels. */
const [LEAST_ELONGATION, LEAST_LENGTH] = [1.3, 20];

const trails = new Trails();

/** `colorOf` maps a class's name to its colour. Without it, no object is marked. */
export function drawMarks(preview, { view: [x, y, width, height], scale, aim }, colorOf) {
  const { marks, numbers } = preview;
  const [tile] = preview.tiles;
  trails.follow(preview);
  // A pixel's centre is at whole coordinates.
  byId("marks").setAttribute("viewBox", `${x - 0.5} ${y - 0.5} ${width} ${height}`);
  const unit = 1 / scale;
  const marked = colorOf ? marks : [];
  byId("sketches").replaceChildren(...marked.map((object) => sketch(object, colorOf(object.class), unit)));
  byId("objects").replaceChildren(
    ...marked.map((object, rank) => mark(object, colorOf(object.class), unit, rank < MAX_LABELS)),
  );
  const number = (value, column, row) => svg("text", { x: tile.x + column, y: tile.y + row + 0.38 }, value);
  byId("numbers").setAttribute("font-size", Math.min(NUMBER_FONT * unit, 0.3));
  byId("numbers").replaceChildren(
    ...numbers.flatMap((values, row) => values.map((it, column) => number(it, column, row))),
  );
  byId("aim").setAttribute("transform", `translate(${aim[0] - 0.5} ${aim[1] - 0.5})`);
  byId("aim").setAttribute("d", cross(CROSS * unit, CROSS * unit));
}

export function drawRegion([x, y, columns, rows], { width, height }) {
  const isWhole = columns === width && rows === height;
  const region = box(x - 0.5, y - 0.5, columns, rows);
  byId("outside").setAttribute("d", isWhole ? "" : box(-0.5, -0.5, width, height) + region);
  byId("region").setAttribute("d", isWhole ? "" : region);
}

/** Shows for a moment which pixel a click took. */
export function flash([cx, cy], { scale }) {
  byId("taken").replaceChildren(svg("circle", { cx, cy, r: Math.max(CROSS / scale, 0.7) }));
}

const cross = (a, b) => `M${-a} 0H${a}M0 ${-b}V${b}`;

/** An object's trail, its outline, which also shows where it was cut, and an arrowhead at its blunt end. */
function sketch({ id, x, y, major, minor, heading, sketch }, color, unit) {
  const group = svg(
    "g",
    { color },
    svg("polyline", { class: "trail", points: trails.of(id) }),
    svg("path", { class: "outline", d: sketch.outlines.map((points) => `M${points.join(" ")}z`).join("") }),
  );
  const toward = heading ?? sketch.heading;
  if (toward !== null && major >= LEAST_ELONGATION * minor && major >= LEAST_LENGTH * unit) {
    const [side, transform] = [ARROW * unit, `translate(${x} ${y}) rotate(${(toward * 180) / Math.PI})`];
    group.append(
      svg("path", {
        class: "heading",
        transform,
        d: `M${major / 2} ${-side}l${1.5 * side} ${side} ${-1.5 * side} ${side}z`,
      }),
    );
  }
  return group;
}

/** `unit` is a screen pixel, in the frame's pixels. */
function mark({ x, y, angle, major, minor, id, merged }, color, unit, isLabelled) {
  const [rx, ry] = [major, minor].map((axis) => Math.max((axis ?? 0) / 2, SMALLEST_RING * unit));
  const [cos, sin] = [Math.cos(angle ?? 0), Math.sin(angle ?? 0)];
  const casing = `M${rx} 0A${rx} ${ry} 0 0 0 ${-rx} 0A${rx} ${ry} 0 0 0 ${rx} 0`;
  const ring = [svg("path", { class: "casing", d: casing }), svg("ellipse", { rx, ry })];
  const group = svg(
    "g",
    { transform: `translate(${x} ${y})`, color },
    svg(
      "g",
      { transform: `matrix(${cos} ${sin} ${-sin} ${cos} 0 0)` },
      // A ring would hide an outline that is large enough to read.
      ...(major < LEAST_LENGTH * unit ? ring : []),
      svg("path", { class: "axes", d: angle === null ? "" : cross(major / 2, minor / 2) }),
    ),
    svg("circle", { r: DOT * unit }),
  );
  if (isLabelled && id !== null) {
    const above = Math.hypot(rx * sin, ry * cos) + (FONT * unit) / 2;
    const fits = y - above > FONT * unit;
    const place = { y: fits ? -above : above + FONT * unit * 0.7, "font-size": FONT * unit };
    group.append(svg("text", place, `${id}${merged ? "+" : ""}`));
  }
  return group;
}
