// The slider that shows the place in a replay, and moves it.

import { byId } from "../dom.js";
import { post } from "./link.js";

export class Timeline {
  #slider = byId("timeline");
  #held = false;

  constructor(match) {
    const slider = this.#slider;
    slider.hidden = !match.replay;
    slider.oninput = () => post("/api/seek", { share: slider.valueAsNumber });
    slider.onpointerdown = () => (this.#held = true);
    slider.onpointerup = slider.onpointercancel = () => (this.#held = false);
  }

  show({ share }) {
    if (share !== undefined && !this.#held) this.#slider.value = share;
  }
}
