"""The learner across several processes, under `torchrun`.

Rank 0 is the whole run. As an update begins, it gives the others its batch and its training state,
so they cannot drift apart. Every rank then takes the same gradient steps: each works out a share of
each minibatch, and `all_reduce` sums them.
"""

import json
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from scrim.algorithms.batch import Batch
from scrim.algorithms.descent import Descent, Plan
from scrim.algorithms.device import Device
from scrim.algorithms.distillation import critic_loss
from scrim.algorithms.ppo import ppo_loss
from scrim.algorithms.settings import PPOSettings
from scrim.errors import UserError
from scrim.models.actor_critic import ActorCritic, ModelSpec

PATIENCE = timedelta(days=30)  # a run may be paused, or waiting for volunteers
LOSSES = {loss.__name__: loss for loss in (ppo_loss, critic_loss)}


class Ranks:
    def __init__(self) -> None:
        self.rank, self.count = dist.get_rank(), dist.get_world_size()

    def descend(self, descent: Descent, batch: Batch, plan: Plan) -> dict[str, Tensor]:
        """On rank 0: `Descent.run`, with the work shared out."""
        fixed = descent.device.settings.model_dump(include=set(PPOSettings.FIXED))
        learner = [descent.model.actor.model_spec.model_dump(), fixed, descent.loss.__name__]
        columns = {name: [str(c.dtype)[6:], c.shape] for name, c in batch.columns.items()}
        self._tell({"learner": json.dumps(learner), "columns": columns, "plan": asdict(plan)})
        return self._work(descent, batch, plan)

    def follow(self) -> None:
        """On the other ranks: works until rank 0 has finished."""
        for name in ("SIGINT", "SIGTERM"):  # rank 0 decides when to stop, and saves first
            signal.signal(getattr(signal, name), signal.SIG_IGN)
        descents: dict[str, Descent] = {}
        while job := self._tell(None):
            if job["learner"] not in descents:
                descents[job["learner"]] = _descent(*json.loads(job["learner"]))
            descent = descents[job["learner"]]
            columns = {
                name: torch.empty(shape, dtype=getattr(torch, kind), device=descent.device.torch)
                for name, (kind, shape) in job["columns"].items()
            }
            self._work(descent, Batch(**columns), Plan(**job["plan"]))

    def dismiss(self) -> None:
        self._tell({})

    def _tell(self, job: dict[str, Any] | None) -> dict[str, Any]:
        """As JSON, since PyTorch's own way to send an object is pickle."""
        text = torch.frombuffer(bytearray(json.dumps(job).encode()), dtype=torch.uint8)
        dist.broadcast(size := torch.tensor(len(text)), 0)
        text = text if self.rank == 0 else torch.empty(int(size), dtype=torch.uint8)
        dist.broadcast(text, 0)
        told: dict[str, Any] = json.loads(text.numpy().tobytes())
        return told

    def _work(self, descent: Descent, batch: Batch, plan: Plan) -> dict[str, Tensor]:
        for tensor in [*descent.state(), *batch.columns.values()]:
            dist.broadcast(packed := tensor.contiguous(), 0)
            tensor.copy_(packed)
        return descent.run(batch, plan, self._summed)

    def _summed(self, of_rows: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
        dist.all_reduce(found := of_rows(rows[self.rank :: self.count]))
        return found


def _descent(model_spec: dict[str, Any], fixed: dict[str, Any], loss: str) -> Descent:
    device = Device(settings := PPOSettings(**fixed))
    actor, critic = ModelSpec(**model_spec).networks(seed=0)
    model = ActorCritic(actor.to(device.torch), critic.to(device.torch))
    return Descent(model, LOSSES[loss], settings.optimiser, device)


@contextmanager
def joined() -> Iterator[Ranks | None]:
    """The ranks that `torchrun` started, or None without it."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield None
        return
    local, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
    if 0 < gpus < int(os.environ["LOCAL_WORLD_SIZE"]):
        raise UserError(f"torchrun started more processes than this machine has GPUs, {gpus}.")
    if gpus:
        torch.cuda.set_device(local)
    nccl = gpus and dist.is_nccl_available()  # Windows has none, and Gloo then serves GPUs too
    dist.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo", timeout=PATIENCE)
    ranks = Ranks()
    try:
        yield ranks
    except UserError:
        ranks.dismiss()
        raise
    else:
        if ranks.rank == 0:
            ranks.dismiss()
    finally:
        dist.destroy_process_group()
