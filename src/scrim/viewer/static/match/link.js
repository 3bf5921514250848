// The page's requests to the match.

import { nextPaint, sleep } from "../dom.js";

const RETRY_MS = 1000;

export async function get(path, signal) {
  const reply = await fetch(path, { signal });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// A failure is not reported here: the frames stop too, and the page says so.
export function post(path, message) {
  const headers = { "Content-Type": "application/json" };
  return fetch(path, { method: "POST", headers, body: JSON.stringify(message) })
    .then((reply) => reply.text())
    .catch(() => {});
}

// Asks for a frame each time that the browser has painted, so a slow page skips some.
export class Feed {
  #current = new AbortController();

  constructor(onFrame, onLost) {
    Object.assign(this, { onFrame, onLost });
  }

  // Drops the request under way, which is long in being answered while the match is paused.
  // With no seat, the match chooses one.
  async follow(seat = "") {
    this.#current.abort();
    const { signal } = (this.#current = new AbortController());
    for (let after = 0; ; await nextPaint()) {
      const frame = await get(`/api/frame?after=${after}&seat=${seat}`, signal).catch(() => null);
      if (signal.aborted) return;
      after = frame?.number ?? 0;
      if (frame) {
        this.onFrame(frame);
      } else {
        this.onLost();
        await sleep(RETRY_MS);
      }
    }
  }
}
