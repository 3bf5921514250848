// Where each camera stands and looks.

import { add, length, minus } from "./vectors.js";

const BEHIND = 400;
const ABOVE = 175;
const TURN_RATE = 7; // a second; the rest of a turn shrinks by e in 1/7 s
const TIPPED = 0.45; // below this much of its nose level, a car's heading says little
const OVERHEAD_Z = 16000;

export class Cameras {
  #heading = 0;
  #pitch = 0;
  #last = { at: [0, 0, -1e6], time: 0 };

  constructor(size) {
    this.size = size;
  }

  pose(frame, view) {
    return view.camera === "Overhead" ? this.#overhead(view) : this.#chase(frame, view);
  }

  // It is fixed to the car and only its turning is eased, so the car never trembles.
  #chase({ ball, cars }, { camera, seat, width, height }) {
    const car = cars[seat];
    const aim = camera === "Ball" ? minus(ball.at, car.at) : car.axes[0];
    const level = Math.hypot(aim[0], aim[1]);
    const time = performance.now() / 1000;
    const jumped = length(minus(car.at, this.#last.at)) > 1500; // a kickoff, or another car
    const share = jumped ? 1 : 1 - Math.exp(-TURN_RATE * (time - this.#last.time));
    this.#last = { at: car.at, time };

    if (level > TIPPED) {
      const turn = Math.atan2(aim[1], aim[0]) - this.#heading;
      this.#heading += share * Math.atan2(Math.sin(turn), Math.cos(turn));
    }
    const rise = camera === "Ball" ? Math.atan2(aim[2] - ABOVE, level + BEHIND) : 0;
    this.#pitch += share * (Math.max(-0.6, Math.min(0.75 * rise - 0.1, 0.22)) - this.#pitch);

    const ahead = [Math.cos(this.#heading), Math.sin(this.#heading), 0];
    // Looking up, it sinks, so that the car stays in the picture.
    const eye = add(add(car.at, ahead, -BEHIND), [
      0,
      0,
      ABOVE - 300 * Math.max(this.#pitch + 0.1, 0),
    ]);
    const target = add(add(eye, ahead), [0, 0, Math.tan(this.#pitch)]);
    return { eye, target, focal: Math.min(0.68 * width, 0.9 * height) };
  }

  // The field lies along the picture's longer side, with blue's goal at the left or the bottom.
  #overhead({ width, height }) {
    const [across, along] = [2.3 * this.size[0], 2.45 * this.size[1]];
    const wide = width >= height;
    const room = [width, 0.86 * height]; // the rest is the score's
    const pixels = Math.min(room[0] / (wide ? along : across), room[1] / (wide ? across : along));
    const above = wide ? [1, 0, 0] : [0, 1, 0];
    const target = add([0, 0, 0], above, (0.04 * height) / pixels);
    return { eye: add(target, [0, 0, OVERHEAD_Z]), target, above, focal: pixels * OVERHEAD_Z };
  }
}
