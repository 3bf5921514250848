"""`scrim doctor`"""

import json
from typing import Annotated, Any

import typer

from scrim.cli.common import Json, count
from scrim.errors import UserError, printable

WIDTH = 12  # of the labels


def doctor(
    steps: Annotated[
        int | None, typer.Option(parser=count, metavar="N", help="How long to train on each path.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Test this PC, and name the fix for what holds it back. The output is safe to share."""
    from scrim.runs.doctor import examine

    if steps is not None and steps < 1:
        raise UserError("--steps must be 1 or more.")
    report = examine(steps)
    print(json.dumps(report) if as_json else printable(_as_text(report)))
    if report["training"]["error"]:
        raise typer.Exit(1)


def _as_text(report: dict[str, Any]) -> str:
    pytorch, gpu, training = report["pytorch"], report["gpu"], report["training"]
    rows = {
        "Scrim": report["scrim"],
        "system": report["system"],
        "Python": f"{report['python']}, with NumPy {report['numpy']}",
        "PyTorch": "does not load",
        "cores": report["cores"],
        "memory": f"{report['memory_gb']} GB",
        "engine": report["engine"],
        "GPU": "no NVIDIA card found",
        "training": f"failed: {training['error']}",
    }
    if pytorch:
        build = f"CUDA {pytorch['cuda']}" if pytorch["cuda"] else "no CUDA"
        rows["PyTorch"] = f"{pytorch['version']}, with {build}"
    if gpu:
        driver = f", driver {gpu['driver']}" if gpu["driver"] else ""
        rows["GPU"] = f"{gpu['name']}{driver}, {'in use' if gpu['usable'] else 'not in use'}"
    if not training["error"]:
        usual = "fast" if gpu and gpu["usable"] else "plain"
        rows["training"] = f"{training['steps_per_second']:,} steps a second, on the {usual} path"
    for name, path in report["paths"].items():
        gap = "" if path["log_prob_gap"] is None else f", log_prob_gap {path['log_prob_gap']:.1g}"
        result = f"{path['steps_per_second'] or 0:,} steps a second{gap}"
        lines = [f"failed: {path['error']}" if path["error"] else result, *path["proof"]]
        rows[f"{name} path"] = f"\n{'':{WIDTH}}".join(lines)
    advice = [f"- {line}" for line in report["advice"]] or ["Nothing holds this PC back."]
    return "\n".join([*(f"{label:{WIDTH}}{value}" for label, value in rows.items()), "", *advice])
