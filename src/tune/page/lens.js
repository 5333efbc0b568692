// Guides the user through `calibrate lens`, if that is what serves the page.

import { get, post } from "./daemon.js";
import { box, byId, disable, setText, svg } from "./dom.js";

const PERIOD_MS = 100;
/** In screen pixels. */
const DOT = 3;

export class LensGuide {
  /**
   * It has `advice`. While views are being taken, it also has their number and that `wanted`, the `shortfall` if they
   * give no lens, the board's `points`, whether such a view `isTaken`, and the `uncovered` boxes. At last it `isOver`.
   */
  #state = null;

  constructor(redraw) {
    byId("lens-finish").onclick = () => post("finish");
    this.#follow(redraw);
  }

  /** `unit` is a screen pixel, in the frame's pixels. */
  marks(unit) {
    const { points = [], uncovered = [], isTaken } = this.#state ?? {};
    if (!this.#state) return [];
    const dots = points.map(([cx, cy]) => svg("circle", { cx, cy, r: DOT * unit }));
    return [
      svg("path", { id: "uncovered", d: uncovered.map((part) => box(...part)).join("") }),
      svg("g", { id: "board", class: isTaken ? "taken" : "" }, ...dots),
    ];
  }

  async #follow(redraw) {
    while (!this.#state?.isOver) {
      const state = document.hidden ? undefined : await get("lens").catch(() => undefined);
      if (state === null) return;
      if (state) {
        // The classes' marks would hide the board.
        if (!this.#state) byId("views").querySelector("[value=image]").click();
        this.#state = state;
        this.#show(state);
        redraw();
      }
      await new Promise((resolve) => setTimeout(resolve, state ? PERIOD_MS : 10 * PERIOD_MS));
    }
  }

  #show({ advice, views, wanted, shortfall, isOver }) {
    byId("lens").hidden = false;
    document.body.classList.toggle("calibrated", Boolean(isOver));
    setText(byId("lens-advice"), advice);
    setText(byId("lens-views"), views === undefined ? "" : `${views} of ${wanted} views`);
    const reason = views === undefined ? "No frame has come." : shortfall && `Not yet: ${shortfall}.`;
    disable(byId("lens-finish"), reason, "Write the file from the views so far");
    byId("lens-finish").hidden = Boolean(isOver);
  }
}
