// Talks to the daemon through the server. A failed call throws an Error whose `status` is HTTP's, or 0.

const ADDRESS = new URLSearchParams(location.search);
const TOKEN = ADDRESS.get("token");
/** Which of several daemons this page is about. The server says what its values are. */
const DAEMON = ADDRESS.has("daemon") ? `?${new URLSearchParams({ daemon: ADDRESS.get("daemon") })}` : "";

/** The server keeps each tab's frame under this name. */
const TAB = crypto.getRandomValues(new Uint32Array(2)).join("-");

/** A tunnel that has died may never close. The server gives a change a minute, as it may have to reopen a camera. */
const [READ_TIMEOUT_MS, CHANGE_TIMEOUT_MS] = [20000, 70000];

async function call(name, options, timeoutMs = READ_TIMEOUT_MS) {
  let status = 0;
  try {
    const [headers, signal] = [{ Authorization: `Bearer ${TOKEN}` }, AbortSignal.timeout(timeoutMs)];
    const response = await fetch(`api/${name}${DAEMON}`, { ...options, headers, signal });
    const body = await response.arrayBuffer();
    if (response.ok) return body;
    status = response.status;
    throw new Error(text(body));
  } catch (error) {
    throw Object.assign(new Error(status ? error.message : "The page's server does not answer."), { status });
  }
}

const text = (bytes) => new TextDecoder().decode(bytes);

const posting = (body) => ({ method: "POST", body: JSON.stringify(body) });

export const get = async (name) => JSON.parse(text(await call(name)));

export const post = async (name, body = null) => JSON.parse(text(await call(name, posting(body), CHANGE_TIMEOUT_MS)));

/** Of this page, for another daemon. */
export const addressFor = (daemon) => `?${new URLSearchParams({ token: TOKEN, daemon })}`;

/** What would match the object at a `click` on the frame with this `id`. */
export const pick = (id, click) => post("pick", { tab: TAB, id, ...click });

/** What preview.rs says of a frame. Each of its `tiles` gains a `bitmap`, and the `runs` of its masks. */
export async function getPreview(name, id, sight) {
  const bytes = await call(name, posting({ tab: TAB, id, sight }));
  let end = 0;
  const part = () => {
    const start = end + 4;
    end = start + new DataView(bytes).getUint32(end, true);
    return new Uint8Array(bytes, start, end - start);
  };
  const preview = JSON.parse(text(part()));
  for (const tile of preview.tiles) {
    tile.bitmap = await createImageBitmap(new Blob([part()]));
    tile.runs = part();
  }
  return { ...preview, sight };
}

addEventListener("pagehide", () => navigator.sendBeacon(`api/close?token=${TOKEN}`, JSON.stringify(TAB)));
