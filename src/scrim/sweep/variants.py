"""The variants of a sweep, from a file or from the command line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from scrim.config import loading
from scrim.config.tables import Table
from scrim.errors import UserError
from scrim.settings import whole_number
from scrim.storage.files import read_text

Changes: TypeAlias = list[tuple[str, Any]]  # dotted keys and values, as --set gives them

BASE = "base"
MAX_VARIANTS, MAX_SEEDS = 64, 16
NAME = re.compile(r"[a-z0-9][a-z0-9_.=-]{0,47}")  # it is part of a folder's name
NAMED = re.compile(r"\s*([\w-]+)\s*:\s*(?=\w)(.*)", re.DOTALL)


def read_variants(file: Path | None, texts: Sequence[str]) -> dict[str, Changes]:
    """Each variant's changes by its name, with the base first."""
    variants: dict[str, Changes] = {BASE: []}
    for name, changes in [*(_in_file(file) if file else ()), *map(_in_text, texts)]:
        if not NAME.fullmatch(name):
            raise UserError(
                f"{name!r:.60} cannot name a variant. Use up to 48 letters, digits, _ and -."
            )
        if name in variants:
            raise UserError(f"Two variants are named {name}. The unchanged settings are {BASE}.")
        if not changes:
            raise UserError(f"The variant {name} changes nothing.")
        variants[name] = changes
    if not 1 <= len(variants) - 1 <= MAX_VARIANTS:
        raise UserError(
            f"A sweep takes 1 to {MAX_VARIANTS} variants, not {len(variants) - 1}. Name them with "
            "--variant ppo.entropy=0.02, or with --variants FILE."
        )
    return variants


def read_seeds(text: str) -> list[int]:
    try:
        seeds = [whole_number(word) for word in text.strip("[] ").replace(",", " ").split()]
    except ValueError as error:
        raise UserError(f"--seeds takes a list such as 0,1,2: {error}.") from error
    if not 1 <= len(seeds) <= MAX_SEEDS or len(set(seeds)) < len(seeds) or min(seeds) < 0:
        raise UserError(f"--seeds takes 1 to {MAX_SEEDS} different seeds from 0 up, not {text!r}.")
    return seeds


def _in_text(text: str) -> tuple[str, Changes]:
    """`KEY=VALUE`, or several with `;` between, and perhaps `NAME:` in front."""
    named = NAMED.fullmatch(text)
    parts = [part.strip() for part in (named[2] if named else text).split(";") if part.strip()]
    if not parts or not all("=" in part for part in parts):
        raise UserError(
            f'--variant takes KEY=VALUE, or "NAME: KEY=VALUE; KEY=VALUE", not {text!r:.80}.'
        )
    changes = [loading.assignment(part) for part in parts]
    if named:
        return named[1].lower(), changes
    words = "_".join(f"{key.rpartition('.')[2].strip()}={value}" for key, value in changes)
    return re.sub(r"[^a-z0-9_.=-]+", "-", words.lower())[:48].strip("-."), changes


def _in_file(path: Path) -> Iterator[tuple[str, Changes]]:
    """A table for each variant, whose keys are those of a settings file."""
    if not (tables := loading.parse(read_text(path, loading.MAX_BYTES), path)):
        raise UserError(f"{path} has no variants. Give each one a table, such as [slower].")
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise UserError(f"{path}: {name} must be inside a variant's table, such as [slower].")
        yield name, list(_leaves(table))


def _leaves(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    # A part's name comes first, since another name clears the rest of its table.
    for key, value in sorted(table.items(), key=lambda item: item[0] != "name"):
        dotted = prefix + (key if key.isidentifier() else f'"{key}"')
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{dotted}.")
        else:
            yield dotted, value
