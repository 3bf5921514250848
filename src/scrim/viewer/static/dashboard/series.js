import { uncertaintyOf } from "./sections.js";

/** One line's points of a metric, as {x, raw, y, reach}. `y` is smoothed, and `reach` is 2σ. */
export function pointsOf(line, metric, { axis, smoothing }) {
  const [xs, uncertainties] = [line.metrics[axis], line.metrics[uncertaintyOf(metric)]];
  const points = (line.metrics[metric] ?? [])
    .map((raw, at) => ({ x: xs[at], raw, y: raw, reach: 2 * (uncertainties?.[at] ?? 0) }))
    .filter(({ x, raw }) => x !== null && raw !== null);
  // A rating is an estimate already. The window is centred, so that the line does not lag.
  const half = uncertainties ? 0 : Math.round((smoothing ** 2 * points.length) / 500);
  points.forEach((point, at) => {
    const side = Math.min(half, at);
    let [total, weights] = [0, 0];
    for (let other = at - side; other <= at + side && other < points.length; other++) {
      const weight = side + 1 - Math.abs(other - at);
      total += weight * points[other].raw;
      weights += weight;
    }
    point.y = total / weights;
  });
  return points;
}

export function nearest(points, x) {
  return points.reduce((best, point) => (Math.abs(point.x - x) < Math.abs(best.x - x) ? point : best));
}
