// Gives each class a colour: a colour class that of its objects, and the others one that no colour class is near.

const PALETTE_HUES = [154, 315, 204, 29, 0, 260, 180, 56];
/** In degrees. */
const [LEAST_APART, WIDEST_RANGE] = [25, 180];

/** Lighter than most objects, so that it shows on them. */
const colorOf = (hue) => `hsl(${hue} 100% 68%)`;

const apart = (a, b) => Math.abs(((a - b + 540) % 360) - 180);

function hueOf({ kind, hue }) {
  if (kind !== "color" || !hue) return null;
  const width = hue[1] - hue[0] + (hue[0] > hue[1] ? 360 : 0);
  return width > WIDEST_RANGE ? null : (hue[0] + width / 2) % 360;
}

/** `tables` maps each class's name to its settings, and the result to its colour. */
export function classColors(tables) {
  const own = [...tables.values()].map(hueOf).filter((hue) => hue !== null);
  const isTaken = (hue) => own.some((other) => apart(hue, other) < LEAST_APART);
  const spare = PALETTE_HUES.toSorted((a, b) => isTaken(a) - isTaken(b));
  return new Map([...tables].map(([name, table]) => [name, colorOf(hueOf(table) ?? spare.shift() ?? 0)]));
}
