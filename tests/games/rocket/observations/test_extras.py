from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from scrim import UserError
from scrim.games.rocket import field
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.mirror import mirror_image
from scrim.games.rocket.observations.extras import LENGTH, ball_prediction, opponent, pads
from scrim.games.rocket.settings import RocketSettings
from scrim.rocket import State, built_in_observation, norm
from tests.export.exporting import export, saved_policy

STOCK = "rlgym.rocket_league.obs_builders:DefaultObs"
MINE = """
import numpy as np
from scrim.rocket import built_in_observation, dot

def sides(state):
    x = state.cars.position[..., 0] * state.attack
    close = dot(state.to_ball, state.cars.right) * (dot(state.to_ball, state.to_ball) < 400**2)
    return np.stack([4096 - x, state.cars.boost, x, 4096 + x, close], axis=-1) / 1000

def lopsided(state):
    return state.cars.position[..., 0] > 1000

def by_mode(state):
    return np.zeros((*state.cars.boost.shape, len(state.teams)))

def several(state):
    return {"a": state.cars.boost, "b": state.cars.boost}

def named_pads(state):
    return {"pads": state.team_pads}

class EarlierSteer:
    steer = 0

    def reset(self, state, which):
        self.steer = np.where(which[:, None], 0 * state.cars.boost, self.steer)

    def __call__(self, state):
        earlier, self.steer = self.steer, state.cars.controls[..., 1].copy()
        return earlier

default = built_in_observation("default", team_size=1)

def longer(state):
    return np.concatenate([default(state), state.cars.boost[..., None]], axis=-1)
"""


@pytest.fixture(autouse=True)
def mine(own_folders):
    Path("mine.py").write_text(MINE)


def game_with(*extras, **settings):
    settings = {"observation": {"mirror": True}, "starts": {"random": 1}} | settings
    return RocketLeague(RocketSettings(observation_extras=extras, **settings))


def test_each_team_is_told_where_a_thrown_ball_will_be():
    state = State.blank(1, np.arange(2))
    state.ball.position, state.ball.velocity = (0, 0, 1500), (1000, 0, 0)
    state.cars.position[0, 1] = 0, 500, 17
    blue, orange = ball_prediction(state)[0]
    assert blue[6:9] * LENGTH == approx([985, 0, 1500 - 325 - 17], abs=1)  # after a second
    assert orange[6:9] * LENGTH == approx([985, -500, 1500 - 325 - 17], abs=1)
    assert blue[12:15] * LENGTH == approx([1939, 0, 200], abs=1)
    assert orange[12:15] == approx(blue[12:15] * [-1, -1, 1])
    assert 2 * blue[15] == approx(2.08, abs=0.01)


def test_pads_come_nearest_first_and_one_that_is_gone_gives_way():
    state = State.blank(3, np.arange(1))
    state.cars.position[:, 0, :2] = 3000, 100
    state.pads[:, norm(field.PAD_POSITIONS - [3584, 0, 73]).argmin()] = 0, 1, 8
    seen = pads(state)[:, 0]
    places = seen[:, :12].reshape(3, 4, 3)[..., :2] * LENGTH + [3000, 100]
    due = [[3584, 0], [3072, 4096], [2048, 1036], [2048, -1036]]
    assert places[:2] == approx(np.array([due, due]), abs=5)
    assert places[2, :2] == approx(np.array([[3072, 4096], [3072, -4096]]), abs=5)
    assert seen[:, 12] == approx([0, 0.1, 0])


@pytest.mark.parametrize("delay", [0, 8])
def test_previous_actions_are_the_last_decisions(engine, delay):
    game = game_with("previous_actions", engine=engine, action_delay=delay)
    matches, actions = game.episodes("1v1", 1, 0, 0), np.array([5, 77])
    game.control(matches, np.arange(2), actions)
    assert not game.observe(matches)[:, -8:].any()
    matches.step(8)
    assert game.observe(matches)[:, -8:] == approx(game.controller.controls(actions))


def test_the_opponent_is_the_nearest_one_and_zero_where_there_is_none():
    state = State.blank(1, np.array([0, 0, 1, 1]))
    state.cars.position[0, :, 1] = 0, 2000, 500, 1600
    state.cars.controls[0, :, 0] = 0.1, 0.2, 0.3, 0.4
    assert opponent(state)[0, :, 8] == approx([0.3, 0.4, 0.1, 0.2])
    assert not opponent(State.blank(1, np.zeros(2, int))).any()


def test_the_mirror_works_out_the_sides_of_a_users_extras():
    game = game_with("mine:sides", "pads", "mine:EarlierSteer")
    reflection = game.observation_space.mirror.inputs
    assert reflection.order[79:84] == (82, 80, 81, 79, 83)
    assert (*reflection.signs[79:84], reflection.signs[-1]) == (1, 1, -1, 1, -1, -1)
    game = game_with("mine:sides", "pads")
    state, reflection = game.episodes("1v1", 20, 0, 0).state, game.observation_space.mirror.inputs
    seen, image = (game.observe_states("1v1", s.data) for s in (state, mirror_image(state)))
    assert seen[:, reflection.order] * reflection.signs == approx(image, abs=1e-5)


def test_a_users_extra_keeps_a_memory_and_so_cannot_be_sent_as_states():
    game = game_with("mine:EarlierSteer", actions="continuous")
    matches, seen = game.episodes("1v1", 1, 0, 0), []
    for steer in (0.25, 0.5, 0.75, 1):
        seen.append(game.observe(matches)[0, -1])
        game.control(matches, np.arange(2), np.full((2, 8), steer))
        matches.step(8)
    assert seen == [0, 0, 0.25, 0.5]
    assert "mine:EarlierSteer" in game.why_not_states


@pytest.mark.parametrize(
    ("extra", "settings", "message"),
    [
        ("mine:lopsided", {}, "extra mine:lopsided does not suit game.observation.mirror"),
        ("mine:by_mode", {"modes": {"1v1": 1, "2v2": 1}}, "extra mine:by_mode .* largest mode"),
        ("mine:several", {}, "extra mine:several gave several arrays"),
        ("mine:EarlierSteer", {"observation": STOCK}, "cannot be added to an RLGym observation"),
        ("pads", {"observation": "mine:named_pads"}, "array named pads"),
    ],
)
def test_an_extra_that_cannot_work_is_named(extra, settings, message):
    with pytest.raises(UserError, match=message):
        game_with(extra, **settings)


def test_a_users_observation_can_call_a_built_in_one():
    own, default = (game_with(observation=name) for name in ("mine:longer", "default"))
    matches = own.episodes("1v1", 3, 0, 0)
    assert (own.observe(matches)[:, :-1] == default.observe(matches)).all()
    with pytest.raises(UserError, match="does not fit 2v2"):
        own.require_mode("2v2")
    with pytest.raises(ValueError, match="no mirror"):
        built_in_observation(mirror=True)


def test_an_exported_bot_takes_a_users_extra_along_and_not_the_critics(cli):
    Path("secret.py").write_text("def boost(state):\n    return state.cars.boost")
    saved_policy({"observation_extras": ["mine:sides"], "critic_extras": ["secret:boost"]})
    Path("secret.py").unlink()
    export(cli, "rlbot", "bot")  # it starts the bot from its folder
    assert {"mine.py", "secret.py"} & {file.name for file in Path("bot").rglob("*")} == {"mine.py"}
