// The page of `scrim watch` and `scrim play`, and its bare form. The game brings its own scene.

import { Scene, cameras, keys } from "/game/scene.js";
import { showBoard, showPlayers, showStatus } from "./scoreboard.js";
import { byId, nextPaint, surface } from "../dom.js";
import { Input } from "./input.js";
import { ValueChart, showActions, showRewards } from "./insight.js";
import { Feed, get } from "./link.js";
import { Timeline } from "./timeline.js";
import { Tools, showKeys } from "./tools.js";

const SETTLE_MS = 700; // that a camera goes on moving after the last change

const match = await get("/api/match");
const overlay = location.pathname === "/overlay";
const asked = new URLSearchParams(location.search).get("camera")?.toLowerCase();
const pictured = !overlay || asked !== undefined;
const style = getComputedStyle(document.body);
const scene = new Scene(match.setting);
const values = new ValueChart();
const timeline = new Timeline(match);

// All that a scene is told beside its frame.
const view = {
  width: 0, // of the canvas, in CSS pixels
  height: 0,
  camera: cameras[0],
  seat: 0, // that the camera stays with; for a sight, whose it is
  seconds: 0, // of play so far
  teams: [], // by seat
  names: [],
  paths: null, // that the chosen player's search tried
  colours: ["--blue", "--orange"].map((name) => style.getPropertyValue(name).trim()), // by team
  font: style.fontFamily,
};
let frame = null;
let changed = 0;
let reloading = false;
const wake = () => (changed = performance.now());

const first = cameras.findIndex((name) => name.toLowerCase() === asked);
const tools = new Tools(match, cameras, Math.max(first, 0), (camera) => {
  view.camera = camera;
  wake();
});
const feed = new Feed(receive, () => showStatus("Disconnected", "lost"));

function receive(next) {
  if (next.id !== match.id) {
    // The command was started again. A reload for each frame would cut the one before it short.
    if (!reloading) location.reload();
    reloading = true;
    return;
  }
  frame = next;
  view.seat = match.person ?? frame.seat;
  view.teams = frame.teams;
  view.seconds = frame.seconds;
  view.paths = frame.insight.paths;
  byId("search-note").hidden = view.paths === undefined;
  view.names = frame.players.map((player) => player.name);
  if (frame.paused || frame.waiting) showStatus(frame.paused ? "Paused" : "Waiting");
  else showStatus(match.replay ? "Replay" : "Live", "live");
  tools.show(frame);
  timeline.show(frame);
  showBoard(frame);
  showPlayers(frame, match, (seat) => feed.follow(seat));
  showActions(frame.insight);
  showRewards(frame.insight);
  byId("actions").className = `bars side-${frame.teams[frame.seat]}`;
  byId("sight-card").hidden = !frame.insight.sight;
  wake();
}

function draw() {
  const { pen, width, height } = surface(byId("picture"));
  scene.draw(pen, frame.scene, Object.assign(view, { width, height }));
  values.show(frame, view.colours[frame.teams[frame.seat]]);
  if (frame.insight.sight) {
    const { pen, ...size } = surface(byId("sight"));
    scene.drawSight(pen, frame.insight.sight, { ...view, ...size, seat: frame.seat });
  }
}

document.documentElement.classList.toggle("overlay", overlay);
document.body.classList.toggle("episodes", match.episodes);
document.body.classList.toggle("replay", match.replay);
addEventListener("resize", wake);
feed.follow();
if (match.person !== null && !overlay) {
  document.body.classList.add("driving");
  showKeys(keys);
  new Input(byId("picture")).send((input) => scene.controls(input, frame?.scene, view));
}

for (let drawn = -1; ; await nextPaint()) {
  if (frame && pictured && drawn < changed + SETTLE_MS) {
    drawn = performance.now();
    draw();
  }
}
