"""A picture of a sweep: each variant's share against each opponent, as training goes on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scrim.errors import UserError
from scrim.league.chart import require_picture, save_picture
from scrim.sweep.plan import STAGES

NUDGE = 0.008  # of the axis, between variants, so that their intervals do not hide each other


def draw_sweep(report: Mapping[str, Any], path: Path) -> None:
    figures = require_picture(path)
    from matplotlib.ticker import EngFormatter, PercentFormatter

    rows = [row for row in report["variants"] if row["history"]]
    opponents = list(dict.fromkeys(n for r in rows for m in r["history"] for n in m["shares"]))
    if not opponents:
        raise UserError("There is nothing to draw: no stage has been measured yet.")
    figure = figures.Figure(figsize=(2.5 + 3.6 * len(opponents), 3.8), layout="constrained")
    panels = figure.subplots(1, len(opponents), sharex=True, sharey=True, squeeze=False)[0]
    length = report["steps"] or report["minutes"]
    for opponent, axes in zip(opponents, panels, strict=True):
        for number, row in enumerate(rows):
            moments = [moment for moment in row["history"] if opponent in moment["shares"]]
            nudge = NUDGE * (number - (len(rows) - 1) / 2)
            x = [length * (moment["stage"] / STAGES + nudge) for moment in moments]
            shares = [moment["shares"][opponent] for moment in moments]
            y = np.array([share["share"] for share in shares])
            ends = np.reshape([share["share_interval"] for share in shares], (-1, 2)).T
            style = {"color": f"C{number % 10}", "marker": "osD^v<>"[number // 10]}
            axes.errorbar(x, y, abs(ends - y), markersize=4, label=row["variant"], **style)
        title = Path(opponent).name.replace("$", r"\$")
        axes.set(title=f"against {title}", xlim=(0, 1.1 * length))
        axes.set_xlabel(f"{'steps' if report['steps'] else 'minutes'} in the sweep")
        if report["steps"]:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    panels[0].set_ylabel("share of the goals, with 95% interval")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    save_picture(figure, path)
