"""A simulated match as RLBot's packets, written from the client library's description of them."""

import numpy as np
from rlbot import flat

from scrim.games.rocket.field import FLIP_WINDOW, PAD_POSITIONS, TICKS_PER_SECOND
from scrim.games.rocket.state import Cars, State

PAD_ORDER = np.lexsort(PAD_POSITIONS[:, :2].T)  # by y, then by x
PAD_SECONDS = np.where(PAD_POSITIONS[PAD_ORDER, 2] > 72, 10.0, 4.0).tolist()


def field_info() -> flat.FieldInfo:
    places = PAD_POSITIONS[PAD_ORDER].tolist()
    return flat.FieldInfo([flat.BoostPad(flat.Vector3(*at), at[2] > 72) for at in places])


def game_packet(
    state: State, order: list[int], applied: np.ndarray, phase: flat.MatchPhase, frame: int
) -> flat.GamePacket:
    """The first match, with its seats in `order`. `applied` are the last tick's controls."""
    overtime = float(state.overtime[0])
    clock = (overtime - 1) / TICKS_PER_SECOND if overtime else float(state.seconds_left[0])
    waits = zip(state.pads[0, PAD_ORDER].tolist(), PAD_SECONDS, strict=True)
    return flat.GamePacket(
        players=[_player(state, seat, applied[seat].tolist()) for seat in order],
        boost_pads=[flat.BoostPadState(not left, left and whole - left) for left, whole in waits],
        balls=[flat.BallInfo(_physics(state.data[0, :9], flat.Rotator()))],
        match_info=flat.MatchInfo(
            seconds_elapsed=frame / TICKS_PER_SECOND,
            game_time_remaining=clock,
            is_overtime=overtime > 0,
            match_phase=phase,
            frame_num=frame,
        ),
        teams=[flat.TeamInfo(team, int(goals)) for team, goals in enumerate(state.score[0])],
    )


def _physics(motion: np.ndarray, rotation: flat.Rotator) -> flat.Physics:
    place, velocity, spin = (flat.Vector3(*vector) for vector in motion.reshape(3, 3).tolist())
    return flat.Physics(place, rotation, velocity, spin)


def _player(state: State, seat: int, held: list[float]) -> flat.PlayerInfo:
    car = Cars(state.cars.data[0, seat])
    (x, y, z), right, up = car.axes.tolist()
    angles = np.arctan2([z, y, -right[2]], [np.hypot(x, y), x, up[2]])
    air_state = _air_state(car)
    can_dodge = air_state == flat.AirState.InAir and car.has_jumped and car.has_flip
    return flat.PlayerInfo(
        physics=_physics(car.data[:9], flat.Rotator(*angles.tolist())),
        score_info=flat.ScoreInfo(demolitions=int(car.demolitions)),
        # Only that it changes with each touch is true to the game.
        latest_touch=flat.Touch(float(car.contacts)) if car.contacts else None,
        air_state=air_state,
        dodge_timeout=FLIP_WINDOW - float(car.time_since_jump) if can_dodge else -1,
        demolished_timeout=float(car.respawn_time) or -1,
        is_supersonic=bool(car.supersonic),
        team=int(state.teams[seat]),
        boost=float(car.boost),
        player_id=seat,
        last_input=flat.ControllerState(*held[:5], *(button > 0.5 for button in held[5:])),
        has_jumped=bool(car.has_jumped),
        has_double_jumped=bool(car.has_double_jumped),
        has_dodged=bool(car.has_flipped),
        dodge_elapsed=float(car.flip_time),
        dodge_dir=flat.Vector2(float(car.flip_torque[1]), -float(car.flip_torque[0])),
    )


def _air_state(car: Cars) -> flat.AirState:
    if car.is_jumping:
        return flat.AirState.Jumping
    if car.on_ground:
        return flat.AirState.OnGround
    return flat.AirState.Dodging if car.is_flipping else flat.AirState.InAir
