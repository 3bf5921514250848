// A car, from a few convex parts in its own frame: x forward, y right, z up.

import { add, centre, cross, dot, minus, ring, rotated, scale, turned, unit } from "./vectors.js";

const SUN = unit([0.35, -0.25, 1]);
const [GLASS, TYRE, RIM] = ["#16202f", "#14171c", "#aeb8c6"];
const STEER_ANGLE = 0.45;

// The solid between two polygons with the same number of corners. `paint` colours each face.
function solid(left, right, paint) {
  const sides = left.map((corner, index) => {
    const next = (index + 1) % left.length;
    return [corner, left[next], right[next], right[index]];
  });
  const middle = centre([...left, ...right]);
  const faces = [left, right, ...sides].map((points, index) => {
    const normal = unit(cross(minus(points[1], points[0]), minus(points[2], points[0])));
    const outward = scale(normal, Math.sign(dot(normal, minus(points[0], middle))));
    return { points, normal: outward, colour: paint?.(index) };
  });
  return { faces };
}

// From an outline seen from the side, as [x, half the width, z].
const mirrored = (outline, paint) =>
  solid(
    outline.map(([x, y, z]) => [x, -y, z]),
    outline,
    paint,
  );

const BODY = mirrored(
  [
    [-44, 30, -4],
    [66, 26, -4],
    [73, 25.7, 8],
    [26, 27.4, 21],
    [-48, 30.1, 23],
  ],
  (face) => (face === 2 ? TYRE : null),
);
const CABIN = mirrored(
  [
    [-36, 25, 22.6],
    [26, 25, 21],
    [5, 19, 39],
    [-22, 19, 40],
  ],
  (face) => (face === 4 ? null : GLASS),
);
const WING = mirrored([
  [-60, 35, 40],
  [-42, 35, 35],
  [-42, 35, 38],
  [-60, 35, 44],
]);
const STRUT = mirrored(
  [
    [-47, 12, 23],
    [-41, 12, 23],
    [-45, 12, 36],
    [-51, 12, 37],
  ],
  () => TYRE,
);
const LAMPS = [-1, 1].map((side) =>
  [
    [12, 11],
    [27, 11],
    [27, 18],
    [12, 18],
  ].map(([y, z]) => [-47.5, side * y, z]),
);

function wheel(x, side, radius, angle) {
  const [ahead, out] = [
    [1, 0, 0],
    [0, side, 0],
  ].map((axis) => rotated(axis, [0, 0, 1], angle));
  const hub = [x, side * 36, radius - 17];
  const disc = (offset, size) => ring(add(hub, out, offset), size, 12, ahead, [0, 0, 1]);
  const { faces } = solid(disc(-6, radius), disc(6, radius), () => TYRE);
  return { hub, faces: [...faces, { points: disc(6, 0.55 * radius), normal: out, colour: RIM }] };
}

function lit(colour, light) {
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) * light);
  return `rgb(${channels.map(Math.round).join()})`;
}

export function drawCar(lens, car, colour, size, seconds) {
  const place = (point) => add(car.at, turned(car.axes, point), size);
  const eye = car.axes.map((axis) => dot(minus(lens.eye, car.at), axis) / size);
  const paint = ({ faces }) => {
    for (const face of faces) {
      if (dot(minus(eye, face.points[0]), face.normal) <= 0) continue;
      const light = 0.72 + 0.33 * dot(turned(car.axes, face.normal), SUN);
      lens.fill(lit(face.colour ?? colour, light), face.points.map(place));
    }
  };
  const flame = () => {
    const reach = 105 + 25 * Math.sin(seconds * 90);
    for (const [style, share] of [
      ["#ff8a2bb0", 1],
      ["#fff0b8", 0.55],
    ]) {
      const nozzle = ring([-48, 0, 8], 13 * share, 6, [0, 1, 0], [0, 0, 1]).map(place);
      const tip = place([-48 - reach * share, 0, 8]);
      nozzle.forEach((corner, index) => lens.fill(style, [corner, nozzle[(index + 1) % 6], tip]));
    }
  };

  // Planes divide the parts, so the side of each that the eye is on gives their order.
  const away = ({ hub }) => dot(minus(eye, hub), minus(eye, hub));
  const wheels = [-1, 1]
    .flatMap((side) => [wheel(48, side, 14, car.steer * STEER_ANGLE), wheel(-30, side, 16, 0)])
    .sort((a, b) => away(b) - away(a));
  const inFront = ({ hub }) => eye[1] * Math.sign(hub[1]) > 30;
  const tail = eye[2] > 36 ? [STRUT, WING] : [WING, STRUT];
  const top = eye[0] < -38 ? [CABIN, ...tail] : [...tail, CABIN];
  const behind = eye[0] < -48;

  if (car.boosting && !behind) flame();
  wheels.filter((own) => !inFront(own)).forEach(paint);
  (eye[2] > 22 ? [BODY, ...top] : [...top, BODY]).forEach(paint);
  if (behind) lens.fill("#e0263c", ...LAMPS.map((lamp) => lamp.map(place)));
  wheels.filter(inFront).forEach(paint);
  if (car.boosting && behind) flame();
}

export function drawCarShadow(lens, { at, axes: [[x, y]] }, size) {
  const ahead = unit([x || 1e-3, y, 0]);
  const middle = add([at[0], at[1], 0], ahead, 12 * size);
  lens.fill(
    "#00000055",
    ring(middle, size, 16, scale(ahead, 78), [-52 * ahead[1], 52 * ahead[0], 0]),
  );
}
