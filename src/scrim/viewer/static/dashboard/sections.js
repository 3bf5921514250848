// Where each figure goes, by its name alone. A game's own figures need no entry here.

const SECTIONS = [
  ["Overview", /^(rating\/|elo\/|versus\/|steps_per_second$|game\/episode_reward$|entropy$|(policy|value)_loss$|kl$)/],
  ["Reward terms", /^reward\//],
  ["Statistics", /^game\//],
  ["Learning", /^(?!lag$|dropped_steps$|broken_matches$|pool_size$)[^/]*$/],
  ["Where the time goes", /^(worker_)?seconds\//],
  ["Experience", /./],
];
const FIRST = ["rating/", "elo/", "versus/", "game/episode_reward", "steps_per", "entropy", "policy_loss", "value_loss", "kl"];
const NO_CHART = /^(steps$|seconds$|updates$|uncertainty\/)/;
const TITLES = [
  [/^(game|reward)\//, ""],
  [/^seconds\/(.*)/, "learner: $1 (s)"],
  [/^worker_seconds\/(.*)/, "workers: $1 (s)"],
  [/^versus\//, "score against "],
  [/^mode_steps\//, "steps of "],
  [/^elo\//, "Elo "],
  [/^kl$/, "KL"],
  [/_lr$/, " learning rate"],
  [/[_/]/g, " "],
];

export function titleOf(figure) {
  const title = TITLES.reduce((text, [pattern, words]) => text.replace(pattern, words), figure);
  return title.charAt(0).toUpperCase() + title.slice(1);
}

/** Each section's title, with those of the figures that belong in it. */
export function arrange(figures) {
  const rank = (figure) => (FIRST.findIndex((start) => figure.startsWith(start)) + 100) % 100;
  const home = (figure) => SECTIONS.find(([, pattern]) => pattern.test(figure))?.[0];
  const charted = figures.filter((figure) => !NO_CHART.test(figure));
  charted.sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
  return SECTIONS.map(([title]) => [title, charted.filter((figure) => home(figure) === title)]);
}

/** The figure that says how uncertain another is, if there is one. */
export const doubtOf = (figure) => /^rating\//.test(figure) && figure.replace("rating", "uncertainty");
