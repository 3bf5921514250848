const UNITS = [[1e12, "T"], [1e9, "B"], [1e6, "M"], [1e3, "k"]];

/** A number in a few characters: 0.0123, 1,250, 36.4k or 3e-5. */
export function short(value, digits = 3, plainBelow = 1e4) {
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) {
    return Number(value.toPrecision(digits)).toExponential().replace("+", "");
  }
  if (size >= 1e3 && size < plainBelow) {
    return value.toLocaleString("en", { maximumFractionDigits: Math.max(digits - 4, 0) });
  }
  const [scale, unit] = UNITS.find(([least]) => size >= least) ?? [1, ""];
  return Number((value / scale).toPrecision(digits)) + unit;
}

/** A time in its largest units: 45s, 3m 20s or 2d 4h. */
export function duration(seconds, units = 2) {
  const all = Math.round(seconds);
  const parts = [[all / 86400, "d"], [(all / 3600) % 24, "h"], [(all / 60) % 60, "m"], [all % 60, "s"]];
  const first = parts.findIndex(([count]) => count >= 1);
  const shown = parts.slice(first, first + units).filter(([count]) => count >= 1);
  return shown.map(([count, unit]) => Math.floor(count) + unit).join(" ") || "0s";
}

export const percent = (share) => `${Math.round(share * 100)}%`;
