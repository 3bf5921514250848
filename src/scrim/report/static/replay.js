// Plays recorded goals in the viewer's own scene.

import { byId, make, surface, write } from "./dom.js";
import { Scene, cameras } from "./scene.js";
import { between } from "./vectors.js";

const LINGER_SECONDS = 1; // on the goal, before the replay starts again

// Fills a row of buttons, of which one is pressed, and presses the first.
export function choices(row, buttons, choose) {
  buttons.forEach((button, index) => {
    button.onclick = () => {
      buttons.forEach((other) => (other.ariaPressed = other === button));
      choose(index);
    };
  });
  row.replaceChildren(...buttons);
  buttons.find((button) => !button.disabled)?.click();
}

export class Replay {
  #clip = null;
  #seconds = 0;
  #playing = !matchMedia("(prefers-reduced-motion)").matches;
  #inView = false;

  // `view` is what a scene needs beside its frame.
  constructor(setting, view) {
    Object.assign(this, { scene: new Scene(setting), view });
    const buttons = cameras.map((name) => make("button", {}, name));
    choices(byId("cameras"), buttons, (index) => (view.camera = cameras[index]));
    byId("play").onclick = () => (this.#playing = !this.#playing);
    byId("time").oninput = ({ target }) => {
      this.#playing = false;
      this.#seconds = target.valueAsNumber;
    };
    new IntersectionObserver((seen) => (this.#inView = seen.at(-1).isIntersecting)).observe(byId("picture"));
    this.#loop(performance.now(), performance.now());
  }

  show(clips) {
    const buttons = clips.map((_, index) => make("button", { title: `Goal ${index + 1}` }, `${index + 1}`));
    choices(byId("clips"), buttons, (index) => {
      const clip = (this.#clip = clips[index]);
      this.#seconds = 0;
      this.view.seat = clip.seat;
      byId("time").max = clip.seconds.at(-1);
      byId("shot").style.left = `calc(8px + (100% - 16px) * ${clip.shot / clip.seconds.at(-1)})`;
    });
  }

  #loop(before, now) {
    if (this.#clip && this.#inView) {
      const cycle = this.#clip.seconds.at(-1) + LINGER_SECONDS;
      if (this.#playing) this.#seconds = (this.#seconds + Math.max(now - before, 0) / 1000) % cycle;
      const { pen, width, height } = surface(byId("picture"));
      this.scene.draw(pen, this.#frame(), Object.assign(this.view, { width, height, seconds: this.#seconds }));
      byId("time").value = this.#seconds;
      write(byId("play"), this.#playing ? "Pause" : "Play");
    }
    requestAnimationFrame((next) => this.#loop(now, next));
  }

  // Frames are a decision apart, so the bodies glide from one to the next.
  #frame() {
    const { seconds, frames } = this.#clip;
    const next = seconds.findIndex((time) => time > this.#seconds);
    if (next < 0) return frames.at(-1);
    const [from, to] = [frames[next - 1], frames[next]];
    const share = (this.#seconds - seconds[next - 1]) / (seconds[next] - seconds[next - 1]);
    const cars = from.cars.map((car, seat) => ({
      ...car,
      at: between(car.at, to.cars[seat].at, share),
      axes: car.axes.map((axis, index) => between(axis, to.cars[seat].axes[index], share)),
    }));
    return { ...from, cars, ball: { ...from.ball, at: between(from.ball.at, to.ball.at, share) } };
  }
}
