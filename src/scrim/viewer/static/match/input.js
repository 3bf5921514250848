// The person's keyboard, mouse and gamepad, sent to the match as its controls.

import { sleep } from "../dom.js";
import { post } from "./link.js";

const READ_MS = 8;
const REPEAT_MS = 250; // the match waits once it hears nothing
const DEAD_ZONE = 0.12;
const SCROLLING = /^(Space|Arrow)/;

export class Input {
  pointer = null; // [x, y] on the picture, once the mouse has moved there
  #held = new Set(); // by `KeyboardEvent.code`, and Mouse0, Mouse2 and so on
  #tapped = new Set(); // since the last reading, so that a short tap is not lost
  #pad = null;

  constructor(picture) {
    const press = (code) => [this.#held, this.#tapped].forEach((keys) => keys.add(code));
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (SCROLLING.test(event.code)) event.preventDefault();
      press(event.code);
    });
    addEventListener("keyup", (event) => {
      if (event.code === "Space") event.preventDefault(); // or it clicks the focused button
      this.#held.delete(event.code);
    });
    addEventListener("blur", () => this.#held.clear());
    addEventListener("mouseup", (event) => this.#held.delete(`Mouse${event.button}`));
    picture.addEventListener("mousedown", (event) => press(`Mouse${event.button}`));
    picture.addEventListener(
      "mousemove",
      (event) => (this.pointer = [event.offsetX, event.offsetY]),
    );
    picture.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  // 1 if any of these keys is down, and otherwise 0.
  key(...codes) {
    return Number(codes.some((code) => this.#held.has(code) || this.#tapped.has(code)));
  }

  // A gamepad's button from 0 to 1, and its axis from -1 to 1, numbered as in the standard layout.
  button(index) {
    return this.#pad?.buttons[index]?.value ?? 0;
  }

  axis(index) {
    const lean = this.#pad?.axes[index] ?? 0;
    return (Math.sign(lean) * Math.max(Math.abs(lean) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);
  }

  // `read` makes the controls from this input. One request at a time keeps them in order.
  async send(read) {
    for (let sent = "", due = 0; ; await sleep(READ_MS)) {
      if (document.hidden) continue;
      const pads = [...(navigator.getGamepads?.() ?? [])].filter(Boolean);
      this.#pad = pads.find((pad) => pad.mapping === "standard") ?? pads[0];
      const controls = read(this).map((amount) => Math.max(-1, Math.min(1, amount || 0)));
      this.#tapped.clear();
      if (String(controls) !== sent || performance.now() > due) {
        [sent, due] = [String(controls), performance.now() + REPEAT_MS];
        await post("/api/controls", { controls });
      }
    }
  }
}
