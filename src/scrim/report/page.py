"""The report as one HTML file, which holds its own data, styles and scripts."""

import base64
import html
import json
import re
from dataclasses import asdict
from pathlib import Path
from string import Template

from scrim.errors import UserError
from scrim.games.rocket.vectors import norm
from scrim.report.changes import GROUPS
from scrim.report.names import short_name
from scrim.report.remedies import remedy
from scrim.report.scouting import Report
from scrim.report.traces import Trace
from scrim.viewer.renderers.rocket.web import SETTING, RocketWebRenderer, scene_frame
from scrim.viewer.renderers.web import Json
from scrim.viewer.server import STATIC as VIEWER

STATIC = Path(__file__).parent / "static"
FRAME_SECONDS = 1 / 15  # of a replay, however often the players decide
MARK = b'<meta name="generator" content="scrim report">'


def require_room(path: Path) -> None:
    """An earlier report may be replaced, and no other file."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--out takes a name that ends in .html, not {path}.")
    if file := next((folder for folder in path.parents if folder.is_file()), None):
        raise UserError(f"--out cannot be inside {file}, which is a file.")
    if path.exists() and not (path.is_file() and MARK in path.read_bytes()):
        raise UserError(f"{path} exists, and is not an earlier report. Choose another --out.")


def render(report: Report) -> str:
    stats, names = report.stats, [short_name(player) for player in report.players]
    if names[0] == names[1]:
        names[1] += " (opponent)"
    summary = report.summary
    data = summary | {
        # A page is for sharing, and these three may hold this machine's folders.
        "players": names,
        "since": summary["since"] and summary["since"] | {"player": report.since},
        "weaknesses": [
            own | asdict(remedy(own["name"], report.players[0], summary["mode"], shared=True))
            for own in summary["weaknesses"]
        ],
        "groups": GROUPS,
        "teams": report.teams,
        "setting": SETTING,
        "maps": {
            "presence": stats.presence.astype(int).tolist(),
            "shots": stats.shots,
            "conceded": stats.conceded_from,
        },
        "replays": {cause: [_clip(*goal) for goal in own] for cause, own in stats.replays.items()},
    }
    icon = _data_url("image/svg+xml", _read(VIEWER / "icon.svg"))
    return Template(_read(STATIC / "report.html")).substitute(
        title=html.escape(f"{names[0]} against {names[1]}: scouting report"),
        icon=icon,
        style=_read(VIEWER / "base.css").replace("icon.svg", icon) + _read(STATIC / "report.css"),
        report=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
        modules=json.dumps({"imports": _modules()}),
    )


def _clip(trace: Trace, shot: int) -> Json:
    seconds = (trace.seconds - trace.seconds[0]).astype(float).round(3)
    stride = max(round(FRAME_SECONDS / seconds[1]), 1)
    steps = [*range(0, len(seconds) - 1, stride), len(seconds) - 1]
    return {
        "seconds": seconds[steps].tolist(),
        "frames": [scene_frame(trace.state, step) for step in steps],
        "shot": seconds[shot],
        "seat": int(norm(trace.state.to_ball[shot, trace.teams == 0]).argmin()),
    }


def _modules() -> dict[str, str]:
    """An import map's entries. A module in a data URL has no folder, so it imports by name."""
    files = [*STATIC.glob("*.js"), *RocketWebRenderer.scripts.glob("*.js"), VIEWER / "dom.js"]
    return {
        file.name: _data_url("text/javascript", re.sub(r'from "\./', 'from "', _read(file)))
        for file in sorted(files)
    }


def _data_url(kind: str, text: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(text.encode()).decode()}"


def _read(path: Path) -> str:
    return path.read_text("utf-8")
