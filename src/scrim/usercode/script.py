"""A user's scripted player: a function, or a class whose instances are called like one."""

import copy
from typing import Any

from scrim.arrays import Flags
from scrim.errors import UserError
from scrim.usercode.imports import load, user_code_errors


class Script:
    def __init__(self, reference: str) -> None:
        self.reference = reference
        self._found = load(reference)
        self.remembers = hasattr(self._found, "reset")
        self.instance = self._make()
        self._batch: object = None
        if not callable(self.instance):
            raise UserError(f"{reference} must be a function, or a class with __call__.")

    def reset(self, batch: object, seen: Any, which: Flags) -> None:
        """Each batch of matches gets its own instance, since batches differ in size."""
        if self._batch is not None and batch is not self._batch:
            self.instance = self._make()
        self._batch = batch
        with user_code_errors(self.reference):
            self.instance.reset(seen, which)

    def _make(self) -> Any:
        with user_code_errors(self.reference):
            if isinstance(self._found, type):
                return self._found()
            # A variable with a memory would be shared by every player that names it.
            return copy.deepcopy(self._found) if self.remembers else self._found
