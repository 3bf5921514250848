"""A picture of the lineage: Elo over the rounds, the family tree, and each member's settings."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from scrim.league.chart import require_picture, save_picture
from scrim.population.mutation import NEAR_ONE
from scrim.population.report import other_settings, ppo_columns, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Entry: TypeAlias = Mapping[str, Any]  # a member, as the report's lineage has it
Row: TypeAlias = tuple[Entry, Entry | None]

MAX_ROWS = 80
# In inches.
MARGIN, TREE, GAP, CELL, ROW, ELO, HEADING, FOOT = 0.65, 5.6, 0.2, 0.72, 0.19, 2.1, 0.6, 0.75
COLOURS = (0, 2, 4, 6, 8, 10, 12, 18, 16, 14, *range(1, 20, 2))  # of tab20: the strong ones first
MOST_SHADED = 8.0  # times the median
INK = "0.1"


def draw_lineage(report: Mapping[str, Any], path: Path) -> None:
    figures = require_picture(path)
    from matplotlib import colormaps

    lineage, now = report["lineage"], report["round"]
    rows = choose_rows(lineage)
    members, founders = [row[0] for row in rows], [m for m in lineage if not m["parent"]]
    colours = {m["name"]: colormaps["tab20"](COLOURS[n % 20]) for n, m in enumerate(founders)}
    columns, legend = ppo_columns(members), _legend(founders)
    name_cells = max(1.0, max(len(member["name"]) for member in members) / 8)
    table = CELL * max(name_cells + 0.8 + len(columns), 6)
    tall, upper = ROW * len(rows), max(ELO, 0.165 * sum(t.count("\n") + 1 for t in legend.values()))
    width, height = MARGIN + TREE + GAP + table + GAP, FOOT + tall + upper + 2 * HEADING
    figure = figures.Figure(figsize=(width, height))

    def panel(left: float, bottom: float, wide: float, high: float) -> "Axes":
        axes: Axes = figure.add_axes((left / width, bottom / height, wide / width, high / height))
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        return axes

    right, above = MARGIN + TREE + GAP, FOOT + tall + HEADING
    line = ancestors(lineage, [report["best"]])
    curves, tree = panel(MARGIN, above, TREE, upper), panel(MARGIN, FOOT, TREE, tall)
    _draw_elo(curves, lineage, line, colours)
    _draw_tree(tree, rows, line, colours, now)
    _draw_table(panel(right, FOOT, table, tall), members, columns, name_cells, table / CELL)
    _draw_legend(panel(right, above, table, upper), legend, colours)
    for axes in (curves, tree):
        axes.set_xlim(-0.02 * max(now, 1), 1.02 * max(now, 1))
        axes.locator_params("x", integer=True)
        axes.grid(axis="x", alpha=0.2)
    title = f"Best member after round {now}: {report['best']}" if now else "The founders"
    curves.set_title(title, loc="left", fontsize=12, fontweight="bold", pad=12)
    hidden = len(lineage) - len(rows)
    caption = (
        "A line for each member, branching from its parent.  ● living   × replaced.  "
        "The black line leads to the best.  Settings: blue is below the median, red above."
    ) + f"\n{hidden:,} earlier members are left out, and a dotted line skips some." * bool(hidden)
    figure.text(MARGIN / width, 0.08 / height, caption, fontsize=7.5, color="0.35")
    save_picture(figure, path)


def _draw_elo(axes: "Axes", lineage: Sequence[Entry], line: set[str], colours: Any) -> None:
    until = {m["parent"]: m["born"] for m in lineage if m["name"] in line}
    for member in lineage:
        rounds, points = np.array(member["elo_by_round"]).T
        colour, style = colours[member["family"]], "-" if member["role"] == "member" else "--"
        axes.plot(rounds, points, style, color=colour, lw=0.9, alpha=0.7)
        if member["name"] in line:
            part = rounds <= until.get(member["name"], np.inf)
            axes.plot(rounds[part], points[part], color=INK, lw=1.8, zorder=3)
        axes.plot(rounds[-1], points[-1], _mark(member), color=colour, ms=4)
    axes.set_ylabel("Elo", fontsize=9)


def _draw_tree(axes: "Axes", rows: Sequence[Row], line: set[str], colours: Any, now: int) -> None:
    row_of = {member["name"]: row for row, (member, _) in enumerate(rows)}
    for row, (member, parent) in enumerate(rows):
        colour, born, end = colours[member["family"]], member["born"], member["replaced"] or now
        axes.plot([born, end], [row, row], color=colour, lw=1.4)
        axes.plot([end, 2 * now + 2], [row, row], color="0.9", lw=0.6, zorder=0)  # to its settings
        axes.plot(end, row, _mark(member), color=colour, ms=5.5, mew=1.4, zorder=4)
        if member["name"] in line:
            heirs = [m["born"] for m, p in rows if p is member and m["name"] in line]
            axes.plot([born, min([*heirs, end])], [row, row], color=INK, lw=2.6, zorder=3)
        if parent:
            start = min(born, parent["replaced"] or born)
            axes.plot(
                [start, start, born],
                [row_of[parent["name"]], row, row],
                "-" if parent["name"] == member["parent"] else ":",
                color=INK if member["name"] in line else colour,
                lw=2.6 if member["name"] in line else 1.4,
                zorder=2 + (member["name"] in line),
            )
    axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
    axes.set_xlabel("round", fontsize=9, labelpad=1)
    axes.spines["left"].set_visible(False)


def _draw_table(
    axes: "Axes",
    members: Sequence[Entry],
    columns: Mapping[str, list[Any]],
    name_cells: float,
    cells: float,
) -> None:
    from matplotlib import colormaps

    def write(x: float, heading: str, texts: Sequence[str], align: str = "center") -> None:
        heading = heading.replace("_", "\n", 1) if len(heading) > 10 else heading
        axes.text(x, -0.8, heading, ha=align, va="bottom", fontsize=8, color=INK)
        for row, (member, text) in enumerate(zip(members, texts, strict=True)):
            living = member["replaced"] is None
            look: Any = {"weight": "bold", "color": INK} if living else {"color": "0.25"}
            axes.text(x, row, text, ha=align, va="center_baseline", fontsize=8, **look)

    write(0, "member", [member["name"] for member in members], "left")
    write(name_cells + 0.6, "Elo", [f"{member['elo']:.0f}" for member in members], "right")
    for number, (key, values) in enumerate(columns.items()):
        left = name_cells + 0.8 + number
        write(left + 0.5, key, shown(values))
        shades = colormaps["RdBu_r"](0.5 + 0.24 * _standing_out(key, values))
        axes.barh(range(len(values)), 0.96, 0.92, left + 0.02, color=shades)
    axes.set(xlim=(0, cells), ylim=(len(members) - 0.5, -0.5))
    axes.set_axis_off()


def _standing_out(key: str, values: Sequence[Any]) -> Any:
    """From −1 to 1: how far each value is from the median, by ratio."""
    sizes = np.array([v if isinstance(v, int | float) else np.nan for v in values], float)
    if np.isnan(sizes).all():
        return np.zeros(len(sizes))
    logs = -np.log(1 - sizes + 1e-9) if key in NEAR_ONE else np.log(sizes + 1e-12)
    return np.nan_to_num((logs - np.nanmedian(logs)) / np.log(MOST_SHADED)).clip(-1, 1)


def _legend(founders: Sequence[Entry]) -> dict[str, str]:
    texts = {}
    for founder in founders:
        role = f", {founder['role']} against {founder['target'] or 'the best'}"
        name = founder["name"] + role * (founder["role"] != "member")
        text = ": ".join(filter(None, [name, other_settings(founder)]))
        lines = textwrap.wrap(text, 66, max_lines=3, placeholder=" …")
        texts[founder["name"]] = "\n".join(lines).replace("$", r"\$")  # or it is read as maths
    return texts


def _draw_legend(axes: "Axes", legend: Mapping[str, str], colours: Any) -> None:
    for name, text in legend.items():
        axes.plot([], [], "s", color=colours[name], label=text)
    look: Any = {"fontsize": 8, "labelspacing": 0.35, "handletextpad": 0.2, "borderaxespad": 0}
    axes.legend(loc="upper left", frameon=False, **look)
    axes.set_title("Families", loc="left", fontsize=9, pad=4)
    axes.set_axis_off()


def _mark(member: Entry) -> str:
    return "o" if member["replaced"] is None else "x"


def ancestors(lineage: Sequence[Entry], names: Sequence[str]) -> set[str]:
    """These members, and all that they descend from."""
    found = set(names)
    for member in reversed(lineage):
        if member["name"] in found and member["parent"]:
            found.add(member["parent"])
    return found


def choose_rows(lineage: Sequence[Entry]) -> list[Row]:
    """Each member to draw, with its nearest ancestor that is drawn too.

    A member's youngest branches are nearest to it, so that no lines cross. Those from before its
    largest branch go above it, so that the lines stay short.
    """
    kept = _worth_a_row(lineage)
    above: dict[str | None, Entry | None] = {None: None}  # a member, or else its nearest ancestor
    below = defaultdict[str | None, list[Entry]](list)
    for member in lineage:
        parent = above.get(member["parent"])
        above[member["name"]] = member if member["name"] in kept else parent
        if member["name"] in kept:
            below[parent["name"] if parent else None].append(member)

    def branch(member: Entry, parent: Entry | None) -> list[Row]:
        branches = [branch(child, member) for child in below[member["name"]]]
        main = max(range(len(branches)), key=lambda index: len(branches[index]), default=0)
        return [*chain(*branches[:main]), (member, parent), *chain(*reversed(branches[main:]))]

    return [row for founder in below[None] for row in branch(founder, None)]


def _worth_a_row(lineage: Sequence[Entry]) -> set[str]:
    """The founders and the living, then their ancestors, then the rest; the newest first."""
    living = [member["name"] for member in lineage if member["replaced"] is None]
    their_ancestors = ancestors(lineage, living)

    def claim(member: Entry) -> tuple[bool, bool, int]:
        name = member["name"]
        return not member["parent"] or name in living, name in their_ancestors, member["born"]

    return {member["name"] for member in sorted(lineage, key=claim)[-MAX_ROWS:]}
