"""Arithmetic on arrays of 3-vectors, along the last axis."""

import numpy as np

from scrim.base.arrays import Floats


def dot(a: Floats, b: Floats) -> Floats:
    # Spelled out: NumPy is slow at summing a short last axis.
    product = a * b
    return np.asarray(product[..., 0] + product[..., 1] + product[..., 2])


def norm(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def unit(a: Floats) -> Floats:
    """The direction of each vector; zero for a zero vector."""
    return np.asarray(a / np.maximum(norm(a), np.float32(1e-6))[..., None])


def attitude(yaw: Floats, pitch: Floats | float = 0.0, roll: Floats | float = 0.0) -> Floats:
    """(..., 3, 3) whose rows are forward, right and up, from Rocket League's Euler angles."""
    yaw, pitch, roll = np.broadcast_arrays(yaw, pitch, roll)
    forward = np.stack(
        [np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)], axis=-1
    )
    level_right = np.stack([-np.sin(yaw), np.cos(yaw), np.zeros_like(yaw)], axis=-1)
    level_up = np.cross(forward, level_right)
    cos, sin = np.cos(roll)[..., None], np.sin(roll)[..., None]
    return np.stack(
        [forward, cos * level_right - sin * level_up, sin * level_right + cos * level_up], -2
    )
