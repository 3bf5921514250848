// Tanks on the page. renderers/web.py says what a scene must offer.

import { Plan } from "./plan.js";
import { drawImage, drawVector } from "./sight.js";

export const cameras = ["Overhead"];
export const keys = [
  ["Move", "W, A, S, D", "Left stick"],
  ["Aim", "Mouse, arrows", "Right stick"],
  ["Fire", "Click, Space", "RT, RB"],
];

const MARGIN = 12;

export class Scene {
  constructor(setting) {
    this.setting = setting;
  }

  draw(pen, { tanks, dead }, { width, height, teams, colours, names, font }) {
    const top = width > 480 ? 60 : 44; // under the score
    const plan = new Plan(this.setting, [MARGIN, top, width - 2 * MARGIN, height - top - MARGIN]);
    this.plan = plan;
    pen.fillStyle = "#0f1622";
    pen.fillRect(0, 0, width, height);
    plan.drawLevel(pen);
    tanks.forEach((tank, seat) => {
      plan.drawTank(pen, tank, colours[teams[seat]], dead[seat]);
      Object.assign(pen, { font: `600 11px ${font}`, textAlign: "center", textBaseline: "bottom" });
      pen.fillStyle = colours[teams[seat]];
      pen.fillText(names[seat], ...plan.toCanvas([tank.at[0], tank.at[1] + 0.7]));
    });
  }

  drawSight(pen, sight, view) {
    const plan = new Plan(this.setting, [0, 0, view.width, view.height]);
    (sight.image ? drawImage : drawVector)(pen, plan, sight, view);
  }

  controls(input, frame, { seat }) {
    const stick = (first, [right, left, up, down]) => [
      input.key(right) - input.key(left) + input.axis(first),
      input.key(up) - input.key(down) - input.axis(first + 1),
    ];
    let aim = stick(2, ["ArrowRight", "ArrowLeft", "ArrowUp", "ArrowDown"]);
    if (aim.some(Boolean)) {
      input.pointer = null; // the mouse aims again once it moves
    } else if (input.pointer && this.plan) {
      const [x, y] = this.plan
        .toLevel(input.pointer)
        .map((at, axis) => at - frame.tanks[seat].at[axis]);
      aim = [x / Math.hypot(x, y), y / Math.hypot(x, y)];
    }
    const fire = input.key("Space", "Mouse0") || input.button(7) || input.button(5);
    return [...stick(0, ["KeyD", "KeyA", "KeyW", "KeyS"]), ...aim, fire];
  }
}
