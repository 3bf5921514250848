"""Processes that last for the whole launch, and take one job after another.

A job can be begun again, so one whose process fails is just handed out anew.
"""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any, Self

from scrim.errors import ScrimError
from scrim.population.hand import Advance, Hand, Job, Result
from scrim.workers.pool import MAX_FAILURES
from scrim.workers.process import POLL_SECONDS


class Crew:
    def __init__(self, size: int, timeout: float, warn: Callable[[str], None]) -> None:
        """With a `size` of 0, jobs are done in this process."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # inherited before NumPy starts
        self._hands = [Hand() for _ in range(size)]
        self._timeout = timeout
        self._warn = warn

    def do(self, jobs: Sequence[Job[Result]], advance: Advance) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, as they finish."""
        if not self._hands:
            yield from ((index, job(advance)) for index, job in enumerate(jobs))
            return
        waiting, failures = deque(range(len(jobs))), Counter[int]()
        busy: dict[Hand, int] = {}
        while waiting or busy:
            for hand in self._hands:
                if waiting and hand not in busy:
                    busy[hand] = waiting.popleft()
                    hand.give(jobs[busy[hand]])
            wait([hand.pipe for hand in busy], POLL_SECONDS)
            advance(sum(hand.progress() for hand in busy))
            for hand in list(busy):
                if not (answer := hand.answer(self._timeout)):
                    continue
                index, (kind, content) = busy.pop(hand), answer
                if kind == "done":
                    yield index, content
                elif kind == "refused":
                    raise content
                else:
                    failures[index] += 1
                    self._replace(hand, failures[index], content)
                    waiting.appendleft(index)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Lets the jobs in hand save what they have, unless the user will not wait."""
        try:
            for hand in self._hands:
                hand.stop.value = True
            while kind is not KeyboardInterrupt and (busy := self._at_work()):
                wait(busy, POLL_SECONDS)
        finally:
            for hand in self._hands:
                hand.close()

    def _at_work(self) -> list[Any]:
        for hand in self._hands:
            answer = hand.answer(self._timeout) if hand.busy else None
            if answer and isinstance(answer[1], ScrimError):  # such as a last save that failed
                self._warn(str(answer[1]))
        return [hand.pipe for hand in self._hands if hand.busy]

    def _replace(self, hand: Hand, failures: int, account: str) -> None:
        hand.close()
        if failures >= MAX_FAILURES:
            raise ScrimError(f"A worker failed {failures} times in a row. {account}")
        self._warn(f"A worker failed and is being restarted. {account}")
        self._hands[self._hands.index(hand)] = Hand()
