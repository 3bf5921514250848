"""The manual lists the whole public surface, and its links and settings are real."""

import re
import tomllib
from pathlib import Path

import pytest
import typer

import scrim
import scrim.rocket
from scrim.cli import app
from scrim.config import loading
from scrim.config.tables import merged
from scrim.config.validation import check, tables_in
from scrim.games.rocket.drills import DRILLS
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.starts import STARTS
from scrim.population.config import PopulationConfig, check_population

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
REFERENCE = PAGES[ROOT / "docs" / "reference.md"]


def test_every_command_is_listed_with_its_options():
    rows = dict(re.findall(r"^\| `([a-z-]+)[^`]*` \|(.*)\| \[", REFERENCE, re.M))
    for name, command in typer.main.get_command(app).commands.items():
        options = {word for p in command.params for word in p.opts + p.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rows[name])) == {o for o in options if o[0] == "-"}


def keys_of(table):
    for name, field in table.model_fields.items():
        inner = tables_in(field.annotation)
        yield from (key for kind in inner for key in keys_of(kind)) if inner else [name]


def test_every_setting_part_preset_and_python_name_is_listed():
    assert [key for key in keys_of(PopulationConfig) if f"`{key}`" not in REFERENCE] == []
    for names, page in (
        ([*TERMS, *STARTS], "rocket-league"),
        (loading.PRESETS, "training"),
        (DRILLS, "drills"),
    ):
        assert [n for n in names if f"`{n}`" not in PAGES[ROOT / "docs" / f"{page}.md"]] == []
    for module in (scrim, scrim.rocket):
        assert all(f"`{module.__name__}.{name}" in REFERENCE for name in module.__all__)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_are_valid(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[path].lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    for block in re.findall(r"```toml\n(.*?)```", PAGES[page], re.S):
        table = tomllib.loads(block)
        table = merged(loading.read(table.pop("extends", "starter")), table)
        (check_population if "population" in table else check)(table, page.name)


def test_the_tour_of_the_code_names_real_paths_and_every_package():
    source = ROOT / "src" / "scrim"
    paths = set(re.findall(r"`(\.?\w+/[\w./]*)`", PAGES[ROOT / "docs" / "developing.md"]))
    assert [p for p in paths if not ((source / p).exists() or (ROOT / p).exists())] == []
    assert {f"{file.parent.name}/" for file in source.glob("*/__init__.py")} <= paths
