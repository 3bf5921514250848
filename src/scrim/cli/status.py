"""`scrim status`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from scrim.cli.common import Json, print_table, warn
from scrim.errors import printable
from scrim.storage.folders import RunFolder


def status(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    settings: Annotated[
        bool, typer.Option("--settings", help="Also show each setting that is not a default.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show how far a run has come."""
    from scrim.callbacks.console import duration
    from scrim.training.status import describe_worker, read_status

    found = read_status(folder := RunFolder(run.expanduser()), warn)
    if settings:
        from scrim.runs.overview import settings_of

        found["settings"] = settings_of(folder, found["steps"], warn)
    if as_json:
        print(json.dumps(found))
        return
    rows = {
        "state": "training" if found["running"] else "stopped",
        "steps": f"{found['steps']:,}",
        **({"age": f"{found['age']:,} steps"} if found["age"] > found["steps"] else {}),
        "updates": f"{found['updates']:,}",
        "trained for": duration(found["seconds"]),
        "engine": found["engine"],
    }
    if len(found["learners"]) > 1:
        rows |= {f"learner {n}": f"{own['steps']:,} steps" for n, own in found["learners"].items()}
    rows |= {f"from {name}": f"{steps:,} steps" for name, steps in found["contributors"].items()}
    for name, row in found["workers"].items():
        refusal = f" ({row['last_refusal']})" * bool(row["refused"])
        rows[f"worker {name}"] = (
            f"{describe_worker(row)}{refusal}, {row['bytes_per_step']:.0f} bytes a step"
        )
    width = max(map(len, rows))
    for label, value in rows.items():
        print(printable(f"{label:{width}}  {value}"))
    if settings:
        from scrim.config.writing import as_value

        print()
        cells = [
            {"setting": row["setting"], "now": as_value(row["value"])}
            | {"from": row["from"] + ", on a schedule" * ("schedule" in row)}
            for row in found["settings"]
        ]
        print_table(cells or [{"Every setting has its default.": ""}], text_columns=3)
