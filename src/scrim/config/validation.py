"""Turns a table into a `Config`, or into one message that names each mistake."""

import difflib
from typing import Any, TypeVar, get_origin

from pydantic import ValidationError

from scrim.config.live import needing_a_restart
from scrim.config.schema import Config, LearnerConfig
from scrim.config.stages import with_stage
from scrim.config.tables import Table
from scrim.errors import UserError, suggestion
from scrim.settings import BadKey, Settings

MAX_REPORTED = 8
Root = TypeVar("Root", bound=Settings)


def check(table: Table, source: str) -> Config:
    config = before = _with_its_learners(table, source)
    for name in config.stages_ahead:
        where = f"{source}, in the stage {name}"
        after = _with_its_learners(with_stage(before.table(), name), where)
        for path in needing_a_restart(before, after):
            raise UserError(f"{where}: {'.'.join(path)} cannot change while a run trains.")
        before = after
    return config


def _with_its_learners(table: Table, source: str) -> Config:
    config = check_as(Config, table, source)
    for name in config.learners:
        check_as(LearnerConfig, config.tables_of(name), source, f"learners.{name}.")
    return config


def check_as(root: type[Root], table: Table, source: str, within: str = "") -> Root:
    """`within` is where the table stands in the user's file."""
    try:
        return root.model_validate(table)
    except ValidationError as error:
        problems = list(dict.fromkeys(_explain(root, one, within) for one in error.errors()))
        between = "\n  " if len(problems) > 1 else " "
        raise UserError(between.join([f"{source}:", *problems[:MAX_REPORTED]])) from error


def _explain(root: type[Settings], problem: Any, within: str) -> str:
    cause = problem.get("ctx", {}).get("error")
    path = [str(part) for part in problem["loc"]]
    path += [cause.key] if isinstance(cause, BadKey) else []
    key, tables = _follow(root, path)
    if problem["type"] == "extra_forbidden":
        return f"there is no setting {within}{key}. {_nearest(root, key, tables)}"
    if cause:
        message = str(cause)
    elif problem["type"] in ("model_type", "dict_type", "model_attributes_type"):
        message = f"expected a table, not {problem['input']!r:.60}"
    else:
        message = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"
    message += "" if message.endswith((".", "?")) else "."
    return f"{within}{key}: {message}" if key else message


def _follow(root: type[Settings], path: list[str]) -> tuple[str, list[type[Settings]]]:
    """The dotted key as a user writes it, and the kind of table that its last part is in."""
    parts: list[str] = []
    tables: list[type[Settings]] = [root]
    for index, part in enumerate(path):
        last = index == len(path) - 1
        named = [t for t in tables if len(tables) > 1 and t.model_fields["name"].default == part]
        if named:  # pydantic puts the chosen kind of part in the path
            tables = named
            continue
        parts.append(part)
        if not last and tables and part in tables[0].model_fields:
            tables = tables_in(tables[0].model_fields[part].annotation)
    return ".".join(parts), tables


def tables_in(kind: Any) -> list[type[Settings]]:
    inner = getattr(kind, "__args__", ())
    if not inner and isinstance(kind, type) and issubclass(kind, Settings):
        return [kind]
    return [table for argument in inner for table in tables_in(argument)]


def _every_key(table: type[Settings], prefix: str = "") -> dict[str, str]:
    """Each setting's own name, with its dotted key."""
    keys: dict[str, str] = {}
    for name, field in table.model_fields.items():
        keys.setdefault(name, f"{prefix}{name}")
        for inner in tables_in(field.annotation):
            each = "NAME." * (get_origin(field.annotation) is dict)
            keys = _every_key(inner, f"{prefix}{name}.{each}") | keys
    return keys


def _nearest(root: type[Settings], key: str, tables: list[type[Settings]]) -> str:
    if key == "population":
        return "That table is for `scrim population`."
    table, dot, name = key.rpartition(".")
    beside = [field for kind in tables for field in kind.model_fields]
    anywhere = _every_key(root) | {field: f"{table}{dot}{field}" for field in beside}
    if anywhere.get(name, "").startswith(key):  # it is another game's, or another observation's
        return suggestion(name, beside)
    if not table:
        anywhere["extends"] = "extends"
    if close := difflib.get_close_matches(name, anywhere, n=1):
        return f"Did you mean {anywhere[close[0]]}?"
    return suggestion(name, beside)
