"""A simulated match as RLBot's messages. The facts are from its schema, `gamedata.fbs`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rlbot import flat

from scrim.games.rocket import field as arena
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.rlbot.cars import BOXES
from scrim.games.rocket.state import Cars, State

Phase = flat.MatchPhase
PAD_ORDER = np.lexsort(arena.PAD_POSITIONS[:, :2].T)  # by y, then by x
KICKOFF_TICKS = 2 * TICKS_PER_SECOND  # at most, until the phase is Active
DOUBLE_JUMP_TICKS = 13
BALL = flat.SphereShape(2 * arena.BALL_RADIUS)
ACTIVE_PAD = flat.BoostPadState(True, 0)
SHAPES = [(flat.BoxShape(*box[:3]), flat.Vector3(box[3], 0, box[4])) for box in BOXES]


def framed(message: Any) -> bytes:
    data = flat.CorePacket(message).pack()
    return len(data).to_bytes(2, "big") + data


def player_id(seat: int) -> int:
    return seat + 1  # clients take 0 for none


def field_info() -> flat.FieldInfo:
    pads = zip(arena.PAD_POSITIONS[PAD_ORDER].tolist(), arena.LARGE_PADS[PAD_ORDER], strict=True)
    goals = [
        flat.GoalInfo(
            team,
            flat.Vector3(0, side * arena.BACK_WALL_Y, arena.GOAL_HEIGHT / 2),
            flat.Vector3(0, -side, 0),
            2 * arena.GOAL_HALF_WIDTH,
            arena.GOAL_HEIGHT,
        )
        for team, side in enumerate((-1, 1))
    ]
    return flat.FieldInfo([flat.BoostPad(flat.Vector3(*at), bool(big)) for at, big in pads], goals)


@dataclass
class _Record:
    """What packets say of a car, and a state does not keep."""

    applied: list[float] = field(default_factory=lambda: [0.0] * 8)  # the controls of this tick
    touch: flat.Touch | None = None
    contacts: float = 0
    double_jump: int = 0  # ticks since
    goals: int = 0
    own_goals: int = 0
    demolitions: int = 0
    counted: int = 0  # of the state's demolitions, which begin anew at a kickoff


class Feed:
    """The packets of one match. It must be asked at every tick, with a state of that one match."""

    def __init__(self, names: Sequence[str], order: Sequence[int] | None = None) -> None:
        self._names, self._order = names, order or range(len(names))
        self._records = [_Record() for _ in names]
        self._score: list[int] | None = None
        self._kickoff = False

    def phase(self, state: State) -> flat.MatchPhase:
        """Of play. A start with the ball elsewhere is no kickoff, and bots must not script one."""
        self._kickoff &= state.tick[0] < KICKOFF_TICKS and not state.cars.contacts.any()
        return Phase.Kickoff if self._kickoff else Phase.Active

    def packet(self, state: State, phase: flat.MatchPhase, frame: int) -> flat.GamePacket:
        seconds, ball = frame / TICKS_PER_SECOND, state.data[0, :9].tolist()
        score = self._credit_goals(state)
        if phase == Phase.Countdown:
            self._kickoff = math.hypot(*ball[:2], *ball[3:6]) < 1 and ball[2] < 100
            for record in self._records:
                record.touch, record.applied = None, [0.0] * 8
        overtime = float(state.overtime[0])
        clock = (overtime - 1) / TICKS_PER_SECOND if overtime else float(state.seconds_left[0])
        return flat.GamePacket(
            players=[self._player(state, seat, seconds) for seat in self._order],
            # The schema has the timer count up. rlgym-compat, which bots use in the real game,
            # takes it for the time that is left.
            boost_pads=[
                flat.BoostPadState(False, left) if left else ACTIVE_PAD
                for left in state.pads[0, PAD_ORDER].tolist()
            ],
            balls=[flat.BallInfo(_physics(ball, flat.Rotator()), BALL)],
            match_info=flat.MatchInfo(
                seconds_elapsed=seconds,
                game_time_remaining=clock,
                is_overtime=overtime > 0,
                match_phase=phase,
                world_gravity_z=-arena.GRAVITY * float(state.gravity[0]),
                game_speed=1,
                frame_num=frame,
            ),
            teams=[flat.TeamInfo(team, goals) for team, goals in enumerate(score)],
        )

    def _credit_goals(self, state: State) -> list[int]:
        before, self._score = self._score, [int(goals) for goals in state.score[0].tolist()]
        if before and before != self._score:
            team = int(self._score[1] > before[1])
            times = {n: own.touch.game_seconds for n, own in enumerate(self._records) if own.touch}
            seats = sorted(times, key=times.__getitem__)
            if scorers := [seat for seat in seats if state.teams[seat] == team]:
                self._records[scorers[-1]].goals += 1
            if seats and state.teams[seats[-1]] != team:
                self._records[seats[-1]].own_goals += 1
        return self._score

    def _player(self, state: State, seat: int, seconds: float) -> flat.PlayerInfo:
        row, record = state.cars.data[0, seat], self._records[seat]
        car, numbers = Cars(row), row.tolist()
        x, y, z = numbers[9:12]
        bank = math.atan2(-numbers[14], numbers[17])
        turn = flat.Rotator(math.atan2(z, math.hypot(x, y)), math.atan2(y, x), bank)
        contacts, demolitions = float(car.contacts), int(car.demolitions)
        if contacts > record.contacts:
            record.touch = _touch(state, car, seconds)
        record.demolitions += max(demolitions - record.counted, 0)
        record.contacts, record.counted = contacts, demolitions
        record.double_jump = record.double_jump + 1 if car.has_double_jumped else 0
        held, record.applied = record.applied, car.controls.tolist()
        air_state = _air_state(car, record.double_jump)
        can_dodge = air_state == flat.AirState.InAir and car.has_jumped and car.has_flip
        shape, offset = SHAPES[max(int(car.hitbox), 0)]
        throttle, steer, pitch, yaw, roll, jump, boost, slide = held
        return flat.PlayerInfo(
            physics=_physics(numbers, turn),
            score_info=flat.ScoreInfo(
                goals=record.goals, own_goals=record.own_goals, demolitions=record.demolitions
            ),
            hitbox=shape,
            hitbox_offset=offset,
            latest_touch=record.touch,
            air_state=air_state,
            dodge_timeout=arena.FLIP_WINDOW - float(car.time_since_jump) if can_dodge else -1,
            demolished_timeout=float(car.respawn_time) or -1,
            is_supersonic=bool(car.supersonic),
            is_bot=True,
            name=self._names[seat],
            team=int(state.teams[seat]),
            boost=float(car.boost),
            player_id=player_id(seat),
            last_input=flat.ControllerState(
                throttle, steer, pitch, yaw, roll, jump > 0.5, boost > 0.5, slide > 0.5
            ),
            has_jumped=bool(car.has_jumped),
            has_double_jumped=bool(car.has_double_jumped),
            has_dodged=bool(car.has_flipped),
            dodge_elapsed=float(car.flip_time),
            dodge_dir=flat.Vector2(numbers[19], -numbers[18]),
        )


def _physics(motion: list[float], rotation: flat.Rotator) -> flat.Physics:
    vector = flat.Vector3
    return flat.Physics(vector(*motion[:3]), rotation, vector(*motion[3:6]), vector(*motion[6:9]))


def _touch(state: State, car: Cars, seconds: float) -> flat.Touch:
    """At the point of the hitbox that is nearest to the ball."""
    *size, ahead, above = BOXES[max(int(car.hitbox), 0)]
    centre, half, ball = np.array([ahead, 0, above]), np.array(size) / 2, state.ball.position[0]
    nearest = (car.axes @ (ball - car.position)).clip(centre - half, centre + half)
    point = car.position + nearest @ car.axes
    normal = (ball - point) / max(math.dist(ball, point), 1e-6)
    return flat.Touch(seconds, flat.Vector3(*point.tolist()), flat.Vector3(*normal.tolist()))


def _air_state(car: Cars, double_jump: int) -> flat.AirState:
    if car.is_jumping:
        return flat.AirState.Jumping
    if car.on_ground:
        return flat.AirState.OnGround
    if 0 < double_jump <= DOUBLE_JUMP_TICKS:
        return flat.AirState.DoubleJumping
    return flat.AirState.Dodging if car.is_flipping else flat.AirState.InAir
