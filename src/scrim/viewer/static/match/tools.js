// Pause, step, speed, the starts and the cameras, by button or by key.

import { byId, list, make, write } from "../dom.js";
import { post } from "./link.js";

export class Tools {
  #paused = false;

  constructor(match, cameras, firstCamera, onCamera) {
    const driving = match.person !== null;
    const pause = () => post("/api/pace", { paused: !this.#paused });
    const step = () => driving || post("/api/pace", { step: true });
    const speed = byId("speed");
    speed.append(...match.speeds.map((value) => make("option", { value, text: `${value}×` })));
    speed.onchange = () => post("/api/pace", { speed: Number(speed.value) });
    byId("pause").onclick = pause;
    byId("step").onclick = step;
    byId("step").hidden = speed.hidden = driving;

    const next = () => match.episodes && post("/api/episode", { start: byId("start").value });
    byId("next").onclick = next;
    byId("next").hidden = !match.episodes;
    byId("start").onchange = () => {
      next();
      if (driving) byId("start").blur(); // or the keys that drive would choose another
    };

    // Or the keys that drive would ring the button that was last clicked.
    addEventListener("click", ({ detail, target }) => {
      if (driving && detail && !target.closest("select")) document.activeElement.blur();
    });

    let current = 0;
    const buttons = cameras.map((name, index) =>
      make("button", { textContent: name, onclick: () => choose(index) }),
    );
    const choose = (index) => {
      current = index % cameras.length;
      buttons.forEach((button, own) => button.setAttribute("aria-pressed", own === current));
      onCamera(cameras[current]);
    };
    byId("cameras").append(...buttons);
    byId("cameras").hidden = cameras.length < 2;
    choose(firstCamera);

    const keys = { p: pause, ".": step, n: next, c: () => choose(current + 1) };
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (!event.repeat || event.key === ".") keys[event.key.toLowerCase()]?.();
    });
  }

  show({ paused, speed, starts = [], only_start }) {
    this.#paused = paused;
    write(byId("pause"), paused ? "Resume" : "Pause");
    // Only when it changes, or an open list would jump back under the pointer.
    if (speed !== this.speed) byId("speed").value = this.speed = speed;
    const choice = JSON.stringify([starts, only_start]);
    if (choice === this.choice) return;
    this.choice = choice;
    const update = (option, value) => Object.assign(option, { value, text: value || "Any start" });
    list(byId("start"), ["", ...starts], () => make("option"), update);
    byId("start").value = starts.includes(only_start) ? only_start : "";
    byId("start").hidden = starts.length < 2;
  }
}

export function showKeys(rows) {
  const row = (texts) =>
    make(
      "tr",
      {},
      ...texts.map((textContent) => make("td", { textContent })),
    );
  byId("keys").append(...rows.map(row));
  byId("keys-card").hidden = false;
}
