// The score, the clock and the players.

import { byId, list, make, write } from "../dom.js";

const STEPS = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function showBoard(frame) {
  const names = ["blue", "orange"].map((side, team) => {
    const own = frame.players.filter((_, seat) => frame.teams[seat] === team);
    const name = [...new Set(own.map((player) => player.name))].join(" + ");
    write(byId(`${side}-name`), name);
    write(byId(`${side}-score`), frame.score[team]);
    byId(`${side}-name`).style.visibility = name ? "" : "hidden";
    return name;
  });
  write(document.querySelector("title"), `${names.filter(Boolean).join(" v ")} · Scrim`);
  write(byId("mode"), frame.title);
  write(byId("trouble"), frame.trouble ?? "");
  byId("trouble").hidden = !frame.trouble;
  write(byId("clock"), frame.clock);
  write(byId("note"), frame.notice);
  write(byId("call"), frame.call);
  byId("call").hidden = !frame.call;
}

export function showStatus(text, kind = "") {
  write(byId("status"), text);
  byId("status").className = `status ${kind}`;
}

export function showPlayers(frame, match, choose) {
  const makeRow = (seat) => {
    const cells = ["clip", "", "", ""].map((className) => make("span", { className }));
    return make("button", { onclick: () => choose(seat) }, ...cells);
  };
  list(byId("players"), frame.players, makeRow, (row, { name, steps, rating }, seat) => {
    const unrated = seat === match.person ? "" : "unrated";
    const texts = [
      name,
      rating ? `rating ${rating.rating.toFixed(1)} ± ${rating.uncertainty.toFixed(1)}` : unrated,
      steps === null ? "" : `${STEPS.format(steps)} steps`,
      rating ? `Elo ${rating.elo.toFixed(0)}` : "",
    ];
    texts.forEach((text, cell) => write(row.children[cell], text));
    const { players, teams } = frame;
    const first = players.findIndex((p, other) => p.name === name && teams[other] === teams[seat]);
    row.className = `side-${teams[seat]} ${first < seat ? "repeated" : ""}`;
    row.children[1].className = rating ? "" : "muted";
    row.setAttribute("aria-pressed", seat === frame.seat);
  });
}
