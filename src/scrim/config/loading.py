"""Reads settings from presets, files and `--set`."""

import functools
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from scrim.config.tables import KeyPath, Table, merged, tidy, tidy_key, tidy_value
from scrim.errors import UserError, suggestion
from scrim.storage.files import read_text
from scrim.storage.formats import require_known_format

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}
DEFAULT_PRESET = "starter"
MAX_BYTES = 256 << 10
MAX_EXTENDS = 16
NOT_SETTINGS = {
    ".safetensors": "To start a run from these weights, name them with --from.",
    ".py": 'Name your Python in a TOML file, as "module:name". `scrim init` prints one.',
    **dict.fromkeys((".pt", ".pth"), "`scrim import` reads other trainers' checkpoints."),
}
LONG_DOTTED_KEY = re.compile(r"^(?:[^.=,#\n]*\.){100}", re.MULTILINE)  # quadratic to parse
# TOML's four kinds of string, and its comments. One that is never closed still counts.
STRINGS = (
    r'"""(?:\\.|[^\\])*?(?:"{3,5}|\Z)',
    r"'{3}.*?(?:'{3,5}|\Z)",
    r'"(?:\\.|[^"\\\n])*"?',
    r"'[^'\n]*'?",
    r"#[^\n]*",
)
PIECES = re.compile(f"({'|'.join(STRINGS)})|[^\"'#]+", re.DOTALL)
CAPITAL_BOOLEAN = re.compile(r"(?<=[=,\[\s])(?:True|TRUE|False|FALSE)(?=[ \t]*(?:[,}\]]|$))", re.M)
ODD_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": None})


def find(source: str | Path, config_dir: Path = Path()) -> Path:
    """The file that a preset's name or a path stands for."""
    if isinstance(source, str) and source.strip().lower() in PRESETS:
        return PRESETS[source.strip().lower()]
    path = config_dir / Path(source).expanduser()
    if path.is_dir():
        raise UserError(f"{path} is a folder. To go on with a run, name it with --out.")
    if path.suffix.lower() in NOT_SETTINGS:
        raise UserError(f"{path} is not a settings file. {NOT_SETTINGS[path.suffix.lower()]}")
    if not path.is_file():
        raise UserError(f"There is no preset or file {source}. {suggestion(str(source), PRESETS)}")
    return path


class File(NamedTuple):
    path: Path
    table: Table  # its own settings, without those that it extends
    whole: bool  # whether Scrim wrote it, with every setting

    @property
    def is_preset(self) -> bool:
        return self.path in PRESETS.values()


def read(source: str | Path) -> Table:
    """A preset's or a file's settings, over those that it extends."""
    return functools.reduce(merged, (file.table for file in read_files(source)), {})


def read_files(source: str | Path, seen: list[Path] | None = None) -> list[File]:
    """A preset or a file, after those that it extends. `seen` gains each, even if it is broken."""
    path, seen = find(source), [] if seen is None else seen
    seen.append(path)
    if not (text := read_text(path, MAX_BYTES)).strip():
        raise UserError(f"{path} is empty. `scrim init` prints settings to start from.")
    return extended(parse(text, path), path, seen)


def preset_of(files: Iterable[File]) -> str | None:
    return next((file.path.stem for file in reversed(list(files)) if file.is_preset), None)


def without_presets(files: Iterable[File]) -> list[tuple[str, Table]]:
    return [(file.path.name, file.table) for file in files if not file.is_preset]


def extended(table: Table, path: Path, seen: list[Path]) -> list[File]:
    """`table`, which came from `path`, after what its `extends` names. `seen` led to it."""
    file = File(path, table, "format" in table)
    version, parent = table.pop("format", 1), table.pop("extends", None)
    if not isinstance(version, int):
        raise UserError(f"{path}: format must be a whole number, not {version!r}.")
    require_known_format(path, "config", version)
    if parent is None:
        return [file]
    if not (isinstance(parent, str) and parent.strip()):
        raise UserError(f'{path}: extends takes one preset or file, as in extends = "starter".')
    try:
        source = find(parent.strip(), path.parent)
    except UserError as error:
        raise UserError(f"{path}: extends: {error}") from error
    if any(map(source.samefile, seen)) or len(seen) > MAX_EXTENDS:
        raise UserError(f"{path}: extends goes in a circle, or over {MAX_EXTENDS} files deep.")
    seen.append(source)
    return [*extended(parse(read_text(source, MAX_BYTES), source), source, seen), file]


def parse(text: str, path: Path) -> Table:
    text = _repaired(text)
    try:
        if LONG_DOTTED_KEY.search(text):
            raise RecursionError
        return tidy(tomllib.loads(text))
    except RecursionError:
        raise UserError(f"{path} nests too deeply to be settings.") from None
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from error


def _repaired(text: str) -> str:
    """With `True` in lower case and plain spaces, everywhere but inside strings."""

    def repair(piece: re.Match[str]) -> str:
        if piece[1]:
            return piece[1]
        return CAPITAL_BOOLEAN.sub(lambda word: word[0].lower(), piece[0].translate(ODD_SPACES))

    return PIECES.sub(repair, text)


def _hint(text: str, error: str) -> str:
    found = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1 if found else -1].strip()
    causes = {
        r"^```": "Leave out the lines of ```, which came along from a web page or a chat.",
        r"[\u201c\u201d\u2018\u2019]": 'Use straight quotes: "like this".',
        r'"[^"]*\\': "Write a Windows path in single quotes, or with /.",
        r"=\s*-?\d+,\d": "Write a number with a decimal point and no commas.",
        r"=\s*-?\.\d": "Write a 0 before the decimal point.",
        r"=\s*[A-Za-z]": "Text needs quotes.",
    }
    hint = next((f" {cause}" for pattern, cause in causes.items() if re.search(pattern, line)), "")
    return f" The line is: {line[:200]}\n{hint.strip()}".rstrip() if line else ""


def assigned(table: Table, assignments: Iterable[tuple[str, Any]]) -> Table:
    """`table` with each dotted key set. A table given as a value replaces the one there."""
    for key, value in assignments:
        table = with_value(table, *path_and_value(key, value, table))
    return table


def path_and_value(key: str, value: Any, table: Table) -> tuple[KeyPath, Any]:
    path = key_path(key, table)
    return path, tidy_value(value, path)


def with_value(table: Table, path: KeyPath, value: Any) -> Table:
    clear: Any = None
    change = value
    for part in reversed(path):
        clear, change = {part: clear}, {part: change}
    return merged(merged(table, clear) if isinstance(value, dict) else table, change)


def key_path(key: str, table: Any) -> tuple[str, ...]:
    path: tuple[str, ...] = ()
    for part in re.findall(r"\"[^\"]*\"|'[^']*'|[^.]+", key)[:100]:
        table = table if isinstance(table, dict) else {"name": table}
        path = (*path, tidy_key(part.strip("\"'"), path, table.get("name")))
        table = table.get(path[-1], {})
    if not path:
        raise UserError("A setting needs a key, as in ppo.epochs=2.")
    return path


def assignment(text: str) -> tuple[str, Any]:
    """The key and value of `KEY=VALUE`. A value that is not TOML is taken as text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, as in --set ppo.epochs=2, not {text!r}.")
    try:
        return key, tomllib.loads(_repaired(f"value = {value}"))["value"]
    except (ValueError, RecursionError):
        return key, value.strip()
