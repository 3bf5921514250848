// The changes of settings that the charts mark, in words.

import { make } from "../dom.js";

const MOST_SETTINGS = 6; // of one change

/** The newest first. The learners of a run share its changes, so one line speaks for them. */
export function changesOf(lines) {
  const firsts = lines.filter((line) => line === lines.find(({ run }) => run === line.run));
  return firsts.flatMap(({ changes, colour }) => changes.map((change) => ({ ...change, colour })).reverse());
}

export function changeRow({ steps, cause, settings, colour }) {
  const more = settings.length > MOST_SETTINGS ? [`and ${settings.length - MOST_SETTINGS} more`] : [];
  const rows = [...settings.slice(0, MOST_SETTINGS), ...more].map((text) => make("p", { className: "muted" }, text));
  return make("section", { className: "change", style: { borderColor: colour } }, `At ${steps.toLocaleString("en")} steps, ${cause}.`, ...rows);
}
