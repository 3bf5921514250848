"""The NVIDIA cards that the driver reports, whether or not PyTorch can use them.

`tasks.py` runs this file by itself before anything is installed, so it imports no library.
"""

from __future__ import annotations

import csv
import shutil
import subprocess
from typing import NamedTuple

OLDEST_FOR_CUDA_12 = (5, 0)  # compute capability: the GTX 900 series
OLDEST_FOR_CUDA_13 = (7, 5)  # the GTX 16 and RTX 20 series
TOO_NEW_FOR_CUDA_12_6 = (10, 0)  # the RTX 50 series
DRIVER_FOR_CUDA_13 = 580
QUERY = ["--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]


class Card(NamedTuple):
    name: str
    capability: tuple[int, int]
    driver: str


def cards() -> list[Card]:
    if not (program := shutil.which("nvidia-smi")):
        return []
    try:
        listing = subprocess.check_output([program, *QUERY], text=True, timeout=20)
        rows = csv.reader(listing.splitlines(), skipinitialspace=True)
        return [Card(name, _capability(capability), driver) for name, capability, driver in rows]
    except (OSError, ValueError, subprocess.SubprocessError):  # the driver is broken or very old
        return []


def _capability(text: str) -> tuple[int, int]:
    major, minor = text.split(".")
    return int(major), int(minor)


def suitable_build(capability: tuple[int, int], driver: str | None = None) -> str | None:
    """The name of a PyTorch build that runs on such a card, if there is one."""
    if capability < OLDEST_FOR_CUDA_12:
        return None
    old_driver = driver is not None and int(driver.partition(".")[0]) < DRIVER_FOR_CUDA_13
    if capability < OLDEST_FOR_CUDA_13 or (old_driver and capability < TOO_NEW_FOR_CUDA_12_6):
        return "cu126"
    return "cu130"
