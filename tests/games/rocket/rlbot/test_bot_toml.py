"""Bots on RLBot's own client library, as players."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from rlbot import flat

import scrim
from scrim.errors import UserError
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.games.rocket.drills import DRILLS
from scrim.games.rocket.rlbot import agent, player
from scrim.games.rocket.rlbot.packets import Feed, Phase
from scrim.games.rocket.rlbot.prediction import Predictor
from scrim.players.loaded import LoadedPlayer, closing
from scrim.players.resolve import is_bot_toml, resolve_player
from scrim.players.series import Series
from scrim.players.stepper import Stepper
from scrim.viewer.live.lineup import Lineup
from scrim.viewer.live.viewer import Viewer
from tests.games.rocket.staging import hold, place, scene, staged
from tests.running import alive, wait_for

BOT = """
import json, os, subprocess, sys, time
from rlbot import flat
from rlbot.managers import Bot, Hivemind

def note(*what):
    with open(f"{os.getpid()}.log", "a") as file:
        print(json.dumps(what), file=file)

class Driver(Bot):
    phase = None

    def initialize(self):
        note("hello", self.name, self.team, self.index, os.environ["SCRIM_LOCKSTEP"],
             len(self.field_info.goals), len(self.match_config.player_configurations))

    def handle_match_comm(self, index, team, content, display, team_only):
        note("heard", index)

    def get_output(self, packet):
        info, me = packet.match_info, packet.players[self.index]
        if (phase := str(info.match_phase).split(".")[-1]) != self.phase:
            self.phase, ahead = phase, self.ball_prediction.slices
            note(phase, round(me.hitbox.length), len(ahead), ahead[0].game_seconds
                 == info.seconds_elapsed)
            self.renderer.begin_rendering()
            self.renderer.draw_string_2d(phase, 0, 0, 1, self.renderer.white)
            self.renderer.end_rendering()
            self.send_match_comm(b"mine", team_only=True)
        FAULT
        return flat.ControllerState(throttle=5, steer=float("nan"), boost=True)

class Hive(Hivemind):
    def get_outputs(self, packet):
        return {index: flat.ControllerState(throttle=1) for index in self.indices}

