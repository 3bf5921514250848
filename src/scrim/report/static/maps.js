// The field from above, with blue's goal on the left, as in a replay.

import { make, surface } from "./dom.js";

const [CORNER, GOAL_DEPTH, CIRCLE] = [1152, 420, 950];

// A canvas that has `draw` paint on the field. The pen's x is the game's y, and its y the game's -x.
export function fieldMap({ size: [across, along], goal: [post] }, colours, label, draw) {
  const canvas = make("canvas", { role: "img", ariaLabel: label });
  const outline = new Path2D();
  for (const [x, y] of [[1, 1], [-1, 1], [-1, -1], [1, -1]]) {
    const ends = [[x * along, y * (across - CORNER)], [x * (along - CORNER), y * across]];
    for (const end of x * y > 0 ? ends : ends.reverse()) outline.lineTo(...end);
  }
  outline.closePath();

  new ResizeObserver(() => {
    const { pen, width, height } = surface(canvas);
    const scale = width / (2 * (along + GOAL_DEPTH));
    pen.translate(width / 2, height / 2);
    pen.scale(scale, scale);
    Object.assign(pen, { fillStyle: "#0f1622", strokeStyle: "#ffffff30", lineWidth: 1 / scale });
    pen.fill(outline);
    pen.stroke(outline);
    pen.stroke(new Path2D(`M0 ${-across}V${across}`));
    pen.beginPath();
    pen.arc(0, 0, CIRCLE, 0, 2 * Math.PI);
    pen.stroke();
    colours.forEach((colour, side) => {
      pen.fillStyle = `${colour}b0`;
      pen.fillRect(side ? along : -along - GOAL_DEPTH, -post, GOAL_DEPTH, 2 * post);
    });
    draw(pen, outline, [along, across]);
  }).observe(canvas);
  return canvas;
}

export const dots = (spots) => (pen) => {
  for (const [x, y, colour] of spots) {
    pen.beginPath();
    pen.arc(y, -x, spots.length > 300 ? 70 : 95, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
  }
};

// `grid` has a row for each x. It is painted a pixel a cell, and the browser smooths it.
export const heat = (grid, colour) => (pen, outline, [along, across]) => {
  const cells = make("canvas", { width: grid[0].length, height: grid.length });
  const brush = Object.assign(cells.getContext("2d"), { fillStyle: colour });
  const sorted = grid.flat().sort((a, b) => a - b);
  const top = sorted[Math.floor(0.98 * sorted.length)] || 1; // one crowded cell must not dim the rest
  grid.forEach((row, x) =>
    row.forEach((count, y) => {
      brush.globalAlpha = Math.min(count / top, 1) ** 1.4;
      brush.fillRect(y, grid.length - 1 - x, 1, 1);
    }),
  );
  pen.save();
  pen.clip(outline);
  pen.filter = "blur(4px)";
  pen.drawImage(cells, -along, -across, 2 * along, 2 * across);
  pen.restore();
};
