"""Addresses, refusals, and the hardened server."""

import hashlib
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import redis

from scrim import UserError
from scrim.config.schema import Config
from scrim.config.validation import check
from scrim.games.rocket import engines
from scrim.league.plan import MatchmakingPlan
from scrim.rocket import save_states
from scrim.storage.folders import RunFolder
from scrim.storage.pool import PoolMember
from scrim.usercode.imports import fingerprint
from scrim.workers.redis.address import Server
from scrim.workers.redis.bans import read_bans
from scrim.workers.redis.file_cache import FileCache
from scrim.workers.redis.manifest import MANIFEST_KEY, LocalConfig, RunManifest, this_version
from scrim.workers.redis.sampler import claim
from tests.games.rocket.staging import scene
from tests.running import contents, flags, metrics, wait_for, wait_for_updates
from tests.servers import free_port, programs


def test_an_address_with_every_part(monkeypatch):
    monkeypatch.setenv("SCRIM_REDIS_PASSWORD", "from the environment")
    server = Server.parse(" rediss://ann:p%40ss@example.test:7000/3?run=Big-One ")
    assert server.label == "rediss://example.test:7000/3?run=big-one"
    assert server.options.items() >= {"password": "p@ss", "db": 3, "username": "ann"}.items()
    assert "p@ss" not in repr(server)
    assert Server.parse("example.test").options["password"] == "from the environment"


@pytest.mark.parametrize(
    "url", ["http://:secret@h", "redis://:secret/1@h", "redis://:1#secret@h", "redis://h?secret=1"]
)
def test_a_bad_address_is_refused_without_its_password(url):
    with pytest.raises(UserError) as refusal:
        Server.parse(url)
    assert "secret" not in str(refusal.value)


def test_a_learner_with_no_server_is_refused_before_it_writes(cli, run):
    url = f"redis://:secret@127.0.0.1:{free_port()}"
    refusal = cli("train", "--out", run, "--redis", url, code=2).err
    assert "Cannot reach" in refusal
    assert "secret" not in refusal
    assert not run.exists()


def test_runs_share_a_server_by_name_and_by_database(serve):
    url, first, second = serve().url, RunFolder(Path("a")), RunFolder(Path("b"))
    for address, folder in [("", first), ("", first), ("?run=b", second), ("/1", second)]:
        claim(Server.parse(url + address), folder, Config())
    with pytest.raises(UserError, match="Another learner is using"):
        claim(Server.parse(url), second, Config())


def manifest_of(table, **changes):
    settings = check(table, "test").for_volunteers()
    return RunManifest(**{"version": this_version(), "settings": settings} | changes)


def test_another_version_is_refused():
    with pytest.raises(UserError, match="Install the learner's version"):
        RunManifest.decode(manifest_of({}, version="9.9").model_dump_json())


def test_a_demanded_engine_that_is_not_here_is_refused(monkeypatch):
    monkeypatch.setattr(engines.importlib.util, "find_spec", lambda name: None)
    assert manifest_of({}).accept(None).game.engine == "auto"
    with pytest.raises(UserError, match="install Rust"):
        manifest_of({"game": {"engine": "native"}}).accept(None)


def test_the_learners_paths_are_not_in_the_manifest():
    table = {"league": {"opponents": {"/home/ann/old": 0.1}, "yardsticks": ["nexto:ann.pt"]}}
    table |= {"ppo": {"teachers": {"ann/best": 1}}}
    assert not re.search(r"\bann\b", manifest_of(table).model_dump_json())


def test_own_python_needs_a_copy_with_the_same_fingerprint_and_settings():
    table, reference = {"league": {"yardsticks": ["my_bots:still"]}}, "my_bots:still"
    source = "import pathlib\npathlib.Path('imported').touch()\nstill = print\n"
    Path("my_bots.py").write_text(source)
    Path("none.toml").write_text("seed = 0")
    Path("mine.toml").write_text('league.yardsticks = ["my_bots:still"]')
    for copy in (None, LocalConfig("none.toml")):
        with pytest.raises(UserError, match="add --config"):
            manifest_of(table).accept(copy)
    assert not Path("imported").exists()
    code = {reference: fingerprint(reference)}
    Path("my_bots.py").write_text(source, "utf-8-sig", newline="\r\n")
    assert manifest_of(table, code=code).accept(LocalConfig("mine.toml")).code == [reference]
    with pytest.raises(UserError, match=r"game\.tick_skip is 8 here, and 4 there"):
        manifest_of(table | {"game": {"tick_skip": 4}}, code=code).accept(LocalConfig("mine.toml"))
    Path("my_bots.py").write_text(source + "changed = 1\n")
    with pytest.raises(UserError, match="differs from the learner's"):
        manifest_of(table, code=code).accept(LocalConfig("mine.toml"))


def test_pool_players_come_by_hash_once_and_the_cache_is_bounded(tmp_path):
    files = {
        hashlib.sha256(data).hexdigest(): data for data in (bytes([n]) * 100 for n in range(30))
    }
    file_cache, downloads = FileCache(tmp_path / "pool", most_bytes=1000), []

    def fetch_players(digest, source=files):
        plan = MatchmakingPlan({"m": PoolMember("m", digest, True)}, decks={"1v1": {"bot": ["m"]}})
        return file_cache.fetch_players(
            plan, lambda digest: downloads.append(digest) or source[digest]
        )

    assert all(fetch_players(digest) for digest in files for _ in range(2))
    assert downloads == list(files)
    assert len(list(file_cache.folder.iterdir())) == 10
    assert fetch_players(downloads[0], {downloads[0]: b"something else"}) is None
    with pytest.raises(ValueError, match="no hash"):
        fetch_players("../elsewhere")


