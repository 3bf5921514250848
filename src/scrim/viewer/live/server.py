"""Plays a match by the wall clock, and answers its pages.

A page asks for the newest frame whenever it is ready for one. Nothing is queued for it, so a slow
page skips frames, and the match never waits.
"""

import secrets
import threading
import time
from collections.abc import Callable
from typing import Any

import orjson

from scrim.hardware.machine import one_thread
from scrim.viewer.live.episode_match import EpisodeMatch
from scrim.viewer.live.match import LiveMatch
from scrim.viewer.live.person import Person
from scrim.viewer.live.replay_match import ReplayMatch
from scrim.viewer.renderers.web import Json
from scrim.viewer.server import Site, files_under, page

SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8)
FRAME_SECONDS = 0.006  # the least between frames, however fast the match goes
IDLE_SECONDS = 0.02
CATCH_UP_SECONDS = 0.2  # time lost beyond this is not made up for
POLL_SECONDS = 5.0  # the longest that a page waits for a frame


class MatchServer:
    def __init__(self, live: LiveMatch) -> None:
        self.live = live
        seated = next((p for p in live.players if isinstance(p.player, Person)), None)
        self._person = seated.player if seated and isinstance(seated.player, Person) else None
        self._paused, self._speed = False, 1.0
        self._steps = threading.Semaphore(0)
        self._changed = threading.Condition()
        self._number = 0
        self._frame: Json = {}
        self._id = secrets.token_hex(8)  # a page that was left open starts again at a new one
        self._publish()
        description = {
            "id": self._id,
            "episodes": isinstance(live, EpisodeMatch),
            "replay": isinstance(live, ReplayMatch),
            "person": int(seated.seats[0]) if seated else None,
            "speeds": SPEEDS,
            "setting": live.renderer.setting(live.matches),
        }
        files = page("match.html") | files_under(live.renderer.scripts, "/game")
        self.site = Site(
            files | {"/overlay": files["/"]},
            get={"/api/match": lambda _: description, "/api/frame": self._next_frame},
            post={"/api/pace": self._set_pace}
            | ({"/api/controls": self._person.set_controls} if self._person else {})
            | ({"/api/episode": live.choose} if isinstance(live, EpisodeMatch) else {})
            | ({"/api/seek": live.seek} if isinstance(live, ReplayMatch) else {}),
        )

    def run(self, stop: Callable[[], bool]) -> None:
        due, shown = time.perf_counter(), 0.0
        with one_thread():
            while not stop():
                self.live.poll()
                game = self.live.game
                if self._paused or self._waiting:
                    if self._steps.acquire(blocking=False):
                        for _ in range(game.tick_skip):
                            self.live.tick()
                    due += IDLE_SECONDS
                else:
                    self.live.tick()
                    due += 1 / (game.ticks_per_second * self._speed)
                if (now := time.perf_counter()) - shown >= FRAME_SECONDS:
                    self._publish()
                    shown = now
                due = max(due, now - CATCH_UP_SECONDS)
                time.sleep(max(due - time.perf_counter(), 0))

    @property
    def _waiting(self) -> bool:
        return self._person is not None and self._person.away

    def _publish(self) -> None:
        pace = {"paused": self._paused, "speed": self._speed, "waiting": self._waiting}
        if (frame := self.live.frame() | pace) != self._frame:
            with self._changed:
                self._number, self._frame = self._number + 1, frame
                self._changed.notify_all()

    def _next_frame(self, query: dict[str, Any]) -> bytes:
        after = int(query.get("after", 0))
        with self._changed:
            self._changed.wait_for(lambda: self._number != after, POLL_SECONDS)
            frame: Json = self._frame | {"id": self._id, "number": self._number}
        insights = frame.pop("insights")
        # The page may have chosen its seat in an earlier match, with more of them.
        seat = int(query.get("seat") or frame["focus"]) % len(insights)
        return orjson.dumps(frame | {"seat": seat, "insight": insights[seat]})  # NaN goes as null

    def _set_pace(self, message: dict[str, Any]) -> None:
        match message:
            case {"paused": bool(paused)}:
                self._paused = paused
            case _ if self._person:
                raise ValueError("A person plays in real time, so the match can only be paused.")
            case {"step": True}:
                self._paused = True
                self._steps.release()
            case {"speed": speed} if speed in SPEEDS:
                self._speed = speed
            case _:
                raise ValueError(f"Expected paused, step, or a speed among {SPEEDS}.")
