// Zones and lines as shapes with handles. A shape is { key, points }: a line's ends, a polygon's corners, or a
// circle's centre and a point on its rim. `key` names the setting that holds it.

import { svg } from "./dom.js";

/** In screen pixels. */
const [HANDLE, FONT, ARROW] = [5, 13, 14];

export const distance = ([ax, ay], [bx, by]) => Math.hypot(bx - ax, by - ay);

const middle = ([[ax, ay], [bx, by]]) => [(ax + bx) / 2, (ay + by) / 2];

const sides = (points) => points.map((point, index) => [point, points[(index + 1) % points.length]]);

export function shapeOf({ circle, polygon, points }) {
  if (!circle) return polygon ? { key: "polygon", points: polygon } : { key: "points", points };
  const [x, y, radius] = circle;
  return { key: "circle", points: [x, x + radius].map((along) => [along, y]) };
}

/** The setting that a shape stands for. */
export function settingOf({ key, points }) {
  return { [key]: key === "circle" ? [...points[0], Math.round(10 * distance(...points)) / 10] : points };
}

/** Whether a setting that the daemon has yet to judge can be drawn. */
export function isDrawable({ circle, polygon, points }) {
  const isNumbers = (list, length) => Array.isArray(list) && list.length === length && list.every(Number.isFinite);
  const corners = polygon ?? points;
  if (circle) return isNumbers(circle, 3) && circle[2] > 0;
  return Array.isArray(corners) && corners.length > 1 && corners.every((corner) => isNumbers(corner, 2));
}

/**
 * What a press at `point` takes hold of, as a function from where it is dragged to the new shape. That has the
 * `corner` that it moves, if it moves just one. Only a shape that `isChosen` gains corners.
 */
export function grip(shape, point, reach, isChosen) {
  const { key, points } = shape;
  const isNear = (other) => distance(other, point) <= reach;
  const spliced = (index, count) => (to) => ({ key, points: points.toSpliced(index, count, to) });
  const shifted = (place, to) => place.map((along, axis) => along + Math.round(to[axis] - point[axis]));
  const moved = (to) => ({ key, points: points.map((place) => shifted(place, to)) });
  if (key === "circle") {
    if (isNear(points[0])) return moved;
    return Math.abs(distance(points[0], point) - distance(...points)) <= reach ? spliced(1, 1) : null;
  }
  const corner = points.findIndex(isNear);
  if (corner >= 0) return Object.assign(spliced(corner, 1), { corner });
  const side = isChosen && key === "polygon" ? sides(points).map(middle).findIndex(isNear) : -1;
  if (side >= 0) return spliced(side + 1, 0);
  return sides(points).some((ends) => isNear(nearestOn(ends, point))) ? moved : null;
}

function nearestOn([[ax, ay], [bx, by]], [x, y]) {
  const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2);
  const share = Math.max(0, Math.min(along, 1));
  return [ax + share * (bx - ax), ay + share * (by - ay)];
}

/** The label stays within the `view`. */
export function drawShape({ key, points, isOpen }, label, isChosen, { scale, view }) {
  const [[x, y], length] = [points[0], distance(points[0], points.at(-1))];
  let d = `M${points.join("L")}${key === "polygon" && !isOpen ? "z" : ""}`;
  const half = (way) => `a${length} ${length} 0 0 0 ${2 * way * length} 0`;
  if (key === "circle") d = `M${x - length} ${y}${half(1)}${half(-1)}`;
  if (key === "points" && length > 0) {
    const [[mx, my], [dx, dy]] = [middle(points), points[1].map((end, axis) => (end - points[0][axis]) / length)];
    const [across, down] = [dx, dy].map((part) => (part * ARROW) / scale);
    d += `M${mx - across / 2} ${my - down / 2}L${mx + down} ${my - across}L${mx + across / 2} ${my + down / 2}`;
  }
  const outline = ["casing", "outline"].map((name) => svg("path", { class: name, d }));
  const handle = (name, size) => (place) => svg("circle", { class: name, cx: place[0], cy: place[1], r: size / scale });
  const spares = isChosen && key === "polygon" && !isOpen ? sides(points).map(middle) : [];
  const handles = [
    ...spares.map(handle("spare", HANDLE - 1.5)),
    ...points.map(handle("handle", isChosen ? HANDLE : 3)),
  ];
  const top = key === "circle" ? [x, y - length] : points.reduce((best, it) => (it[1] < best[1] ? it : best));
  return svg("g", { class: isChosen ? "chosen" : "" }, ...outline, ...handles, caption(label, top, FONT / scale, view));
}

function caption(label, [x, y], font, [left, top, width, height]) {
  const isAtRight = x > left + 0.75 * width;
  const isInView = x >= left - font && x <= left + width + font && y <= top + height;
  const place = { x: x + (isAtRight ? -font : font) * 0.7, y: Math.max(y - font * 0.6, top + font), "font-size": font };
  return svg("text", { ...place, "text-anchor": isAtRight ? "end" : "start" }, isInView ? label : "");
}
