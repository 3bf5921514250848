from pathlib import Path

import pytest
import torch

torch.set_num_threads(1)  # the suite runs a process a core


@pytest.fixture(params=["native", "python"])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which the project may not hold."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the folder of third-party files, ../shared")
    return folder


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
