// Perspective on a 2D canvas, so that the page needs no GPU. What is drawn last is in front.

import { between, cross, dot, minus, unit } from "./vectors.js";

const NEAR = 30; // uu; whatever is closer to the eye is cut away

export class Lens {
  // `focal` is in pixels, and `above` is the direction that is up in the picture.
  constructor(pen, { width, height }, { eye, target, focal, above = [0, 0, 1] }) {
    const ahead = unit(minus(target, eye));
    const right = unit(cross(above, ahead));
    Object.assign(this, { pen, eye, focal, middle: [width / 2, height / 2] });
    this.axes = [right, cross(ahead, right), ahead];
  }

  depth(point) {
    return dot(minus(point, this.eye), this.axes[2]);
  }

  // Where a point is in the picture, and the pixels to a uu there. Null behind the eye.
  spot(point) {
    const seen = this.#seen(point);
    return seen[2] < NEAR ? null : [...this.#project(seen), this.focal / seen[2]];
  }

  faces(point, normal) {
    return dot(minus(this.eye, point), normal) > 0;
  }

  // One or more polygons, filled as one shape.
  fill(style, ...polygons) {
    this.pen.beginPath();
    for (const polygon of polygons) this.#trace(polygon);
    this.pen.fillStyle = style;
    this.pen.fill();
  }

  // Lines of a width in pixels, each through a list of points.
  stroke(style, width, ...lines) {
    const { pen } = this;
    pen.beginPath();
    for (const line of lines) {
      const seen = line.map((point) => this.#seen(point));
      seen.slice(1).forEach((to, index) => {
        const from = seen[index];
        if (from[2] < NEAR && to[2] < NEAR) return;
        if (!index || from[2] < NEAR)
          pen.moveTo(...this.#project(from[2] < NEAR ? cut(from, to) : from));
        pen.lineTo(...this.#project(to[2] < NEAR ? cut(from, to) : to));
      });
    }
    Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" });
    pen.stroke();
  }

  #trace(polygon) {
    const seen = polygon.map((point) => this.#seen(point));
    const kept = seen.flatMap((from, index) => {
      const to = seen[(index + 1) % seen.length];
      const crossing = from[2] < NEAR !== to[2] < NEAR ? [cut(from, to)] : [];
      return from[2] < NEAR ? crossing : [from, ...crossing];
    });
    kept.forEach((point, index) => this.pen[index ? "lineTo" : "moveTo"](...this.#project(point)));
  }

  #seen(point) {
    const offset = minus(point, this.eye);
    return this.axes.map((axis) => dot(offset, axis));
  }

  #project([x, y, depth]) {
    return [this.middle[0] + (this.focal * x) / depth, this.middle[1] - (this.focal * y) / depth];
  }
}

const cut = (from, to) => between(from, to, (NEAR - from[2]) / (to[2] - from[2]));
