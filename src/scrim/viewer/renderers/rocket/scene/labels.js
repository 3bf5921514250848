// What is written over the picture: names, and boost.

const [BACKING, GOLD] = ["#0c1017c8", "#ffcf4d"];
const LONGEST_NAME = 18;

// A name, with the car's boost as a line under it.
export function drawName(pen, [x, y], name, boost, colour, font) {
  const text = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
  Object.assign(pen, { font: `600 11px ${font}`, textAlign: "center", textBaseline: "middle" });
  const width = Math.max(pen.measureText(text).width + 14, 40);
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 28, width, 22, 5);
  pen.fillStyle = BACKING;
  pen.fill();
  pen.fillStyle = colour;
  pen.fillText(text, x, y - 19);
  pen.fillStyle = "#ffffff28";
  pen.fillRect(x - width / 2 + 5, y - 11, width - 10, 2);
  pen.fillStyle = GOLD;
  pen.fillRect(x - width / 2 + 5, y - 11, ((width - 10) * boost) / 100, 2);
}

export function drawGauge(pen, boost, { width, height, font }) {
  const radius = Math.min(42, width / 15);
  const [x, y] = [width - 1.45 * radius, height - 1.45 * radius];
  const arc = (style, share) => {
    pen.beginPath();
    pen.arc(x, y, 0.8 * radius, 0.75 * Math.PI, (0.75 + 1.5 * share) * Math.PI);
    Object.assign(pen, { strokeStyle: style, lineWidth: radius / 7 });
    pen.stroke();
  };
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = BACKING;
  pen.fill();
  arc("#ffffff22", 1);
  arc(GOLD, boost / 100);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: "#e8edf5" });
  pen.font = `700 ${0.56 * radius}px ${font}`;
  pen.fillText(Math.round(boost), x, y);
  pen.font = `600 ${0.21 * radius}px ${font}`;
  pen.fillText("BOOST", x, y + 0.62 * radius);
}
