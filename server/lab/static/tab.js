// What a tab keeps over a reload: its episodes, its link and the server's token.

const PREFIX = `science-env:2:${new URL(".", location).pathname}:`;
const TWIN_WAIT_MS = 150;
// An iframe may be denied storage. The page then works until it is reloaded.
const memory = new Map();

export function recall(name) {
  try {
    return memory.has(name) ? memory.get(name) : JSON.parse(sessionStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

export function keep(name, value) {
  memory.set(name, value);
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // It stays in memory.
  }
}

// crypto.randomUUID is missing on plain http.
export const randomName = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** `{own, earlier}`. A duplicated tab inherits the storage, so it asks whether they are in play elsewhere. */
export async function keptEpisodes() {
  const channel = new BroadcastChannel(PREFIX);
  let isTaken = false;
  channel.onmessage = ({ data }) => {
    if (data.asks === recall("tab")) channel.postMessage({ holds: data.asks });
    isTaken ||= data.holds === recall("tab");
  };
  if (recall("tab")) {
    channel.postMessage({ asks: recall("tab") });
    await new Promise((resolve) => setTimeout(resolve, TWIN_WAIT_MS));
  }
  if (isTaken || !recall("tab")) {
    keep("tab", randomName());
    keep("own", null);
    keep("earlier", null);
  }
  return { own: recall("own"), earlier: recall("earlier") ?? [] };
}
