"""The learner on the server. It puts everything there again and again, so a wipe loses nothing."""

import contextlib
import hashlib
import json
import secrets
import socket
import time
from collections.abc import Callable
from dataclasses import replace

import redis

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.storage.folders import RunFolder
from scrim.storage.pool import member_file
from scrim.storage.private import hidden
from scrim.usercode.data import find_file
from scrim.usercode.imports import fingerprint
from scrim.workers.messages import RolloutRequest
from scrim.workers.queue import ExperienceQueue
from scrim.workers.redis.address import Server
from scrim.workers.redis.bans import read_bans
from scrim.workers.redis.chunks import CHUNK_BYTES
from scrim.workers.redis.manifest import MANIFEST_KEY, RunManifest, this_version
from scrim.workers.redis.threads import RedisThreads
from scrim.workers.redis.upload_reader import UploadReader
from scrim.workers.sizing import Sizes

LEASE_SECONDS = 30  # after which a silent learner's keys are gone
MEMBER_SECONDS = 120
ENTRY_BYTES = CHUNK_BYTES + 1500  # with what the server spends on keeping it
POLL_SECONDS = 0.02
MAX_DATA_MB = 500  # a server takes no larger value


def claim(server: Server, folder: RunFolder, config: Config) -> None:
    """Refuses a server that cannot be used, before anything is written here."""
    size = sum(find_file(name).stat().st_size for name in config.files)
    if size > min(config.remote.queue_mb, MAX_DATA_MB) << 20:
        raise UserError(
            f"Volunteers need {', '.join(config.files)}: {size >> 20} MB, which is over "
            f"remote.queue_mb or the limit of {MAX_DATA_MB} MB. Raise that, or keep less in them."
        )
    try:
        with server.connect() as client:
            key, owner = server.down("owner"), _owner(folder)
            client.set(key, owner, nx=True, ex=LEASE_SECONDS)
            holder = client.get(key)
    except redis.RedisError as error:
        raise server.refusal(error) or UserError(
            f"Cannot reach {server.label}: {error} Start the server, or mend the URL."
        ) from None
    _require_ours(server, holder, owner)


def _owner(folder: RunFolder) -> bytes:
    """The same for a resumed run, and it tells volunteers nothing of this machine."""
    return hashlib.sha256(f"{socket.gethostname()} {folder.path.resolve()}".encode()).digest()


def _require_ours(server: Server, holder: bytes | None, owner: bytes) -> None:
    if holder not in (None, owner):
        raise UserError(
            f"Another learner is using {server.label}. Choose another name with ?run=NAME, or if "
            f"that one has died, wait {LEASE_SECONDS} s."
        )


