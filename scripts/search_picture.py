"""Draws the README's picture of search, from the table in the manual's figures."""

import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| (\w+, \dv\d) \| (\d+)% \| \*\*(\d+)%\*\* \((\d+)% to (\d+)%\)", re.M)
PICTURE = np.s_[130:560, 170:690]  # of the viewer's page
INK, GROUND, PLAIN, SEARCH = "#e8edf5", "#0f141c", "#5b6b84", "#4cf2a5"

labels, *columns = zip(*ROW.findall((DOCS / "figures.md").read_text("utf-8")), strict=True)
plain, search, low, high = np.array(columns, int)
figure = Figure(figsize=(10, 3.7), layout="constrained", facecolor=GROUND)
bars, view = figure.subplots(1, 2, width_ratios=[1.15, 1])
rows, margins = np.arange(len(labels)), [search - low, high - search]
for drawn, shares in (
    (bars.barh(rows - 0.19, plain, 0.34, color=PLAIN, label="ace"), plain),
    (
        bars.barh(
            rows + 0.19, search, 0.34, color=SEARCH, xerr=margins, ecolor=INK, label="ace+search"
        ),
        search,
    ),
):
    bars.bar_label(drawn, [f"{share}%" for share in shares], padding=5, color=INK)
bars.axvline(50, color=INK, linestyle=":", linewidth=1, zorder=0)
bars.set(facecolor=GROUND, xlim=(0, 100), xticks=[], ylim=(len(labels) - 0.5, -0.6))
bars.set_yticks(rows, [f"against\n{label}" for label in labels])
bars.set_title("Share of the goals in open play", color=INK)
bars.tick_params(colors=INK, length=0, labelsize=11)
bars.spines[:].set_visible(False)
bars.legend(loc="upper right", frameon=False, labelcolor=INK)
view.imshow(imread(DOCS / "images" / "search-paths.png")[PICTURE])
view.set_title("The paths that it tried, and in green its choice", color=INK)
view.set_axis_off()
figure.savefig(DOCS / "images" / "search.png", dpi=100)
