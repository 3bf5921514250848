"""Settings as plain nested tables, before they are checked."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from scrim.errors import UserError
from scrim.games.registry import DEFAULT_GAME, OBSERVATION_KEYS
from scrim.settings import as_key
from scrim.usercode.imports import is_reference, reference_to

Table: TypeAlias = dict[str, Any]
KeyPath: TypeAlias = tuple[str, ...]  # not joined by dots, which a file's name may have in it

MAX_DEPTH = 12
PART_TABLES = {"observation", "actions", "shared_info"}  # with a `name`, and its options
PARTS = ("rewards", "starts", "drills")  # an entry of these is one value, with all its options
PLAYER_KEYS = {"yardsticks", "opponents", "rivals"}
EITHER_OR = {"gamma": "half_life_seconds", "half_life_seconds": "gamma"}


def tidy(table: Mapping[str, Any], path: tuple[str, ...] = ()) -> Table:
    """The table with its keys in lower case and without stray spaces."""
    if len(path) > MAX_DEPTH:
        raise UserError(f"{'.'.join(path)}: tables nest deeper than the limit of {MAX_DEPTH}.")
    result: Table = {}
    part = next((value for key, value in table.items() if as_key(str(key)) == "name"), None)
    for key, value in table.items():
        name = tidy_key(reference_to(key) if callable(key) else str(key), path, part)
        value = tidy_value(value, (*path, name))
        if name in result:
            raise UserError(f"{'.'.join((*path, name))} is given twice, in different spellings.")
        result[name] = value
    return result


def tidy_value(value: Any, path: tuple[str, ...]) -> Any:
    """From Python, a value may be a part itself, or a path."""
    if isinstance(value, Mapping):
        return tidy(value, path)
    if isinstance(value, list | tuple) and len(path) <= MAX_DEPTH:
        return [tidy_value(item, (*path, "item")) for item in value]
    if isinstance(value, Path):
        return str(value)
    return reference_to(value) if callable(value) else value


def tidy_key(key: str, path: tuple[str, ...], part: object = None) -> str:
    """A file's name, a `module:name` and the options of the user's own code keep their spelling.

    `part` is the `name` in the key's table, if it has one.
    """
    if PART_TABLES & {*path[-1:]} and as_key(key) != "name":
        own = callable(part) or is_reference(str(part).strip())
        unknown = path[-1] == "observation" and as_key(key) not in OBSERVATION_KEYS
        theirs = own or (part is None and unknown)
    else:
        weight = as_key(key) == "weight" and ":" in "".join(path[-1:])
        theirs = _in_options(path) and not (weight and "options" not in path)
    if theirs or ":" in key or "." in key or path[-1:] in (("opponents",), ("teachers",)):
        return key.strip()
    return as_key(key)


def _in_options(path: tuple[str, ...]) -> bool:
    """Whether a table's keys are the user's own, and mean nothing to Scrim."""
    if "teachers" in path:  # its keys are players, and theirs are settings
        return False
    return "options" in path or bool(PART_TABLES & {*path[:-1]}) or ":" in "".join(path)


def merged(base: Table, changes: Table, path: tuple[str, ...] = ()) -> Table:
    """`changes` laid over `base`, table by table."""
    if not _in_options(path):
        base = _without_replaced(base, changes, path)
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value, (*path, key)) if both_tables else value
    return result


def _without_replaced(base: Table, changes: Table, path: tuple[str, ...]) -> Table:
    if "name" in changes and "name" in base and not _same(changes["name"], base["name"]):
        return {}  # another kind of part, with other keys
    if _another_game(base.get("game"), changes.get("game")):
        base = base | {"game": {}}
        if isinstance(league := base.get("league"), dict):  # its players go with it
            base["league"] = {k: league[k] for k in league.keys() - PLAYER_KEYS}
    if PART_TABLES & {*path}:
        return base
    return {key: value for key, value in base.items() if EITHER_OR.get(key) not in changes}


def _another_game(base: object, changes: object) -> bool:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return False
    if "env" in changes or "env" in base:
        return "env" in changes and "env" not in base
    return "name" in changes and not _same(changes["name"], base.get("name", DEFAULT_GAME.name))


def _same(a: object, b: object) -> bool:
    return str(a).strip().lower() == str(b).strip().lower()


def leaves(
    table: Table, depth: int = MAX_DEPTH, whole_parts: bool = True, within: KeyPath = ()
) -> dict[KeyPath, Any]:
    """The table's values by their paths. Tables at that `depth` count as values."""
    found: dict[KeyPath, Any] = {}
    deeper = depth > 1 and not (whole_parts and "".join(within[-1:]) in PARTS)
    for key, value in table.items():
        if deeper and isinstance(value, dict):
            found |= leaves(value, depth - 1, whole_parts, (*within, key))
        else:
            found[*within, key] = value
    return found


def flat(table: Table) -> Table:
    """The table's values by dotted key."""
    return {".".join(path): value for path, value in leaves(table, whole_parts=False).items()}


def differences(old: Table, new: Table) -> dict[str, tuple[Any, Any]]:
    """Each dotted key whose value differs, with both values; None where there is none."""
    old, new = flat(old), flat(new)
    return {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}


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


def overlap(one: KeyPath, other: KeyPath) -> bool:
    """Whether a value at one path changes the value at the other."""
    return all(a in (b, EITHER_OR.get(b)) for a, b in zip(one, other, strict=False))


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


def _with_value(table: Any, path: KeyPath, value: Any) -> Table:
    key, result = path[0], dict(table) if isinstance(table, dict) else {}
    if len(path) > 1:
        if isinstance(result.get(key), dict) or value is not None:
            result[key] = _with_value(result.get(key), path[1:], value)
    elif value is None:
        result.pop(key, None)
    else:
        result.pop(EITHER_OR.get(key, ""), None)
        result[key] = value
    return result
