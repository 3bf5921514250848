"""Arithmetic on arrays of vectors, along the last axis."""

import numpy as np

from scrim.arrays import Floats


def dot(a: Floats, b: Floats) -> Floats:
    product = np.multiply(a, b)
    if product.shape[-1] != 3:
        return np.asarray(product.sum(axis=-1))
    # Spelled out: NumPy is slow at summing a short last axis.
    return np.asarray(product[..., 0] + product[..., 1] + product[..., 2])


def norm(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def unit(a: Floats) -> Floats:
    """The direction of each vector; zero for a zero vector."""
    return np.asarray(a / np.maximum(norm(a), np.float32(1e-6))[..., None])


def attitude(yaw: Floats, pitch: Floats | float = 0.0, roll: Floats | float = 0.0) -> Floats:
    """(..., 3, 3) whose rows are forward, right and up, from Rocket League's Euler angles."""
    cos_yaw, cos_pitch, cos_roll = np.cos(yaw), np.cos(pitch), np.cos(roll)
    sin_yaw, sin_pitch, sin_roll = np.sin(yaw), np.sin(pitch), np.sin(roll)
    axes = np.empty((*np.broadcast(yaw, pitch, roll).shape, 3, 3))
    # Each axis as it would be with no yaw, and then turned.
    level = (
        (cos_pitch, 0, sin_pitch),
        (sin_pitch * sin_roll, cos_roll, -cos_pitch * sin_roll),
        (-sin_pitch * cos_roll, sin_roll, cos_pitch * cos_roll),
    )
    for row, (x, y, z) in enumerate(level):
        axes[..., row, 0] = x * cos_yaw - y * sin_yaw
        axes[..., row, 1] = x * sin_yaw + y * cos_yaw
        axes[..., row, 2] = z
    return axes
