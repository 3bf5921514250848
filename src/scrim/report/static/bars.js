// Estimates as numbers and as bars.

import { make } from "./dom.js";

export const percent = (share) => `${Math.round(100 * share)}%`;
export const whole = (value) => Math.round(value).toLocaleString("en");

// `size` sets the digits, so that numbers that stand together match.
export function amount(value, unit, size = value) {
  if (unit === "%") return percent(value);
  return `${size < 20 ? value.toFixed(size < 2 ? 2 : 1) : whole(value)} ${unit}`.trim();
}

// `top` is the value at the bar's right end, and `mark` one to draw a line at.
export function bar({ value, low, high }, top = 1, mark = null) {
  const place = (at) => `${(100 * Math.min(at, top)) / top}%`;
  const part = (className, style) => make("i", { className, style });
  return make(
    "div",
    { className: "bar" },
    part("fill", { width: place(value) }),
    part("interval", { left: place(low), width: place(Math.min(high, top) - low) }),
    mark === null ? "" : part("mark", { left: place(mark) }),
  );
}

// The player's estimate over the opponent's.
export function pair(estimates, names, unit, mark = null) {
  const top = unit === "%" ? 1 : Math.max(mark, ...estimates.map(({ high }) => high));
  const rows = estimates.map((estimate, side) =>
    make(
      "div",
      {
        className: `side side-${side}`,
        title: `${amount(estimate.low, unit)} to ${amount(estimate.high, unit)}, from ${whole(estimate.count)} samples`,
      },
      make("span", { className: "name clip" }, names[side]),
      bar(estimate, top, mark),
      make("b", {}, amount(estimate.value, unit, top)),
    ),
  );
  return make("div", { className: "pair" }, ...rows);
}
