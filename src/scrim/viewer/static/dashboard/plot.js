// Draws one chart on its canvas.

import { scale, span, ticks } from "./scales.js";

const page = getComputedStyle(document.body);
const [GRID, LABEL, PAPER] = ["--line", "--muted", "--card"].map((name) => page.getPropertyValue(name));
const [TOP, BOTTOM, RIGHT] = [8, 20, 6];

/** `series` is [{colour, points, changes}]. Gives the horizontal scale. */
export function plot(canvas, series, { axis, range }, { marks, selection }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pen = clear(canvas, width, height);
  const extremes = series.flatMap(({ points }) => points.flatMap(({ y, band }) => band ?? [y]));
  const levels = span(extremes, 0.1);
  const rows = ticks(levels, height / 30);
  const left = 8 + Math.max(26, ...rows.map(({ label }) => pen.measureText(label).width));
  const [x, y] = [scale(range, left, width - RIGHT), scale(levels, height - BOTTOM, TOP)];

  pen.textAlign = "right";
  for (const { value, label } of rows) {
    pen.fillStyle = GRID;
    pen.fillRect(left, Math.round(y.to(value)), width - left - RIGHT, 1);
    pen.fillStyle = LABEL;
    pen.fillText(label, left - 7, y.to(value) + 4);
  }
  pen.textAlign = "center";
  for (const { value, label } of ticks(range, (width - left) / 56, axis === "seconds")) {
    const fits = width - pen.measureText(label).width / 2;
    pen.fillText(label, Math.min(x.to(value), fits), height - 4);
  }

  pen.save();
  pen.beginPath();
  pen.rect(left, 0, width - left, height - BOTTOM);
  pen.clip();
  for (const { colour, changes } of series) changes.forEach((change) => drawChange(pen, colour, x.to(change[axis]), height));
  for (const own of series) drawBehind(pen, own, x, y);
  for (const { colour, points } of series) {
    pen.strokeStyle = colour;
    pen.lineWidth = 1.7;
    trace(pen, points.map((point) => [x.to(point.x), y.to(point.y)]));
    pen.stroke();
  }
  series.forEach(({ colour, points }, index) => {
    const point = marks?.[index] ?? points.at(-1);
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x.to(point.x), y.to(point.y), marks ? 4 : 2.6, 0, 2 * Math.PI);
    pen.fill();
  });
  if (selection) {
    pen.fillStyle = "#ffffff1c";
    pen.fillRect(selection[0], 0, selection[1] - selection[0], height);
  }
  pen.restore();
  return x;
}

function clear(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const pen = canvas.getContext("2d", { alpha: false });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = PAPER;
  pen.fillRect(0, 0, width + 1, height + 1);
  pen.font = `11px ${page.fontFamily}`;
  pen.lineJoin = "bevel";
  return pen;
}

/** A dashed line under a small flag, where the settings changed. */
function drawChange(pen, colour, at, height) {
  const x = Math.round(at) + 0.5;
  pen.strokeStyle = pen.fillStyle = `${colour}a0`;
  pen.lineWidth = 1;
  pen.setLineDash([3, 3]);
  trace(pen, [[x, 0], [x, height]]);
  pen.stroke();
  pen.setLineDash([]);
  trace(pen, [[x - 4, 0], [x + 4, 0], [x, 6]]);
  pen.fill();
}

/** The band of uncertainty, or else the values before smoothing. */
function drawBehind(pen, { colour, points }, x, y) {
  const edge = (end) => points.map((point) => [x.to(point.x), y.to(point.band?.[end] ?? point.raw)]);
  if (points[0].band) {
    pen.fillStyle = `${colour}24`;
    trace(pen, [...edge(1), ...edge(0).reverse()]);
    pen.fill();
    if (points.length === 1) pen.fillRect(x.to(points[0].x) - 3, edge(1)[0][1], 6, edge(0)[0][1] - edge(1)[0][1]);
  } else {
    pen.strokeStyle = `${colour}34`;
    pen.lineWidth = 1;
    trace(pen, edge(0));
    pen.stroke();
  }
}

function trace(pen, pixels) {
  pen.beginPath();
  for (const [x, y] of pixels) pen.lineTo(x, y);
}
