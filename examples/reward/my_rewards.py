from scrim.rocket import PerCar, State, norm


def dribble(state: State, max_height: float = 200) -> PerCar:
    """1 while the car is on the ground with the ball on its roof."""
    height = state.ball.position[:, None, 2]
    carried = (norm(state.to_ball) < 180) & (height > 110) & (height < max_height)
    return carried * state.cars.on_ground
