"""What the user asks of a running learner, by key or by signal."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass
class Controls:
    paused: bool = False
    save: bool = False
    quit: bool = False
    read_keys: Callable[[], str] | None = None  # None without a keyboard

    def poll(self) -> None:
        for key in self.read_keys().lower() if self.read_keys else "":
            self.paused ^= key == "p"
            self.save |= key == "s"
            self.quit |= key == "q"


@contextlib.contextmanager
def listening() -> Iterator[Controls]:
    with _keyboard() as read_keys, contextlib.ExitStack() as restore:
        controls = Controls(read_keys=read_keys)

        def stop(number: int, frame: object) -> None:
            if controls.quit and number == signal.SIGINT:
                raise KeyboardInterrupt  # asked twice: leave without waiting for the update
            controls.quit = True

        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
                number = getattr(signal, name, None)
                # Under nohup, a hang-up is meant to be ignored.
                if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
                    restore.callback(signal.signal, number, signal.signal(number, stop))
        yield controls


if sys.platform == "win32":
    import msvcrt

    @contextlib.contextmanager
    def _keyboard() -> Iterator[Callable[[], str] | None]:
        def read() -> str:
            key = msvcrt.getwch() if msvcrt.kbhit() else ""
            if key in ("\0", "\xe0"):  # an arrow or function key, whose second half is a letter
                msvcrt.getwch()
            return key

        yield read if sys.stdin and sys.stdin.isatty() else None

else:
    import select
    import termios
    import tty

    @contextlib.contextmanager
    def _keyboard() -> Iterator[Callable[[], str] | None]:
        try:
            terminal = sys.stdin.fileno()
            before = termios.tcgetattr(terminal)
        except (AttributeError, OSError, ValueError, termios.error):
            before = None

        def in_front() -> bool:
            """A background job that touches its terminal is stopped."""
            try:
                return os.tcgetpgrp(terminal) == os.getpgrp()
            except OSError:
                return False

        def read() -> str:
            if not (in_front() and select.select([terminal], [], [], 0)[0]):
                return ""
            # What follows an escape is a function key, and may end in a letter of ours.
            return os.read(terminal, 64).decode(errors="ignore").partition("\x1b")[0]

        if before is None or not in_front():
            yield None
            return
        tty.setcbreak(terminal)
        try:
            yield read
        finally:
            if in_front():
                termios.tcsetattr(terminal, termios.TCSADRAIN, before)