def test_ban_keeps_a_list_that_people_may_edit(cli, run):
    cli("train", "--out", run, "--steps", 0)
    (run / "banned.txt").write_text(" Mallory \r\n\r\nEve\r\n", "utf-16")
    cli("ban", run, "Trent")
    assert cli("ban", run, "eve", "--lift").out == "Banned: mallory, trent.\n"
    assert read_bans(run / "banned.txt") == {"mallory", "trent"}


@pytest.mark.parametrize("program", programs(), ids=os.path.basename)
def test_on_the_hardened_server_a_worker_plays_and_can_change_nothing(
    serve, cli, launch, run, program
):
    subject = ["-subj", "/CN=scrim", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(
        ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *subject, *files], check=True
    )
    printed = cli("redis-config", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
    passwords = dict(re.findall(r"^(learner|worker) +(\w+)$", printed.err, re.M))
    port = serve(printed.out.replace("tls-port 6379", "tls-port {port}"), program).port
    url = f"rediss://{{}}@127.0.0.1:{port}/2?ssl_ca_certs=cert.pem&run=ours".format
    assert "refused the user or the password" in cli("worker", url("worker:wrong"), code=2).err
    assert "is not trusted" in cli("worker", url("worker").partition("?")[0], code=2).err

    settings = flags({"league.past_share": 0.5})
    learner = launch(
        "train", "--out", run, "--redis", url(f"learner:{passwords['learner']}"), *settings
    )
    environment = os.environ | {"SCRIM_REDIS_PASSWORD": passwords["worker"]}
    worker = launch("worker", url("worker"), "--name", "ann", "--workers", 1, env=environment)
    wait_for(
        lambda: (
            "ann" in cli("status", run).out.partition("from")[2].partition("worker")[0]
            if (run / "metrics.jsonl").exists()
            else False
        )
    )

    server = Server.parse(url(f"worker:{passwords['worker']}"))
    client = server.connect()
    member = hashlib.sha256((run / "pool" / "bot-0.safetensors").read_bytes()).hexdigest()
    for key in map(server.down, ("request", MANIFEST_KEY, "head", member)):
        assert client.get(key)
        changes = ["SET {} x", "DEL {}", "APPEND {} x", "EXPIRE {} 0", "XADD {} * a b", "GETDEL {}"]
        changes += [f"RENAME {server.uploads} {{}}", f"COPY {server.credits} {{}} REPLACE"]
        for change in changes:
            with pytest.raises(redis.exceptions.NoPermissionError):
                client.execute_command(*change.format(key).split())
    others = ["FLUSHALL", "SWAPDB 0 2", "CONFIG SET port 1", "ACL SETUSER worker +@all", "EVAL 1 0"]
    for command in [*others, f"XREAD STREAMS {server.uploads} 0", f"DEL {server.uploads}"]:
        with pytest.raises(redis.exceptions.NoPermissionError):
            client.execute_command(*command.split())

    for process in (learner, worker):
        process.terminate()
        assert process.wait(60) == 0
    written = [printed.out, learner.output, worker.output, *map(str, contents(run).values())]
    assert not any(password in text for password in passwords.values() for text in written)
    assert "No answer" not in learner.output + worker.output


def test_own_code_stays_at_home_and_start_states_travel_by_hash(serve, cli, launch, run):
    home, away = Path("home"), Path("away")
    for folder in (home, away):
        folder.mkdir()
        (folder / "mine.py").write_text(
            "class Sight:\n"
            "    def reset(self, state, which): pass\n"
            "    def __call__(self, state): return state.to_ball / 1000\n"
            "def x(state): return state.ball.position[:, :1].repeat(2, 1)\n"
        )
        (folder / "bot.toml").write_text(
            '[game]\nobservation = "mine:Sight"\nactions = "continuous"\nstarts."Spot.npz" = 1\n'
            f"starts.'{(home / 'Spot.npz').resolve()}' = 1\n"
            'rewards."mine:x" = 1\nendings.time_limit_seconds = 1\n'
            "[policy]\nactor = [16]\ncritic = [16]"
        )
    save_states(home / "Spot.npz", scene(ball=(1234, 0, 93)))
    url = serve().url
    launch("train", home / "bot.toml", "--out", run, "--redis", url, *flags())
    worker = ("worker", url, "--workers", 1, "--config", away / "bot.toml")
    launch(*worker)
    wait_for_updates(run)
    assert metrics(run)[0]["reward/mine:x"] == 1234
    with (server := Server.parse(url)).connect() as client:
        manifest = client.get(server.down(MANIFEST_KEY))
    assert b"Spot.npz" in manifest and b"home" not in manifest
    assert "not a pure function of the state" in cli(*worker, "--send", "states", code=2).err


def test_an_outside_environment_trains_through_redis(serve, launch, run):
    Path("rps.toml").write_text(
        'game.env = "pettingzoo.classic.rps_v2:parallel_env"\nppo.iteration_steps = 256'
    )
    url = serve().url
    launch("train", "rps.toml", "--out", run, "--redis", url, "--workers", 0)
    launch("worker", url, "--workers", 1, "--name", "ann", "--config", "rps.toml")
    wait_for_updates(run)
    assert wait_for(lambda: json.loads((run / "status.json").read_text())["contributors"])["ann"]
