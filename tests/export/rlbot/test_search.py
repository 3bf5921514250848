import multiprocessing
from pathlib import Path

import numpy as np
import psutil
import pytest

from scrim.cli import main
from scrim.export.rlbot.bot import LOCKSTEP, Pilot
from scrim.export.rlbot.driver import Driver
from scrim.export.rlbot.early_search import EarlySearch, Request
from scrim.export.rlbot.searcher import Pace, Searcher
from scrim.games.registry import open_game
from scrim.games.rocket.rlbot.packets import field_info
from scrim.players.resolve import resolve_player
from scrim.players.stepper import decide
from scrim.search.planner import DEFAULT_BUDGET
from tests.export.exporting import saved_policy
from tests.export.rlbot.stadium import Stadium, bot_process
from tests.export.rlbot.test_folder import bare_python, lines
from tests.running import alive, wait_for
from tests.search.test_planner import MEMORY, at_the_ball

TICK = 1 / 120


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("searching") / "bot"
    with pytest.raises(SystemExit, match="0"):
        main(["export", "ace+search+kickoff", "--to", "rlbot", "--out", str(out)])
    return out


def answers(ask, ticks=160):
    match, given = at_the_ball(), []
    match.state.tick = 1  # so that it is no kickoff
    stadium = Stadium(match, 0, [0, 1], drops=0.05, seed=0)
    for _ in range(ticks):
        stadium.tick(lambda packet: given.append(list(ask(packet))) or given[-1])
    return np.array(given)


def piloted(folder, searcher):
    pilot = Pilot(Driver(folder / "policy.onnx", 0.0), field_info(), 0, False, searcher)
    return answers(lambda packet: pilot.answer(packet).tolist())


def test_the_folder_searches_with_no_rust_and_no_pytorch(folder, monkeypatch):
    monkeypatch.setenv(LOCKSTEP, "1")
    assert "rocketsim==2.2.1" in lines(folder)
    assert not [path for path in folder.rglob("*") if path.suffix in (".so", ".pyd")]
    assert "tournament" in (folder / "README.md").read_text()
    before = set(psutil.Process().children(recursive=True))
    with bot_process(folder, 0, 0, bare_python(folder)) as link:
        searched = answers(link.ask)
        theirs = set(psutil.Process().children(recursive=True)) - before
    assert not np.array_equal(searched, piloted(folder, None))
    assert len(theirs) > 1
    wait_for(lambda: not any(map(alive, theirs)))


@pytest.mark.parametrize("fault", ["suspend", "kill"])
def test_a_late_or_dead_search_gives_way_to_the_plain_policy(folder, fault):
    before = set(multiprocessing.active_children())
    searcher = Searcher(folder, 60, 0.0, tick_skip=8)
    (process,) = set(multiprocessing.active_children()) - before
    getattr(psutil.Process(process.pid), fault)()
    try:
        assert np.array_equal(piloted(folder, searcher), piloted(folder, None))
    finally:
        process.kill()
    assert searcher.in_time == 0 and (searcher.asked > 3 or fault == "kill")


def test_the_budget_and_the_lead_fit_the_pc():
    def paced(seconds_a_step):
        for _ in range(120):
            pace.took(seconds_a_step * pace.budget, pace.budget)
        return pace.budget, pace.lead

    pace = Pace(60, tick_skip=8)
    assert paced(0.9 * TICK / 60) == (60, 2)
    assert paced(0.99 * TICK / 5) == (30, 7)
    assert paced(1.0) == (4, 7)
    assert paced(1.9 * TICK / 60) == (60, 3)


def test_an_early_search_with_a_memory_chooses_as_a_match_does(cli, monkeypatch):
    Path("my_obs.py").write_text(MEMORY)
    game = open_game(saved_policy({"observation": "my_obs:Trail"}).game)
    cli("export", "policy.safetensors+search", "--to", "rlbot", "--out", "bot")
    search, matches = EarlySearch(Path("bot"), 0.0), at_the_ball(game, speed=300)
    player = resolve_player("policy.safetensors+search").player(game, 0.0, 0)
    agreed, state, seat = [], matches.state, np.array([0])
    decide(player, matches, seat)
    for _ in range(10):
        decided = [state.data.copy()]
        matches.step(5)
        held = state.cars.controls[0, 0]
        request = Request(
            state.data.copy(), state.teams, 0, 3, held, 1, DEFAULT_BUDGET, True, decided
        )
        early = game.controller.controls(search.action(request))
        matches.step(3)
        decide(player, matches, seat)
        agreed.append(np.array_equal(early[0], matches._chosen[0, 0]))
    assert sum(agreed) >= 8


def test_modifiers_are_for_a_bot_and_the_flags_still_work(cli):
    assert (
        "--to rlbot" in cli("export", "ace+search", "--to", "onnx", "--out", "a.onnx", code=2).err
    )
    twice = ["ace+temperature=1", "--temperature", 2, "--to", "rlbot", "--out", "bot"]
    assert "once" in cli("export", *twice, code=2).err
