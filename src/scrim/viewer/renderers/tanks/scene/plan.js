// A level seen from above, fitted into a part of a canvas. It draws in tiles, with y up.

const TRAIL_SECONDS = 0.05;

export class Plan {
  constructor(setting, [left, top, width, height]) {
    const [rows, columns] = [setting.walls.length, setting.walls[0].length];
    this.setting = setting;
    this.tile = Math.min(width / columns, height / rows);
    this.size = [columns * this.tile, rows * this.tile];
    this.topLeft = [left + (width - this.size[0]) / 2, top + (height - this.size[1]) / 2];
    this.origin = [
      this.topLeft[0] - setting.corner[0] * this.tile,
      this.topLeft[1] + (setting.corner[1] + rows) * this.tile,
    ];
  }

  toCanvas([x, y]) {
    return [this.origin[0] + x * this.tile, this.origin[1] - y * this.tile];
  }

  toLevel([x, y]) {
    return [(x - this.origin[0]) / this.tile, (this.origin[1] - y) / this.tile];
  }

  drawLevel(pen) {
    const { walls, floor, corner } = this.setting;
    const tiles = (style, chosen, inset = 0, drop = 0) =>
      this.#inTiles(pen, [corner[0], corner[1] - drop], () => {
        pen.beginPath();
        for (let y = 0; y < walls.length; y++) {
          for (let x = 0; x < walls[y].length; x++) {
            if (chosen(x, y)) pen.rect(x + inset, y + inset, 1 - 2 * inset, 1 - 2 * inset);
          }
        }
        pen.fillStyle = style;
        pen.fill();
      });
    tiles("#1a2331", (x, y) => floor[y][x]);
    tiles("#1e2838", (x, y) => floor[y][x] && (x + y) % 2);
    tiles("#00000050", (x, y) => walls[y][x], 0, 0.14);
    tiles("#3a475e", (x, y) => walls[y][x]);
    tiles("#45546e", (x, y) => walls[y][x], 0.07);
  }

  drawTank(pen, { at, aim, bullets }, colour, dead) {
    const {
      hull: [x, y],
      muzzle,
    } = this.setting;
    this.#inTiles(pen, at, () => {
      slab(pen, dead ? "#4b5565" : colour, -x, -y, 2 * x, 2 * y);
      for (const edge of [-y, 0.55 * y]) slab(pen, "#0c101780", -x, edge, 2 * x, 0.45 * y);
      line(
        pen,
        dead ? "#7b8698" : "#e8edf5",
        0.1,
        [0, 0],
        [0.85 * muzzle * aim[0], 0.85 * muzzle * aim[1]],
      );
      disc(pen, dead ? "#7b8698" : "#e8edf5", [0, 0], 0.16);
      disc(pen, dead ? "#4b5565" : colour, [0, 0], 0.1);
      if (dead) [0.95, 0.65].forEach((radius) => disc(pen, "#ff6b7a38", [0, 0], radius));
    });
    for (const [px, py, vx, vy] of bullets) {
      this.#inTiles(pen, [px, py], () => {
        line(pen, `${colour}66`, 0.09, [0, 0], [-vx * TRAIL_SECONDS, -vy * TRAIL_SECONDS]);
        disc(pen, colour, [0, 0], 0.1);
        disc(pen, "#fff", [0, 0], 0.05);
      });
    }
  }

  #inTiles(pen, at, paint) {
    pen.save();
    pen.translate(...this.toCanvas(at));
    pen.scale(this.tile, -this.tile);
    paint();
    pen.restore();
  }
}

function slab(pen, style, ...box) {
  pen.beginPath();
  pen.roundRect(...box, 0.05);
  pen.fillStyle = style;
  pen.fill();
}

function disc(pen, style, at, radius) {
  pen.beginPath();
  pen.arc(...at, radius, 0, 2 * Math.PI);
  pen.fillStyle = style;
  pen.fill();
}

function line(pen, style, width, from, to) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineCap: "round" });
  pen.stroke();
}
