// Vectors as [x, y, z]. The game's frame is left-handed: facing +x, the right is +y.

export const add = (a, b, times = 1) => [
  a[0] + b[0] * times,
  a[1] + b[1] * times,
  a[2] + b[2] * times,
];
export const minus = (a, b) => add(a, b, -1);
export const scale = (a, times) => [a[0] * times, a[1] * times, a[2] * times];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a) => Math.sqrt(dot(a, a));
export const unit = (a) => scale(a, 1 / (length(a) || 1));
export const between = (a, b, share) => add(a, minus(b, a), share);
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
export const centre = (points) =>
  scale(
    points.reduce((a, b) => add(a, b)),
    1 / points.length,
  );

// From a body's own frame, whose axes are forward, right and up, to the world's.
export const turned = (axes, [x, y, z]) => add(add(scale(axes[0], x), axes[1], y), axes[2], z);

export function rotated(point, axis, angle) {
  const along = scale(axis, dot(axis, point));
  return add(add(along, minus(point, along), Math.cos(angle)), cross(axis, point), Math.sin(angle));
}

// The corners of a regular polygon in the plane of `u` and `v`.
export function ring(middle, radius, corners, u = [1, 0, 0], v = [0, 1, 0]) {
  return Array.from({ length: corners }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / corners;
    return add(add(middle, u, radius * Math.cos(angle)), v, radius * Math.sin(angle));
  });
}
