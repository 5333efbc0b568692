// The picture, its toolbar and the table, which all show one preview.

import { byId, disable, isPressed, setText } from "./dom.js";
import { Gestures } from "./gestures.js";
import { drawMarks, drawRegion, flash } from "./marks.js";
import { complain } from "./notices.js";
import { drawPixels, placePixels } from "./picture.js";
import { Previews } from "./previews.js";
import { showFound } from "./readouts.js";
import { Table } from "./table.js";
import { Viewport } from "./viewport.js";

export class Viewer {
  #listener;
  #viewport = new Viewport(byId("stage"), () => this.#moved());
  #table = new Table({ moved: () => this.previews.refresh(), chose: ({ bbox }) => this.#viewport.goTo(bbox) });
  /** The region that is being dragged out. */
  #region = null;

  /**
   * `listener` has `isStreaming()`, `arrived()`, `colorOf(name)`, `smooth()`, `placed(shown, unit, isMarked)`,
   * `dragged(region)` and `takes(click)`. A click that it does not take leads to `clicked(suggestion)`.
   */
  constructor(listener) {
    this.#listener = listener;
    const gestures = new Gestures(byId("frame"), this.#viewport, {
      clicked: (click) => listener.takes(click) || listener.clicked(this.#pick(click)),
      hovered: (pixel) => setText(byId("position"), pixel ? `x ${pixel[0]}  y ${pixel[1]}` : ""),
      dragging: (region) => {
        this.#region = region;
        this.place();
      },
      dragged: (region) => {
        this.#setDrawing(false);
        listener.dragged(region);
      },
    });
    this.previews = new Previews({
      sight: () => ({
        ...(this.previews.shown && this.#viewport.sight),
        rows: this.#table.rows,
        smooth: listener.smooth(),
      }),
      isPaused: () => this.isPaused,
      isHeld: () => gestures.isAiming,
      isStreaming: listener.isStreaming,
      arrived: listener.arrived,
    });
    byId("views").onchange = () => this.draw();
    byId("pause").onclick = () => this.setPaused(!this.isPaused);
    byId("draw").onclick = () => this.#setDrawing(!isPressed(byId("draw")));
    byId("zoom-in").onclick = () => this.#viewport.zoomBy(2);
    byId("zoom-out").onclick = () => this.#viewport.zoomBy(0.5);
    byId("fit").onclick = () => this.#viewport.showAll();
    byId("enlarge").onclick = ({ target }) => target.setAttribute("aria-pressed", !isPressed(target));
  }

  get viewport() {
    return this.#viewport;
  }

  get isPaused() {
    return isPressed(byId("pause"));
  }

  setPaused(isOn) {
    byId("pause").ariaPressed = isOn;
    this.previews.refresh();
    this.draw();
  }

  draw() {
    const { shown } = this.previews;
    if (!shown) return;
    this.#viewport.follow(shown);
    drawPixels(shown, chosenView(), this.#listener.colorOf);
    this.place();
    this.#table.show(shown, this.#listener.colorOf);
    showFound(shown, this.isPaused);
  }

  #moved() {
    this.place();
    this.previews.refresh();
  }

  /** Draws the marks again. */
  place() {
    const [{ shown }, viewport] = [this.previews, this.#viewport];
    if (!shown) return;
    placePixels(shown, viewport);
    drawMarks(shown, viewport, chosenView() !== "image" && this.#listener.colorOf);
    this.#listener.placed(shown, 1 / viewport.scale, chosenView() !== "image");
    drawRegion(this.#region ?? shown.roi, shown);
    setText(byId("zoom"), `${Math.round(100 * viewport.scale)}%`);
    const isWhole = !viewport.isZoomed && "The whole frame is in view.";
    disable(byId("zoom-out"), isWhole, "Zoom out (−)");
    disable(byId("fit"), isWhole, "Show the whole frame (0)");
    disable(byId("zoom-in"), !viewport.canZoomIn && "This is as close as it goes.", "Zoom in (+)");
  }

  #setDrawing(isOn) {
    byId("draw").ariaPressed = isOn;
    byId("frame").classList.toggle("drawing", isOn);
  }

  /** Resolves to null if there is no suggestion. */
  async #pick(click) {
    try {
      const suggestion = await this.previews.pick(click);
      flash(suggestion.at, this.#viewport);
      return suggestion;
    } catch (error) {
      complain("click", error.message);
      return null;
    }
  }
}

const chosenView = () => byId("views").querySelector(":checked").value;
