"""The state that a bot rebuilds from packets, against the simulator's own."""

import numpy as np
import pytest
from rlbot import flat

from scrim.export.rlbot.sight import Sight
from scrim.export.rlbot.tracker import Tracker
from scrim.games.rocket.actions import controller, table_90
from scrim.games.rocket.bots.scripted import chaser
from scrim.games.rocket.field import PAD_POSITIONS
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.matches import FullGames
from scrim.games.rocket.observations import NAMES
from scrim.games.rocket.rlbot.packets import Feed, field_info
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from tests.export.rlbot.stadium import Stadium
from tests.games.rocket.staging import place, scene

Phase = flat.MatchPhase
ORDER = [2, 0, 3, 1]  # teams alternate, and keep their own order


def played(engine, drops):
    """The simulator's states with the rebuilt ones. Seat 1 jumps, flips, slides and boosts."""
    match = FullGames(RocketSettings(engine=engine), "2v2", 1, seed=0)
    place(match.state, 2, (3000, 0), boost=50)
    place(match.state, 0, (3000, -600), yaw=np.pi / 2, speed=2300, boost=100)
    match.state.ball.position, match.state.score = (3000, 1500, 93), (3, 1)
    match.load(np.ones(1, bool), match.state.data.copy())
    stadium, tracker = Stadium(match, 1, ORDER, drops, seed=0), Tracker(field_info())
    rng, pairs, held = np.random.default_rng(0), [], np.zeros(8)

    def ask(packet):
        nonlocal held
        if tracker.follow(packet) and tracker.tick % 8 == 0:
            pairs.append((match.state.copy(), tracker.state(packet)))
            held = rng.choice(table_90()) if rng.random() < 0.5 else chaser(match.state)[0, 1]
        return held.tolist()

    for _ in range(1600):
        stadium.tick(ask)
    truth = State(np.concatenate([state.data for state, _ in pairs]), match.teams)
    for event in ("demolished", "has_flipped", "is_jumping", "supersonic", "handbrake", "contacts"):
        assert getattr(truth.cars, event).any(), event
    assert truth.pads.max() > 4
    return pairs


def sight_of(**settings):
    settings = RocketSettings(**settings)
    game = RocketLeague(settings)
    return game, Sight(settings, controller(settings.actions), game.observation_space)


@pytest.mark.parametrize(
    ("engine", "drops", "share"), [("python", 0, 0.99), ("native", 0, 0.97), ("python", 0.05, 0.9)]
)
def test_packets_give_the_observations_of_training(engine, drops, share):
    pairs = played(engine, drops)
    extras = ["scoreboard", "timers", "ball_prediction", "pads"]
    for name in NAMES:
        game, sight = sight_of(
            observation=name, modes={"2v2": 1}, observation_extras=extras, action_masks=True
        )
        due = game.observe_states("2v2", np.concatenate([truth.data for truth, _ in pairs]))[1::4]
        gaps = abs(np.array([sight.observe(state, ORDER.index(1)) for _, state in pairs]) - due)
        # A packet cannot tell a wheel that still touches, nor the input of a tick that was lost.
        assert np.mean(gaps.max(axis=1) < 1e-3) >= share, name
        assert np.mean(gaps < 1e-3) > 0.999, name


def test_counters_of_touches_and_demolitions_rise_with_the_simulators():
    truth, state = played("native", 0)[60]
    for name in ("contacts", "demolitions", "small_pads"):
        due = getattr(truth.cars, name)[0, ORDER] > 0
        assert due.any() and (due == (getattr(state.cars, name)[0] > 0)).all()
    assert (truth.cars.touch_tick[0, ORDER] == state.cars.touch_tick[0]).all()


def packet(state, phase=Phase.Active, frame=0):
    return Feed([""] * len(state.teams)).packet(state, phase, frame)


def but(packet, **changes):
    return flat.GamePacket(**{key: getattr(packet, key) for key in packet.__match_args__} | changes)


def test_only_play_is_counted_and_each_kickoff_starts_anew():
    tracker, state = Tracker(field_info()), scene()
    story = [
        (Phase.Countdown, 100, None),
        (Phase.Kickoff, 400, 0),
        (Phase.Active, 403, 3),
        (Phase.Paused, 404, None),
        (Phase.Active, 9000, 4),
        (Phase.Active, 9000, 4),
        (Phase.GoalScored, 9001, None),
        (Phase.Replay, 9300, None),
        (Phase.Kickoff, 9900, 0),
        (Phase.Active, 9910, 10),
        (Phase.Kickoff, 9911, 0),  # with no countdown
        (Phase.Kickoff, 9912, 1),
        (Phase.Kickoff, 5, 0),  # a new match
        (Phase.Ended, 6, None),
    ]
    for phase, frame, tick in story:
        assert (tracker.tick if tracker.follow(packet(state, phase, frame)) else None) == tick


def test_pads_are_matched_by_position_and_timed_from_the_pickup():
    pads = [flat.BoostPad(flat.Vector3(x, y + 20, 8), x > 0) for x, y, _ in PAD_POSITIONS[[18, 3]]]
    tracker = Tracker(flat.FieldInfo([flat.BoostPad(flat.Vector3(0, 0, 8)), *pads]))
    story = [(0, 1, {18: 10}), (120, 0, {18: 9, 3: 4}), (240, 0, {18: 8, 3: 3})]
    story += [(720, 0, {18: 4, 3: 3})]  # taken again as soon as it was back
    for frame, active, due in story:
        states = [flat.BoostPadState(bool(on), 0.5) for on in (0, 0, active)]
        tracker.follow(shown := but(packet(scene(), frame=frame), boost_pads=states))
        found = tracker.state(shown).pads[0]
        assert {pad: found[pad] for pad in np.flatnonzero(found)} == due


def test_overtime_and_unlimited_time_keep_the_clock_as_training_knows_it():
    tracker = Tracker(field_info())
    for flag, due in [("is_overtime", (0, 1201)), ("is_unlimited_time", (300, 0))]:
        info = flat.MatchInfo(0, 10, match_phase=Phase.Active, **{flag: True})
        shown = but(packet(scene()), match_info=info)
        tracker.follow(shown)
        state = tracker.state(shown)
        assert (state.seconds_left[0], state.overtime[0]) == due


def test_of_larger_teams_the_nearest_cars_are_kept():
    game, sight = sight_of(observation="default")
    crowd = State.blank(1, np.array([1, 0, 0, 1, 0, 0, 0, 1]))
    crowd.cars.position[0, :, 0] = [-50, 900, 700, 0, -300, 2000, 3000, 10]
    duel = State.blank(1, np.array([0, 1]))
    duel.cars.position[0, :, 0] = [-300, 0]
    assert (sight.observe(crowd, 3) == game.observe_states("1v1", duel.data)[1]).all()


def test_a_seat_that_the_observation_needs_filled_holds_a_demolished_car():
    game, sight = sight_of(observation="rlgym1_default", modes={"2v2": 1})
    seen = sight.observe(scene("1v1"), 1)
    assert seen.shape == (game.observation_space.size,)
    assert seen[51:].reshape(4, 19)[:, -1].tolist() == [0, 1, 0, 1]  # me, mate, opponents
