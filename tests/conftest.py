import contextlib
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from scrim.cli import main
from scrim.usercode import finder, imports, snapshot
from tests import servers
from tests.running import launched

torch.set_num_threads(1)  # the suite runs a process a core

if sys.platform == "win32" and not shutil.which(servers.programs()[0]):
    servers.OwnServer.start = lambda self: pytest.skip("Redis has no Windows build of its own")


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


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test has its own current folder, cache and modules."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCRIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(imports, "_loaded", set())
    monkeypatch.setattr(finder, "_current", snapshot.Snapshot())
    # A run that names a helper in `tests` takes the package for a user's, and loads its own copy.
    helpers = {name: module for name, module in sys.modules.copy().items() if is_helper(name)}
    yield
    for name, module in list(sys.modules.items()):
        own = str(vars(module).get("__file__")).startswith(str(tmp_path))
        if own or is_helper(name) or name.startswith("rlgym_ppo"):  # which may be a stand-in
            del sys.modules[name]
    sys.modules.update(helpers)


def is_helper(module_name):
    return module_name.partition(".")[0] == "tests"


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and checks its exit code."""

    def call(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return call


@pytest.fixture
def launch(tmp_path):
    processes = []

    def start(*arguments, **options):
        processes.append(launched(tmp_path / f"{len(processes)}.log", *arguments, **options))
        return processes[-1]

    yield start
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
        process.wait()
        print(process.output)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    if item.get_closest_marker("posix") and sys.platform == "win32":
        pytest.skip("needs what Windows lacks")
