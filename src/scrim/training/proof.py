"""Proves a way of computing against plain PyTorch, on this machine and with these networks."""

import json
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from scrim.algorithms.device import Device
from scrim.errors import printable
from scrim.models.actor_critic import ModelSpec
from scrim.training.trial import BEGUN, Job
from scrim.usercode.finder import current_code

PROGRAM = [sys.executable, "-P", "-m", "scrim.training.trial"]
HUNG_SECONDS = 60.0
# The largest gap of each kind: in float32, and in bfloat16. An optimiser magnifies the rounding of
# a small gradient, so steps differ more than gradients do.
LIMITS = {
    "observations": (0.0, 0.0),
    "log-probabilities": (0.01, 0.1),
    "actions": (0.1, 0.5),
    "gradient": (0.1, 0.3),
    "step": (0.4, 0.7),
}


class Verdict(NamedTuple):
    passed: bool | None  # None if the proof could not begin, as with a network from a notebook
    account: str  # the gaps, or what went wrong


_verdicts: dict[str, Verdict] = {}  # a population's process trains many times


def prove(learners: Sequence[tuple[ModelSpec, Device]], inference: bool) -> Verdict:
    """`inference` says whether the learner's process is to run it."""
    ways = {
        repr((spec, own.settings.optimiser, str(own), own.uses_graphs, inference)): (spec, own)
        for spec, own in learners
    }
    if (key := "".join(ways)) not in _verdicts:
        own = [
            (spec, device.settings.model_copy(update={"device": device.torch.type}))
            for spec, device in ways.values()
        ]
        job = Job(own, inference, current_code(), HUNG_SECONDS)
        _verdicts[key] = _run(job, [device.bf16 for _, device in ways.values()])
    return _verdicts[key]


def _run(job: Job, bf16: list[bool]) -> Verdict:
    try:
        done = subprocess.run(
            PROGRAM,
            input=pickle.dumps(job),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"},
            timeout=job.seconds,
            # Out of the reach of Ctrl-C, which would look like a crash.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except subprocess.TimeoutExpired:
        return Verdict(False, f"it had not finished after {job.seconds:g} seconds")
    if done.returncode:
        # The first is the cause, and CUDA follows its own with lines of advice.
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [
            line for line in lines if re.match(r"[\w.]*(Error|Exception): (?!Traceback)", line)
        ]
        crash = f"its process ended with exit code {done.returncode}"
        account = printable(errors[0][:300].rstrip(".")) if errors else crash
        return Verdict(False if BEGUN.encode() in done.stdout else None, account)
    return judge(json.loads(done.stdout.splitlines()[-1]), bf16)


def judge(gaps: Sequence[dict[str, float]], bf16: Sequence[bool]) -> Verdict:
    """From each learner's gaps, and whether it computes in bfloat16."""
    largest: dict[str, float] = {}
    for own, rounded in zip(gaps, bf16, strict=True):
        for name, gap in own.items():
            limit = LIMITS[kind := name.split()[-1]][rounded]
            if not gap <= limit:
                return Verdict(False, f"the gap in its {name} was {gap:.2g}, and may be {limit:g}")
            largest[kind] = max(largest.get(kind, 0), gap)
    shown = [kind for kind in ("log-probabilities", "gradient", "step") if kind in largest]
    return Verdict(True, ", ".join(f"{kind} {largest[kind]:.1g}" for kind in shown))
