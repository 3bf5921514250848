"""The commands of "Your first bot" work, in order, as they are written on the page."""

import re
import shlex
import tomllib
from pathlib import Path
from urllib.request import urlopen

from scrim.games.rocket import matches
from scrim.viewer.live.server import MatchServer
from scrim.viewer.server import WebServer
from tests.running import metrics

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "first-bot.md").read_text("utf-8")
# Added to each command. Where an option is given twice, the last one counts.
LIMITS = {
    "train": "--steps {steps} --workers 0 --set ppo.iteration_steps=512 --set workers.seats=16"
    " --set league.evaluation_share=0",
    "match": "--points 4",
    "report": "--points 40",
    "check": "--seconds 0.1",
    "sweep": "--steps 2048 --seeds 0 --points 2 --jobs 1",
}


def test_the_install_line_names_real_extras():
    (extras,) = re.findall(r"^python tasks.py install (.*)", PAGE, re.M)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert set(extras.split()) <= set(project["optional-dependencies"])


def test_the_commands_work_in_order(cli, monkeypatch):
    monkeypatch.setattr(matches, "POINT_TICKS", 480)  # an untrained bot uses all of a point's time
    opened, watched = [], []
    monkeypatch.setattr(WebServer, "announce", lambda server, browser: opened.append(server.url))
    serve = MatchServer.run

    def serve_briefly(server, stop):
        with urlopen(opened[-1]) as page:
            watched.append(page.read())
        serve(server, iter([False, True]).__next__)

    monkeypatch.setattr(MatchServer, "run", serve_briefly)
    for text, name in re.findall(r"```toml\n(# (\S+)\n.*?)```", PAGE, re.S):
        Path(name).write_text(text, "utf-8")

    printed = {}
    for line in re.findall(r"^\$ scrim (.*)", PAGE, re.M):
        command = line.split()[0]
        limits = LIMITS.get(command, "").format(steps=512)
        printed[command] = cli(*shlex.split(f"{line} {limits}")).out

    assert list(printed) == ["train", "watch", "match", "report", "check", "sweep", "export"]
    assert len(opened) == 2  # the dashboard and the match
    assert b"<html" in watched[0]
    assert "against chaser" in printed["match"]
    assert "boost_kept" in printed["check"]
    first, changed = metrics(Path("runs/starter"))[-1], metrics(Path("runs/mine"))[-1]
    assert changed["steps"] == first["steps"]
    assert changed["reward/boost_kept"] > 2 * first["reward/boost_kept"]
    assert "boost_kept=0.05" in printed["sweep"]
    for file in ("report.html", "runs/sweep/sweep.png", "MyBot/policy.onnx"):
        assert Path(file).stat().st_size
