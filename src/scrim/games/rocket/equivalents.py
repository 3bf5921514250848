"""Finds the built-in parts that give the same numbers as the user's, by playing with both."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.games.rocket.actions import OTHERS, TABLES, controller, table_90
from scrim.games.rocket.bots.scripted import chaser
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import MAX_TEAM_SIZE, team_sizes
from scrim.games.rocket.observations import SIZED
from scrim.games.rocket.observations.default import DefaultObservation
from scrim.games.rocket.parts import per_car
from scrim.games.rocket.reward_term import RewardTerm
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.usercode.imports import is_reference, unpinned
from scrim.usercode.parts import options_of

MATCHES, STEPS = 12, 90
EVENTFUL = dict.fromkeys(("near_ball", "shot", "random"), 1.0)  # starts, with touches
SURE_GOALS = np.array([1200, -1600, 2000, -2400])  # the speeds along y of the first few balls
TOLERANCE = 1e-4  # of the largest value
MOST_TERMS = 8
FEWEST_EVENTS = 3  # steps at which a term must pay, since one or two fit any weight
# Where `DefaultObs` has the numbers that each of its coefficients multiplies.
COLUMNS: dict[str, list[Sequence[int]]] = {
    "pos_coef": [[0], [1], [2]],
    "lin_vel_coef": [[3], [4], [5]],
    "ang_vel_coef": [[6], [7], [8]],
    "pad_timer_coef": [range(9, 43)],
    "boost_coef": [[67]],
}


def equivalents(settings: RocketSettings) -> dict[str, dict[str, Any]]:
    """For each of the user's parts that has one, by its label: the keys of `game` that give it."""
    mode = max(settings.modes, key=lambda mode: sum(team_sizes(mode)))
    game = RocketLeague(settings)
    found: dict[str, dict[str, Any]] = {}
    try:
        trial = _Trial(RocketLeague(settings.model_copy(update={"starts": EVENTFUL})), mode)
    except UserError:  # its parts need what its own starts leave in shared_info
        trial = _Trial(game, mode)
    terms = {name: values for name, values in trial.rewards.items() if not is_reference(name)}
    for name in trial.rewards.keys() - terms.keys():
        if weights := _weights(trial.rewards[name], terms):
            found[f"reward {unpinned(name)}"] = {"rewards": weights}
    if is_reference(name := settings.observation.name):
        for table in _observations(trial, mode):
            found.setdefault(f"observation {unpinned(name)}", {"observation": table})
    if game.controller.parses and (actions := _actions(game, mode)):
        name = settings.actions if isinstance(settings.actions, str) else settings.actions["name"]
        found[f"action parser {unpinned(name)}"] = {"actions": actions}
    return found


class _Trial:
    """Cars chase the ball, and now and then press anything."""

    def __init__(self, game: RocketLeague, mode: str) -> None:
        settings, rng = game.settings, np.random.default_rng(0)
        matches = game.episodes(mode, MATCHES, 0, 0)
        live, follower = matches.state, matches.stock.follower(settings)
        # Left to chance, a trial with no goal would pass over the reward for one.
        scoring, first = np.arange(MATCHES) < len(SURE_GOALS), live.copy()
        first.ball.position[scoring] = np.sign(SURE_GOALS)[:, None] * [0, 5000, 0] + [0, 0, 400]
        first.ball.velocity[scoring] = SURE_GOALS[:, None] * [0, 1, 0]
        matches.load(scoring, first.data[scoring])
        entries = {n: entry for n, entry in settings.rewards.items() if is_reference(n)}
        terms: dict[str, Any] = {
            name: RewardTerm(name, options_of(entry), live, follower).part
            for name, entry in (dict.fromkeys(TERMS, 1.0) | entries).items()
        }
        rewards: dict[str, list[Floats]] = {name: [] for name in terms}
        states, seen, begun = [], [], np.ones(MATCHES, bool)
        for _ in range(STEPS):
            for term in terms.values():
                term.reset(live.read_only(), begun)
            states.append((before := live.copy()).data)
            seen.append(game.observe(matches)[:, : game.observation_space.inputs.size].copy())
            anything = rng.choice(table_90(), live.cars.boost.shape)
            controls = np.where(rng.random((*anything.shape[:2], 1)) < 0.1, anything, chaser(live))
            matches.control(np.arange(live.cars.boost.size), controls.reshape(-1, 8))
            matches.step(game.tick_skip)
            dones, state = matches.check_done(), live.since(before)
            state.over, state.ended = dones.over, dones.terminated
            for name, term in terms.items():
                rewards[name].append(np.array(per_car(term, state), float))
            if (begun := dones.over).any():
                matches.reset(begun, 0)
        self.rewards = {name: np.ravel(values) for name, values in rewards.items()}
        self.state, self.seen = State(np.concatenate(states), live.teams), np.concatenate(seen)


