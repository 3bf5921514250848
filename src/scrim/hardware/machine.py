"""What this machine has, and how many of its threads PyTorch uses."""

import ctypes
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil


def cores() -> int:
    """Physical cores that this process may use."""
    physical = psutil.cpu_count(logical=False) or psutil.cpu_count() or 1
    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None  # not on macOS
    return min(physical, len(allowed)) if allowed else physical


def memory() -> int:
    """Bytes of memory in all."""
    return int(psutil.virtual_memory().total)


def made_by_amd() -> bool:
    if (listing := Path("/proc/cpuinfo")).exists():
        return b"AuthenticAMD" in listing.read_bytes()
    return "AuthenticAMD" in platform.processor()  # on Windows


@contextmanager
def quick_thread_switches() -> Iterator[None]:
    """A thread that wants Python's lock then waits for at most 0.2 ms, where 5 ms is usual.

    Windows counts that wait in whole milliseconds, so 0.2 would be a busy loop. And its timer ticks
    every 16 ms, unless a program asks for better.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-3 if sys.platform == "win32" else 2e-4)
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
        if sys.platform == "win32":
            ctypes.windll.winmm.timeEndPeriod(1)


@contextmanager
def one_thread() -> Iterator[None]:
    """PyTorch's thread pool spins while it waits, which starves the workers beside it."""
    import torch  # some workers do without it

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
