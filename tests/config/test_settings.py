import re

import pytest

from scrim.config.loading import PRESETS, assigned, assignment, read
from scrim.config.validation import check
from scrim.config.writing import as_toml
from scrim.errors import UserError

CLEAN = """extends = "starter"
# déjà vu
[game]
hitbox = "plank"
[ppo]
iteration_steps = 1000000
scale_rewards = false
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (path := tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return check(read(path), path.name)

    return load


def starter_with(*assignments):
    return check(assigned(read("starter"), map(assignment, assignments)), "starter")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_written_out_reads_back_the_same(preset, load):
    config = check(read(preset), preset)
    assert load(as_toml(config)) == config


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_another_encoding_is_refused_with_the_way_out(load, encoding):
    with pytest.raises(UserError, match="Save it as UTF-8"):
        load(CLEAN, encoding)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, encoding):
    assert load(CLEAN.replace("\n", "\r\n"), encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1000000", "1e6"),
        ("1000000", '" 1_000_000 "'),
        ("[ppo]", "[ PPO ]  "),
        ("iteration_steps", "Iteration-Steps"),
        ('"plank"', '" Plank"'),
        ('"starter"', '"Starter "'),
        ("false", "False"),
        (" = ", "\u00a0=\t"),
    ],
)
def test_files_as_people_type_them(load, old, new):
    assert load(CLEAN.replace(old, new)) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[ppo]\nepocs = 2", "no setting ppo.epocs. Did you mean ppo.epochs?"),
        ("epochs = 2", "Did you mean ppo.epochs?"),
        ("[game.rewards]\ngaol = 1", "Did you mean goal?"),
        ("[ppo]\nepochs = 1.5", "ppo.epochs: expected a whole number"),
        ("[ppo]\nactor_lr = nan", "ppo.actor_lr: expected a number"),
        ("[ppo]\nactor_lr = [[5, 1], [2, 0]]", "must rise"),
        ("[ppo]\nentropy = 0,01", "decimal point"),
        ("[ppo]\ngamma = 0.9\nhalf_life_seconds = 2", "not both"),
        ("[ppo]\nepochs = 1\nEpochs = 2", "given twice"),
        ("[game]\nhitbox = plank", "Text needs quotes"),
        ("[game.modes]\n5v5 = 1", "no mode '5v5'"),
        ("[game.modes]\n1v1 = [[0, 1], [9, 0]]", "at step 9 none is"),
        ('[game]\nmodes.3v3 = 1\nobservation = {name = "default", team_size = 2}', "no room"),
        ('extends = "mine.toml"', "circle"),
        ("format = 99", "Upgrade Scrim"),
        pytest.param("a = " + "[" * 5000, "nests too deeply", id="deep"),
        pytest.param("#" * 300_000, "over the limit", id="long"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(text)


def test_a_legacy_encoding_is_named_with_its_line(load):
    with pytest.raises(UserError, match="line 2: this is not UTF-8"):
        load(CLEAN, "cp1252")


def test_set_changes_one_key_and_a_table_replaces_the_one_there():
    assert starter_with("game.rewards.touch=2").game.rewards.keys() > {"touch", "goal"}
    assert starter_with("game.rewards={touch=2}").game.rewards == {"touch": 2}
    assert starter_with("game.hitbox=merc").game.hitbox == "merc"


def test_a_half_life_replaces_an_inherited_gamma():
    ppo = starter_with("ppo.half_life_seconds=3").ppo
    assert (ppo.gamma, ppo.half_life_seconds) == (None, 3)


def test_the_observation_is_padded_to_the_largest_mode():
    assert starter_with("game.modes.3v2=1").game.observation.team_size == 3


def test_a_users_strings_and_option_names_arrive_as_typed(load):
    config = load(
        """[GAME.observation]
K = 3
Name = "mine:sight"
Mirror = { Weight = [True, False] }
args = "render=True, fps=30\u00a0" # x=True
[policy]
network = "mine:Net"
options = { Args = 'a=False}', Flag = False }
"""
    )
    assert config.game.observation.model_extra == {
        "K": 3,
        "Mirror": {"Weight": [True, False]},
        "args": "render=True, fps=30\u00a0",
    }
    assert config.policy.options == {"Args": "a=False}", "Flag": False}


def test_set_keeps_options_as_typed_and_leaves_the_others_alone():
    config = starter_with(
        "game.observation.name=mine:sight",
        "game.observation.Team_Size=3",
        "policy.options={name='a', gamma=1}",
        "policy.options.name=b",
        "policy.options.half_life_seconds=False",
    )
    assert config.game.observation.model_extra == {"Team_Size": 3}
    assert config.policy.options == {"name": "b", "gamma": 1, "half_life_seconds": False}
    assert starter_with("game.observation.Team_Size=3").game.observation.team_size == 3


@pytest.mark.parametrize(
    ("change", "masks"),
    [
        ("game.observation.mirror=false", True),
        ("game.actions=continuous", False),
        ("game.observation.name=default", False),
    ],
)
def test_a_presets_masks_go_with_its_own_observation_and_actions(change, masks):
    assert starter_with(change).game.action_masks is masks
