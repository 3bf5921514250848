import { duration, short } from "./format.js";

const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const DAY = 86400;

/** Maps values from `low` to `high` onto pixels from `start` to `end`, and back. */
export function scale([low, high], start, end) {
  const slope = (end - start) / (high - low);
  return { to: (value) => start + (value - low) * slope, from: (pixel) => low + (pixel - start) / slope };
}

/** The range of some values, with a margin, and never empty. */
export function span(values, margin) {
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const high = values.reduce((a, b) => Math.max(a, b), low);
  const flat = high - low <= Math.abs(high) * 1e-6;
  const room = flat ? Math.abs(high) / 10 || 1 : (high - low) * margin;
  return [low - room, high + room];
}

/** At most about `count` round values in a range, each with its label. */
export function ticks([low, high], count, isTime = false) {
  const least = (high - low) / Math.max(count, 1);
  const clock = CLOCK_STEPS.find((step) => step >= least) ?? DAY * roundUp(Math.max(least / DAY, 1));
  const step = isTime ? clock : roundUp(least);
  const largest = Math.max(-low, high);
  const digits = 2 + Math.min(Math.max(Math.ceil(Math.log10(largest / step)), 1), 7);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => {
    const value = (first + n) * step;
    return { value, label: isTime ? duration(value, 4) : short(value, digits, largest < 1e4 ? 1e4 : 0) };
  });
}

function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 2.5, 5, 10].find((factor) => power * factor >= least * 0.999);
}
