// What changed since an earlier bot or report.

import { amount } from "./bars.js";
import { byId, make, write } from "./dom.js";

// The groups of each of the two tables.
const COLUMNS = [["goals", "drills", "team_play"], ["causes", "habits"]];

function row({ label, unit, before, now, change, verdict }) {
  const size = Math.max(before.value, now.value);
  const signed = (value, shown) => (value < 0 ? "\u2212" : "+") + amount(Math.abs(value), shown, size);
  const interval = [change.low, change.high].map((end) => signed(end, unit === "%" ? unit : "")).join(" to ");
  return make(
    "tr",
    { className: verdict ?? "noise" },
    make("td", {}, label),
    make("td", {}, amount(before.value, unit, size)),
    make("td", {}, amount(now.value, unit, size)),
    make("td", {}, make("b", {}, signed(change.value, unit)), make("small", {}, ` (${interval})`)),
    make("td", {}, make("b", {}, verdict ?? "")),
  );
}

export function showChanges({ player, changes }, titles) {
  write(byId("since"), `since ${player}, against the same opponent`);
  const count = (verdict) => changes.filter((change) => change.verdict === verdict).length;
  const found = `Of ${changes.length} figures, ${count("better")} got better and ${count("worse")} got worse beyond noise.`;
  write(byId("verdicts"), `${found} A grey change may be luck, since its 95% interval includes zero. About one figure in twenty passes that test by luck alone.`);
  const body = (group) => {
    const rows = changes.filter((change) => change.group === group).map(row);
    const heads = [titles[group], "before", "now", "change", ""].map((text) => make("th", {}, text));
    return rows.length ? make("tbody", {}, make("tr", {}, ...heads), ...rows) : "";
  };
  byId("change-tables").append(...COLUMNS.map((groups) => make("div", { className: "card" }, make("table", {}, ...groups.map(body)))));
}
