"""Writes settings as commented TOML."""

import textwrap
from collections.abc import Callable, Collection, Iterator
from typing import Any

import tomlkit

from scrim.config.tables import Table, differences
from scrim.settings import Settings
from scrim.storage.formats import FORMATS


def as_toml(config: Settings, left_open: Collection[str] = ()) -> str:
    """Every setting under its description. Dotted keys in `left_open` are commented out."""
    lines = [f"format = {FORMATS['config']}", "", *_table(config, "", left_open)]
    return "\n".join(lines) + "\n"


def _table(settings: Settings, prefix: str, left_open: Collection[str]) -> Iterator[str]:
    fields = type(settings).model_fields
    yield from (_line(*option) for option in (settings.model_extra or {}).items())
    for name in sorted(
        fields, key=lambda name: isinstance(getattr(settings, name), Settings | dict)
    ):
        value, key = getattr(settings, name), f"{prefix}{name}"
        comment = [f"# {line}" for line in textwrap.wrap(fields[name].description or "", 98)]
        if isinstance(value, Settings):
            yield from ["", f"[{key}]", *_table(value, f"{key}.", left_open)]
        elif isinstance(value, dict):
            yield from ["", f"[{key}]", *comment]
            for entry, item in value.items():
                if isinstance(item, Settings):
                    inner = f"{key}.{tomlkit.key(entry).as_string()}"
                    yield from ["", f"[{inner}]", *_table(item, f"{inner}.", left_open)]
                else:
                    yield _line(entry, item)
        elif value is None:
            yield from [*comment, f"# {name} ="]
        else:
            yield from [*comment, "# " * (key in left_open) + _line(name, value)]


def _line(key: str, value: Any) -> str:
    return f"{tomlkit.key(key).as_string()} = {as_value(value)}"


def as_value(value: Any) -> str:
    """One value as TOML, on one line."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_line(*entry) for entry in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_value, value))}]"
    return "none" if value is None else str(tomlkit.item(value).as_string())


def tell_differences(old: Table, new: Table, log: Callable[[str], None]) -> None:
    for key, (was, now) in differences(old, new).items():
        log(f"Changed {key}: {as_value(was)} -> {as_value(now)}")
