// Talks to the daemon through the server. A failed call throws an Error whose `status` is HTTP's, or 0.

const TOKEN = new URLSearchParams(location.search).get("token");

/** A tunnel that has died may never close. */
const READ_TIMEOUT_MS = 20000;

async function call(name, options = { signal: AbortSignal.timeout(READ_TIMEOUT_MS) }) {
  let status = 0;
  try {
    const response = await fetch(`api/${name}`, { ...options, headers: { Authorization: `Bearer ${TOKEN}` } });
    const body = await response.blob();
    if (response.ok) return body;
    status = response.status;
    throw new Error(await body.text());
  } catch (error) {
    throw Object.assign(new Error(status ? error.message : "The page's server does not answer."), { status });
  }
}

export async function get(name) {
  return JSON.parse(await (await call(name)).text());
}

export async function post(name, body = null) {
  return JSON.parse(await (await call(name, { method: "POST", body: JSON.stringify(body) })).text());
}

/** The next frame: what preview.rs says about it, its `bitmap`, and the `runs` of its masks. */
export async function getPreview() {
  const bytes = await (await call("frame")).arrayBuffer();
  let end = 0;
  const part = () => {
    const start = end + 4;
    end = start + new DataView(bytes).getUint32(end, true);
    return new Uint8Array(bytes, start, end - start);
  };
  const about = JSON.parse(new TextDecoder().decode(part()));
  const bitmap = await createImageBitmap(new Blob([part()], { type: "image/jpeg" }));
  return { ...about, bitmap, runs: part() };
}

/** Makes changes one at a time and in order. */
export class Changes {
  /** Moves on with each change, so that settings read before it can be told from those read after. */
  epoch = 0;
  #queue = [];
  #listener;

  /** `listener` has `warned(text)`, `failed(error)` and `settled()`. */
  constructor(listener) {
    this.#listener = listener;
  }

  get isBusy() {
    return this.#queue.length > 0;
  }

  /** Sets dotted keys. Resolves to whether the daemon took them. */
  set(values) {
    // A slider outruns the daemon; only its newest position matters.
    const waiting = this.#queue.slice(1).at(-1);
    if (waiting?.name === "set" && `${Object.keys(waiting.body)}` === `${Object.keys(values)}`) {
      waiting.body = values;
      return waiting.outcome;
    }
    return this.make("set", values);
  }

  make(name, body) {
    const change = { name, body };
    const before = this.#queue.at(-1)?.outcome ?? Promise.resolve();
    change.outcome = before.then(() => this.#send(change));
    this.#queue.push(change);
    return change.outcome;
  }

  async #send({ name, body }) {
    try {
      const { warnings } = await post(name, body);
      if (warnings.length > 0) this.#listener.warned(warnings.join("; "));
      return true;
    } catch (error) {
      this.#listener.failed(error);
      return false;
    } finally {
      this.#queue.shift();
      this.epoch += 1;
      if (!this.isBusy) this.#listener.settled();
    }
  }
}
