// Asks the server for news every few seconds, and keeps what the user has chosen.

import { showCharts } from "./charts.js";
import { byId } from "../dom.js";
import { showPanels } from "./panels.js";
import { span } from "./scales.js";

const COLOURS = ["#4c9dff", "#ff9440", "#4cd295", "#e879f9", "#facc4d", "#5ee0ee", "#ff6b7a", "#a3e05a", "#a99bff", "#c9b29b"];

const hidden = new Set(); // names of lines
let wanted = { axis: "steps", zoom: null };
let held = { ...wanted, version: "", runs: [], lines: [] }; // what the server last sent, and for what
let timer;
let newest = 0; // the number of the only request whose answer still counts

async function poll() {
  clearTimeout(timer);
  const [request, asked] = [++newest, wanted];
  const answer = await ask(asked);
  if (request !== newest) return;
  const reading = answer?.runs.some((run) => run.reading);
  if (!document.hidden) timer = setTimeout(poll, reading ? 0 : pause());
  showStatus(answer, reading);
  if (!answer) return;
  held = { ...asked, ...answer, lines: answer.lines?.map(named) ?? held.lines };
  showPanels(held.runs, held.lines, hidden);
  if (answer.lines) draw();
}

/** Milliseconds. Longer lines cost more to draw, and one more point changes them less. */
const pause = () => 2000 + 10 * Math.max(0, ...held.lines.map((line) => line.metrics.steps.length));

async function ask({ axis, zoom }) {
  const query = new URLSearchParams({ axis, seen: held.version, ...(zoom && { from: zoom[0], to: zoom[1] }) });
  try {
    return await (await fetch(`/api/runs?${query}`)).json();
  } catch {
    return null;
  }
}

function named(line, index, lines) {
  const alone = lines.filter((other) => other.run === line.run).length === 1;
  return { ...line, name: alone ? line.run : `${line.run}@${line.learner}`, colour: COLOURS[index % COLOURS.length] };
}

function showStatus(answer, reading) {
  const [text, className] = !answer ? ["Not connected", "lost"] : reading ? ["Reading…", ""] : ["Live", "live"];
  if (byId("status").textContent === text) return;
  Object.assign(byId("status"), { textContent: text, className: `status ${className}` });
}

function draw() {
  const { axis } = held;
  const lines = held.lines.filter((line) => !hidden.has(line.name));
  const range = held.zoom ?? span([0, ...lines.flatMap((line) => line.metrics[axis])], 0);
  const [smoothing, filter] = [Number(byId("smoothing").value), byId("filter").value];
  showCharts({ lines, axis, range, smoothing, filter }, (zoom) => want({ zoom }));
}

function want(changes) {
  wanted = { ...wanted, ...changes };
  byId("unzoom").hidden = !wanted.zoom;
  for (const button of byId("axis").children) button.ariaPressed = button.value === wanted.axis;
  poll();
}

for (const button of byId("axis").children) button.onclick = () => want({ axis: button.value, zoom: null });
byId("unzoom").onclick = () => want({ zoom: null });
byId("smoothing").oninput = byId("filter").oninput = draw;
byId("runs").onchange = ({ target }) => {
  hidden[target.checked ? "delete" : "add"](target.name);
  target.defaultChecked = target.checked;
  showPanels(held.runs, held.lines, hidden);
  draw();
};
document.onvisibilitychange = () => document.hidden || poll();
poll();
