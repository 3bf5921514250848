// The ball. The physics gives only its spin, so its turning is added up here.

import { add, cross, length, ring, rotated, unit } from "./vectors.js";

const GOLDEN = (1 + Math.sqrt(5)) / 2;
// The corners of an icosahedron, where a football has its patches.
const PATCHES = [-1, 1]
  .flatMap((a) =>
    [-GOLDEN, GOLDEN].flatMap((b) => [
      [0, a, b],
      [a, b, 0],
      [b, 0, a],
    ]),
  )
  .map(unit);

export class Ball {
  #patches = PATCHES.map((normal) => [normal, unit(cross(normal, [1, 2, 3]))]);
  #seconds = null;

  constructor(radius) {
    this.radius = radius;
  }

  turn({ spin }, seconds) {
    const angle = length(spin) * (seconds - (this.#seconds ?? seconds));
    this.#seconds = seconds;
    this.#patches = this.#patches.map((axes) =>
      axes.map((axis) => rotated(axis, unit(spin), angle)),
    );
  }

  // A ring stays on the floor when the ball is high and its shadow faint.
  drawShadow(lens, { at: [x, y, z] }, size) {
    const radius = this.radius * size;
    const height = Math.max(z - this.radius, 0);
    lens.fill(`rgb(0 0 0 / ${0.45 / (1 + height / 1500)})`, ring([x, y, 0], radius, 24));
    const outline = ring([x, y, 0], 1.25 * radius, 24);
    lens.stroke(`rgb(255 255 255 / ${Math.min(height / 400, 0.6)})`, 1.5, [...outline, outline[0]]);
  }

  draw(lens, { at }, size) {
    const spot = lens.spot(at);
    if (!spot) return;
    const { pen } = lens;
    const radius = this.radius * size;
    const [x, y, pixels] = [spot[0], spot[1], radius * spot[2]];
    pen.save();
    pen.beginPath();
    pen.arc(x, y, pixels, 0, 2 * Math.PI);
    pen.fillStyle = "#f1f4f8";
    pen.fill();
    pen.clip();
    for (const [normal, side] of this.#patches) {
      const middle = add(at, normal, 0.94 * radius);
      if (lens.faces(middle, normal)) {
        lens.fill("#39445a", ring(middle, 0.33 * radius, 5, side, cross(normal, side)));
      }
    }
    const shade = pen.createRadialGradient(
      x - 0.3 * pixels,
      y - 0.45 * pixels,
      0,
      x,
      y,
      1.1 * pixels,
    );
    [
      [0, "#ffffff30"],
      [0.55, "#0c101710"],
      [1, "#0c1017a0"],
    ].forEach((stop) => shade.addColorStop(...stop));
    pen.fillStyle = shade;
    pen.fillRect(x - pixels, y - pixels, 2 * pixels, 2 * pixels);
    pen.restore();
  }
}
