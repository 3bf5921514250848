"""The built-in parts, against RLGym's and rlgym-tools' where those have the same."""

import math

import numpy as np
import pytest
from pytest import approx
from rlgym_tools.rocket_league.math.skellam import win_prob
from rlgym_tools.rocket_league.misc.serialize import serialize_replay_frame
from rlgym_tools.rocket_league.replays.replay_frame import ReplayFrame
from rlgym_tools.rocket_league.shared_info_providers.scoreboard_provider import ScoreboardInfo

from scrim import UserError
from scrim.games.rocket.actions import controller, table_90, table_on_levels
from scrim.games.rocket.adapters.states import agents_of, to_rlgym
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.scoreboard import blue_win_probability, mid_game
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.shots import goal_ahead
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.metrics import MetricsAccumulator
from scrim.rocket import State, save_states
from tests.games.rocket.staging import place, scene, staged

TOOLS = "rlgym_tools.rocket_league.reward_functions."


def played(mode="2v2", count=8, steps=40, **settings):
    """A game and its matches, at each step of some wild play."""
    game = RocketLeague(RocketSettings(modes={mode: 1}, starts={"near_ball": 1}, **settings))
    matches, rng = game.episodes(mode, count, 0, 0), np.random.default_rng(0)
    chaser = game.bots()["chaser"].make({}, 0)
    seats = np.arange(count * len(matches.teams))
    for _ in range(steps):
        yield game, matches
        chaser.act(matches, seats)
        wild = seats[rng.random(len(seats)) < 0.25]
        matches.control(wild, rng.choice(table_90(), len(wild)))
        matches.step(8)
        matches.check_done()


def dealt(start, mode="1v1", count=256):
    teams = teams_of(mode)
    return State(
        StartSampler({start: 1.0}, teams, np.random.default_rng(0)).sample(count, 0), teams
    )


SAME_REWARDS = {
    "touch": ("rlgym.rocket_league.reward_functions:TouchReward", {}),
    "speed_toward_ball": (
        f"{TOOLS}velocity_player_to_ball_reward:VelocityPlayerToBallReward",
        {"weight": 15},
    ),
    "boost_kept": (f"{TOOLS}boost_keep_reward:BoostKeepReward", {"weight": 15}),
    "boost_gained": (f"{TOOLS}boost_change_reward:BoostChangeReward", {"lose_weight": 0}),
    "boost_spent": (
        f"{TOOLS}boost_change_reward:BoostChangeReward",
        {"gain_weight": 0, "lose_weight": -1},
    ),
    "wavedash": (f"{TOOLS}wavedash_reward:WavedashReward", {"scale_by_acceleration": False}),
    "touch_strength": (
        f"{TOOLS}advanced_touch_reward:AdvancedTouchReward",
        {"touch_reward": 0, "acceleration_reward": 6000 / 2300},
    ),
}


@pytest.mark.parametrize("ours", SAME_REWARDS)
def test_a_reward_equals_the_stock_one_run_inside_the_same_matches(ours):
    theirs, options = SAME_REWARDS[ours]
    coaches, rewards = [], []
    for _, matches in played(count=12, steps=150 if ours == "wavedash" else 40):
        if coaches:
            seats = np.ones((12, 4), bool)
            rewards.append(
                [
                    reward_manager.compute(seats, None, 0, MetricsAccumulator())
                    for reward_manager in coaches
                ]
            )
        else:
            tables = {ours: 1}, {theirs: {"weight": 1} | options}
            coaches = [
                RocketLeague(RocketSettings(rewards=t)).reward_manager(matches) for t in tables
            ]
    own, stock = np.moveaxis(rewards, 1, 0)
    assert own.any()
    np.testing.assert_allclose(own, stock.clip(max=1), atol=1e-4)


def test_a_stock_observation_builder_sees_what_the_built_in_one_does():
    stock = {"name": "rlgym.rocket_league.obs_builders:DefaultObs", "zero_padding": 2}
    other = RocketLeague(RocketSettings(modes={"2v2": 1}, observation=stock))
    for game, matches in played(count=2, observation="default"):
        np.testing.assert_allclose(other.observe(matches), game.observe(matches), atol=1e-5)
    assert "match by match" in other.describe()


def test_a_stock_mutator_places_the_cars():
    state = dealt("rlgym.rocket_league.state_mutators:KickoffMutator", "2v2")
    assert set(abs(state.cars.position[..., 1]).ravel()) == {2560, 3840, 4608}
    assert (state.cars.forward[..., 1] * state.attack > 0.7).all()


