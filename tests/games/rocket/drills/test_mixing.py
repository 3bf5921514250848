"""Drills among the episodes of training."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from scrim import UserError
from scrim.config.validation import check
from scrim.games.rocket.drills.drill import number_of
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts import STARTS
from scrim.metrics import MetricsAccumulator
from scrim.rocket import State, save_states

MINE = """
from scrim.rocket import Drill

def start(state, rng, difficulty):
    state.ball.position[:, 0] = 1000 + 1000 * difficulty

def short(state):
    return state.tick >= 24

blink = Drill(start=start, success=short, seconds=1, rewards={"success": 5, "time": 1})
stare = Drill(start="shot", success=short, seconds=0.1)
wrong = Drill(start=start, success=lambda state: state.ball.position, seconds=1)
unpaid = Drill(start=start, success=short, seconds=1, rewards={"tuoch": 1})
"""


@pytest.fixture(autouse=True)
def mine():
    Path("mine.py").write_text(MINE)


def game_with(drills, **settings):
    usual = {"rewards": {"goal": 10}, "zero_sum": 1, "endings": {"time_limit_seconds": 4}}
    return RocketLeague(RocketSettings(drills=drills, **usual | settings).for_training())


def steps_of(game, count, steps, stats=None, difficulties=None):
    """Each step's matches before their reset, marks before the step, dones and rewards."""
    matches = game.episodes("1v1", count, 0, 0)
    matches.set_difficulties(difficulties or {})
    manager, seats = game.reward_manager(matches), matches.present
    for _ in range(steps):
        marks = matches.state.cars.drill > 0
        matches.step(8)
        dones = matches.check_done()
        yield matches, marks, dones, manager.compute(seats, dones, 0, stats or MetricsAccumulator())
        if dones.over.any():
            matches.reset(dones.over, 0)
            manager.reset(dones.over)


@pytest.mark.parametrize(("count", "steps", "error"), [(20, 500, 0.04), (1, 1500, 0.08)])
def test_each_drill_gets_its_share_of_the_steps_however_short_it_is(count, steps, error):
    game, stats = game_with({"mine:blink": 0.3, "recovery": 0.1}), MetricsAccumulator()
    list(steps_of(game, count, steps, stats))
    shares = [stats.summary()[f"drill_share/{name}"] for name in ("mine:blink", "recovery")]
    assert shares == approx([0.3, 0.1], abs=error)


def test_only_the_car_that_attempts_it_is_paid_in_proportion_to_a_goal_and_only_it_is_counted():
    game, stats = game_with({"mine:blink": 0.5}, rewards={"goal": 1}), MetricsAccumulator()
    for step, (_, marks, _, rewards) in enumerate(steps_of(game, 8, 3, stats)):
        assert marks.sum() == 4
        assert rewards == approx(marks * (0.6 if step == 2 else 0.1))
    assert stats.sums["success/mine:blink"] == [4, 4]
    assert "game/episode_steps" not in stats.summary()


def test_only_the_critic_sees_a_drill_and_it_values_what_follows_as_a_match():
    game, plain = game_with({"mine:blink": 0.5}), game_with({})
    size, played_on = plain.observation_space.size, 0
    for matches, marks, dones, _ in steps_of(game, 16, 57):
        seen = game.observe(matches)
        np.testing.assert_array_equal(seen[:, :size], plain.observe(matches))
        ended = marks.any(axis=1) & (matches.age >= 24)
        assert (seen[:, size:].any(axis=1) == (marks & ~ended[:, None]).ravel()).all()
        assert not dones.terminated.any()
        assert not dones.truncated[~ended].any()
        played_on += (ended & ~dones.truncated).sum()
    assert 0 < played_on < 25


def test_in_a_third_of_the_attempts_the_other_car_is_not_driven_and_none_of_those_plays_on():
    unopposed, in_goal = [], []
    for matches, marks, dones, _ in steps_of(game_with({"mine:blink": 0.9}), 16, 54):
        assert matches.present[marks | ~marks.any(axis=1, keepdims=True)].all()
        ended, alone = marks.any(axis=1) & (matches.age >= 24), ~matches.present.all(axis=1)
        assert dones.truncated[ended & alone].all()
        unopposed += alone[ended].tolist()
        in_goal += (abs(matches.state.cars.position[ended & alone, :, 1]) > 5200).any(1).tolist()
    assert (np.mean(unopposed), np.mean(in_goal)) == approx((1 / 3, 1 / 2), abs=0.13)


def test_the_scoreboard_does_not_give_a_drill_away():
    state = game_with({"saves": 1}, mid_game=True).episodes("1v1", 20, 0, 0).state
    assert state.score.any()
    assert state.seconds_left.std() > 30


