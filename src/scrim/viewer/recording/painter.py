"""Paints a renderer's shapes under a scoreboard."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scrim.errors import printable
from scrim.games.protocol import Matches
from scrim.viewer.renderers.frames import SIDE_COLOURS, FrameRenderer, Shape

FINE = 2  # Pillow's edges are jagged, so it paints this much larger and then shrinks
PAPER, PLATE, TEXT = "#0c1017", "#1d2533", "#e8edf5"
# These are shares of the width.
BAR = 0.07  # the scoreboard's height
GAP = 0.004
CLOCK, POINTS, NAME = 0.047, 0.094, 0.38  # how far each reaches from the middle


class Painter:
    def __init__(self, renderer: FrameRenderer[Any], width: int) -> None:
        # Video codecs take only even sizes.
        self.size = (width // 2 * 2, round(width * (BAR + min(renderer.height, 2)) / 2) * 2)
        self._renderer = renderer
        self._scale = self.size[0] * FINE
        self._font = ImageFont.load_default(0.024 * self._scale)
        self._backdrop = Image.new("RGB", (self._scale, self.size[1] * FINE), PAPER)
        pen = ImageDraw.Draw(self._backdrop, "RGBA")
        self._draw(pen, renderer.backdrop())
        self._plate(pen, -CLOCK, CLOCK, PLATE)
        for sign, colour in zip((-1, 1), SIDE_COLOURS, strict=True):
            self._plate(pen, sign * (CLOCK + GAP), sign * POINTS, colour)

    def label(self, names: Sequence[str], title: str = "") -> None:
        """Names the sides in the pictures that follow."""
        self._labelled = self._backdrop.copy()
        pen = ImageDraw.Draw(self._labelled, "RGBA")
        for sign, name, colour in zip((-1, 1), names, SIDE_COLOURS, strict=True):
            anchor = "lm" if sign > 0 else "rm"
            self._write(pen, sign * (POINTS + 0.015), self._fitted(name), colour, anchor)
        foot = np.subtract(self._labelled.size, 0.005 * self._scale).tolist()
        pen.text(foot, self._fitted(title), TEXT, ImageFont.load_default(0.018 * self._scale), "rd")

    def paint(self, games: Matches, score: Sequence[int], clock: str) -> Image.Image:
        picture = self._labelled.copy()
        pen = ImageDraw.Draw(picture, "RGBA")
        self._draw(pen, self._renderer.shapes(games))
        self._write(pen, 0, clock, TEXT)
        for sign, points in zip((-1, 1), score, strict=True):
            self._write(pen, sign * (CLOCK + GAP + POINTS) / 2, str(points), PAPER)
        return picture.reduce(FINE)

    def _draw(self, pen: ImageDraw.ImageDraw, shapes: Iterable[Shape]) -> None:
        for shape in shapes:
            points = (np.add(shape.points, (0, BAR)) * self._scale).ravel().tolist()
            if shape.width:
                pen.line(points, shape.colour, max(round(shape.width * self._scale), 1))
            else:
                pen.polygon(points, shape.colour)

    def _plate(self, pen: ImageDraw.ImageDraw, start: float, end: float, colour: str) -> None:
        left, right = sorted((start, end))
        box = [self._scale * at for at in (0.5 + left, 0.26 * BAR, 0.5 + right, 0.84 * BAR)]
        pen.rounded_rectangle(box, 0.007 * self._scale, colour)

    def _write(
        self, pen: ImageDraw.ImageDraw, x: float, text: str, colour: str, anchor: str = "mm"
    ) -> None:
        at = ((0.5 + x) * self._scale, 0.55 * BAR * self._scale)
        pen.text(at, text, colour, self._font, anchor, stroke_width=self._scale // 1400)

    def _fitted(self, name: str) -> str:
        """The end of a long path says most."""
        name = text = printable(name).replace("\n", " ")[-200:]
        while self._font.getlength(text) > NAME * self._scale:
            name = name[1:]
            text = f"...{name}"
        return text
