import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scrim.games.registry import game_settings, open_game
from scrim.games.rocket.copies import RocketCopies
from scrim.games.rocket.drills import DRILLS
from scrim.games.rocket.observations import NAMES
from scrim.games.rocket.state import State
from scrim.games.spaces import ActionSpace
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.players.stepper import decide
from scrim.report.drills import drill_starts, run_drill
from scrim.search.candidates import likeliest, varied
from scrim.search.planner import Planner
from tests.export.exporting import saved_policy
from tests.games.rocket.staging import place, scene

NORTH = np.pi / 2
GAME = open_game(game_settings({}))
MEMORY = """
import numpy as np

class Trail:
    def reset(self, state, which):
        if not hasattr(self, "sums"):
            self.sums = np.zeros_like(state.to_ball)
        self.sums[which] = 0

    def __call__(self, state):
        self.sums = self.sums + state.to_ball / 1000
        return self.sums
"""


class Steerer:
    """It likes to drive straight on, a little better than to turn."""

    tick_skip, actions = 8, ActionSpace.of(3)
    ROWS = np.array([[1, steer, 0, 0, 0, 0, 1, 0] for steer in (0, -1, 1)], np.float32)

    def outputs(self, matches, seats):
        return np.tile(np.float32([0.1, 0, 0]), (len(seats), 1))

    def meanings(self, actions):
        return self.ROWS[actions]

    def control(self, matches, seats, actions):
        matches.control(seats, self.ROWS[actions])


def at_the_ball(game=GAME, ball=(0, 0, 93), car=(0, -900), speed=1000):
    state = place(scene(ball=ball), 0, car, NORTH, speed, boost=50)
    return game.points("1v1", place(state, 1, (300, 1000), -NORTH, 500).data, seed=0)


def decision(matches, values, plans=None, budget=78):
    planner, seats = Planner(GAME, Steerer(), values, budget), np.array([0])
    plans = planner.no_plans(1) if plans is None else plans
    return planner.decide(matches, seats, Steerer().outputs(matches, seats), plans, True)


@pytest.mark.parametrize(("side", "action"), [(1, 1), (-1, 2), (0, 0)])
def test_it_takes_the_action_that_the_critic_likes_and_else_the_actors(side, action):
    found = decision(at_the_ball(), lambda own: own.state.cars.position[..., 0] * [side, 0])
    assert found.actions.tolist() == [action]
    places, chosen = found.paths[0]
    assert (side * places[:, -1, 0, 0]).argmax() == chosen


def test_what_is_good_for_the_opponent_is_bad():
    found = decision(at_the_ball(), lambda own: own.state.cars.position[:, :1, 0] * [0, 1])
    assert found.actions.tolist() == [2]


@pytest.mark.parametrize("way", [1, -1])
def test_a_goal_counts_for_the_team_that_scores_it(way):
    """Only a turn to one side hits the ball, which lies before a goal."""
    state = scene(ball=(way * 190, way * 5050, 93))
    place(state, 0, (0, way * 4350), way * NORTH, 1600, boost=100)
    matches = GAME.points("1v1", state.data, seed=0)
    found = decision(matches, lambda own: np.zeros((own.count, 2)))
    scores = abs(found.paths[0].places[:, -1, 1, 1]) > 5200
    assert scores.any() and not scores.all()
    assert scores[found.paths[0].chosen] == (way == 1)


def test_it_carries_out_a_plan_unless_it_finds_a_better_one():
    def left(own):
        return own.state.cars.position[..., 0] * [1, 0]

    plans = decision(at_the_ball(), left).plans
    far = at_the_ball(car=(0, -4000))
    taken, rest = [], plans
    for _ in range(3):
        found = decision(far, left, rest)
        taken, rest = [*taken, *found.actions], found.plans
    assert taken == [1, 1, 0]
    assert decision(at_the_ball(), lambda own: -left(own), plans).actions.tolist() != [1]


@pytest.mark.parametrize("budget", [4, 25, 60, 300])
def test_it_simulates_no_more_steps_than_its_budget(monkeypatch, budget):
    steps, step = [], RocketCopies.step
    monkeypatch.setattr(RocketCopies, "step", lambda c, t: (steps.append(c.count), step(c, t)))
    decide(resolve_player(f"ace+search={budget}").player(GAME, 0, 0), at_the_ball(), np.array([0]))
    assert 0.75 * budget <= sum(steps) <= budget


@pytest.mark.parametrize("ticks_before", [0, 4])
def test_it_never_sees_an_action_before_that_takes_hold(ticks_before):
    def paths(controls, delay):
        matches, player = at_the_ball(), resolve_player("ace+search").player(GAME, 0, 0)
        matches.control(np.array([1]), np.float32([controls]), delay)
        matches.step(ticks_before)
        decide(player, matches, np.array([0]))
        return player.paths[0].places

    rush, rest = [1, 0.2, 0, 0, 0, 0, 1, 0], [0] * 8
    assert np.array_equal(paths(rush, 7), paths(rest, 7))
    assert np.array_equal(paths(rush, 1), paths(rest, 1)) == (ticks_before == 0)


