// The side of the page: each run's state, its changes of settings, its workers and its contributors.

import { changeRow, changesOf } from "./changes.js";
import { byId, fill, make } from "../dom.js";
import { duration, percent, short } from "./format.js";

export function showPanels(runs, lines, hidden) {
  const linesOf = (run) => lines.filter((line) => line.run === run.name);
  byId("runs").classList.toggle("crowded", runs.length > 1);
  fill(byId("runs"), runs.map((run) => runCard(run, linesOf(run), hidden)));
  const shown = runs.filter((run) => run.status && linesOf(run).some((line) => !hidden.has(line.name)));
  const list = (id, rowsOf, none) => {
    const rows = shown.flatMap((run) => {
      const own = rowsOf(run.status, linesOf(run)[0].colour);
      return own.length && runs.length > 1 ? [clipped("h3", run.name), ...own] : own;
    });
    fill(byId(id).lastElementChild, rows.length ? rows : [make("p", { className: "muted" }, none)]);
  };
  list("workers", workerRows, "No volunteers are connected.");
  list("contributors", contributorRows, "Nobody yet.");
  const changes = changesOf(lines.filter((line) => !hidden.has(line.name)));
  byId("changes").hidden = !changes.length;
  fill(byId("changes").lastElementChild, changes.map(changeRow));
}

const clipped = (tag, text) => make(tag, { className: "clip", title: text }, text);

function stateOf(status) {
  if (!status) return ["Unreadable", "lost"];
  if (status.running) return ["Training", "live"];
  return [status.member ? "Member" : "Stopped", ""];
}

function runCard({ name, status, problem }, lines, hidden) {
  const tick = (line, ...label) => {
    const box = { type: "checkbox", name: line.name, defaultChecked: !hidden.has(line.name) };
    return make("label", {}, make("input", { ...box, style: { accentColor: line.colour } }), ...label);
  };
  const title = lines.length === 1 ? tick(lines[0], clipped("h3", name)) : clipped("h3", name);
  const [state, className] = stateOf(status);
  const header = make("header", {}, title, make("span", { className: `status ${className}` }, state));
  const card = make("section", { className: "card run" }, header);
  if (problem) {
    card.append(make("p", { className: "problem" }, problem));
    return card;
  }
  const facts = {
    Steps: short(status.steps, 4),
    "Steps/s": status.speed ? short(status.speed) : "–",
    Updates: short(status.updates, 4),
    Time: duration(status.seconds),
  };
  const fact = ([label, value]) => make("div", {}, make("dt", {}, label), make("dd", {}, value));
  card.append(make("dl", {}, ...Object.entries(facts).map(fact)));
  if (status.running && status.bottleneck) {
    const { cause, advice } = status.bottleneck;
    card.append(make("p", { className: "muted" }, `Speed is held back by ${cause}. ${advice}`));
  }
  for (const line of lines.length > 1 ? lines : []) {
    const steps = `${short(status.learners[line.learner]?.steps ?? 0)} steps`;
    card.append(tick(line, clipped("span", line.learner), make("span", { className: "muted" }, steps)));
  }
  return card;
}

function workerRows({ workers }) {
  const row = (tag, name, ...cells) => make("tr", {}, clipped(tag, name), ...cells.map((cell) => make(tag, {}, cell)));
  const rows = Object.entries(workers)
    .sort(([, a], [, b]) => b.steps_per_second - a.steps_per_second)
    .flatMap(([name, own]) => {
      const cells = row("td", name, short(own.steps_per_second), own.lag.toFixed(1), percent(own.dropped_share));
      const refusal = make("td", { colSpan: 4, className: "problem" }, `${own.refused} refused: ${own.last_refusal}`);
      return own.refused ? [cells, make("tr", {}, refusal)] : [cells];
    });
  return rows.length ? [make("table", {}, row("th", "Name", "Steps/s", "Lag", "Dropped"), ...rows)] : [];
}

function contributorRows({ contributors }, colour) {
  const total = contributors.reduce((sum, [, steps]) => sum + steps, 0);
  return contributors.map(([name, steps]) => {
    const share = percent(steps / total);
    const amount = make("span", { className: "muted" }, `${short(steps)} · ${share}`);
    const bar = make("div", { style: { width: share, background: colour } });
    return make("div", { className: "share" }, clipped("span", name), amount, bar);
  });
}