def rlgym_1(name, state, seat):
    """One car's observation, spelled out from RLGym's own mirrored state."""
    theirs, agents = to_rlgym(state)[0], agents_of(state.teams)
    orange, padded = bool(state.teams[seat]), name == "rlgym1_padded"
    ball = theirs.inverted_ball if orange else theirs.ball
    pads = theirs.inverted_boost_pad_timers if orange else theirs.boost_pad_timers
    row = [ball.position / 2300, ball.linear_velocity / 2300, ball.angular_velocity / math.pi]
    row += [state.cars.controls[0, seat], pads == 0]
    cars = [theirs.cars[agent] for agent in agents]
    me = cars[seat].inverted_physics if orange else cars[seat].physics
    mates = [car for car in cars if car.is_orange == orange and car is not cars[seat]]
    for team in ([cars[seat], *mates], [car for car in cars if car.is_orange != orange]):
        for car in team:
            own, advanced = (
                car.inverted_physics if orange else car.physics,
                name != "rlgym1_default",
            )
            where, speed = own.position / 2300, own.linear_velocity / 2300
            row += [ball.position / 2300 - where, ball.linear_velocity / 2300 - speed] * advanced
            row += [where, own.forward, own.up, speed, own.angular_velocity / math.pi]
            row += [[car.boost_amount / 100, car.on_ground, car.has_flip, car.is_demoed]]
            row += [[not car.has_jumped]] * padded
            if advanced and car is not cars[seat]:
                row += [where - me.position / 2300, speed - me.linear_velocity / 2300]
        row += [np.zeros(32)] * ((3 - len(team)) * padded)
    return np.concatenate(row)


@pytest.mark.parametrize(
    ("name", "mode", "size"),
    [
        ("rlgym1_default", "1v1", 89),
        ("rlgym1_default", "2v2", 127),
        ("rlgym1_advanced", "1v1", 107),
        ("rlgym1_padded", "2v1", 237),
    ],
)
def test_rlgym_1s_observations(name, mode, size):
    for game, matches in played(mode, count=1, observation=name):
        expected = [rlgym_1(name, matches.state, seat) for seat in range(len(matches.teams))]
        np.testing.assert_allclose(game.observe(matches), expected, atol=1e-5)
    assert game.observation_space.size == size


@pytest.mark.parametrize(("mode", "others"), [("1v0", 0), ("1v1", 1), ("4v4", 7)])
def test_entities_serve_any_team_size(mode, others):
    game = RocketLeague(RocketSettings(observation="entities"))
    parts = game.observation_space.split(game.observe(game.episodes(mode, 2, 0, 0)))
    assert (parts["present"].sum(axis=1) == others).all()
    assert (parts["entities"].any(axis=2) == parts["present"]).all()


def test_the_tables():
    assert table_on_levels(*[(-1, 0, 1)] * 3).tolist() == table_90().tolist()
    table = controller("table373").controls(np.arange(373))
    assert len(np.unique(table, axis=0)) == controller("table373").space.outputs == 373
    assert table[-1].tolist() == [0, 1, 0, 0, -1, 1, 0, 0]


@pytest.mark.parametrize(
    ("name", "action", "controls"),
    [
        ("multi_discrete", [2, 0, 1, 2, 0, 1, 0, 1], [1, -1, 0, 1, -1, 1, 0, 1]),
        ("keyboard", [2, 0, 0, 1, 0], [1, -1, 1, -1, 0, 0, 1, 0]),
        ("keyboard", [1, 2, 1, 0, 1], [0, 1, 0, 0, 1, 1, 0, 1]),
        ("continuous", [3, -0.5, 0, 0, 0, 0.1, -0.1, 0], [1, -0.5, 0, 0, 0, 1, 0, 0]),
    ],
)
def test_the_other_controls(name, action, controls):
    assert controller(name).controls(np.array([action])).tolist() == [controls]


def test_masks_rule_out_boost_with_none_and_a_jump_with_no_flip():
    state, table = place(scene(), 0, (0, 900, 800), boost=50), table_90()
    state.cars.has_flipped[0, 0] = 1
    flying, empty = controller("table90").mask(state)[0]
    assert flying.tolist() == (table[:, 5] == 0).tolist()
    assert not table[empty, 6].any()
    assert table[empty, 5].any()


