"""`scrim sweep`"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scrim.cli.common import Assignments, Json, Mode, changes_from, count, print_table, warn
from scrim.errors import ScrimError, printable


def sweep(
    base: Annotated[
        str | None,
        Argument(metavar="[PRESET|FILE]", help="By default the settings of --from, or starter."),
    ] = None,
    variant: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help='One variant; or "NAME: KEY=VALUE; KEY=VALUE".'),
    ] = None,
    variants: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file with a table for each variant.")
    ] = None,
    seeds: Annotated[str, Option(metavar="N,N", help="Each variant trains once for each.")] = "0",
    steps: Annotated[
        int | None, Option(parser=count, metavar="N", help="Train each run for this many steps.")
    ] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="Train each run for this long.")
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="PLAYER", help="Fork every run from this one.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The sweep's folder.")] = Path("runs/sweep"),
    assignments: Assignments = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="PLAYER", help="A yardstick; repeat it for more. By default, the base's."),
    ] = None,
    mode: Mode = None,
    points: Annotated[
        int, Option(parser=count, metavar="N", help="Points in each match that measures a run.")
    ] = 512,
    jobs: Annotated[
        int | None,
        Option(parser=count, metavar="N", help="Runs at once. By default, what suits the machine."),
    ] = None,
    keep_losers: Annotated[
        bool, Option("--keep-losers", help="Train even the clear losers to the end.")
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf. By default, in DIR.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train variants of some settings, and say which is stronger. Run it again to resume."""
    from scrim.league.chart import require_room_for_picture
    from scrim.players.match import require_points
    from scrim.sweep import loop
    from scrim.sweep.picture import draw_sweep
    from scrim.sweep.plan import SweepFolder, SweepRequest
    from scrim.sweep.variants import read_seeds, read_variants

    require_points(points)
    if plot := plot and plot.expanduser():
        require_room_for_picture(plot)
    request = SweepRequest(
        folder=SweepFolder(out.expanduser()),
        base=base,
        changes=changes_from(assignments),
        variants=read_variants(variants and variants.expanduser(), variant or ()),
        seeds=read_seeds(seeds),
        start_from=start_from,
        steps=steps,
        minutes=minutes,
        against=[spec.strip() for spec in against or ()],
        mode=mode,
        points=points,
        jobs=jobs,
        stop_losers=not keep_losers,
    )
    report = loop.sweep(request, warn)
    try:
        draw_sweep(report, picture := plot or request.folder.picture)
        report["picture"] = str(picture)
    except ScrimError as error:
        warn(f"The plot was not drawn. {error}")
        report["picture"] = None
    if as_json:
        print(json.dumps(report))
    else:
        _print(report)
    if report["failures"]:
        raise ScrimError(f"Failed: {', '.join(report['failures'])}. The same command tries again.")


def _print(report: Mapping[str, Any]) -> None:
    rows, seeds = report["variants"], len(report["seeds"])
    opponents = list(dict.fromkeys(name for row in rows for name in row["shares"]))
    if opponents:
        print(f"Share of the goals in {report['mode']}, with 95% intervals")
        cells = [
            {"variant": row["variant"], "verdict": row["verdict"]}
            | {"steps": f"{row.get('steps', 0):,}"}
            | {printable(name): _share(row["shares"].get(name)) for name in opponents}
            | {"mean": _share(row if row["shares"] else None)}
            for row in rows
        ]
        print_table(cells, text_columns=2)
        if seeds == 1:
            print("With one seed, the intervals leave out the luck of training. Use --seeds 0,1.")
    if report["picture"]:
        print(printable(f"The plot is {report['picture']}."))
    if not report["finished"]:
        print("The sweep has not finished. The same command resumes it.")


def _share(cell: Mapping[str, Any] | None) -> str:
    from scrim.players.share import Share

    return str(Share(cell["share"], *cell["share_interval"])) if cell else "-"
