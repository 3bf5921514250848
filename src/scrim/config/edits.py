"""Carries an edit of a settings file over to the settings in force, which may have moved on."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from scrim.config.stages import begun_stages, with_stages
from scrim.config.tables import EITHER_OR, Table

KeyPath: TypeAlias = tuple[str, ...]  # not joined by dots, which a file's name may have in it

PARTS = ("rewards", "starts")  # an entry of these is one value, with all its options


def changes(old: Table, new: Table, within: KeyPath = ()) -> dict[KeyPath, Any]:
    """Each value that is different in `new`, or None for one that is gone."""
    found: dict[KeyPath, Any] = {}
    for key in old | new:
        was, now = old.get(key), new.get(key)
        if isinstance(was, dict) and isinstance(now, dict) and "".join(within[-1:]) not in PARTS:
            found |= changes(was, now, (*within, key))
        elif was != now:
            found[*within, key] = now
    return found


def value_in(table: Any, path: KeyPath) -> Any:
    for key in path:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def patched(table: Table, values: Mapping[KeyPath, Any]) -> Table:
    for path, value in values.items():
        table = _with_value(table, path, value)
    return table


def reverted(new: Table, old: Table, paths: Iterable[KeyPath]) -> Table:
    return patched(new, {path: value_in(old, path) for path in paths})


def with_edit(table: Table, old: Table, new: Table) -> Table:
    """`table` after its file went from `old` to `new`. The latest change of each setting wins.

    So what a stage or a callback has changed stays, unless the edit is to that same setting.
    """
    begun = begun_stages(table)
    before, after = (with_stages(own, [*begun, *begun_stages(own)]) for own in (old, new))
    table = patched(patched(table, changes(old, new)), changes(before, after))
    stages = table.get("stages", {})
    return table | {"stages": {n: stages[n] for n in new["stages"] if n in stages} | stages}


def _with_value(table: Any, path: KeyPath, value: Any) -> Table:
    key, result = path[0], dict(table) if isinstance(table, dict) else {}
    if len(path) > 1:
        if key in result or value is not None:
            result[key] = _with_value(result.get(key), path[1:], value)
    elif value is None:
        result.pop(key, None)
    else:
        result.pop(EITHER_OR.get(key, ""), None)
        result[key] = value
    return result
