// Fetches what the tab shows: new frames, other parts of the same frame, and a paused frame under new settings.

import { getPreview, pick } from "./daemon.js";
import { tell } from "./notices.js";

const [NO_FRAME, GONE, UNUSABLE] = [409, 410, 500];

export class Previews {
  /** The preview on the screen. */
  shown = null;
  failure = null;
  #listener;
  /** The daemon's `run` and `rev`, as far as they are known. */
  #settings = {};
  #isOutdated = false;
  #isRefreshing = false;
  #needsFrame = false;
  #picks = 0;

  /** `listener` has `sight()`, `isPaused()`, `isHeld()`, `isStreaming()` and `arrived()`. */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Shows the next frame, unless the picture is to hold still. Resolves to false after a failure. */
  async advance() {
    const { sight, isPaused, isHeld, isStreaming } = this.#listener;
    const holdsStill = () => this.shown && !this.#needsFrame && (isPaused() || isHeld() || this.#picks > 0);
    if (!isStreaming() || holdsStill()) return true;
    try {
      const preview = await getPreview("frame", this.shown?.id, sight());
      this.failure = null;
      if (holdsStill()) return true;
      [this.#needsFrame, this.#isOutdated] = [false, false];
      this.#show(preview);
      return true;
    } catch (failure) {
      // A slow source is no fault, and the state tells of one that has stopped.
      this.failure = failure.status === NO_FRAME ? null : failure;
      return false;
    }
  }

  /** What would match the object at `click`. */
  async pick(click) {
    this.#picks += 1;
    try {
      return await pick(this.shown.id, click);
    } catch (failure) {
      this.#needsFrame ||= failure.status === GONE;
      throw failure;
    } finally {
      this.#picks -= 1;
    }
  }

  /** The daemon's settings have got as far as `rev`. */
  follow(rev, run = this.#settings.run) {
    this.#settings = { run, rev: run === this.#settings.run ? Math.max(rev, this.#settings.rev) : rev };
    this.#isOutdated ||= Boolean(this.shown?.lacksBackground);
    this.refresh();
  }

  /** What was found no longer holds, though no setting has changed. */
  outdate() {
    this.#isOutdated = true;
    this.refresh();
  }

  /** Brings the frame that is shown up to date with the view and, while it is paused, with the settings. */
  async refresh() {
    const { shown } = this;
    if (!shown || this.#isRefreshing || this.#needsFrame) return;
    const { sight, isPaused, isStreaming } = this.#listener;
    const isBehind = this.#isOutdated || shown.run !== this.#settings.run || shown.rev < this.#settings.rev;
    const measures = isBehind && isPaused() && isStreaming();
    if (!measures && JSON.stringify(sight()) === JSON.stringify(shown.sight)) return;
    this.#isRefreshing = true;
    this.#isOutdated &&= !measures;
    const { preview, failure } = await getPreview(measures ? "measure" : "view", shown.id, sight()).then(
      (preview) => ({ preview }),
      (failure) => ({ failure }),
    );
    this.#isRefreshing = false;
    if (shown !== this.shown) return this.refresh();
    if (preview) return this.#show(preview);
    this.#needsFrame = [GONE, UNUSABLE].includes(failure.status);
    if (this.#needsFrame && isPaused()) tell(`The paused frame had to give way to a newer one. ${failure.message}`);
  }

  #show(preview) {
    for (const tile of this.shown?.tiles ?? []) tile.bitmap.close();
    this.shown = preview;
    // The daemon has restarted, and the next state will say so.
    if (preview.run !== this.#settings.run) this.#settings = { run: preview.run, rev: preview.rev };
    this.#listener.arrived();
    this.refresh();
  }
}
