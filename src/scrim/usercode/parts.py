"""A part of a game, such as a reward: built in or the user's, a function or a class."""

import copy
import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.settings import Points, choice, schedule
from scrim.usercode.imports import is_reference, load, unpinned, user_code_errors
from scrim.usercode.snapshot import is_library_file


def _weighted(value: object) -> object:
    if not isinstance(value, dict):
        return schedule(value)
    if "weight" not in value:
        raise ValueError("a table here needs a weight, as in { weight = 0.1, height = 200 }")
    return value | {"weight": schedule(value["weight"])}


# A weight or a schedule; or a table with that as `weight`, and the part's options.
Weighted: TypeAlias = Annotated[Points | dict[str, Any], BeforeValidator(_weighted)]


def weight_of(entry: Weighted) -> Points:
    return entry["weight"] if isinstance(entry, dict) else entry


def options_of(entry: Weighted) -> dict[str, Any]:
    return {k: v for k, v in entry.items() if k != "weight"} if isinstance(entry, dict) else {}


def name_and_options(entry: str | Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Of a setting that is a part's name, or a table with that as `name`."""
    options = {"name": entry} if isinstance(entry, str) else dict(entry)
    return str(options.pop("name", "")), options


def part_name(word: str, built_in: Mapping[str, Any] | list[str]) -> str:
    """A built-in's name or a `module:name`, tidied. It imports nothing."""
    return word.strip() if is_reference(word.strip()) else choice(word, built_in)


@dataclass
class Reading:
    seconds: float = 0.0
    low: float = np.inf
    high: float = -np.inf
    total: float = 0.0
    count: int = 0

    def see(self, values: Array) -> None:
        self.low, self.high = min(self.low, values.min()), max(self.high, values.max())
        self.total, self.count = self.total + values.sum(dtype=float), self.count + values.size


OWN_SECONDS = defaultdict[str, float](float)  # in the user's parts, until a worker takes them
_READINGS: ContextVar[dict[str, Reading] | None] = ContextVar("readings", default=None)


@contextmanager
def measuring() -> Iterator[dict[str, Reading]]:
    """The cost and the range of each part that is called inside, by its label."""
    readings: dict[str, Reading] = {}
    token = _READINGS.set(readings)
    try:
        yield readings
    finally:
        _READINGS.reset(token)


def reading(label: str) -> Reading:
    readings = _READINGS.get()
    return Reading() if readings is None else readings.setdefault(label, Reading())


_accounted = 0.0  # seconds in all the parts so far


@contextmanager
def running(label: str, own: bool = True) -> Iterator[None]:
    """Blames a part for errors, and charges it the time that no part inside it is charged."""
    global _accounted
    started = time.perf_counter() - _accounted
    with user_code_errors(f"The {label}"):
        yield
    _accounted += (spent := time.perf_counter() - _accounted - started)
    reading(label).seconds += spent
    if own:
        OWN_SECONDS[label] += spent


def find(name: str, built_in: Mapping[str, Any]) -> Any:
    return load(name) if is_reference(name) else built_in[name]


class Part:
    """One batch's instance. A class is made with the options, and a function is given them."""

    def __init__(self, kind: str, name: str, found: Any, options: Mapping[str, Any]) -> None:
        self.name = unpinned(name)
        self.own = is_reference(name)
        self._label = f"{kind} {self.name}"
        with user_code_errors(f"The {self._label}"):
            self.instance = found(**options) if isinstance(found, type) else found
            if self.instance is found and self.remembers:  # a variable, which batches would share
                self.instance = copy.deepcopy(found)
            if not callable(self.instance):
                raise TypeError("expected a function, or a class with __call__")
            self._call: Callable[..., Any] = self.instance
            if options and not isinstance(found, type):
                inspect.signature(found).bind_partial(**options)
                self._call = partial(found, **options)

    @property
    def remembers(self) -> bool:
        return hasattr(self.instance, "reset")

    def reset(self, *arguments: object) -> None:
        if self.remembers:
            with user_code_errors(f"The {self._label}"):
                self.instance.reset(*arguments)

    def __call__(self, *arguments: object) -> Any:
        if self.own or _READINGS.get() is not None:
            with running(self._label, self.own):
                return self._call(*arguments)
        try:  # timing a built-in part would cost as much as running it on a small batch
            return self._call(*arguments)
        except Exception:
            with user_code_errors(f"The {self._label}"):  # its options are the user's
                raise

    def checked(self, result: Any, source: Array, *shapes: tuple[int, ...]) -> Array:
        """`result` as numbers of one of these shapes, finite if their `source` is."""
        if not self.own and _READINGS.get() is None:
            return np.asarray(result)
        with user_code_errors(f"The {self._label}"):
            values = np.asarray(result, np.float32)
        if shapes and values.shape not in shapes:
            gave = "nothing" if result is None else f"shape {values.shape}"
            raise self.fault(f"gave {gave}, where {' or '.join(map(str, shapes))} was due")
        if not np.isfinite(values).all() and np.isfinite(source).all():
            raise self.fault("gave NaN or infinity")
        reading(self._label).see(values)
        return values

    def fault(self, problem: str) -> UserError:
        """An error that points at where the part is defined."""
        code = getattr(self.instance, "__code__", None) or getattr(
            type(self.instance).__call__, "__code__", None
        )
        theirs = code and not is_library_file(code.co_filename)
        where = f"\n  {code.co_filename}, line {code.co_firstlineno}" if code and theirs else ""
        return UserError(f"The {self._label} {problem}.{where}")
