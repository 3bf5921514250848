// An observation, drawn over the area of a plan.

// Pixel for pixel. The game's row 0 is at the bottom.
export function drawImage(pen, plan, { shape: [height, width], image }) {
  const bytes = atob(image);
  const pixels = new ImageData(width, height);
  for (let from = 0; from < width * height; from++) {
    const to = 4 * ((height - 1 - Math.floor(from / width)) * width + (from % width));
    for (const channel of [0, 1, 2])
      pixels.data[to + channel] = bytes.charCodeAt(3 * from + channel);
    pixels.data[to + 3] = 255;
  }
  const source = new OffscreenCanvas(width, height);
  source.getContext("2d").putImageData(pixels, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(source, ...plan.topLeft, ...plan.size);
}

// The tanks and the bullets that a vector describes, its own first. It holds no walls.
export function drawVector(pen, plan, { tanks, floats }, { seat, teams, colours, font }) {
  pen.fillStyle = "#0c1017";
  pen.fillRect(...plan.topLeft, ...plan.size);
  tanks.forEach((tank, enemy) => plan.drawTank(pen, tank, colours[teams[seat] ^ enemy], false));
  Object.assign(pen, {
    font: `11px ${font}`,
    fillStyle: "#93a0b4",
    textAlign: "left",
    textBaseline: "bottom",
  });
  pen.fillText(
    `${floats} floats, no walls`,
    plan.topLeft[0] + 8,
    plan.topLeft[1] + plan.size[1] - 6,
  );
}
