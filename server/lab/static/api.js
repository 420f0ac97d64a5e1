// Calls to the server.

import { askToken, awaitRetry, dismiss } from "./notice.js";
import { keep, recall } from "./tab.js";

const TIMEOUT_MS = 20_000;
const FIRST_DELAY_MS = 2000;
const LONGEST_DELAY_MS = 20_000;

/** A call that failed. `status` is 0 if no answer came. */
export class CallError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/** JSON text. A seed is kept as a string of digits, because JavaScript would round a long one. */
export const toJson = (body) => JSON.stringify(body).replace(/"seed":"(-?\d+)"/, '"seed":$1');

/** One attempt: a GET, or a POST if there is a body. `signal` calls it off. */
export async function call(path, { body, session, signal, method = body ? "POST" : "GET", timeoutMs = TIMEOUT_MS } = {}) {
  const headers = session ? { "X-Session-Id": session } : {};
  if (recall("token")) headers.Authorization = `Bearer ${recall("token")}`;
  if (body) headers["Content-Type"] = "application/json";
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), timeoutMs);
  signal?.addEventListener("abort", () => ending.abort());
  let response, answer;
  try {
    response = await fetch(path, { method, headers, body: body && toJson(body), cache: "no-store", signal: ending.signal });
    answer = await response.json();
  } catch {
    if (!response || response.ok) throw new CallError(0, "");
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer;
  const cause = answer?.detail;
  throw new CallError(response.status, typeof cause === "string" ? cause : `It answered ${response.status}.`);
}

/** The calls that wait for a token or for the connection. They share one banner. */
const stalled = new Set();
let waiting = null;

function stall(wait, signal) {
  waiting ??= wait().finally(() => {
    waiting = null;
  });
  return Promise.race([waiting, new Promise((resolve) => signal?.addEventListener("abort", resolve))]);
}

/** The same call, repeated until the server gives an answer or a final refusal, or it is called off. */
export async function persist(path, request = {}) {
  const { signal } = request;
  try {
    for (let delay = FIRST_DELAY_MS; ; delay = Math.min(LONGEST_DELAY_MS, 2 * delay)) {
      signal?.throwIfAborted();
      try {
        return await call(path, request);
      } catch (error) {
        if (signal?.aborted || !(error.status === 401 || error.isPassing)) throw error;
        const unlock = async () => keep("token", await askToken(Boolean(recall("token"))));
        stalled.add(request);
        await stall(error.status === 401 ? unlock : () => awaitRetry(error, delay), signal);
      }
    }
  } finally {
    if (stalled.delete(request) && !stalled.size) {
      waiting = null;
      dismiss("server");
    }
  }
}
