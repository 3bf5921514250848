"""The user's own code in the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, Protocol

from typing_extensions import TypeVar


class Update(Protocol):
    """What a callback is given after each update."""

    @property
    def learner(self) -> str:
        """Whose update it was. A run with one learner calls it "bot"."""

    @property
    def metrics(self) -> Mapping[str, float]:
        """The update's metrics, with those that earlier callbacks have logged."""

    def log(self, name: str, value: float) -> None:
        """Adds a metric of your own. It is stored and charted, and a stage can wait for it."""

    def setting(self, key: str) -> Any:
        """A setting by its dotted key. For a schedule, it is the value at this step."""

    def change(self, settings: Mapping[str, Any]) -> None:
        """Changes settings by dotted key, like `--set`, or raises UserError and changes none."""

    def stop(self) -> None:
        """Has the run save and stop after this update."""


# Scrim's own callbacks see more of an update than is public.
Seen = TypeVar("Seen", default=Update, contravariant=True)


class Callback(ABC, Generic[Seen]):
    """Subclass it, and name your class in `callbacks`, or give an instance to `scrim.train`."""

    @abstractmethod
    def on_update(self, update: Seen) -> None:
        """Called after each update, in the learner's process."""
