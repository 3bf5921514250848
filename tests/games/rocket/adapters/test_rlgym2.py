import numpy as np
import pytest

from scrim.errors import UserError
from scrim.games.registry import game_settings, open_game
from scrim.metrics import MetricsAccumulator
from tests.games.rocket.adapters import theirs

THEIRS = theirs.__name__
TOOLS = "rlgym_tools.rocket_league"
SCOREBOARD = f"{TOOLS}.shared_info_providers.scoreboard_provider:ScoreboardProvider"


def game_of(**settings):
    return open_game(game_settings(settings))


def rewards_of(game, matches, manager=None):
    manager = manager or game.reward_manager(matches)
    matches.step(game.tick_skip)
    seats = np.ones((matches.count, len(matches.teams)), bool)
    return manager.compute(seats, matches.check_done(), 0, MetricsAccumulator())


@pytest.mark.parametrize("late", [0, 7])
def test_an_environments_parts_play_as_they_do_in_rlgym(late):
    """Its parser reads the state and may change controls in mid-step, its mutators change the
    rules, and all its parts talk through shared_info."""
    name = f"{THEIRS}:environment"
    part = {"name": name, "late": late}
    game = game_of(
        engine="python",
        observation=part,
        actions=part,
        starts={name: 1},
        rewards={name: 1},
        endings={"ends": [name], "cuts": [name]},
    )
    env, rng = theirs.environment(late), np.random.default_rng(0)
    matches, seats = game.episodes("1v1", 2, 0, 0), np.ones((2, 2), bool)
    manager, seen, episodes = game.reward_manager(matches), env.reset(), 0
    while episodes < 2:
        np.testing.assert_allclose(game.observe(matches)[2:], list(seen.values()), atol=2e-3)
        actions = rng.integers(90, size=4)
        game.control(matches, np.array([0, 2]), actions[::2])  # as two players would
        game.control(matches, np.array([1, 3]), actions[1::2])
        matches.step(8)
        dones = matches.check_done()
        paid = manager.compute(seats, dones, 0, MetricsAccumulator())
        seen, rewards, _, cut_off = env.step(dict(zip(env.agents, actions[2:, None], strict=True)))
        assert paid[1].tolist() == list(rewards.values())
        assert dones.truncated[1] == any(cut_off.values())
        if dones.truncated[1]:
            last = game.observe(matches, np.array([False, True]))
            np.testing.assert_allclose(last, list(seen.values()), atol=2e-3)
            matches.reset(dones.over, 0)
            manager.reset(dones.over)
            seen, episodes = env.reset(), episodes + 1


def test_a_guest_keeps_its_own_clock_and_a_look_between_decisions_leaves_no_mark():
    name = f"{THEIRS}:environment"
    guest, matches = game_of(observation=name, actions=name), game_of().full_games("1v1", 2, 0)
    steps = []
    for ticks in (4, 4, 24):
        guest.observe(matches)
        matches.step(ticks)
        steps.append(guest.observe(matches)[0, -1])
    assert steps == [0, 1, 4]


def test_a_teachers_builder_hears_what_the_student_did():
    name, student = f"{THEIRS}:environment", game_of()
    teacher, matches = game_of(observation=name, actions=name), student.episodes("1v1", 1, 0, 0)
    teacher.observe(matches)
    student.control(matches, np.arange(2), actions := np.array([16, 20]))
    matches.step(8)
    assert (teacher.observe(matches)[:, -9:-1] == student.controller.controls(actions)).all()


def test_what_a_mutator_leaves_in_shared_info_is_its_own_matchs():
    game = game_of(starts={f"{THEIRS}:drill": 1}, rewards={f"{THEIRS}:Shared": 1})
    matches = game.episodes("1v1", 4, 0, 0)
    placed = matches.state.ball.position[:, 0].round()
    assert len(set(placed)) == 4, "the copies draw different numbers"
    assert (rewards_of(game, matches) == placed[:, None]).all()


@pytest.mark.parametrize(("start", "seconds"), [(f"{THEIRS}:any_teams", 100), ("kickoff", 300)])
def test_the_scoreboard_is_filled_in_by_a_mutator_or_else_from_the_game(start, seconds):
    rewards = {f"{THEIRS}:Shared": {"weight": 1, "key": "scoreboard"}}
    game = game_of(modes={"2v1": 1}, starts={start: 1}, rewards=rewards, shared_info=SCOREBOARD)
    matches = game.episodes("2v1", 6, 0, 0)
    assert (abs(matches.state.cars.position[..., 1]) > 2000).all()
    assert rewards_of(game, matches) == pytest.approx(np.full((6, 3), seconds), abs=0.1)


def test_a_mutator_that_only_sets_hitboxes_gets_a_kickoff(engine):
    start = {
        f"{TOOLS}.state_mutators.hitbox_mutator:HitboxMutator": {"weight": 1, "hitbox_type": 2}
    }
    cars = game_of(engine=engine, starts=start).episodes("1v1", 2, 0, 0).state.cars
    assert (cars.hitbox == 2).all() and (abs(cars.position[..., 1]) > 2000).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"actions": f"{THEIRS}:repeated"}, "4 ticks, and game.tick_skip is 8"),
        ({"actions": f"{THEIRS}:drill"}, "Drill, which is no action parser"),
        ({"rewards": {f"{THEIRS}:drill": {"weight": 1, "x": 1}}}, "takes no options"),
        ({"rewards": {f"{THEIRS}:Shared": 1}}, r"Shared failed: KeyError: 'drill'\n.*theirs.py"),
        ({"shared_info": "scrim.rocket:norm", "rewards": {f"{THEIRS}:Shared": 1}}, "no provider"),
        (
            {"starts": {f"{THEIRS}:any_teams": 1}, "modes": {"3v3": 1}, "shared_info": SCOREBOARD},
            "cars of 1v1 or 2v1, and game.modes asks for 3v3",
        ),
        ({"starts": {f"{THEIRS}:Alone": 1}}, "Set game.modes = { 1v0 = 1, 1v1 = 0 }"),
    ],
)
def test_a_part_that_cannot_work_is_named(settings, message):
    with pytest.raises(UserError, match=message):
        game = game_of(**settings)
        rewards_of(game, game.episodes(next(iter(game.modes)), 1, 0, 0))