@pytest.mark.parametrize("start", STARTS)
def test_every_start_is_playable_on_the_field(start):
    state = dealt(start, "3v3", 32)
    matches = staged(state)
    matches.step(60)
    assert not matches.check_done().broken.any()
    assert (abs(matches.state.cars.position - [0, 0, 1022]) < [4096, 6000, 1022]).all()


def test_the_drills_are_what_they_say_for_either_side():
    assert set(goal_ahead(dealt("goalie").ball)) == {-1, 1}
    assert dealt("aerial").ball.position[:, 2].min() >= 600
    wall = dealt("wall").ball
    assert (wall.velocity[:, 0] * np.sign(wall.position[:, 0]) > 1000).all()
    shot = dealt("shot", "0v1")
    assert (shot.to_ball[:, 0, 1] < 0).all()
    assert (dealt("tumbling", "1v0").cars.boost == 0).mean() == approx(0.7, abs=0.08)


def test_states_from_a_file_of_ours():
    save_states("mine.npz", saved := dealt("random", count=5))
    assert set(map(bytes, dealt("mine.npz").data)) == set(map(bytes, saved.data))
    with pytest.raises(UserError, match="no states of 2v2"):
        dealt("mine.npz", "2v2")


@pytest.mark.parametrize("file", ["frames.npz", "frames.npy"])
def test_states_from_rlgym_tools_replay_frames(file):
    frames, sources = np.zeros((2, 500), np.float32), {}
    for row, mode in zip(frames, ("1v1", "2v2"), strict=True):
        *_, (_, matches) = played(mode, count=1, steps=10)
        theirs, sources[mode] = to_rlgym(matches.state)[0], matches.state
        theirs.cars = dict(enumerate(sorted(theirs.cars.values(), key=lambda car: car.is_blue)))
        each = dict.fromkeys(theirs.cars, np.zeros(8)), dict.fromkeys(theirs.cars, 0)
        board = ScoreboardInfo(100, 0, 1, 2, False, False)
        flat = serialize_replay_frame(ReplayFrame(theirs, *each, board, 5, 0, 0))
        row[: len(flat)] = flat
    np.save("frames.npy", frames)
    np.savez_compressed("frames.npz", replay_frames=frames)
    for mode, source in sources.items():
        state = dealt(file, mode, 1)
        assert state.ball.position == approx(source.ball.position)
        for field in ("vectors", "boost", "on_ground", "has_flip", "jump_time"):
            assert getattr(state.cars, field) == approx(getattr(source.cars, field), abs=1e-4)


@pytest.mark.parametrize("data", [b"", b"text", b"PK\x03\x04 cut short"])
def test_a_file_that_holds_no_states_is_named(tmp_path, data):
    (tmp_path / "bad.npz").write_bytes(data)
    with pytest.raises(UserError, match=r"bad\.npz cannot be read as start states"):
        dealt("bad.npz")


@pytest.mark.parametrize(("seconds", "lead"), [(200, 1), (30, -2), (250, 0), (100, 4)])
def test_win_probability_is_close_to_rlgym_tools(seconds, lead):
    state = scene()
    state.seconds_left, state.score = seconds, [5 + lead, 5]
    assert blue_win_probability(state)[0] == approx(win_prob(2, seconds, lead), abs=1e-3)


def test_mid_game_starts_and_the_scoreboard_that_cars_see():
    mid_game(state := State.blank(4000, teams_of("1v1")), np.random.default_rng(0))
    assert (state.overtime > 0).mean() == approx(0.128, abs=0.02)  # two Poisson(5) draws tie
    assert state.score.sum() / (300 - state.seconds_left).sum() == approx(2 / 60, rel=0.05)
    game = RocketLeague(RocketSettings(mid_game=True, observation_extras=["scoreboard"]))
    matches = game.episodes("1v1", 1, 0, 0)
    state = scene(ball=(10, 10, 100))
    state.score, state.seconds_left = [1, 3], 0
    matches.load(np.ones(1, bool), state.data)
    assert game.observe(matches)[:, -3:] == approx(np.array([[-0.4, 0, 0], [0.4, 0, 0]]))
    matches.step(8)
    assert matches.check_done().terminated[0]


def test_a_car_that_starts_in_the_air_holds_no_flip_for_ever():
    cars = dealt("random").cars
    flying = cars.on_ground == 0
    assert (cars.has_jumped == flying).all()
    assert 0.4 < cars.has_flip[flying].mean() < 0.8