def test_it_does_not_know_who_its_opponent_is():
    def paths(opponent):
        matches, player = at_the_ball(), resolve_player("ace+search").player(GAME, 0, 0)
        matches.mark_learners(np.array([[True, opponent == "ace"]]))
        decide(resolve_player(opponent).player(GAME, 0, 0), matches, np.array([1]))
        decide(player, matches, np.array([0]))
        return player.paths[0].places

    assert np.array_equal(paths("ace"), paths("chaser"))


def test_copies_remember_what_their_match_does_and_leave_it_alone():
    Path("my_obs.py").write_text(MEMORY)
    game = open_game(game_settings({"observation": "my_obs:Trail"}))
    matches, origins = game.episodes("1v1", 3, seed=0, steps=0), np.array([0, 0, 2, 2, 2])
    for _ in range(3):
        game.observe(matches)
        matches.step(8)
    game.observe(matches)
    (copies := game.copies(matches.teams)).load(matches, origins)
    game.control(copies, np.array([2]), np.array([20]))  # the second copy alone drives off
    for _ in range(4):
        copies.step(8)
        seen = game.observe(copies).reshape(5, 2, 3)
    for _ in range(4):
        matches.step(8)
        due = game.observe(matches).reshape(3, 2, 3)[origins]
    assert (abs(seen - due).max(axis=(1, 2)) > 0.01).tolist() == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("game", "mode"),
    [
        *(({"observation": name}, "1v1") for name in NAMES),
        *(({"actions": name}, "2v2") for name in ("table373", "multi_discrete", "keyboard")),
        ({"observation": "my_obs:Trail", "tick_skip": 4, "action_delay": 3}, "3v3"),
        ({"observation_extras": ["previous_actions", "opponent"], "tick_skip": 24}, "2v1"),
    ],
)
def test_any_observation_and_table_can_search_with_aces_critic(game, mode):
    Path("my_obs.py").write_text(MEMORY)
    saved_policy(game | {"modes": {mode: 1}})
    config = MatchConfig.choose([resolve_player("policy.safetensors")], mode, 1, "auto", 0.0)
    starts, places = config.game.point_starts(mode, "near_ball", 3, seed=0), []
    for name in ("policy.safetensors", "policy.safetensors+search=24"):
        player = resolve_player(name).player(config.game, 0.0, 0)
        matches = config.game.points(mode, starts, 0)
        for _ in range(4):
            decide(player, matches, np.arange(3 * len(matches.teams)))
            matches.step(player.tick_skip)
        places.append(matches.state.cars.data)
    assert np.isfinite(places).all() and not np.array_equal(*places)


def test_a_seed_repeats_on_any_count_of_threads():
    starts, ends = GAME.point_starts("1v1", "near_ball", 40, seed=0), []
    for threads in (1, 3):
        player = resolve_player("ace+search=12").player(GAME, 0.0, 0, threads)
        matches = GAME.points("1v1", starts, 0)
        for _ in range(5):
            decide(player, matches, np.arange(80))
            matches.step(8)
        ends.append(matches.state.data)
    assert np.array_equal(*ends)


def test_search_makes_ace_save_more_shots():
    def saves(name):
        drill = replace(DRILLS["saves"], seconds=3)
        starts = State(drill_starts(drill, teams, 32, rng(0)), teams)
        starts.ball.velocity[:, :2] *= 1.25  # or it saves nearly all without a search
        points = GAME.points("1v1", starts.data, seed=0)
        return run_drill(drill, resolve_player(name).player(GAME, 0.0, 0), points)[0].sum()

    teams, rng = GAME.teams("1v1"), np.random.default_rng
    assert saves("ace+search") > saves("ace") + 2


def test_the_likeliest_choices_on_several_axes_are_the_best_of_all_of_them():
    rng, sizes = np.random.default_rng(0), (3, 7, 2, 3)
    axes = [rng.dirichlet(np.ones(size)) for size in sizes]
    choices = itertools.product(*map(range, sizes))
    chances = {c: math.prod(axis[n] for axis, n in zip(axes, c, strict=True)) for c in choices}
    found, logs = likeliest(ActionSpace.of(sizes), np.log(np.concatenate(axes))[None], 5)
    best = sorted(chances, key=chances.get, reverse=True)[:5]
    assert list(map(tuple, found[0])) == best
    assert np.exp(logs[0]) == pytest.approx([chances[choice] for choice in best])


def test_an_action_that_does_the_same_as_a_likelier_one_is_tried_last():
    effects = np.array([[[0.0], [0], [0.5], [4]]])
    assert varied(np.array([[0, -0.1, -0.2, -1]]), effects, 9).tolist() == [[0, 3, 2, 1]]
