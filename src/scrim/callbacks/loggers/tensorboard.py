"""Event files for TensorBoard, in a learner's `tensorboard` folder."""

import time
from collections.abc import Mapping
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from scrim.callbacks.loggers.protocol import Origin


class TensorBoardLogger:
    place = ""

    def __init__(self, origin: Origin) -> None:
        self._writer = EventFileWriter(str(origin.folder / "tensorboard"))
        # This makes TensorBoard forget what it has from this step on.
        self._add(origin.steps + 1, session_log=SessionLog(status=SessionLog.START))

    def write(self, line: Mapping[str, float]) -> None:
        values = [
            # TensorBoard makes a section of each name that has no prefix.
            Summary.Value(tag=name if "/" in name else f"training/{name}", simple_value=value)
            for name, value in line.items()
            if name != "steps"
        ]
        self._add(int(line["steps"]), summary=Summary(value=values))

    def close(self) -> None:
        self._writer.close()

    def _add(self, step: int, **content: Any) -> None:
        self._writer.add_event(Event(wall_time=time.time(), step=step, **content))
        self._writer.flush()
