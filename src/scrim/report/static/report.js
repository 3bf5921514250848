// Fills the page from the report that is stored in it.

import { amount, bar, pair, percent, whole } from "./bars.js";
import { showChanges } from "./changes.js";
import { byId, make, write } from "./dom.js";
import { dots, fieldMap, heat } from "./maps.js";
import { Replay, choices } from "./replay.js";

const report = JSON.parse(byId("report").textContent);
const { players: names, setting } = report;
const style = getComputedStyle(document.body);
const COLOURS = ["--blue", "--orange"].map((name) => style.getPropertyValue(name).trim());
const CAUSE_COLOURS = {
  kickoff: "#b69cff",
  own_goal: "#ff8ad8",
  air: "#5fd8f0",
  challenge: "#ff6b5e",
  no_boost: "#ffd25a",
  position: "#4cd295",
  other: "#93a0b4",
};
// A count is a team's total, and is shown for one car and one minute.
const BOX = {
  shots: ["Shots a minute", "count"],
  saves: ["Saves a minute", "count"],
  touches: ["Touches a minute", "count"],
  demolitions: ["Demolitions a minute", "count"],
  flips: ["Flips a minute", "count"],
  speed: ["Speed", "uu/s"],
  on_ground: ["Time on the ground", "%"],
  boost: ["Boost in the tank", ""],
};

const muted = (tag, ...children) => make(tag, { className: "muted" }, ...children);
const dot = (background) => make("i", { className: "dot", style: { background } });
const estimateOf = ({ share, share_interval: [low, high] }) => ({ value: share ?? 0, low, high });

function copier(button, text) {
  button.onclick = async () => {
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    write(button, copied ? "Copied" : "Cannot copy");
    setTimeout(() => write(button, "Copy"), 1500);
  };
  return button;
}

function shareCard(title, result) {
  const [scored, conceded] = result.goals;
  const [low, high] = result.share_interval.map(percent);
  const drawn = result.points - scored - conceded;
  const picture = bar(estimateOf(result));
  picture.classList.toggle("empty", !(scored + conceded));
  return make(
    "div",
    { className: "card share side-0" },
    make("strong", { className: "name" }, scored + conceded ? percent(result.share) : "–"),
    make("h3", {}, title, make("span", {}, `likely ${low} to ${high}`)),
    picture,
    muted("p", `It scored ${whole(scored)} and conceded ${whole(conceded)} in ${whole(result.points)} points; ${whole(drawn)} had no goal.`),
  );
}

function remedy({ command, toml, note }) {
  const text = command ?? toml;
  const title = command ? "Train on from this bot" : "Settings that train it";
  // A line may break between options, and otherwise only where one is too long for it.
  const pieces = command?.split(/ (?=--)/).flatMap((piece, index) => [index ? " " : "", make("span", {}, piece)]);
  return make(
    "div",
    { className: "remedy" },
    note ? make("p", { className: "note" }, note) : "",
    ...(text ? [make("p", { className: "label" }, title, copier(make("button", {}, "Copy"), text)), make("pre", {}, ...(pieces ?? [toml]))] : []),
  );
}

function weaknessCard(weakness, index) {
  const tag = weakness.basic ? "A missing basic" : weakness.clear ? "Clearly worse than the opponent" : "Not clearly worse than the opponent";
  const roots = weakness.follows_from.map((name) => report.weaknesses.findIndex((other) => other.name === name) + 1);
  const evidence = weakness.evidence.map(({ label, unit, values, floor }) => {
    const least = floor === null ? "" : ` (dotted: the minimum, ${amount(floor, unit)})`;
    return make("div", {}, make("p", { className: "label" }, label + least), pair(values, names, unit, floor));
  });
  return make(
    "article",
    { className: `card weakness ${weakness.clear ? "clear" : ""}` },
    make("p", { className: "tag" }, make("span", { className: "rank" }, index + 1), tag),
    make("h3", {}, weakness.title),
    make("p", {}, weakness.why, roots[0] ? ` This may follow from number\u00a0${roots[0]}.` : ""),
    ...evidence,
    remedy(weakness),
  );
}

