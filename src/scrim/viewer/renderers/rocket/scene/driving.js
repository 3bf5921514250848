// The controls of a car. On a gamepad they are the real game's.

export const keys = [
  ["Drive", "W, S", "RT, LT"],
  ["Steer, tilt", "W, A, S, D", "Left stick"],
  ["Jump", "Space", "A"],
  ["Boost", "Shift, left click", "B"],
  ["Slide, air roll", "X, right click", "X"],
  ["Roll", "Q, E", "LB, RB"],
];

export function controls(input) {
  const ahead = input.key("KeyW", "ArrowUp") - input.key("KeyS", "ArrowDown");
  const steer = input.key("KeyD", "ArrowRight") - input.key("KeyA", "ArrowLeft") + input.axis(0);
  const roll = input.key("KeyE") - input.key("KeyQ") + input.button(5) - input.button(4);
  const slide = input.key("KeyX", "Mouse2") || input.button(2);
  return [
    ahead + input.button(7) - input.button(6),
    steer,
    input.axis(1) - ahead, // forward is nose down
    slide ? 0 : steer,
    slide ? roll + steer : roll,
    input.key("Space") || input.button(0),
    input.key("ShiftLeft", "ShiftRight", "Mouse0") || input.button(1),
    slide,
  ];
}
