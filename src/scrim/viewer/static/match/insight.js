// The chosen player's likeliest actions, its value and its rewards.

import { byId, list, make, surface, write } from "../dom.js";

const HISTORY_SECONDS = 20;
const GLOW_MS = 600;

function signed(amount, digits) {
  const size = Math.abs(amount).toFixed(digits);
  return Number(size) ? `${amount < 0 ? "−" : "+"}${size}` : size;
}

export function showActions({ actions, means }) {
  // A probability's bar starts at the left, and that of a continuous action in the middle.
  const bars = [
    ...(actions ?? []).map(([name, p]) => [name, `${(100 * p).toFixed(1)}%`, 0, p]),
    ...(means ?? []).map(([name, mean]) => [name, signed(mean, 2), 0.5, (1 + mean) / 2]),
  ];
  const makeBar = () => make("div", {}, make("span", { className: "clip" }), make("span"));
  list(byId("actions"), bars, makeBar, (bar, [name, amount, ...ends]) => {
    write(bar.firstChild, name);
    write(bar.lastChild, amount);
    bar.style.setProperty("--from", `${100 * Math.min(...ends)}%`);
    bar.style.setProperty("--to", `${100 * Math.max(...ends)}%`);
  });
  write(byId("actions-title"), means ? "Likeliest action" : "Likeliest actions");
  byId("no-actions").hidden = bars.length > 0;
  byId("value-card").hidden = !bars.length;
}

export function showRewards({ rewards, has_rewards }) {
  // Before an episode's first step the rows stay, or the panels would jump at every start.
  rewards ??= has_rewards ? [...byId("rewards").rows].map(({ title }) => [title, 0, 0]) : [];
  byId("no-rewards").hidden = has_rewards;
  const makeRow = () => make("tr", {}, make("td"), make("td"), make("td"));
  list(byId("rewards"), rewards, makeRow, (row, [name, now, total]) => {
    write(row.firstChild, name);
    // A reward for a single step is gone before it can be read, so its row glows for a while.
    if (total && total !== row.total) row.paid = performance.now();
    row.classList.toggle("paid", performance.now() - row.paid < GLOW_MS);
    Object.assign(row, { title: name, total });
    [signed(now, 3), signed(total, 2)].forEach((text, index) => {
      const cell = row.children[index + 1];
      write(cell, text);
      cell.className = { "+": "gain", "−": "loss" }[text[0]] ?? "muted";
    });
  });
}

export class ValueChart {
  #points = []; // [seconds of play, value]
  #seat = null;

  show({ seconds, seat, insight: { value = null } }, colour) {
    if (seat !== this.#seat) [this.#points, this.#seat] = [[], seat];
    write(byId("value"), value === null ? "" : signed(value, 2));
    byId("no-value").hidden = value !== null;
    byId("values").hidden = value === null;
    if (value === null) return;
    if (value !== this.#points.at(-1)?.[1]) this.#points.push([seconds, value]);
    this.#points = this.#points.filter(([when]) => when > seconds - HISTORY_SECONDS);
    this.#draw([...this.#points, [seconds, value]], colour);
  }

  #draw(points, colour) {
    const { pen, width, height } = surface(byId("values"));
    const values = points.map(([, value]) => value);
    const [low, high] = [Math.min(0, ...values), Math.max(1e-6, ...values)];
    const x = (when) => width * (1 - (points.at(-1)[0] - when) / HISTORY_SECONDS);
    const y = (value) => 2 + ((height - 4) * (high - value)) / (high - low);
    pen.fillStyle = "#273142";
    pen.fillRect(0, Math.round(y(0)), width, 1);
    pen.beginPath();
    points.forEach(([when, value]) => pen.lineTo(x(when), y(value)));
    Object.assign(pen, {
      strokeStyle: colour,
      fillStyle: `${colour}2a`,
      lineWidth: 1.5,
      lineJoin: "round",
    });
    pen.stroke();
    pen.lineTo(width, y(0));
    pen.lineTo(x(points[0][0]), y(0));
    pen.fill();
  }
}