note("started")
START.run()
"""
GAME = open_game(DEFAULT_GAME)


def bot(fault="pass", start="Driver()", settings="", encoding="utf-8"):
    Path("b ü").mkdir(exist_ok=True)
    Path("b ü/main.py").write_text(BOT.replace("FAULT", fault).replace("START", start))
    Path("b ü/car.toml").write_text("[blue_loadout]\ncar_id = 30\n[orange_loadout]\ncar_id = 4284")
    command = json.dumps(f'"{sys.executable}" main.py')
    text = f'[settings]\nname = "Bo"\nagent_id = "a/b"\nloadout_file = "car.toml"\n{settings}\n'
    Path("b ü/bot.toml").write_text(f"{text}run_command = {command}", encoding)
    return "b ü/bot.toml"


def logs():
    paths = Path("b ü").glob("*.log")
    return {int(p.stem): [json.loads(line) for line in p.read_text().splitlines()] for p in paths}


def none_is_left():
    wait_for(lambda: not any(psutil.pid_exists(p) and alive(psutil.Process(p)) for p in logs()))


def seated(spec):
    return closing(resolve_player(spec, typed=True).player(GAME, 0.0, 0))


def test_each_point_begins_as_in_the_game_and_the_processes_stay_on():
    with seated(bot(encoding="utf-16")) as ours:
        for starts in ("kickoff", "open"):
            points = GAME.points("1v1", GAME.point_starts("1v1", starts, 2, 0), 0)
            series = Series(points, ours, resolve_player("idle").player(GAME, 0.0, 0))
            for _ in range(32):
                series.step()
            assert points.state.cars.controls[series.firsts][:, :2].tolist() == [[1, 0]] * 2
    none_is_left()
    blue, orange = sorted(logs().values())
    assert blue[1] == ["hello", "Bo", 0, 0, "1", 2, 2] and orange[1][2:4] == [1, 1]
    phases = ["Countdown", "Kickoff", "Active", "GoalScored", "Replay", "Countdown", "Active"]
    assert blue[2:] == [[phase, 121, 720, True] for phase in phases], "a Merc"
    assert orange[2:] == [[phase, 118, 720, True] for phase in phases], "a Fennec"


@pytest.mark.parametrize(
    ("start", "settings", "processes"), [("Driver()", "", 2), ("Hive()", "hivemind = true", 1)]
)
def test_a_team_is_one_hivemind_or_processes_that_hear_each_other(start, settings, processes):
    with seated(bot(start=start, settings=settings)) as ours:
        games = GAME.full_games("2v2", 1, 0)
        (stepper := Stepper(games)).seat(0, ["-", "-", "bot", "bot"])
        stepper.play({"bot": ours}, 24)
    assert (np.linalg.norm(games.state.cars.velocity[0, :, :2], axis=1) > 100).tolist() == [
        0,
        0,
        1,
        1,
    ]
    heard = {line[1] for log in logs().values() for line in log if line[0] == "heard"}
    assert len(logs()) == processes and heard == (set() if settings else {2, 3})


def test_a_bot_need_not_answer_between_points(monkeypatch):
    monkeypatch.setattr(player, "BREAK_SECONDS", 0.1)
    with seated(bot("assert phase == 'Kickoff'")) as ours:
        games = GAME.full_games("1v0", 1, 0)
        (stepper := Stepper(games)).seat(0, ["bot"])
        stepper.play({"bot": ours}, 8)
    assert games.state.cars.controls[0, 0, 0] == 1


CHILD = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']).pid"
HANG = f"if phase == 'Kickoff': open(str({CHILD}) + '.log', 'w'); print('stuck'); time.sleep(600)"


@pytest.mark.parametrize(
    ("fault", "start", "due"),
    [
        ("pass", "missing", ["stopped", "code 1", "NameError"]),
        ("print('bye\\x1b[2J'); os._exit(3)", "Driver()", ["closed", "code 3", "bye\\x1b[2J"]),
        ("assert phase != 'Kickoff', 'oops'", "Driver()", ["did not answer", "oops"]),
        (HANG, "Driver()", ["did not answer", "stuck"]),
    ],
)
def test_a_faulty_bot_gets_one_message_and_is_ended(cli, monkeypatch, fault, start, due):
    monkeypatch.setattr(agent, "ANSWER_SECONDS", 1.0)
    monkeypatch.setattr(agent.Agent.close, "__defaults__", (0.5,))
    error = cli("match", bot(fault, start), "idle", "--games", "1", code=1).err
    assert all(words in error for words in due) and error.count("The bot") == 1
    none_is_left()


def test_a_hung_bot_ends_when_scrim_is_killed():
    bot()
    program = "from scrim.games.rocket.rlbot.program import *; import time"
    hang = "import os, time; open(f'{os.getpid()}.log', 'w'); time.sleep(600)"
    start = f"Program([sys.executable, '-c', {hang!r}], Path(), os.environ); time.sleep(600)"
    with subprocess.Popen([sys.executable, "-c", f"{program}; {start}"], cwd="b ü") as parent:
        wait_for(logs)
        parent.kill()
    none_is_left()


def test_only_a_name_that_the_user_typed_starts_a_bot(cli):
    spec = bot()
    for key in ("opponents", "yardsticks"):
        value = f'{{"{spec}" = 0.5}}' if key == "opponents" else f'["{spec}"]'
        said = cli("train", "starter", "--out", "run", "--set", f"league.{key}={value}", code=2)
        assert "Runs and sweeps cannot" in said.err
    with pytest.raises(UserError, match="cannot use"):
        LoadedPlayer(spec, bot_toml=Path(spec)).content()
    for modifier in ("+search", "+kickoff", "+temperature=1"):
        with pytest.raises(UserError, match="takes no"):
            scrim.match(spec + modifier, "idle")
    assert "only Rocket League" in cli("match", spec, "aimer", code=2).err
    assert "name b ü" in cli("match", "b ü", "idle", code=2).err
    assert not logs()
    assert is_bot_toml(spec) and not is_bot_toml("b ü/car.toml")


@pytest.mark.parametrize(
    ("file", "text", "due"),
    [
        ("bot.toml", "[game]", "no .settings"),
        ("bot.toml", "[settings]\nname = 'x'", "no run_command"),
        ("bot.toml", "[settings]\nrun_command = 3", "must be text"),
        ("bot.toml", "[settings", "not valid TOML"),
        ("car.toml", "[blue_loadout]\ncar_id = 99999", "hitbox of car_id 99999"),
    ],
)
def test_a_bad_file_is_refused(file, text, due):
    spec = bot()
    Path("b ü", file).write_text(text)
    with pytest.raises(UserError, match=due):
        scrim.match(spec, "idle")


def test_the_prediction_is_where_the_ball_goes_and_follows_a_touch(engine):
    match = staged(place(scene("1v0", (0, 0, 800), (1500, 300, 0)), 0, (-3000, -3000)), engine)
    predictor = Predictor()

    def predicted(frame):
        slices = flat.CorePacket.unpack(predictor.message(match.state, frame)[2:]).message.slices
        assert len(slices) == 720 and slices[120].game_seconds == pytest.approx(frame / 120 + 1)
        at = slices[240].physics.location
        return pytest.approx([at.x, at.y, at.z], abs=10)

    first = predicted(0)
    hold(match, 60)
    later = predicted(60)
    assert hold(match, 180).ball.position[0].tolist() == first
    assert hold(match, 60).ball.position[0].tolist() == later
    match.state.ball.velocity *= -1
    match.load(np.ones(1, bool), match.state.data.copy())
    turned = predicted(61)
    assert hold(match, 240).ball.position[0].tolist() == turned


def test_a_touch_is_on_the_ball_and_its_goal_is_credited():
    match = staged(
        place(scene("1v1", (0, 4000, 93), (0, 0, 0)), 0, (0, 3500), np.pi / 2, 2000), "auto"
    )
    feed, frame = Feed(["a", "b"]), 0
    while not (touch := feed.packet(match.state, Phase.Active, frame).players[0].latest_touch):
        match.step(1)
        frame += 1
    at = touch.location
    assert touch.game_seconds == pytest.approx(frame / 120) and touch.normal.y > 0.7
    assert 80 < np.linalg.norm(match.state.ball.position[0] - (at.x, at.y, at.z)) < 115
    match.state.score = (1, 0)
    packet = feed.packet(match.state, Phase.GoalScored, frame + 1)
    assert [car.score_info.goals for car in packet.players] == [1, 0] and packet.teams[0].score == 1


def test_it_can_be_recorded_watched_and_scouted(cli, monkeypatch):
    spec = bot(start="Hive()", settings="hivemind = true")
    cli("record", spec, "idle", "--seconds", "1", "--out", "game.npz")
    live, _ = Viewer(print).set_up(Lineup(([str(Path(spec).resolve())], ["idle"])))
    assert live.frame()["players"][0]["name"] == "b ü", "with none of this machine's folders"
    for _ in range(16):
        live.tick()
    assert live.matches.state.cars.controls[0, :, 0].tolist() == [1, 0]
    live.players[0].player.close()

    monkeypatch.setattr("scrim.players.loaded.RLBOT_CARS", 2)
    monkeypatch.setattr("scrim.games.rocket.matches.POINT_TICKS", 16)
    for name, drill in DRILLS.items():
        monkeypatch.setitem(DRILLS, name, replace(drill, seconds=0.07))
    said = cli("report", spec, "--against", "idle", "--points", "40", "--json").out
    assert json.loads(said)["open"]["points"] == 40
    none_is_left()
