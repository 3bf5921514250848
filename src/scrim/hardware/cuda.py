"""Whether there is a GPU to use, and what to do if PyTorch cannot use it."""

import os
import platform
import re
import warnings
from typing import NamedTuple

import torch

from scrim.errors import UserError
from scrim.hardware import nvidia

SPARE_BYTES = 256 << 20  # of a card, for what CUDA itself allocates
INSTALL = "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/{}"


class CudaSupport(NamedTuple):
    usable: bool
    problem: str | None = None  # why a card that is there cannot be used, and the fix


def cuda_support() -> CudaSupport:
    with warnings.catch_warnings(action="ignore"):  # PyTorch's own account of the same problems
        if not torch.cuda.is_available():
            return CudaSupport(False, _why_unseen())
        capability = torch.cuda.get_device_capability()
        if torch.version.hip or _has_kernels(torch.cuda.get_arch_list(), capability):
            return CudaSupport(True)
        name = torch.cuda.get_device_name()
    problem = f"PyTorch {torch.__version__} was not built for the {name}."
    return CudaSupport(False, f"{problem} {_install(nvidia.suitable_build(capability))}")


def require_cuda() -> None:
    usable, problem = cuda_support()
    if problem:
        raise UserError(f"ppo.device is cuda. {problem}\nOr set ppo.device=auto.")
    if not usable:
        raise UserError(
            "ppo.device is cuda, but PyTorch finds no CUDA device. Install a CUDA build of "
            "PyTorch, or set ppo.device=auto."
        )


def stay_on_the_card() -> None:
    """Makes PyTorch report that the card is full. On Windows the driver never does: it spills into
    main memory, which is many times slower."""
    if platform.system() == "Windows":
        free, total = torch.cuda.mem_get_info()
        room = torch.cuda.memory_reserved() + max(free - SPARE_BYTES, free // 2)
        torch.cuda.set_per_process_memory_fraction(min(room / total, 1.0))


def _has_kernels(architectures: list[str], capability: tuple[int, int]) -> bool:
    """Machine code (sm_) runs on later cards of its generation, and PTX on all later cards."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(architectures))
    return not built or any(
        (int(major), int(minor)) <= capability
        and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in built
    )


def _why_unseen() -> str | None:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not (cards := nvidia.cards()):
        return None  # hidden on purpose, or absent
    name, capability, driver = cards[0]
    build = nvidia.suitable_build(capability, driver)
    if torch.version.cuda is None:
        return f"PyTorch is built for the CPU only, so it cannot use the {name}. {_install(build)}"
    problem = f"PyTorch is built for CUDA {torch.version.cuda}, and cannot start the {name}."
    if build == "cu126" and torch.version.cuda != "12.6":
        return f"{problem} {_install(build)}"
    return f"{problem} Update NVIDIA's driver, which is version {driver}, and restart the PC."


def _install(build: str | None) -> str:
    if build is None:
        return "The card is too old for every current build."
    return f"Install the {build} build: {INSTALL.format(build)}"
