// Where each metric goes, by its name alone. A game's own metrics need no entry here.

const SECTIONS = [
  ["Overview", /^(share\/|rating\/|elo\/|versus\/|steps_per_second$|game\/(episode_reward|success_rate)$|stage$|entropy$|actor_gradient_signal$|(policy|value)_loss$|kl$)/],
  ["Drills", /^(success|difficulty)\//],
  ["Reward terms", /^reward\//],
  ["Statistics", /^game\//],
  ["Learning", /^(?!lag$|dropped_steps$|broken_matches$|pool_size$)[^/]*$/],
  ["Where the time goes", /^(worker_)?seconds\//],
  ["Experience", /./],
];
const FIRST = ["share/", "rating/", "elo/", "versus/", "game/episode_reward", "steps_per", "entropy", "policy_loss", "value_loss", "kl"];
const NO_CHART = /^(steps$|seconds$|updates$|measured_steps$|uncertainty\/|share_(low|high)\/)/;
const TITLES = [
  [/^(game|reward)\//, ""],
  [/^seconds\/(.*)/, "learner: $1 (s)"],
  [/^worker_seconds\/(.*)/, "workers: $1 (s)"],
  [/^share\/(.*)\/(.*)/, "$2 share vs $1"],
  [/^(success|difficulty)\/(.*)/, "$2: $1"],
  [/^drill_share\//, "share of the drill "],
  [/^versus\//, "score against "],
  [/^mode_steps\//, "steps of "],
  [/^elo\//, "Elo "],
  [/^kl$/, "KL"],
  [/^gae_/, "GAE "],
  [/_lr$/, " learning rate"],
  [/[_/]/g, " "],
];

export function titleOf(metric) {
  const title = TITLES.reduce((text, [pattern, words]) => text.replace(pattern, words), metric);
  return title.charAt(0).toUpperCase() + title.slice(1);
}

/** Each section's title, with those of the metrics that belong in it. */
export function arrange(metrics) {
  const rank = (metric) => (FIRST.findIndex((start) => metric.startsWith(start)) + 100) % 100;
  const byDrill = (metric) => metric.replace(/^(success|difficulty)\/(.*)/, "$2/$1");
  const home = (metric) => SECTIONS.find(([, pattern]) => pattern.test(metric))?.[0];
  const charted = metrics.filter((metric) => !NO_CHART.test(metric));
  charted.sort((a, b) => rank(a) - rank(b) || byDrill(a).localeCompare(byDrill(b)));
  return SECTIONS.map(([title]) => [title, charted.filter((metric) => home(metric) === title)]);
}

/** For a metric that is an estimate: what gives the ends of its band, from a value and its place. */
export function bandOf(metric, metrics) {
  const beside = (name) => metrics[metric.replace(/^[a-z]+/, name)] ?? [];
  if (metric.startsWith("share/")) return (raw, at) => [beside("share_low")[at] ?? raw, beside("share_high")[at] ?? raw];
  if (metric.startsWith("rating/")) return (raw, at) => [-2, 2].map((sigmas) => raw + sigmas * (beside("uncertainty")[at] ?? 0));
  return null;
}
