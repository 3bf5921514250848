"""A picture of rating over steps."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from scrim.errors import UserError
from scrim.extras import require
from scrim.storage.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Rows: TypeAlias = Sequence[Mapping[str, Any]]
KINDS = ("png", "svg", "pdf")
MARK = "Scrim, the trainer"  # in a picture's metadata


def require_picture(path: Path) -> Any:
    """Refuses a picture that cannot be drawn, and otherwise gives `matplotlib.figure`."""
    if path.suffix.lower()[1:] not in KINDS:
        raise UserError(f"--plot takes a file ending in .{', .'.join(KINDS)}, not {path}.")
    return require("matplotlib.figure", "plot")


def require_room_for_picture(path: Path) -> None:
    """For --plot, which may replace an earlier plot and no other file."""
    require_picture(path)
    if path.exists() and not (path.is_file() and MARK.encode() in path.read_bytes()):
        raise UserError(f"{path} exists, and is not an earlier plot. Choose another --plot.")


def save_picture(figure: "Figure", path: Path) -> None:
    figure.savefig(
        picture := io.BytesIO(), format=path.suffix.lower()[1:], dpi=130, metadata={"Creator": MARK}
    )
    write_atomically(path, picture.getvalue())


def draw_ratings(rows: Rows, path: Path) -> None:
    """A panel for each mode. Members that have yet to play are left out."""
    require_room_for_picture(path)
    figures = require_picture(path)
    played = [row for row in rows if row["games"]]
    if not (modes := sorted({row["mode"] for row in played})):
        raise UserError("There is nothing to draw: no rated game has finished yet.")
    figure = figures.Figure(figsize=(8, 1 + 3 * len(modes)), layout="constrained")
    panels = figure.subplots(len(modes), sharex=True, squeeze=False)[:, 0]
    learners = list(dict.fromkeys(row["learner"] for row in rows if row["learner"]))
    for mode, axes in zip(modes, panels, strict=True):
        _panel(axes, mode, learners, [row for row in played if row["mode"] == mode])
    panels[-1].set_xlabel("steps")
    reach = max(1000, *(row["steps"] or 0 for row in rows))
    panels[-1].set_xlim(-0.02 * reach, 1.02 * reach)
    save_picture(figure, path)


def _panel(axes: "Axes", mode: str, learners: list[str], rows: Rows) -> None:
    from matplotlib.ticker import EngFormatter

    for number, learner in enumerate(learners):
        for greedy, style in ((False, "o-"), (True, "s--")):
            own = [row for row in rows if (row["learner"], row["greedy"]) == (learner, greedy)]
            if not own:
                continue
            points = sorted((row["steps"], row["rating"], row["uncertainty"]) for row in own)
            steps, mu, sigma = np.array(points).T
            colour = f"C{(2 * number + greedy) % 10}"
            label = f"{learner}, {'greedy' if greedy else 'sampled'}"
            axes.plot(steps, mu, style, color=colour, markersize=3, label=label)
            axes.fill_between(steps, mu - 2 * sigma, mu + 2 * sigma, color=colour, alpha=0.15, lw=0)
    for row in rows:
        if not row["learner"]:
            label = row["player"] + ", greedy" * row["greedy"]
            axes.axhline(row["rating"], color="0.35", linestyle=":", linewidth=1.2)
            axes.text(1.01, row["rating"], label, transform=axes.get_yaxis_transform(), va="center")
    axes.set(title=mode, ylabel="rating, with ±2σ")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, loc="best")
