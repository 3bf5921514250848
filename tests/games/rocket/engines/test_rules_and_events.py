"""The rules that a start sets, and the events that a part can read, on both engines."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from scrim.errors import UserError
from scrim.games.rocket import field
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.starts.files import save_states
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from scrim.rollouts.behaviour import BehaviourPolicy
from scrim.rollouts.collector import Collector
from tests.games.rocket.staging import ONE, hold, place, scene, staged
from tests.toy import Rota

NORTH = np.pi / 2


@pytest.mark.parametrize("gravity", [0, 0.5, -1])
def test_a_starts_gravity_holds_for_its_episode_alone(engine, gravity):
    matches = staged(scene(), engine)
    hold(matches, 300)  # the ball falls asleep, as at a kickoff
    for factor in (gravity, 1):
        state = place(scene(ball=(0, 0, 1000), ball_velocity=(1, 0, 0)), 0, (900, 0, 1000))
        state.gravity = factor
        matches.load(ONE, state.data)
        state = hold(matches, 60)
        due = approx(-factor * field.GRAVITY / 2, abs=5)
        assert (state.ball.velocity[0, 2], state.cars.velocity[0, 0, 2]) == (due, due)


def test_each_match_burns_boost_at_its_own_rate(engine):
    state = place(scene("1v0"), 0, (500, 500, 1500), boost=100).take(np.zeros(3, int))
    state.boost_consumption = [0, 1, 2]
    matches = staged(state, engine)
    matches.control(np.arange(3), np.eye(8)[[6, 6, 6]], 0)
    matches.step(120)
    assert matches.state.cars.boost[:, 0] == approx([100, 66.7, 33.4], abs=0.6)


@pytest.mark.parametrize(("deadzone", "flips"), [(0.5, 1), (0.9, 0)])
def test_the_deadzone_decides_whether_a_little_stick_flips(engine, deadzone, flips):
    state = place(scene("1v0"), 0, (500, 500, 1500))
    state.dodge_deadzone = deadzone
    assert hold(staged(state, engine), 8, jump=1, pitch=0.7).cars.has_flipped[0, 0] == flips


def test_a_car_has_its_starts_hitbox_or_else_that_of_the_settings(engine):
    def ball_after(usual, chosen):
        state = place(scene(), 0, (30, -400), NORTH, 1400)
        matches = staged(state, engine, hitbox=usual)
        state.cars.hitbox[0, 0] = chosen
        matches.load(ONE, state.data)
        assert matches.state.cars.hitbox[0, 1] == field.HITBOXES.index(usual)
        return hold(matches, 40, throttle=1).ball.position[0]

    merc = ball_after("merc", -1)
    assert ball_after("plank", 5) == approx(merc, abs=0.5)
    assert ball_after("merc", 2) != approx(merc, abs=5)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("hitbox", 6, r"hitbox must be one of 0 \(octane\)"),
        ("hitbox", 1.5, "hitbox must be"),
        ("boost_consumption", -1, "boost_consumption must not be negative"),
    ],
)
def test_rules_that_cannot_be_obeyed_are_refused(monkeypatch, name, value, said):
    def odd(state, rng):
        setattr(state.cars if name == "hitbox" else state, name, value)

    monkeypatch.setitem(STARTS, "odd", odd)
    with pytest.raises(UserError, match=f"start odd.*{said}"):
        StartSampler({"odd": 1.0}, np.arange(2), np.random.default_rng(0))


def test_a_file_of_states_keeps_its_rules_and_forgets_events(tmp_path):
    state = scene()
    state.gravity, state.cars.hitbox, state.cars.touch_tick = 0.25, [3, -1], 70
    save_states(path := tmp_path / "moon.npz", state)
    rows = StartSampler({str(path): 1.0}, state.teams, np.random.default_rng(0)).sample(1, 0)
    state.cars.touch_tick = 0
    assert (State(rows, state.teams).data == state.data).all()


def test_a_bump_names_its_maker_its_victim_and_its_tick(engine):
    state = place(place(scene("2v2"), 3, (2000, 0), NORTH, 1400), 1, (2000, 400))
    matches = staged(state, engine)
    before = matches.state.copy()
    state = hold(matches, 40, car=3, throttle=1).since(before)
    assert np.argwhere(state.bumped[0]).tolist() == [[3, 1]]
    assert state.cars.bumps[0].tolist() == [0, 0, 0, 1]
    assert state.cars.bump_tick[0, 3] == approx(26, abs=3)
    assert not state.cars.demolitions.any()


def test_a_demolition_names_its_victim_and_is_no_bump(engine):
    state = place(place(scene(), 0, (2000, 0), NORTH, 2300, boost=100), 1, (2000, 600))
    cars = hold(staged(state, engine), 40, throttle=1, boost=1).cars
    assert (cars.demolitions[0, 0], cars.bump_victim[0, 0], cars.bumps[0, 0]) == (1, 1, 0)


def test_pickups_are_counted_by_size(engine):
    state = place(place(scene(), 0, (3584, -300), NORTH, 1400), 1, (1024, -300), NORTH, 1400)
    cars = hold(staged(state, engine), 40).cars
    assert (cars.large_pads[0].tolist(), cars.small_pads[0].tolist()) == ([1, 0], [0, 1])


def test_the_last_touch_is_known_to_the_tick(engine):
    state = place(place(scene(), 0, (0, -400), NORTH, 1400), 1, (0, 500, 230), -NORTH)
    matches = staged(scene(), engine)
    matches.step(50)  # the arena's own clock is then ahead of the match's
    matches.load(ONE, state.data)
    touches = []
    for _ in range(12):
        assert not hold(matches, 1).touched_last.any()
    for _ in range(100):
        before = matches.state.copy()
        now = hold(matches, 1).since(before)
        if now.touched.any():
            touches.append(int(now.touched[0].argmax()))
            assert (now.touched_last == now.touched).all()
            assert now.seconds_since_touch[0] == 0
            last = now.tick[0]
    assert (touches[0], touches[-1]) == (0, 1)
    assert now.seconds_since_touch[0] == approx((112 - last) / 120)


@pytest.mark.parametrize(
    ("height", "pitch", "roll", "wheels"),
    [
        (17, 0, 0, [1, 1, 1, 1]),
        (300, 0, 0, [0, 0, 0, 0]),
        (40, 0.5, 0, [0, 0, 1, 1]),
        (33, 0, 0.5, [0, 1, 0, 1]),  # leaning to its right
    ],
)
def test_each_wheel_tells_whether_it_touches(engine, height, pitch, roll, wheels):
    state = place(scene("1v0"), 0, (500, 500, height))
    state.cars.axes[0, 0] = attitude(np.array(0.0), pitch, roll)
    assert hold(staged(state, engine), 2).cars.wheels[0, 0].tolist() == wheels


def learners_team(state):
    return state.cars.learner * (1 + state.teams)


def test_a_part_knows_which_cars_are_a_learners():
    rewards = {f"{__name__}:learners_team": 1}
    game = RocketLeague(
        RocketSettings(rewards=rewards, zero_sum=1, endings={"time_limit_seconds": 0.2})
    )
    actor = ModelSpec.of(PolicySettings(actor=[8], critic=[8]), game).networks(0)[0]
    lineups = Rota(("bot", "chaser"), ("chaser", "bot"))
    lineups.player = lambda name: SimpleNamespace(tick_skip=8, act=lambda matches, seats: None)
    behaviours = {"bot": BehaviourPolicy(game=game, actor=actor, gamma=lambda steps: 0.9)}
    matches = game.episodes("1v1", 3, 0, 0)
    segment = Collector(matches, behaviours, lineups, 8, np.random.default_rng(0)).collect(0)["bot"]
    assert (segment.rewards == 1 + segment.valid.nonzero()[1] % 2).all()