class RedisSampler:
    def __init__(
        self,
        server: Server,
        queue: ExperienceQueue,
        folder: RunFolder,
        config: Config,
        sizes: Sizes,
        contributed: Callable[[str], int],
        log: Callable[[str], None],
    ) -> None:
        launch = secrets.token_bytes(8)
        self._server = server
        self._queue = queue
        self._folder = folder
        self._contributed = contributed
        self._log = log
        self._client = server.connect()
        self._room = config.remote.queue_mb << 20
        paths = {name: find_file(name) for name in config.files}
        files = {name: hashlib.sha256(p.read_bytes()).hexdigest() for name, p in paths.items()}
        self._data = {files[name]: path for name, path in paths.items()}
        self._manifest = RunManifest(
            version=this_version(),
            launch=launch.hex(),
            settings=hidden(config.for_volunteers()),
            code={reference: fingerprint(reference) for reference in config.code},
            files=hidden(files),
            seats=sizes.seats,
            stream_length=self._room // ENTRY_BYTES,
        )
        self._reader = UploadReader(server, queue, config, sizes, launch, log)
        self.note_local = self._reader.rewards.note_local
        self._reader.banned = read_bans(folder.bans)
        self._reader.validator.remember(queue.current)
        self._sent: RolloutRequest | None = None
        self._serial = 0
        self._refreshed = -float(LEASE_SECONDS)
        self._members: dict[str, int] = {}  # the size of each file on the server, oldest first
        self._ban_error = ""
        self._threads = RedisThreads(server, queue.fail)
        self._threads.repeat(self._publish, log)
        self._threads.repeat(lambda: self._reader.step(self._client))

    def configure(self, config: Config) -> None:
        """For those who join from now on. The others get the settings with the weights."""
        self._reader.configure(config)
        self._manifest.settings = hidden(config.for_volunteers())

    def close(self) -> None:
        self._threads.close(timeout=1.0)
        server = self._server
        keys = [
            *map(server.down, ("owner", "head", MANIFEST_KEY, "request", "stats")),
            server.credits,
        ]
        try:
            if self._client.get(keys[0]) == _owner(self._folder):
                self._client.delete(*keys, server.uploads, *map(server.down, self._members))
        except redis.RedisError:
            pass  # they expire
        self._client.close()

    def _publish(self) -> None:
        request, down = self._queue.current, self._server.down
        if time.monotonic() - self._refreshed >= 1:
            self._refresh()
        if request is self._sent:
            time.sleep(POLL_SECONDS)
            return
        self._reader.validator.remember(request)
        self._share_members(request)
        self._serial += 1
        head = f"{self._manifest.launch} {self._serial}"
        data = replace(request, settings=hidden(request.settings)).encode(None)
        pipeline = self._client.pipeline().set(down("request"), data, ex=LEASE_SECONDS)
        pipeline.set(down("head"), head, ex=LEASE_SECONDS).execute()
        self._sent = request

    def _refresh(self) -> None:
        client, down, owner = self._client, self._server.down, _owner(self._folder)
        _require_ours(self._server, client.get(down("owner")), owner)
        self._read_bans()
        rows = self._queue.worker_stats.connected()
        stats = {
            n: json.dumps(row | {"contributed": self._contributed(n)}) for n, row in rows.items()
        }
        stats |= {f"\0{name}": "banned" for name in self._reader.banned}
        pipeline = client.pipeline().set(down("owner"), owner).delete(down("stats"))
        pipeline.hset(down("stats"), mapping={"": "", **stats})
        pipeline.set(down(MANIFEST_KEY), self._manifest.model_dump_json())
        if not self._sent:
            pipeline.delete(down("head"), self._server.credits)  # an earlier launch's
        for key in ("owner", "stats", MANIFEST_KEY, "head", "request"):
            pipeline.expire(down(key), LEASE_SECONDS)
        if not all(pipeline.execute()[-2:]):
            self._sent = None
        elif self._sent:
            self._share_members(self._sent)
        self._refreshed = time.monotonic()

    def _read_bans(self) -> None:
        try:
            self._reader.banned = read_bans(self._folder.bans)
        except UserError as error:
            if self._ban_error != str(error):
                self._log(f"{error} The bans stay as they were.")
            self._ban_error = str(error)

    def _share_members(self, request: RolloutRequest) -> None:
        """Puts the files that the plan and the settings name on the server, by hash."""
        members, pool = request.plan.members.values(), self._folder.pool
        wanted = self._data | {m.sha256: member_file(pool, m.name) for m in members if m.sha256}
        pipeline = self._client.pipeline()
        for digest in wanted:
            pipeline.expire(self._server.down(digest), MEMBER_SECONDS)
        for (digest, path), there in zip(wanted.items(), pipeline.execute(), strict=True):
            with contextlib.suppress(FileNotFoundError):  # deleted, and so not in the next plan
                self._members[digest] = self._members.pop(digest, 0) or path.stat().st_size
                if not there:
                    data = path.read_bytes()
                    self._client.set(self._server.down(digest), data, ex=MEMBER_SECONDS)
        while sum(self._members.values()) > self._room and len(self._members) > len(wanted):
            del self._members[oldest := next(iter(self._members))]
            self._client.delete(self._server.down(oldest))