def test_in_a_large_batch_attempts_are_cut_off_together():
    game = game_with({"recovery": 0.9})
    cuts = [dones.truncated.sum() for _, _, dones, _ in steps_of(game, 200, 40)]
    assert min(filter(None, cuts)) >= 12


def test_an_attempt_that_waits_to_be_cut_off_does_not_count_as_an_episode():
    stats = MetricsAccumulator()
    list(steps_of(game_with({"recovery": 0.9}), 200, 40, stats))
    assert stats.sums["success/recovery"][1] > 100
    assert not {"game/episode_steps", "game/episode_seconds"} & stats.summary().keys()


def test_with_no_matches_an_attempt_is_a_whole_episode():
    *_, (_, _, dones, _) = steps_of(game_with({"mine:blink": 1}), 8, 3)
    assert dones.terminated.all()


def test_the_endings_of_matches_do_not_cut_a_drill_short():
    game = game_with({"recovery": 1}, endings={"time_limit_seconds": 0.1})
    assert not any(dones.truncated.any() for _, _, dones, _ in steps_of(game, 4, 5))


@pytest.mark.parametrize(
    ("entry", "low", "high"), [(1, 1350, 1850), ({"weight": 1, "difficulty": 0.1}, 1100, 1100)]
)
def test_attempts_lie_around_the_difficulty_unless_it_is_fixed(entry, low, high):
    game = game_with({"mine:blink": entry})
    *_, (matches, *_) = steps_of(game, 100, 4, difficulties={"mine:blink": 0.6})
    places = abs(matches.state.ball.position[:, 0])
    assert (places.min(), places.max()) == approx((low, high), abs=30)


@pytest.mark.parametrize("mode", ["1v1", "1v0"])
def test_a_drill_can_start_from_a_file_of_whole_matches_or_of_one_car(mode):
    STARTS["near_ball"](saved := State.blank(3, teams_of(mode)), np.random.default_rng(0))
    save_states("mine.npz", saved)
    game = game_with({"saves": {"weight": 1, "start": "mine.npz"}})
    cars = game.episodes("1v1", 30, 0, 0).state.cars
    assert game.settings.files == ["mine.npz"]
    for mine, known in ((cars.drill > 0, True), (cars.drill == 0, mode == "1v1")):
        assert np.isin(abs(cars.position[mine, 0]), abs(saved.cars.position[..., 0])).all() == known


def test_drills_can_change_in_the_middle_of_an_attempt():
    matches = game_with({"aerials": 0.5, "saves": 0.5}).episodes("1v1", 8, 0, 0)
    saving = matches.state.cars.drill == number_of("saves")
    matches.configure(game_with({"walls": 0.5, "saves": 0.5}).settings)
    assert ((matches.state.cars.drill > 0) == saving).all()
    matches.reset(~saving.any(axis=1), 0)
    assert (matches.state.cars.drill == number_of("walls")).sum() == 4


@pytest.mark.parametrize(
    ("drills", "problem"),
    [
        ({"aerial": 0.1}, "Did you mean aerials"),
        ({"aerials": 25}, "add up to 25"),
        ({"aerials": 0.6, "saves": [[0, 0], [9, 0.5]]}, "add up to 1.1 at step 9"),
        ({"aerials": -0.1}, "cannot be negative"),
        ({"aerials": {"weight": 0.1, "secs": 1}}, "Did you mean seconds"),
        ({"aerials": {"weight": 0.1, "difficulty": 2}}, "aerials, difficulty"),
        ({"aerials": {"weight": 0.1, "start": "wall"}}, "expected a file of states"),
        ({"aerials": {"weight": 0.1, "rewards": {"sucess": 1}}}, "Did you mean success"),
        ({"mine:short": 0.1}, "must be a scrim.rocket.Drill"),
        ({"mine:stare": {"weight": 0.1, "difficulty": 0.5}}, "takes no difficulty"),
        ({"mine:wrong": 1}, "success of the drill mine:wrong gave shape"),
        ({"mine:unpaid": 1}, "Did you mean touch"),
    ],
)
def test_a_mistake_is_named(drills, problem):
    with pytest.raises(UserError, match=problem):
        list(steps_of(RocketLeague(check({"game": {"drills": drills}}, "test").game), 4, 1))


def test_the_actor_cannot_be_shown_the_drill():
    with pytest.raises(UserError, match="for the critic alone"):
        check({"game": {"observation_extras": ["drill"]}}, "test")


def test_every_learners_critic_sees_the_drills_whatever_its_own_extras():
    learners = {"plain": {}, "nosy": {"game": {"critic_extras": ["opponent"]}}}
    config = check({"game": {"drills": {"saves": 0.1}}, "learners": learners}, "test")
    extras = [own.game.critic_extras for own in config.each_learner().values()]
    assert extras == [["drill"], ["opponent", "drill"]]
