import json
import os
from pathlib import Path

import pytest

from scrim.hardware import machine
from scrim.runs import doctor
from tests.hardware.cards import RTX_4070, pretend


def test_it_trains_reports_the_machine_and_leaves_nothing(cli, tmp_path):
    said = cli("doctor", "--steps", 1, "--json").out
    report = json.loads(said)
    assert (report["cores"], report["engine"]) == (machine.cores(), "native")
    assert report["training"]["steps"] > 0 and report["training"]["steps_per_second"] > 0
    fast, plain = report["paths"].values()
    assert plain == report["training"] and fast["steps_per_second"] > 0
    assert "passed its proof" in fast["proof"][-1] and fast["log_prob_gap"] < 0.02
    assert not any(tmp_path.iterdir())
    assert str(Path.home()) not in said


def test_it_names_each_fix_and_keeps_the_user_out_of_an_error(cli, monkeypatch, tmp_path):
    home = tmp_path / "José Díaz"
    home.mkdir()
    (home / "torch.py").write_text(
        "raise OSError(f'cannot load {__file__!r} from redis://ann:hunter2@example.org')"
    )
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    pretend(monkeypatch, RTX_4070, kernels=None, cuda=None)
    monkeypatch.setattr(doctor, "choose_engine", lambda name: "python")
    monkeypatch.setattr(machine, "cores", lambda: 16)
    monkeypatch.setattr(machine, "memory", lambda: 8 << 30)
    monkeypatch.setenv("PYTHONPATH", f"{home}{os.pathsep}{Path(doctor.__file__).parents[2]}")
    said = cli("doctor", code=1).out
    for expected in ("cannot load", "torch.py", "CPU only", "/cu130", "Rust", "too little memory"):
        assert expected in said
    assert "RTX 4070, driver 581.57, not in use" in said
    assert not any(secret in said for secret in ("José", "Díaz", "hunter2", tmp_path.name))


@pytest.mark.parametrize("path", [r"C:\Users\Ann Lee\a.dll", r"c:\\users\\ann lee\\a.dll"])
def test_a_windows_home_is_hidden_however_it_is_spelled(monkeypatch, path):
    monkeypatch.setattr(Path, "home", lambda: Path("C:/Users/Ann Lee"))
    assert doctor.anonymous(f"cannot load {path}").replace("\\", "") == "cannot load ...a.dll"
