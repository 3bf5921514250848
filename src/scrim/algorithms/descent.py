"""Gradient descent on the minibatches of one update.

Nothing here reads a number back from the device, so a GPU never waits for Python.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.batch import Batch
from scrim.algorithms.device import Device
from scrim.algorithms.filtering import advantage_moments
from scrim.algorithms.gradient_signal import GradientSignal
from scrim.algorithms.optimisers import Optimiser, flat_gradient
from scrim.models.actor_critic import ActorCritic

WARM_UP_STEPS = 100
FEWEST_TO_HALVE = 32  # steps


class Coefficients(NamedTuple):
    """What the slices of a minibatch have in common. As tensors, they can feed a CUDA graph."""

    steps: Tensor
    advantage_mean: Tensor
    advantage_deviation: Tensor
    clip: Tensor
    entropy: Tensor
    teacher: Tensor
    value: Tensor


# Gives each step's loss, and its metrics. All are (steps,).
Loss: TypeAlias = Callable[
    [ActorCritic, Batch, Coefficients, Device], tuple[Tensor, dict[str, Tensor]]
]


@dataclass(frozen=True)
class Plan:
    """The gradient steps of one update, with every schedule read."""

    seed: list[int]
    shuffles: int
    minibatches: int  # that each shuffle is cut into
    drawn: int | None  # the rows of each shuffle that are used, if not all are
    rates: dict[str, float]  # the critic's and, unless it is frozen, the actor's
    warm_up: int  # gradient steps until the actor's rate is whole
    coefficients: list[float]  # the last four of `Coefficients`
    normalise_advantages: bool
    max_gradient_norm: float
    weight_decay: float

    @property
    def frozen(self) -> bool:
        return "actor" not in self.rates

    @property
    def gradient_steps(self) -> int:
        return self.shuffles * self.minibatches

    def rates_at(self, step: int) -> list[float]:
        factors = {"critic": 1.0, "actor": 1 - max(self.warm_up - step, 0) / (WARM_UP_STEPS + 1)}
        return [rate * factors[name] for name, rate in self.rates.items()]


# Gives what a function of some rows gives for these rows, by whatever means.
Sharing: TypeAlias = Callable[[Callable[[Tensor], Tensor], Tensor], Tensor]


class Descent:
    def __init__(self, model: ActorCritic, loss: Loss, optimiser: str, device: Device) -> None:
        self.model = model
        self.loss = loss
        self.device = device
        self.optimisers = {
            name: Optimiser(weights, optimiser, device) for name, weights in model.trained.items()
        }
        self._signals = {name: GradientSignal() for name in self.optimisers}
        # By the batch's columns. A replayed graph runs no Python that could name them again.
        self._metric_names: dict[tuple[str, ...], list[str]] = {}
        self._of_slice = device.graphed(self._slice_gradients, model.fixed_shapes)
        self._apply = device.graphed(self._apply_gradients)
        device.fit_slices_to(model)

    def run(self, batch: Batch, plan: Plan, share: Sharing | None = None) -> dict[str, Tensor]:
        """Takes a gradient step on each minibatch, and gives the means of their metrics."""
        self.device.limit_memory()
        fixed, results = self.device.upload(np.array(plan.coefficients)), []
        for step, rows in enumerate(self._minibatches(len(batch), plan)):
            deviation, mean = advantage_moments(batch, rows)
            if not plan.normalise_advantages:
                deviation, mean = torch.ones_like(deviation), torch.zeros_like(mean)
            count = mean.new_full((), len(rows))
            coefficients = torch.stack([count, mean, deviation + 1e-8, *fixed])
            # Only in the first pass: in a later one, the weights have learned the batch's noise.
            halved = step < plan.minibatches and len(rows) >= FEWEST_TO_HALVE
            if halved and batch.halves is not None:
                rows = rows[batch.halves[rows].argsort(stable=True)]
            of_rows = partial(
                self.gradients,
                batch,
                coefficients=coefficients,
                frozen=plan.frozen,
                parts=1 + halved,
            )
            found = share(of_rows, rows) if share else of_rows(rows)
            if halved:
                for name, halves in self._by_network(found, len(plan.rates))[0].items():
                    self._signals[name].add(*halves)
            rates = self.device.upload(np.array(plan.rates_at(step)))
            limits = plan.max_gradient_norm, plan.weight_decay
            results.append(self._apply(rates, found.sum(dim=0), *limits))
        table = torch.stack(results)
        taken = table[:, -1].sum()
        names = self._metric_names[*batch.columns] + [
            f"{name}_gradient_norm" for name in plan.rates
        ]
        means = dict(zip(names, table.sum(dim=0) / taken, strict=False))
        for name in plan.rates:
            if (signal := self._signals[name].share()) is not None:
                means[f"{name}_gradient_signal"] = signal
        return means | {"skipped_batches": len(results) - taken}

    def gradients(
        self, batch: Batch, rows: Tensor, coefficients: Tensor, frozen: bool, parts: int = 1
    ) -> Tensor:
        """(parts, size): what each part of `rows` adds to the gradient, and last, to the metrics.

        Each slice adds its sum over the minibatch's count, so the slicing cannot change the result.
        """

        def of_slice(rows: Tensor) -> Tensor:
            rows, counted = self.device.padded(rows)
            return self._of_slice(frozen, coefficients, counted, **batch.take(rows).columns)

        return self.device.summed(of_slice, rows, parts)

    def state(self) -> list[Tensor]:
        """All that a gradient step reads, but for its batch."""
        networks = self.model.actor, self.model.critic
        tensors = [tensor for network in networks for tensor in network.state_dict().values()]
        return tensors + [moment for own in self.optimisers.values() for moment in own.moments()]

    def _minibatches(self, rows: int, plan: Plan) -> Iterator[Tensor]:
        rng = np.random.default_rng(plan.seed)
        for _ in range(plan.shuffles):
            order = self.device.upload(rng.permutation(rows)[: plan.drawn])
            yield from order.tensor_split(plan.minibatches)

    def _slice_gradients(
        self, frozen: bool, coefficients: Tensor, counted: Tensor, **columns: Tensor
    ) -> Tensor:
        c = Coefficients(*coefficients)
        loss, metrics = self.loss(self.model, batch := Batch(**columns), c, self.device)
        counted = counted if batch.weights is None else counted * batch.weights
        self._metric_names[*columns] = list(metrics)
        shares = counted / c.steps
        sums = (torch.stack(list(metrics.values())).detach() * shares).sum(dim=1)
        return flat_gradient((loss * shares).sum(), self.model.weights(frozen), sums)

    def _by_network(self, found: Tensor, networks: int) -> tuple[dict[str, Tensor], Tensor]:
        """The gradients of the critic and perhaps the actor, and the metrics."""
        sizes = {name: self.optimisers[name].size for name in ("critic", "actor")[:networks]}
        *gradients, metrics = found.tensor_split(list(accumulate(sizes.values())), dim=-1)
        return dict(zip(sizes, gradients, strict=True)), metrics

    def _apply_gradients(
        self, rates: Tensor, found: Tensor, longest: float, decay: float
    ) -> Tensor:
        """A step for the critic and, if it has a rate, the actor, unless something is not finite.

        Gives the metrics, the gradients' norms and a 1, or zeros for a step that was skipped.
        """
        gradients, metrics = self._by_network(found, len(rates))
        norms = torch.stack([gradient.norm() for gradient in gradients.values()])
        metrics = torch.cat([metrics, norms])
        finite = metrics.isfinite().all()
        scales = ((longest or torch.inf) / (norms + 1e-6)).clamp(max=1)
        for (name, gradient), rate, scale in zip(gradients.items(), rates, scales, strict=True):
            self.optimisers[name].set_gradient(gradient * scale)
            self.optimisers[name].step(rate, finite, decay)
        return torch.cat([metrics, finite[None]]).masked_fill(~finite, 0)
