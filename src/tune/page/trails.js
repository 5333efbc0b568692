// Remembers where each tracked object has been in the previews of the last few seconds.

const SECONDS = 3;

export class Trails {
  /** By id: the time and place of each sighting. */
  #paths = new Map();
  #latest = null;

  /** Takes in a preview, unless it is the same frame again. */
  follow({ id, run, seconds, marks }) {
    if (id === this.#latest?.id) return;
    if (run !== this.#latest?.run || seconds < this.#latest.seconds) this.#paths.clear();
    this.#latest = { id, run, seconds };
    const recent = (mark) => (this.#paths.get(mark.id) ?? []).filter((point) => point.seconds > seconds - SECONDS);
    const tracked = marks.filter((mark) => mark.id !== null);
    this.#paths = new Map(tracked.map((mark) => [mark.id, [...recent(mark), { seconds, x: mark.x, y: mark.y }]]));
  }

  /** As the points of an SVG polyline. */
  of(id) {
    return (this.#paths.get(id) ?? []).map(({ x, y }) => `${x},${y}`).join(" ");
  }
}
