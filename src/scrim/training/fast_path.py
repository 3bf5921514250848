"""Keeps a run on the fastest way of computing that gives the right numbers on this machine."""

import time
from collections import defaultdict
from collections.abc import Mapping

import torch

from scrim.algorithms.agreement import TOLERANCE, Agreement
from scrim.errors import ScrimError
from scrim.training import FAST_PATH
from scrim.training.learner import Learner
from scrim.training.proof import prove
from scrim.workers.queue import Rollouts
from scrim.workers.sampler import Sampler


class FastPath:
    def __init__(self, learners: Mapping[str, Learner], sampler: Sampler) -> None:
        self._learners = learners
        self._sampler = sampler
        self._agreements = defaultdict[str, Agreement](Agreement)
        self._trusted_from: dict[str, int] = {}  # the first version since the last step down
        self._warned = False

    def prove(self) -> None:
        """Before the first update: steps down until the proof passes, or nothing needs one."""
        while self._sampler.runs_inference or any(own.ppo.device.cuda for own in self._all):
            started = time.monotonic()
            learners = [(own.ppo.actor.model_spec, own.ppo.device) for own in self._all]
            passed, account = prove(learners, self._sampler.runs_inference)
            if passed:
                took = f"passed its proof in {time.monotonic() - started:.0f} s"
                self._log(f"{self} {took}. Gaps to plain PyTorch: {account}.")
                return
            if passed is None:
                self._log(f"Its proof could not begin: {account}. Each update is still checked.")
                return
            if not self._step_down(f"{self} failed its proof: {account}."):
                raise ScrimError(
                    f"The GPU failed its proof, even in plain float32: {account}. Update NVIDIA's "
                    "driver, or set ppo.device=cpu."
                )

    def check(self, rollouts: Rollouts) -> dict[str, float]:
        """Before each update: takes out the segments that were played wrongly. Gives metrics."""
        name, algorithm = rollouts.learner, self._learners[rollouts.learner].ppo
        first = self._trusted_from.get(name, 0)
        local = [segment for segment in rollouts.local if segment.version >= first]
        try:
            gap = self._agreements[name].gap(algorithm, local)
        except torch.OutOfMemoryError:  # the update will see to that
            gap = None
        if gap is not None and gap > TOLERANCE[algorithm.device.bf16]:
            fault = f"Play and learning disagree on log-probabilities by {gap:.2g}."
            if self._step_down(fault):
                self._trusted_from = {own.name: own.ppo.updates + 1 for own in self._all}
            elif not self._warned:
                self._warned = True
                self._log(f"{fault} Check that your own network depends on its input alone.")
        first = self._trusted_from.get(name, 0)
        suspect = {id(segment) for segment in rollouts.local if segment.version < first}
        rollouts.segments = [own for own in rollouts.segments if id(own) not in suspect]
        return {} if gap is None else {"log_prob_gap": gap}

    def __str__(self) -> str:
        device = self._all[0].ppo.device
        work = "inference and learning" if self._sampler.runs_inference else "learning"
        return f"{work} on {device}{', with CUDA graphs,' * device.uses_graphs}"

    def _step_down(self, fault: str) -> bool:
        """False if there is nothing left to give up."""
        devices = [own.ppo.device for own in self._all]
        if any(device.uses_graphs for device in devices):
            step = "without CUDA graphs"
            for device in devices:
                device.change(cuda_graphs=False)
        elif any(device.bf16 for device in devices):
            step = "in float32"
            for device in devices:
                device.change(precision="float32")
        elif self._sampler.runs_inference:
            step = "with inference in the workers"
            self._sampler.leave_inference_to_workers()
        elif any(own.cuda for own in devices) and all(o.settings.device != "cuda" for o in devices):
            step = "without the GPU"
            self._agreements.clear()
            for own in self._all:
                own.ppo = own.ppo.on_the_cpu()
        else:
            return False
        self._log(f"{fault} Going on {step}.")
        return True

    @property
    def _all(self) -> list[Learner]:
        return list(self._learners.values())

    def _log(self, message: str) -> None:
        self._all[0].ppo.device.warn(FAST_PATH + message[0].lower() + message[1:])
