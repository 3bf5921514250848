"""Given the same weights and random draws, both ways of running the networks agree."""

import contextlib
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from scrim.games.rocket.matches import RocketMatches
from scrim.runs.request import Request
from scrim.runs.setup import open_run
from scrim.workers.inference.client import InferenceClient
from scrim.workers.inference.sampler import LearnerInferenceSampler
from scrim.workers.inference.worker import LaneWorker
from scrim.workers.messages import RolloutRequest
from scrim.workers.worker import Worker, WorkerConfig
from tests.running import SMALL

EXAMPLES = Path(__file__).parents[3] / "examples"
CASES = {
    "masks, the mirror, the critic's extras, mixed modes and past selves": (
        "starter",
        {"game.action_masks": True, "game.modes": {"1v1": 1, "2v2": 1}, "league.past_share": 0.5}
        | {"game.critic_extras": ["opponent"]},
    ),
    "several learners": (
        "duel",
        {"learners.blue.game": {"tick_skip": 4, "actions": "continuous"}, "ppo.batch_steps": 64},
    ),
    "attention": (
        "starter",
        {
            "game.observation": "entities",
            "game.observation_extras": [],
            "game.actions": "multi_discrete",
            "policy.network": "attention",
        },
    ),
    "pixels": ("tanks-pixels", {}),
    "a user's network": (EXAMPLES / "network" / "residual.toml", {}),
    "a user's reward": (EXAMPLES / "reward" / "dribbler.toml", {}),
}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


@contextlib.contextmanager
def opened(folder, source, settings):
    small = {k: v for k, v in SMALL.items() if "endings" not in k or "tanks" not in str(source)}
    fixed = {"ppo.precision": "float32", "workers.count": 1, "workers.inference": "learner"}
    with open_run(Request(source, folder, list((small | fixed | settings).items())), print) as run:
        yield run


def flat(network):
    return parameters_to_vector(network.parameters()).detach().cpu()


def compare(tmp_path, source, settings, lane_bytes=None):
    """Gives the segments that came through the learner's process."""
    with (
        opened(tmp_path / "a", source, settings) as a,
        opened(tmp_path / "b", source, settings) as b,
    ):
        config = WorkerConfig(a.config, 16, a.folder.pool)
        actors = {name: learner.ppo.actor for name, learner in b.learners.items()}
        device = next(iter(b.learners.values())).ppo.device
        server = LearnerInferenceSampler(
            b.config, b.sizes, b.folder.pool, None, print, actors, device
        ).server
        lane, turn, found = server.connect(0), threading.Lock(), []
        client = InferenceClient(replace(lane, end=lane_bytes or lane.end), turn)
        local, light = (
            Worker(config, [1], lambda: None),
            LaneWorker(config, [1], lambda: None, client),
        )
        with server.running(pytest.fail), turn:
            for _ in range(4):
                weights = {name: learner.weights() for name, learner in a.learners.items()}
                request = RolloutRequest(0, weights, a.league.plan())
                wanted, results = local.collect(request), light.collect(request)
                server.add_observations(0, results)
                pairs = zip(wanted, results, strict=True)
                for expected, name, segment in [
                    (first, *item) for first, second in pairs for item in second.segments.items()
                ]:
                    found.append(segment)
                    for key, array in expected.segments[name].arrays().items():
                        ours = torch.as_tensor(getattr(segment, key)).cpu()
                        np.testing.assert_allclose(ours, array, atol=2e-3, err_msg=key)
                    ppos = a.learners[name].ppo, b.learners[name].ppo
                    before = flat(ppos[0].actor)
                    for ppo, given in zip(ppos, (expected.segments[name], segment), strict=True):
                        ppo.update([given], 0)
                    # Adam magnifies rounding in a gradient near 0, so single weights may differ.
                    first, second = (flat(ppo.actor) for ppo in ppos)
                    assert (first - second).norm() <= 0.005 * (first - before).norm()
                    ppos[1].actor.load_state_dict(ppos[0].actor.state_dict())
                    server.refresh(name)
        return found


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", CASES)
def test_both_paths_give_the_same_experience_and_update(tmp_path, case, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    source, settings = CASES[case]
    compare(tmp_path, source, settings | {"ppo.device": device, "ppo.actor_lr": 1e-3})


@pytest.mark.parametrize("device", DEVICES)
def test_the_communitys_bots_play_and_teach_alike_through_a_narrow_lane(tmp_path, shared, device):
    necto, nexto, element = (
        f"{name}:{shared / 'opponents' / name}.safetensors"
        for name in ("necto", "nexto", "element")
    )
    settings = {"league.opponents": {necto: 0.4, element: 0.4}, "league.past_share": 0}
    settings |= {"ppo.teachers": {nexto: 0.1}, "ppo.device": device}
    segments = compare(tmp_path, "starter", settings, lane_bytes=20_000)
    assert segments[0].teacher_probs.shape[1] == 90
    assert not segments[0].valid.all()


def test_a_broken_match_leaves_the_observations_on_the_device_too(tmp_path, monkeypatch):
    step = RocketMatches.step

    def failing(matches, ticks):
        step(matches, ticks)
        if matches.age[0] == 32:
            matches.state.ball.position[0] = np.nan

    monkeypatch.setattr(RocketMatches, "step", failing)
    assert not compare(tmp_path, "starter", {})[0].kept.all()
