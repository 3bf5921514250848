import subprocess
from pathlib import Path

import pytest

from tests.export.exporting import export, saved_policy
from tests.export.rlbot import test_driving
from tests.export.rlbot.test_folder import bare_python, moved

SCRIPT = """
import torch
from rlgym_ppo.util import MetricsLogger, Wrapper

class Logger(MetricsLogger):
    @torch.no_grad()
    def report(self): pass

def make():
    import rlgym_sim
    from rlgym_sim.utils.obs_builders import AdvancedObs
    from rlgym_tools.extra_action_parsers.kbm_act import KBMAction
    return Wrapper(rlgym_sim.make(obs_builder=AdvancedObs(), action_parser=KBMAction()))
"""
TRAINER = """
import torch
class MetricsLogger: pass
class Wrapper:
    def __init__(self, env): self.inner = env
"""
PLAIN = {
    1: "def build_obs(self, player, state, previous_action): return state.ball.position",
    2: "def build_obs(self, agents, state, _): return dict.fromkeys(agents, state.ball.position)",
}
RESET = {1: "def reset(self, state): pass", 2: "def reset(self, agents, state, shared_info): pass"}
DRIVE = """
from pathlib import Path
from scrim.export.rlbot.driver import Driver
from scrim.games.rocket.state import State
import numpy as np
print(Driver.in_folder(Path(), 0.0).controls(State.blank(1, np.arange(2)), 1).shape)
"""


def assert_drives(folder):
    (folder / "drive.py").write_text(DRIVE)
    drive = subprocess.run([*bare_python(folder), "drive.py"], cwd=folder, capture_output=True)
    assert drive.stdout.strip() == b"(1, 8)", drive.stderr.decode()


def test_a_parser_that_reads_the_state_drives_the_bot_as_in_training(cli):
    part = {"name": "tests.games.rocket.adapters.theirs:environment", "late": 3}
    settings = {"observation": part, "actions": part, "modes": {"0v1": 1}}
    test_driving.test_with_no_packet_lost_the_car_drives_as_in_training(cli, settings)


def test_a_training_script_for_rlgym_sim_plays_without_its_trainer(cli, tmp_path_factory):
    Path("train.py").write_text(SCRIPT)
    Path("rlgym_ppo").mkdir()
    Path("rlgym_ppo/util.py").write_text(TRAINER)
    saved_policy({"observation": "train:make", "actions": "train:make"})
    export(cli, "rlbot", "out")
    folder = moved("out", tmp_path_factory)
    assert (folder / "left_out.txt").read_text().split() == ["rlgym_ppo", "torch"]
    assert "rlgym" not in (folder / "requirements.txt").read_text()
    assert_drives(folder)


@pytest.mark.parametrize("version", [1, 2])
def test_a_builder_that_imports_no_rlgym_still_gets_its_state(cli, tmp_path_factory, version):
    Path(f"plain{version}.py").write_text(f"class Obs:\n  {RESET[version]}\n  {PLAIN[version]}\n")
    saved_policy({"observation": f"plain{version}:Obs"})
    export(cli, "rlbot", "out")
    assert_drives(moved("out", tmp_path_factory))
