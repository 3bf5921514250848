"""A GIF or a video, encoded frame by frame."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from scrim.storage.files import replacing

# By container: the codec, its pixel format and its options.
CODECS = {
    "gif": ("gif", "pal8", {}),
    "mp4": ("libx264", "yuv420p", {"crf": "20", "preset": "veryfast"}),
    "webm": ("libvpx-vp9", "yuv420p", {"crf": "30", "deadline": "realtime", "cpu-used": "6"}),
}
OWN_COLOURS = 190  # of a GIF, from its first picture; the cube is for those that come later
CUBE = [level for colour in itertools.product((0, 85, 170, 255), repeat=3) for level in colour]


class VideoWriter:
    def __init__(self, container: Any, kind: str, size: tuple[int, int], rate: Fraction) -> None:
        codec, pixels, options = CODECS[kind]
        self._container = container
        self._stream = stream = container.add_stream(codec, rate, options)
        stream.width, stream.height, stream.pix_fmt = *size, pixels
        self._palette: Image.Image | None = None
        self._period = 1 / rate
        self._frames = 0

    def add(self, picture: Image.Image, frames: int) -> None:
        if self._stream.pix_fmt == "pal8":
            frame = self._paletted(picture)
        else:
            frame = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
        for _ in range(frames):
            frame.pts, frame.time_base = self._frames, self._period
            self._frames += 1
            self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())

    def _paletted(self, picture: Image.Image) -> av.VideoFrame:
        """With one palette and no dithering, a GIF stores only what moves."""
        if self._palette is None:
            self._palette = picture.quantize(OWN_COLOURS, Image.Quantize.MEDIANCUT)
            own = (self._palette.getpalette() or [])[: 3 * OWN_COLOURS]
            self._palette.putpalette(own + CUBE)
        indexed = picture.quantize(palette=self._palette, dither=Image.Dither.NONE)
        colours = np.reshape(indexed.getpalette() or [], (-1, 3))
        argb = np.zeros((256, 4), np.uint8)  # the encoder needs a spare, transparent entry
        argb[: len(colours), 0], argb[: len(colours), 1:] = 255, colours
        return av.VideoFrame.from_ndarray((np.asarray(indexed), argb), "pal8")  # type: ignore[arg-type, unused-ignore]


@contextlib.contextmanager
def open_video(path: Path, size: tuple[int, int], rate: Fraction) -> Iterator[VideoWriter]:
    kind = path.suffix.lower()[1:]
    # Encoded in memory, since PyAV prints tracebacks of its own when a file refuses a write.
    with replacing(path) as file, io.BytesIO() as encoded:
        with av.open(encoded, "w", kind) as container:
            yield (video := VideoWriter(container, kind, size, rate))
            video.finish()
        file.write(encoded.getvalue())
