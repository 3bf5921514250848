// Every chart, in its section.

import { Chart } from "./chart.js";
import { byId, make } from "../dom.js";
import { arrange, titleOf } from "./sections.js";

const charts = new Map();
let laidOut = null;

export function showCharts(view, zoom) {
  const words = view.filter.toLowerCase().split(/\s+/);
  const matches = (metric) => words.every((word) => `${metric} ${titleOf(metric)}`.toLowerCase().includes(word));
  const metrics = new Set(view.lines.flatMap((line) => Object.keys(line.metrics)));
  const sections = arrange([...metrics].filter(matches)).filter(([, own]) => own.length);
  for (const metric of sections.flatMap(([, own]) => own)) {
    if (!charts.has(metric)) charts.set(metric, new Chart(metric, zoom));
    charts.get(metric).show(view);
  }
  if (laidOut !== JSON.stringify(sections)) {
    laidOut = JSON.stringify(sections);
    byId("charts").replaceChildren(...sections.map(section));
  }
  byId("nothing").hidden = sections.length > 0;
  byId("nothing").textContent = whyNothing(view);
}

function section([title, metrics]) {
  const cards = metrics.map((metric) => charts.get(metric).card);
  return make("section", {}, make("h2", {}, title), make("div", { className: "grid" }, ...cards));
}

function whyNothing({ lines, filter }) {
  if (!lines.length) return "Tick a run to chart it.";
  return filter.trim() ? `No chart matches “${filter.trim()}”.` : "Charts begin with the first update.";
}
