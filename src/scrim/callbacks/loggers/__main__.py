"""A logger's process. It reads JSON lines until the learner closes the pipe or dies.

The first line has each learner's `Origin`, and each of the others a learner's name and metrics.
Whatever it prints is shown to the user.
"""

import contextlib
import json
import pkgutil
import sys

from scrim.callbacks.loggers.protocol import Logger, Origin


def serve(logger_class: str) -> None:
    make = pkgutil.resolve_name(logger_class)
    with contextlib.ExitStack() as stack:
        loggers: dict[str, Logger] = {
            learner: stack.enter_context(contextlib.closing(make(Origin(**origin))))
            for learner, origin in json.loads(sys.stdin.readline()).items()
        }
        for text in sys.stdin:
            learner, line = json.loads(text)
            loggers[learner].write(line)


if __name__ == "__main__":
    try:
        serve(sys.argv[1])
    except Exception as error:
        print(f"{type(error).__name__}: {error}", flush=True)
        sys.exit(1)
