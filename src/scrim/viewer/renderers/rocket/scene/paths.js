// What a player's search played out: the car's path and the ball's, for each action that it tried.

const TRIED = { car: "#ffffff70", ball: "#ffd25a60" };
const CHOSEN = { car: "#4cf2a5", ball: "#ffd25a" };

export function drawPaths(lens, { places, chosen }) {
  const lines = (body, tries) => tries.map((steps) => steps.map((bodies) => bodies[body]));
  lens.stroke(TRIED.ball, 1.5, ...lines(1, places));
  lens.stroke(TRIED.car, 1.5, ...lines(0, places));
  lens.stroke(CHOSEN.ball, 3, ...lines(1, [places[chosen]]));
  lens.stroke(CHOSEN.car, 4, ...lines(0, [places[chosen]]));
}