function showGoals() {
  const causes = report.causes.toSorted((a, b) => b.conceded - a.conceded);
  const total = causes.reduce((sum, cause) => sum + cause.conceded, 0);
  write(byId("goal-count"), total ? `${whole(total)} goal${total > 1 ? "s" : ""}; choose a cause to watch some` : "it conceded no goal");
  const top = Math.max(...causes.map((cause) => cause.share_interval[1]));
  const buttons = causes.map((cause) => {
    const button = make(
      "button",
      { disabled: !cause.conceded, title: cause.rule },
      make("b", {}, cause.title),
      make("span", {}, make("b", {}, whole(cause.conceded)), muted("span", ` conceded, ${whole(cause.scored)} scored`)),
      bar(estimateOf(cause), top),
    );
    button.style.setProperty("--side", CAUSE_COLOURS[cause.name]);
    return button;
  });
  const view = { teams: report.teams, names: report.teams.map((team) => names[team]), colours: COLOURS, font: style.fontFamily };
  const replay = new Replay(setting, view);
  choices(byId("causes"), buttons, (index) => {
    const { name, title, rule, share, share_interval } = causes[index];
    replay.show(report.replays[name]);
    write(byId("rule"), `${title}, ${percent(share)} of the goals against it (${share_interval.map(percent).join(" to ")}). ${rule}`);
  });
  byId("causes").parentElement.hidden = !total;
}

function measureBars({ label, unit, rule, values }) {
  return make("div", {}, make("h3", {}, label), rule ? muted("p", rule) : "", pair(values, names, unit));
}

function reveal(id) {
  byId(id).hidden = document.querySelector(`nav [href="#${id}"]`).hidden = false;
}

function showSkills() {
  write(byId("drill-count"), `each player had the same ${whole(report.drills[0].success[0].count)} tries at each`);
  for (const { name, task, success } of report.drills) {
    byId("drills").append(make("div", {}, make("h3", {}, name[0].toUpperCase() + name.slice(1).replaceAll("_", " "), muted("span", task)), pair(success, names, "%")));
  }
  byId("habits").append(...report.habits.map(measureBars));
  const heads = names.map((name, side) => make("th", { className: `clip side-${side}`, title: name }, name));
  const carMinutes = ((report.box[0].seconds / 60) * report.teams.length) / 2;
  const rows = Object.entries(BOX).map(([key, [label, unit]]) => {
    const values = report.box.map((box) => (unit === "count" ? box[key] / carMinutes : box[key]));
    const cells = values.map((value) => make("td", {}, amount(value, unit === "count" ? "" : unit, Math.max(...values))));
    return make("tr", {}, make("td", {}, label), ...cells);
  });
  byId("box").append(make("tr", {}, make("th"), ...heads), ...rows);
}

function showMaps({ presence, shots, conceded }) {
  const card = (title, draw, ...legend) =>
    make(
      "div",
      { className: "card map" },
      make("h3", {}, title),
      fieldMap(setting, COLOURS, title, draw),
      make("p", { className: "legend" }, ...legend.map(([colour, text]) => make("span", {}, dot(colour), text))),
    );
  const [SCORED, STOPPED] = ["#4cd295", "#93a0b470"];
  const scored = shots.filter((shot) => shot[2]).length;
  byId("fields").append(
    card("Where it plays", heat(presence, COLOURS[0]), [COLOURS[0], "Brighter where it spends more of open play"]),
    card(
      "Where it shoots from, a dribble counting once",
      dots(shots.toSorted((a, b) => a[2] - b[2]).map(([x, y, goal]) => [x, y, goal ? SCORED : STOPPED])),
      [SCORED, `${whole(scored)} went straight in`],
      [STOPPED, `${whole(shots.length - scored)} others on target`],
    ),
    card(
      "Where goals against it are shot from",
      dots(conceded.map(([x, y, cause]) => [x, y, `${CAUSE_COLOURS[cause]}d0`])),
      ...report.causes.filter((cause) => cause.conceded).map(({ name, title }) => [CAUSE_COLOURS[name], title]),
    ),
  );
}

const [player, opponent] = names.map((name, side) => make("span", { className: `name side-${side}` }, name));
byId("players").append(player, muted("span", " against "), opponent);
write(byId("about"), `${report.mode} on the ${report.engine} engine, with seed ${report.seed}.`);
byId("shares").append(
  shareCard("Share of the goals in open play", report.open),
  shareCard("Share of the goals from kickoffs", report.kickoff),
);
if (report.search) {
  const card = shareCard("With search, against itself without", report.search);
  card.lastChild.append(` ${report.search.finding}`);
  card.style.gridColumn = "1 / -1";
  byId("shares").append(card);
}
byId("advice").append(...report.weaknesses.map(weaknessCard));
if (report.since) {
  reveal("changes");
  showChanges(report.since, report.groups);
}
if (report.team_play.length) {
  reveal("team");
  byId("team-play").append(...report.team_play.map((measure) => make("div", { className: "card" }, measureBars(measure))));
}
showGoals();
showSkills();
showMaps(report.maps);
