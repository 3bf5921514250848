"""Carries GAE's trace across the end of a segment.

A step that is d decisions from that end lacks (γλ)^d times the advantage of the step that comes
next in its seat. So steps near the end wait for that seat's next segment, and a later update trains
on them. Each step is still valued once, and trained on once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scrim.algorithms.batch import Batch
from scrim.algorithms.device import Device
from scrim.arrays import Array, Floats, Ints
from scrim.rollouts.segment import Segment

NEGLIGIBLE = 0.1  # of the trace; a step that lacks no more does not wait
SLIGHT = 0.2  # of the horizon; a segment that cuts less is not worth the age that waiting adds
LEAST_SHARE = 0.5  # of the new steps; an update gets that many, even before any trace is whole


class _Traces(NamedTuple):
    """Each array has a row for each step. An id of −1 stands for none."""

    ids: Ints  # of a step that begins its seat's part of a segment
    awaited: Ints  # the id of the step at which the trace goes on
    missing: Floats  # the weight that this step's advantage has in ours
    waited: Ints  # updates

    @classmethod
    def of(cls, segment: Segment, decay: float) -> "_Traces":
        valid = segment.valid
        length, seats = valid.shape
        goes_on = valid & ~segment.terminated & ~segment.truncated
        cut = np.logical_and.accumulate(goes_on[::-1])[::-1]
        beyond = decay ** np.arange(length, 0, -1, dtype=np.float32)
        missing = cut * beyond[:, None]
        ids, awaited = np.full((2, length, seats), -1)
        if segment.serial is not None:
            ids[0] = segment.serial + np.arange(seats)
            awaited = np.where(cut & (beyond.mean() > SLIGHT), ids[0] + seats, -1)
        return cls(ids[valid], awaited[valid], missing[valid], np.zeros(segment.steps, int))


class Ready(NamedTuple):
    batch: Batch
    late: bool  # whether any step has waited
    horizon: float  # the mean count of steps that a trace would cover, if no episode ended


class Lookahead:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._waiting: list[tuple[Batch, _Traces]] = []

    def clear(self) -> None:
        self._waiting = []

    def ready(self, new: Batch, segments: Sequence[Segment], decay: float, most: int) -> Ready:
        """The steps to train on now. `new` are those of `segments`, and `decay` is γλ.

        No step waits for more than `most` updates, as its worker may have gone.
        """
        batch = Batch.join([*(own for own, _ in self._waiting), new])
        parts = [own for _, own in self._waiting] + [_Traces.of(own, decay) for own in segments]
        traces = _Traces(*map(np.concatenate, zip(*parts, strict=True)))
        self.clear()
        if most:
            self._extend(batch, traces)
        waits = (traces.missing > NEGLIGIBLE) & (traces.awaited >= 0) & (traces.waited < most)
        if (short := int(LEAST_SHARE * len(new)) + 1 - np.count_nonzero(~waits)) > 0:
            waits[np.where(waits, traces.missing, np.inf).argsort(kind="stable")[:short]] = False
        if waits.any():
            later = _Traces._make(column[waits] for column in traces)
            self._waiting = [(self._take(batch, waits), later._replace(waited=later.waited + 1))]
            batch = self._take(batch, ~waits)
        horizon = (1 - float(traces.missing[~waits].mean())) / (1 - decay)
        return Ready(batch, bool(traces.waited[~waits].any()), horizon)

    def _extend(self, batch: Batch, traces: _Traces) -> None:
        """Adds to each advantage what it lacked, as far as that has come."""
        ids, awaited, missing, _ = traces
        firsts = np.flatnonzero(ids >= 0)
        firsts = firsts[ids[firsts].argsort()]
        known, rows = ids[firsts], np.flatnonzero(awaited >= 0)
        while len(rows) and len(known):  # again for a trace that runs through several segments
            following = firsts[known.searchsorted(awaited[rows]).clip(max=len(known) - 1)]
            found = ids[following] == awaited[rows]
            rows, following = rows[found], following[found]
            at, source, weights = map(self._device.upload, (rows, following, missing[rows]))
            lacked = weights * batch.advantages[source]
            batch.advantages[at] += lacked
            batch.targets[at] += lacked
            missing[rows] *= missing[following]
            awaited[rows] = awaited[following]

    def _take(self, batch: Batch, which: Array) -> Batch:
        return batch.take(self._device.upload(np.flatnonzero(which)))
