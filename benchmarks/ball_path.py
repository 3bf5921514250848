"""How far `State.predict_ball` is from the physics in open play, and what it costs."""

import time

import numpy as np

from scrim.games.rocket.matches import Points
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.points import point_starts
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm

SECONDS = [0.5, 1, 2, 3]
ALONE = np.array([0])

if __name__ == "__main__":
    state = State(point_starts("open", ALONE, 768, np.random.default_rng(0)), ALONE)
    state.cars.respawn_time = 9  # out of the way
    path = state.predict_ball(SECONDS).position
    for engine in ("native", "python"):
        points = Points(RocketSettings(engine=engine), "1v0", state.data, 0)
        for index, span in enumerate(np.diff(SECONDS, prepend=0)):
            points.step(round(span * 120))
            errors = norm(path[:, index] - points.state.ball.position)[~points.check_done().over]
            half, most, worst = np.percentile(errors, [50, 90, 99])
            print(
                f"{engine}, {SECONDS[index]} s: half within {half:.0f} uu, "
                f"90% within {most:.0f}, 99% within {worst:.0f}"
            )
    batch, started = state.take(np.arange(192)), time.process_time()
    for _ in range(100):
        batch.predict_ball(1)
    print(f"{(time.process_time() - started) * 10:.1f} ms for 192 matches and each second ahead")
