"""A trunk for images."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from scrim.errors import UserError
from scrim.models.settings import ConvSettings


class Convolution(nn.Module):
    """Each (height, width, channels) array has a stack of its own. Other arrays pass it by."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]], settings: ConvSettings) -> None:
        super().__init__()
        self._images = [name for name, shape in shapes.items() if len(shape) == 3]
        self._others = [name for name in shapes if name not in self._images]
        if not self._images:
            raise UserError(
                'policy.network "conv" needs an image, of shape (height, width, channels), but the '
                f"observation is {dict(shapes)}. Change game.observation, or use the network mlp."
            )
        stacks = [_Stack(shapes[name], settings) for name in self._images]
        self.stacks = nn.ModuleList(stacks)
        self.size = sum(stack.size for stack in stacks)
        self.size += sum(math.prod(shapes[name]) for name in self._others)

    def forward(self, parts: Mapping[str, Tensor]) -> Tensor:
        seen = [stack(parts[name]) for name, stack in zip(self._images, self.stacks, strict=True)]
        return torch.cat([*seen, *(parts[name].flatten(1) for name in self._others)], dim=1)


class _Stack(nn.Module):
    def __init__(self, shape: tuple[int, ...], settings: ConvSettings) -> None:
        super().__init__()
        *sides, channels = shape
        self.layers = nn.Sequential()
        for outputs, kernel, stride in zip(
            settings.channels, settings.kernels, settings.strides, strict=True
        ):
            # Enough that no edge is left unseen, and that any size of image will do.
            cells = [math.ceil(side / stride) for side in sides]
            top, left = (
                max(math.ceil(((count - 1) * stride + kernel - side) / 2), 0)
                for count, side in zip(cells, sides, strict=True)
            )
            layer = nn.Conv2d(channels, outputs, kernel, stride, (top, left))
            nn.init.kaiming_normal_(layer.weight)
            self.layers.extend([layer, nn.ReLU(inplace=True)])
            sides = [
                (side + 2 * pad - kernel) // stride + 1
                for side, pad in zip(sides, (top, left), strict=True)
            ]
            channels = outputs
        self.size = channels * math.prod(sides)

    def forward(self, images: Tensor) -> Tensor:
        # Channels stay last in memory throughout: nothing is copied, and a CPU is faster so.
        features: Tensor = self.layers(images.permute(0, 3, 1, 2))
        return features.permute(0, 2, 3, 1).flatten(1)
