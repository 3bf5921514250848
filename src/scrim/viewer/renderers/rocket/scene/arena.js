// What stands still: the floor and its lines, the walls, the goals and the pads.

import { add, between, centre, minus, ring, unit } from "./vectors.js";

const CORNER = 1152; // that each corner cuts from both of its walls
const GOAL_DEPTH = 880;
const STRIPES = 16;
const LINE = 22;
const BOARD_HEIGHT = 190;
const WALL_HEIGHT = 1500; // as drawn; above it the walls would only clutter the view
const GOLD = "#ffcf4d";

const raised = (point, z) => add(point, [0, 0, z]);
const shares = (count) => Array.from({ length: count + 1 }, (_, step) => step / count);

// A painted line along some points, as polygons that wind the same way.
function painted(points) {
  return points.slice(1).map((to, index) => {
    const along = unit(minus(to, points[index]));
    const [from, end] = [add(points[index], along, -LINE / 2), add(to, along, LINE / 2)];
    const side = [-along[1] * LINE, along[0] * LINE, 0];
    return [add(from, side), add(end, side), minus(end, side), minus(from, side)];
  });
}

// The lines of a net over the four corners of a panel.
function net([a, b, c, d], columns, rows) {
  return [
    ...shares(columns).map((share) => [between(a, b, share), between(d, c, share)]),
    ...shares(rows).map((share) => [between(a, d, share), between(b, c, share)]),
  ];
}

const upright = (a, b, low, high) => [
  raised(a, low),
  raised(b, low),
  raised(b, high),
  raised(a, high),
];

export class Arena {
  constructor({ size: [x, y], goal: [post, bar], pads }) {
    this.pads = pads.map(({ at, big }) => ({ at: [...at, 0], big }));
    // Everything is made for orange's half, and turned half a circle for blue's.
    const halves = [-1, 1].map((sign) => (px, py, pz = 0) => [sign * px, sign * py, pz]);
    const edge = (along) => x - Math.max(0, along - (y - CORNER));
    const across = (along) => [
      [-edge(along), along],
      [edge(along), along],
    ];
    const rim = [
      [post, y],
      [x - CORNER, y],
      [x, y - CORNER],
      [x, 0],
    ];
    const circle = ring([0, 0, 0], 1000, 48);

    this.lines = painted([...circle, circle[0]]);
    this.halves = halves.map((place) => {
      const path = (points) => points.map((point) => place(...point));
      const stripe = (from, to) => {
        const bends = [from, ...(from < y - CORNER && y - CORNER < to ? [y - CORNER] : []), to];
        const sides = bends.map(across);
        return path([...sides.map(([left]) => left), ...sides.map(([, right]) => right).reverse()]);
      };
      const band = (2 * y) / STRIPES;
      const first = Number(place(0, 1)[1] > 0);
      const box = (wide, deep) =>
        path([
          [-wide, y],
          [-wide, y - deep],
          [wide, y - deep],
          [wide, y],
        ]);
      const rims = [path(rim), path(rim.map(([px, py]) => [-px, py]))];
      const mouth = path([
        [-post, y],
        [-post, y + GOAL_DEPTH],
        [post, y + GOAL_DEPTH],
        [post, y],
      ]);
      this.lines.push(
        ...painted(
          path([
            [0, 0],
            [x, 0],
          ]),
        ),
      );
      return {
        floor: stripe(0, y),
        stripes: shares(STRIPES / 4)
          .slice(0, -1)
          .map((s) => s * y + first * band)
          .map((at) => stripe(at, at + band)),
        box: box(2100, 1500),
        boxLines: [box(2100, 1500), box(1250, 600), [mouth[0], mouth[3]]].flatMap(painted),
        walls: [
          ...rims.flatMap((points) =>
            points.slice(1).map((to, index) => wall(points[index], to, 0)),
          ),
          wall(mouth[0], mouth[3], bar),
        ],
        goal: goal(mouth, bar),
      };
    });
  }

  draw(lens, colours) {
    this.halves.forEach((half, team) => {
      lens.fill("#1f5340", half.floor);
      lens.fill("#245e48", ...half.stripes);
      lens.fill(`${colours[team]}26`, half.box);
      lens.fill(`${colours[team]}55`, half.goal.floor);
      lens.fill(colours[team], ...half.boxLines);
    });
    lens.fill("#b9d8cc", ...this.lines);
    this.halves.forEach(({ walls, goal }, team) => {
      const colour = colours[team];
      // Only from inside, so that a camera behind a wall sees through it.
      const seen = walls.filter((wall) => lens.faces(wall.glass[0], wall.inward));
      lens.fill(`${colour}22`, ...goal.panels);
      lens.stroke(`${colour}70`, 0.7, ...goal.net);
      for (const { glass, board } of seen) {
        lens.fill(`${colour}12`, glass);
        if (board) lens.fill("#141c2b", board);
      }
      lens.stroke(`${colour}30`, 1, ...seen.flatMap((wall) => wall.net));
      lens.stroke(
        colour,
        2,
        ...seen.filter((wall) => wall.board).map((wall) => wall.board.slice(2)),
      );
      lens.stroke(
        colour,
        Math.min(Math.max(45 * (lens.spot(goal.frame[1])?.[2] ?? 0), 2.5), 9),
        goal.frame,
      );
    });
  }

  drawPads(lens, ready) {
    const discs = (pads, share) =>
      pads.map(({ at, big }) => ring(at, share * (big ? 150 : 70), 16));
    lens.fill("#12302699", ...discs(this.pads, 1));
    lens.fill(
      GOLD,
      ...discs(
        this.pads.filter((_, pad) => ready[pad]),
        0.5,
      ),
    );
  }

  // A big pad that is ready has a ball of boost above it.
  orbs(ready) {
    return this.pads.filter(({ big }, pad) => big && ready[pad]).map(({ at }) => raised(at, 75));
  }
}

export function drawOrb(lens, at) {
  const spot = lens.spot(at);
  if (!spot) return;
  const [x, y, radius] = [spot[0], spot[1], 85 * spot[2]];
  const glow = lens.pen.createRadialGradient(x, y, 0, x, y, radius);
  [
    [0, "#fff6d8"],
    [0.45, GOLD],
    [0.55, `${GOLD}55`],
    [1, `${GOLD}00`],
  ].forEach((stop) => glow.addColorStop(...stop));
  lens.pen.fillStyle = glow;
  lens.pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}

function wall(a, b, from) {
  const glass = upright(a, b, from || BOARD_HEIGHT, WALL_HEIGHT);
  const [dx, dy] = minus(b, a);
  const [mx, my] = centre([a, b]);
  const sign = Math.sign(dy * mx - dx * my);
  return {
    glass,
    board: from ? null : upright(a, b, 0, BOARD_HEIGHT),
    net: net(glass, Math.round(Math.hypot(dx, dy) / 700), from ? 1 : 2),
    inward: [-dy * sign, dx * sign, 0],
  };
}

function goal(floor, bar) {
  const sides = floor.slice(1).map((to, index) => upright(floor[index], to, 0, bar));
  const roof = floor.map((point) => raised(point, bar));
  return {
    floor,
    panels: sides,
    net: [
      ...sides.flatMap((side, index) => net(side, index === 1 ? 12 : 6, 4)),
      ...net(roof, 6, 12),
    ],
    frame: [floor[0], roof[0], roof[3], floor[3]],
  };
}
