// Draws a preview: its pixels, its masks, and a mark on each object.

import { box, byId, svg } from "./dom.js";

const TINT_OPACITY = 0.4;
/** In screen pixels. */
const [DOT, SMALLEST_RING, FONT] = [2.5, 7, 13];
/** More labels than this would overlap. */
const MAX_LABELS = 40;

const tint = document.createElement("canvas");

/** `view` is "image", "overlay" or "mask". `colorOf` maps a class's name to its colour. */
export function drawPreview(preview, view, colorOf) {
  const { width, height, objects } = preview.frame;
  byId("frame").hidden = false;
  byId("frame").dataset.seq = preview.frame.seq;
  byId("stage").style.setProperty("--aspect", width / height);
  drawPixels(preview, view, colorOf);
  // A pixel's centre is at whole coordinates.
  byId("marks").setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  const unit = width / (byId("frame").clientWidth || width);
  const marked = view === "image" ? [] : objects;
  const marks = marked.map((object, rank) => mark(object, colorOf(object.class), unit, rank < MAX_LABELS));
  byId("objects").replaceChildren(...marks);
  drawRegion(preview.roi, preview.frame);
}

export function drawRegion([x, y, columns, rows], { width, height }) {
  const isWhole = columns === width && rows === height;
  const outside = box(-width, -height, 3 * width, 3 * height) + box(x - 0.5, y - 0.5, columns, rows);
  byId("outside").setAttribute("d", isWhole ? "" : outside);
}

function drawPixels({ bitmap, runs, classes }, view, colorOf) {
  const size = { width: bitmap.width, height: bitmap.height };
  const context = Object.assign(byId("pixels"), size).getContext("2d");
  if (view === "mask") context.fillRect(0, 0, size.width, size.height);
  else context.drawImage(bitmap, 0, 0);
  if (view === "image") return;
  const painted = paint(runs, classes.map(colorOf), size);
  Object.assign(tint, size).getContext("2d").putImageData(painted, 0, 0);
  context.globalAlpha = view === "mask" ? 1 : TINT_OPACITY;
  context.drawImage(tint, 0, 0);
}

/** A pixel of several classes is white. */
function paint(runs, colors, { width, height }) {
  const rgba = (color) => Uint8Array.from(`${color}ff`.match(/\w\w/g), (byte) => Number.parseInt(byte, 16));
  const word = (color) => new Uint32Array(rgba(color).buffer)[0];
  const palette = new Uint32Array(256).fill(word("#ffffff"), 1);
  for (const [bit, color] of colors.entries()) palette[1 << bit] = word(color);
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let run = 0, start = 0; run < runs.length; start += runs[run + 1], run += 2) {
    pixels.fill(palette[runs[run]], start, start + runs[run + 1]);
  }
  return image;
}

/** `unit` is a screen pixel, in the frame's pixels. */
function mark({ x, y, angle, major, minor, id, merged }, color, unit, isLabelled) {
  const [rx, ry] = [major, minor].map((axis) => Math.max((axis ?? 0) / 2, SMALLEST_RING * unit));
  const [cos, sin] = [Math.cos(angle ?? 0), Math.sin(angle ?? 0)];
  const cross = (a, b) => `M${-a} 0H${a}M0 ${-b}V${b}`;
  const group = svg(
    "g",
    { transform: `translate(${x} ${y})`, color },
    svg(
      "g",
      { transform: `matrix(${cos} ${sin} ${-sin} ${cos} 0 0)` },
      svg("ellipse", { rx, ry }),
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
