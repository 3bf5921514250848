"""What is told of a population: its standings, its win matrix and its lineage."""

from collections.abc import Mapping, Sequence
from typing import Any

from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.population.rounds import History, Round
from scrim.settings import value_at
from scrim.storage.folders import PopulationFolder


def read_report(folder: PopulationFolder) -> dict[str, Any]:
    """As of the last whole round. It may be read while the population trains."""
    history = History(folder.rounds)
    if not history.rounds:
        raise UserError(f"{folder.path} holds no population. Name its folder with --out.")
    last, lineage = history.last, _lineage(history)
    standings = [
        {key: value for key, value in lineage[member.name].items() if key != "elo_by_round"}
        | {"wins": sum(last.wins[rank]), "draws": sum(last.draws[rank])}
        | {"losses": sum(row[rank] for row in last.wins)}
        for rank, member in enumerate(last.standings)
    ]
    return {
        "round": last.number,
        "best": last.living[0].name,
        "mode": last.mode,
        "standings": standings,
        "wins": last.wins,
        "draws": last.draws,
        "lineage": list(lineage.values()),
    }


def _lineage(history: History) -> dict[str, dict[str, Any]]:
    lineage: dict[str, dict[str, Any]] = {
        name: member.model_dump(exclude={"place", "factors"})
        | {"replaced": None, "replaced_by": None, "elo_by_round": []}
        for name, member in history.everyone.items()
    }
    for ended in history.rounds:
        for member in (*ended.standings, *ended.newcomers):
            lineage[member.name]["elo_by_round"].append([ended.number, member.elo])
        for loser, heir in zip(ended.replaced, ended.newcomers, strict=False):
            lineage[loser.name] |= {"replaced": ended.number, "replaced_by": heir.name}
    return lineage


def round_summary(ended: Round) -> str:
    best = ended.living[0]
    changes = [
        f"{heir.name} (from {heir.parent}) replaces {loser.name}"
        for loser, heir in zip(ended.replaced, ended.newcomers, strict=True)
    ]
    lead = f"Round {ended.number}: {best.name} leads with Elo {best.elo:.0f}"
    return "; ".join([lead, *changes]) + "."


def ppo_columns(members: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """The PPO settings that differ between members. A schedule is read at the member's steps."""

    def value(member: Mapping[str, Any], key: str) -> Any:
        found = member["settings"].get(key)
        return value_at(found, member["steps"]) if isinstance(found, list) else found

    keys = dict.fromkeys(key for m in members for key in m["settings"] if key.startswith("ppo."))
    columns = {key.removeprefix("ppo."): [value(m, key) for m in members] for key in keys}
    return {key: values for key, values in columns.items() if len(set(values)) > 1}


def other_settings(member: Mapping[str, Any]) -> str:
    """What sets its family apart besides PPO."""
    own = member["settings"].items()
    return ", ".join(f"{k} = {as_value(v)}" for k, v in own if not k.startswith("ppo."))


def shown(values: Sequence[Any]) -> list[str]:
    """A column of settings, all in one notation."""
    small = any(isinstance(value, float) and 0 < value < 0.01 for value in values)

    def text(value: Any) -> str:
        if not isinstance(value, float):
            return "" if value is None else as_value(value)
        if small:
            return f"{value:.1e}".replace("e-0", "e-").replace("e+00", "")
        return f"{value:.5g}" if 0.995 < value < 1 or value >= 1000 else f"{value:.3g}"

    return list(map(text, values))
