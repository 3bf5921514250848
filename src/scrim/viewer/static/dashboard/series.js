import { bandOf } from "./sections.js";

/** One line's points of a metric, as {x, raw, y, band}. `y` is smoothed, and `band` is [low, high]. */
export function pointsOf(line, metric, { axis, smoothing }) {
  // A share arrives some updates after the policy that played for it.
  const place = axis === "steps" && metric.startsWith("share/") ? "measured_steps" : axis;
  const [xs, band] = [line.metrics[place] ?? line.metrics[axis], bandOf(metric, line.metrics)];
  const points = (line.metrics[metric] ?? [])
    .map((raw, at) => ({ x: xs[at], raw, y: raw, band: band?.(raw, at) }))
    .filter(({ x, raw }) => x !== null && raw !== null);
  // An estimate or a stage needs no smoothing. The window is centred, so that the line does not lag.
  const half = band || metric === "stage" ? 0 : Math.round((smoothing ** 2 * points.length) / 500);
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
