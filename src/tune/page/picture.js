// Draws a preview's pixels and masks, and puts them where the view has them.

import { byId } from "./dom.js";

const TINT_OPACITY = 0.45;
/** For a preview's tiles, in their order. */
const CANVASES = ["pixels", "backdrop"];

const tint = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

/** `view` is "image", "overlay" or "mask". `colorOf` maps a class's name to its colour. */
export function drawPixels({ tiles, classes }, view, colorOf) {
  const palette = paletteOf(classes.map(colorOf));
  for (const [index, { bitmap, runs }] of tiles.entries()) {
    const size = { width: bitmap.width, height: bitmap.height };
    const context = Object.assign(byId(CANVASES[index]), size).getContext("2d");
    if (view === "mask") context.fillRect(0, 0, size.width, size.height);
    else context.drawImage(bitmap, 0, 0);
    if (view === "image") continue;
    Object.assign(tint.canvas, size);
    tint.putImageData(paint(runs, palette, size), 0, 0);
    context.globalAlpha = view === "mask" ? 1 : TINT_OPACITY;
    context.drawImage(tint.canvas, 0, 0);
  }
  // Once drawn, it would flash an old frame as the view moved.
  byId("backdrop").hidden = tiles.length < CANVASES.length;
}

/** The tiles move with the view at once, and sharper ones follow. */
export function placePixels({ tiles }, { view: [left, top, width, height], scale, isZoomed }) {
  const inPixels = (lengths) => Object.entries(lengths).map(([name, length]) => [name, `${length * scale}px`]);
  const place = (element, lengths) => Object.assign(element.style, Object.fromEntries(inPixels(lengths)));
  place(byId("frame"), { width, height });
  byId("frame").hidden = false;
  byId("frame").classList.toggle("zoomed", isZoomed);
  for (const [index, { x, y, step, bitmap }] of tiles.entries()) {
    const canvas = byId(CANVASES[index]);
    place(canvas, { left: x - left, top: y - top, width: bitmap.width * step, height: bitmap.height * step });
    canvas.classList.toggle("sharp", step === 1 && scale >= 2);
  }
}

/** The bytes of each mask's colour. A pixel of several classes is white. */
function paletteOf(colors) {
  const word = (color) => {
    tint.fillStyle = color;
    tint.fillRect(0, 0, 1, 1);
    return new Uint32Array(tint.getImageData(0, 0, 1, 1).data.buffer)[0];
  };
  const palette = new Uint32Array(256).fill(word("white"), 1);
  for (const [bit, color] of colors.entries()) palette[1 << bit] = word(color);
  return palette;
}

function paint(runs, palette, { width, height }) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let run = 0, start = 0; run < runs.length; start += runs[run + 1], run += 2) {
    pixels.fill(palette[runs[run]], start, start + runs[run + 1]);
  }
  return image;
}
