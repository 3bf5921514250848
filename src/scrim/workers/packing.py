"""A worker's results, made small for the wire.

Floats do not compress as they stand. Each is XORed with the one a step before it and split into
planes of first, second, third and fourth bytes, so that what changes slowly becomes runs of zeros.
"""

import numpy as np
import zstandard

from scrim.arrays import Array
from scrim.storage.bundle import Bundle, Damaged
from scrim.workers.messages import RolloutResult, bundle_results

PLANES = ":planes"
LEVEL = 1


class Refused(Exception):
    """An upload that will not be trained on, and why."""


def pack(*results: RolloutResult) -> bytes:
    """With states in a segment, its observations stay behind."""
    bundle, arrays = bundle_results(results), {}
    for key, array in bundle.arrays.items():
        segment, _, name = key.rpartition("/")
        if name.endswith("observations") and f"{segment}/states" in bundle.arrays:
            continue
        if array.dtype == np.float32:
            arrays[key + PLANES] = _to_planes(array, over_time=name == "states")
        else:
            arrays[key] = array
    data = Bundle(bundle.metadata, arrays).encode()
    return zstandard.ZstdCompressor(LEVEL, write_checksum=True).compress(data)


def unpack(data: bytes, most_bytes: int) -> Bundle:
    try:
        if not 0 < zstandard.frame_content_size(data) <= most_bytes:
            raise Refused("too large when decompressed")
        bundle = Bundle.decode(zstandard.ZstdDecompressor().decompress(data))
    except (zstandard.ZstdError, Damaged) as error:
        raise Refused("damaged") from error
    arrays = {}
    for key, array in bundle.arrays.items():
        if (name := key.removesuffix(PLANES)) != key:
            if array.dtype != np.uint8 or array.ndim < 2 or len(array) != 4:
                raise Refused("an array of the wrong type")
            array = _from_planes(array, over_time=name.endswith("/states"))
        arrays[name] = array
    return Bundle(bundle.metadata, arrays)


def _to_planes(floats: Array, over_time: bool) -> Array:
    bits = floats.view(np.uint32).copy()
    if over_time:
        bits[1:] ^= floats.view(np.uint32)[:-1]
    return np.moveaxis(bits.view(np.uint8).reshape(*bits.shape, 4), -1, 0)


def _from_planes(planes: Array, over_time: bool) -> Array:
    bits = np.empty((*planes.shape[1:], 4), np.uint8)
    for byte, plane in enumerate(planes):
        bits[..., byte] = plane
    words = bits.view(np.uint32)[..., 0]
    return (np.bitwise_xor.accumulate(words, axis=0) if over_time else words).view(np.float32)
