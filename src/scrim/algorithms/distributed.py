"""The learner across several processes, under `torchrun`.

Rank 0 is the whole run. For each gradient step it hands every rank the weights and an equal shard
of the batch, and sums what they find. The others keep nothing, so they cannot drift apart.
"""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from scrim.algorithms.batch import Batch
from scrim.algorithms.device import Device
from scrim.algorithms.ppo import Coefficients, Gradients
from scrim.algorithms.settings import PPOSettings
from scrim.errors import UserError
from scrim.models.actor_critic import ActorCritic, ModelSpec

PATIENCE = timedelta(days=30)  # a run may be paused, or waiting for volunteers


class Ranks:
    def __init__(self) -> None:
        self.rank, self.count = dist.get_rank(), dist.get_world_size()
        self._nccl: Any = None

    def gradients(
        self, identity: str, local: Gradients, batch: Batch, coefficients: Tensor, frozen: bool
    ) -> list[Tensor]:
        """On rank 0: what `local` gives for the whole batch, with the work shared out.

        `identity` is the JSON of a learner's model spec and settings.
        """
        columns = batch.columns
        kinds = {name: [str(c.dtype)[6:], c.shape[1:]] for name, c in columns.items()}
        job: dict[str, Any] = {"identity": identity, "kinds": kinds, "frozen": frozen}
        job["coefficients"] = coefficients.tolist()
        self._tell(job)
        return self._work(job, local, columns)

    def follow(self) -> None:
        """On the other ranks: works until rank 0 has finished."""
        for name in ("SIGINT", "SIGTERM"):  # rank 0 decides when to stop, and saves first
            signal.signal(getattr(signal, name), signal.SIG_IGN)
        learners: dict[str, Gradients] = {}
        while job := self._tell(None):
            if job["identity"] not in learners:
                model_spec, settings = json.loads(job["identity"])
                device = Device(PPOSettings(**settings))
                actor, critic = ModelSpec(**model_spec).networks(seed=0)
                model = ActorCritic(actor.to(device.torch), critic.to(device.torch))
                device.fit_slices_to(model)
                learners[job["identity"]] = Gradients(model, device)
            self._work(job, learners[job["identity"]], {})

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

    def _work(
        self, job: dict[str, Any], local: Gradients, whole: dict[str, Tensor]
    ) -> list[Tensor]:
        device = local.device
        group, steps = self._group(device), int(Coefficients(*job["coefficients"]).steps)
        for network in (local.model.actor, local.model.critic):
            self._share_weights(network, group)
        each = -(-steps // self.count)
        own = min(max(steps - self.rank * each, 0), each)
        shard = {}
        for name, (kind, shape) in job["kinds"].items():
            mine = torch.empty((each, *shape), dtype=getattr(torch, kind), device=device.torch)
            pieces = None
            if self.rank == 0:
                padding = mine.new_zeros((each * self.count - steps, *shape))
                pieces = list(torch.cat([whole[name], padding]).chunk(self.count))
            dist.scatter(mine, pieces, 0, group)
            shard[name] = mine[:own]
        rows = torch.arange(own, device=device.torch)
        coefficients = torch.tensor(job["coefficients"], device=device.torch)
        found = local(Batch(**shard), rows, coefficients, job["frozen"])
        flat = torch.cat([tensor.ravel() for tensor in found])
        dist.reduce(flat, 0, group=group)
        return _shaped_like(flat, found)

    @torch.no_grad()
    def _share_weights(self, network: nn.Module, group: Any) -> None:
        tensors = list(network.state_dict().values())
        flat = torch.cat([tensor.ravel().float() for tensor in tensors])
        dist.broadcast(flat, 0, group)
        if self.rank:
            torch._foreach_copy_(tensors, _shaped_like(flat, tensors))

    def _group(self, device: Device) -> Any:
        if device.cuda and self._nccl is None:
            self._nccl = dist.new_group(backend="nccl")
        return self._nccl if device.cuda else None


def _shaped_like(flat: Tensor, tensors: list[Tensor]) -> list[Tensor]:
    pieces = flat.split_with_sizes([tensor.numel() for tensor in tensors])
    return [piece.view_as(tensor) for piece, tensor in zip(pieces, tensors, strict=True)]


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
    dist.init_process_group("gloo", timeout=PATIENCE)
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
