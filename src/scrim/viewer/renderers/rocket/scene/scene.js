// Rocket League on the page. renderers/web.py says what a scene must offer.

import { Arena, drawOrb } from "./arena.js";
import { Ball } from "./ball.js";
import { Cameras } from "./cameras.js";
import { drawCar, drawCarShadow } from "./car.js";
import { controls } from "./driving.js";
import { drawGauge, drawName } from "./labels.js";
import { Lens } from "./lens.js";
import { drawPaths } from "./paths.js";
import { add } from "./vectors.js";

export { keys } from "./driving.js";
export const cameras = ["Ball", "Follow", "Overhead"];

const FROM_ABOVE = { car: 2.6, ball: 1.5 }; // times their size, or they would be specks

export class Scene {
  controls = controls;

  constructor(setting) {
    this.arena = new Arena(setting);
    this.ball = new Ball(setting.ballRadius);
    this.cameras = new Cameras(setting.size);
  }

  draw(pen, frame, view) {
    const lens = new Lens(pen, view, this.cameras.pose(frame, view));
    const overhead = view.camera === "Overhead";
    const size = overhead ? FROM_ABOVE : { car: 1, ball: 1 };
    const cars = frame.cars
      .map((car, seat) => ({ ...car, seat, colour: view.colours[view.teams[seat]] }))
      .filter((car) => !car.demolished);

    drawSky(pen, view, overhead);
    this.arena.draw(lens, view.colours);
    this.arena.drawPads(lens, frame.pads);
    this.ball.turn(frame.ball, view.seconds);
    this.ball.drawShadow(lens, frame.ball, size.ball);
    cars.forEach((car) => drawCarShadow(lens, car, size.car));
    if (view.paths) drawPaths(lens, view.paths);
    const bodies = [
      [frame.ball.at, () => this.ball.draw(lens, frame.ball, size.ball)],
      ...cars.map((car) => [car.at, () => drawCar(lens, car, car.colour, size.car, view.seconds)]),
      ...this.arena.orbs(frame.pads).map((at) => [at, () => drawOrb(lens, at)]),
    ];
    bodies.sort(([a], [b]) => lens.depth(b) - lens.depth(a)).forEach(([, paint]) => paint());

    for (const { at, seat, boost, colour } of cars) {
      const spot = lens.spot(add(at, lens.axes[1], 60 * size.car));
      if (spot && (overhead || seat !== view.seat)) {
        drawName(pen, spot, view.names[seat], boost, colour, view.font);
      }
    }
    if (!overhead) drawGauge(pen, frame.cars[view.seat].boost, view);
  }
}

function drawSky(pen, { width, height }, overhead) {
  const sky = pen.createLinearGradient(0, 0, 0, height);
  [
    [0, "#0a0f1c"],
    [0.45, "#1b2a47"],
    [1, "#0d1420"],
  ].forEach((stop) => sky.addColorStop(...stop));
  pen.fillStyle = overhead ? "#0f1622" : sky;
  pen.fillRect(0, 0, width, height);
}