def _weights(theirs: Array, terms: Mapping[str, Array]) -> dict[str, float]:
    """Of a few terms that add up to `theirs`, by matching pursuit. Empty if there are none."""
    terms = {name: own for name, own in terms.items() if np.count_nonzero(own) >= FEWEST_EVENTS}

    def fit(names: list[str]) -> tuple[Array, Array]:
        columns = np.array([terms[name] for name in names]).reshape(-1, len(theirs)).T
        weights = np.linalg.lstsq(columns, theirs, rcond=None)[0]
        return weights, columns @ weights

    chosen: list[str] = []
    while not _same(theirs, fit(chosen)[1]):
        if len(chosen) == min(MOST_TERMS, len(terms)):
            return {}
        rest = [name for name in terms if name not in chosen]
        chosen.append(min(rest, key=lambda name: np.linalg.norm(theirs - fit([*chosen, name])[1])))
    for name in list(chosen):  # an early choice may have been a mere likeness
        if _same(theirs, fit(fewer := [other for other in chosen if other != name])[1]):
            chosen = fewer
    return dict(zip(chosen, map(_rounded, fit(chosen)[0]), strict=True))


def _observations(trial: _Trial, mode: str) -> Iterator[dict[str, Any]]:
    for name, size in product(SIZED, range(max(team_sizes(mode)), MAX_TEAM_SIZE + 1)):
        table = {"name": name, "team_size": size}
        with contextlib.suppress(ValueError, IndexError):  # it does not fit the mode, or the size
            table |= _coefficients(trial, size) if name == "default" else {}
            ours: Any = RocketSettings.model_validate({"modes": {mode: 1}, "observation": table})
            built = ours.observation.build(trial.state)
            if _same(trial.seen, np.reshape(built, (len(trial.seen), -1))):
                yield table


def _coefficients(trial: _Trial, size: int) -> dict[str, Any]:
    """Those that would make `default` agree, where they are not its usual ones."""
    usual, found = DefaultObservation(team_size=size), {}
    ours = usual.build(trial.state).reshape(len(trial.seen), -1)
    for key, groups in COLUMNS.items():
        ratios = np.array(
            [abs(trial.seen[:, at]).sum() / max(abs(ours[:, at]).sum(), 1e-9) for at in groups]
        )
        if not np.allclose(ratios, 1, atol=TOLERANCE):
            values = [_rounded(value) for value in ratios * getattr(usual, key)]
            found[key] = values if len(set(values)) > 1 else values[0]
    return found


def _actions(game: RocketLeague, mode: str) -> str | None:
    """The parser must agree at the first and the last tick of each step, in every state."""
    same = {name: controller(name) for name in [*TABLES, *OTHERS]}
    same = {name: own for name, own in same.items() if own.space == game.actions}
    matches, rng = game.episodes(mode, MATCHES, 0, 0), np.random.default_rng(0)
    seats = np.arange(matches.state.cars.boost.size)
    for _ in range(STEPS if same else 0):
        actions = game.actions.choose(np.zeros((len(seats), game.actions.outputs)), 1, rng)
        game.control(matches, seats, actions)
        for ticks in (1, game.tick_skip - 1):
            matches.step(ticks)
            held = matches.state.cars.controls.reshape(-1, 8)
            same = {name: own for name, own in same.items() if _same(held, own.controls(actions))}
    return next(iter(same), None)


def _same(theirs: Array, ours: Array) -> bool:
    """Each column is judged on its own scale."""
    if theirs.shape != ours.shape:
        return False
    return bool((abs(theirs - ours) <= TOLERANCE * abs(theirs).max(axis=0) + 1e-7).all())


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
