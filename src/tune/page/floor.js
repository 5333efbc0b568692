// The points that fix the floor: each is clicked in the picture, and then given its place.

import { caption, html, setText } from "./dom.js";
import { about } from "./fields.js";

const MIN_POINTS = 4;

/** `listener` has `picker(label, take)`, and `edited(pixels)`, which is told where to mark the points. */
export function floorField(key, { width, height }, listener) {
  function make(control) {
    /** Each has x, y, X and Y. The daemon gets them only once they are enough, and all complete. */
    let points = [];
    /** Until the daemon has taken them, they stay as the user left them. */
    let isEdited = false;
    let table = {};
    const [list, hint] = [html("ol", { id: "floor" }), html("p", { className: "hint" })];

    async function submit() {
      const [sent, isComplete] = [JSON.stringify(points), points.flat().every(Number.isFinite)];
      const isReady = points.length === 0 || (isComplete && points.length >= MIN_POINTS);
      setText(hint, isReady ? "" : `It takes ${MIN_POINTS} points, each with its X and Y.`);
      isEdited = true;
      if (!isReady) return;
      const plane = { points: JSON.parse(sent), homography: null, homography_size: [width, height] };
      const none = table.homography ? { points: null } : { points: null, homography_size: null };
      if ((await control.change(points.length > 0 ? plane : none)) && sent === JSON.stringify(points)) isEdited = false;
    }

    function row(point, index) {
      const boxes = ["X", "Y"].map((axis, at) => {
        const properties = { type: "number", step: "any", placeholder: axis, ariaLabel: `Point ${index + 1} ${axis}` };
        const input = html("input", { ...properties, value: Number.isFinite(point[2 + at]) ? point[2 + at] : "" });
        input.onchange = () => {
          point[2 + at] = input.valueAsNumber;
          submit();
        };
        return input;
      });
      const onclick = () => {
        replace(points.toSpliced(index, 1));
        submit();
      };
      const remove = html("button", { type: "button", ariaLabel: `Remove point ${index + 1}`, onclick }, "×");
      const where = html("small", {}, `${index + 1} at ${Math.round(point[0])}, ${Math.round(point[1])}`);
      return html("li", { className: "row" }, where, ...boxes, remove);
    }

    function replace(others) {
      points = others;
      list.replaceChildren(...points.map(row));
      listener.edited(points);
    }

    const add = listener.picker("Add a point", (pixel) => {
      replace([...points, [...pixel, Number.NaN, Number.NaN]]);
      submit();
      // Once the click is over, or that would take the focus back.
      setTimeout(() => list.lastElementChild.querySelector("input").focus());
    });

    function show(shown) {
      table = shown;
      const [columns, rows] = table.homography_size ?? [width, height];
      const scale = (value, by) => (by === 1 ? value : (value + 0.5) * by - 0.5);
      const now = (table.points ?? []).map(([x, y, ...place]) => [
        scale(x, width / columns),
        scale(y, height / rows),
        ...place,
      ]);
      if (!isEdited && JSON.stringify(now) !== JSON.stringify(points)) replace(now);
    }

    const element = html("div", {}, html("div", { className: "field" }, caption(key.label), add), list, hint);
    const discard = () => {
      isEdited = false;
      setText(hint, "");
    };
    return { element, show, discard };
  }
  return { ...about(key), id: [width, height], make };
}
