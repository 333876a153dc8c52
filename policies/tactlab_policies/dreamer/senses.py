"""One encoder and decoder per input."""

import math
from abc import ABC, abstractmethod
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tactlab.schemas.interface import InputSpec
from tactlab_policies.dreamer.distributions import symlog
from tactlab_policies.dreamer.layers import (
    Activation,
    BlockLinear,
    Conv,
    Linear,
    OverlappingConv,
    UpConv,
    mlp,
)
from tactlab_policies.dreamer.settings import Architecture

CELL = 16
"""Each CNN shrinks an image by this factor. Other sizes are padded with black to a multiple."""


class Sense(nn.Module, ABC):
    encoder: nn.Module
    """Prepared input → (N, width): this input's term in the posterior's hidden layer."""

    @abstractmethod
    def prepare(self, raw: Tensor) -> Tensor:
        """(N, *shape) as the rig gives it → what is encoded."""

    def target(self, raw: Tensor, prepared: Tensor) -> Tensor:
        """What `decode` should give."""
        return prepared

    @abstractmethod
    def decode(self, feature: Tensor) -> Tensor: ...

    def adapt(self, raw: Tensor) -> None:
        """Learn the input's statistics from a training batch."""


class VectorSense(Sense):
    def __init__(self, spec: InputSpec, architecture: Architecture) -> None:
        super().__init__()
        size = math.prod(spec.shape)
        self.encoder = mlp(size, 3, architecture.width, architecture)
        self.decoder = mlp(architecture.deter + architecture.stoch, 3, size, architecture)

    def prepare(self, raw: Tensor) -> Tensor:
        return symlog(raw.flatten(1).float())

    def decode(self, feature: Tensor) -> Tensor:
        output: Tensor = self.decoder(feature)
        return output


class ImageSense(Sense):
    """Holds what both decoders begin with: the state, spread over a coarse grid."""

    def __init__(self, spec: InputSpec, architecture: Architecture) -> None:
        super().__init__()
        height, width, self.colours = spec.shape
        self.height, self.width = height, width
        self.grid = (math.ceil(height / CELL), math.ceil(width / CELL))
        self.padding = (0, 0, 0, -width % CELL, 0, -height % CELL)
        self.deter, self.blocks = architecture.deter, architecture.blocks
        self.cells = math.prod(self.grid)
        channels = architecture.channels[-1]
        self.from_deter = BlockLinear(self.deter, self.cells * channels, self.blocks)
        self.from_stoch = nn.Sequential(
            Linear(architecture.stoch, 2 * architecture.width),
            Activation(2 * architecture.width, architecture),
            Linear(2 * architecture.width, self.cells * channels),
        )
        self.decoder = nn.Sequential(Activation(channels, architecture))

    def pad(self, raw: Tensor) -> Tensor:
        return F.pad(raw, self.padding) if any(self.padding) else raw

    @abstractmethod
    def pixels(self, target: Tensor) -> Tensor:
        """Undoes `target`, but for its padding."""

    def picture(self, feature: Tensor) -> Tensor:
        """(N, *shape) uint8: what the model takes the image to be in each state."""
        pixels = self.pixels(self.decode(feature))[:, : self.height, : self.width]
        return pixels.round().clamp(0, 255).byte()

    def decode(self, feature: Tensor) -> Tensor:
        count = len(feature)
        # Each block of the recurrent state feeds its own channels, in every cell.
        deter = self.from_deter(feature[:, : self.deter]).unflatten(2, (self.cells, -1))
        grid = deter.transpose(1, 2).reshape(count, -1) + self.from_stoch(feature[:, self.deter :])
        output: Tensor = self.decoder(grid.view(count, *self.grid, -1))
        return output


class Pool(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


class ConvSense(ImageSense):
    """DreamerV3's CNN."""

    def __init__(self, spec: InputSpec, architecture: Architecture) -> None:
        super().__init__(spec, architecture)
        channels = architecture.channels
        self.encoder = encoder = nn.Sequential()
        for inputs, outputs in pairwise([self.colours, *channels]):
            encoder.extend([Conv(inputs, outputs), Pool(), Activation(outputs, architecture)])
        encoder.extend([nn.Flatten(), Linear(self.cells * channels[-1], architecture.width)])
        for inputs, outputs in pairwise(reversed(channels)):
            self.decoder.extend([UpConv(inputs, outputs), Activation(outputs, architecture)])
        self.decoder.extend([UpConv(channels[0], self.colours), nn.Sigmoid()])

    def prepare(self, raw: Tensor) -> Tensor:
        return self.pad(raw) / 255 - 0.5

    def pixels(self, target: Tensor) -> Tensor:
        return (target + 0.5) * 255

    def decode(self, feature: Tensor) -> Tensor:
        return super().decode(feature) - 0.5


class Regroup(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        return x.view(len(x), -1, self.size)


class PatchSense(ImageSense):
    """CNNs with strides of 4, 2 and 2. The decoder gives the difference from the mean image.

    Its pixels are in quadtree order, so each layer is a reshape and one matrix product.
    """

    GAIN = 2.0
    ADAPTED_BATCHES = 100

    mean: Tensor
    batches: Tensor

    def __init__(self, spec: InputSpec, architecture: Architecture) -> None:
        super().__init__(spec, architecture)
        fine, middle, coarse = architecture.channels
        patch = 16 * self.colours
        self.register_buffer("mean", torch.full((self.cells * 16, patch), 127.5))
        self.register_buffer("batches", torch.zeros(()))
        self.encoder = encoder = nn.Sequential()
        steps = zip(pairwise([self.colours, *architecture.channels]), (4, 2, 2), strict=True)
        for (inputs, outputs), stride in steps:
            encoder.extend([*self.shrinking(inputs, outputs, stride), nn.SiLU()])
        encoder.extend([nn.Flatten(), Linear(self.cells * coarse, architecture.width)])
        for inputs, outputs in ((coarse, middle), (middle, fine)):
            self.decoder.extend([Linear(inputs, 4 * outputs), nn.SiLU(), Regroup(outputs)])
        self.decoder.append(Linear(fine, patch, gain=0.1))

    @abstractmethod
    def shrinking(self, inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        """One layer of the encoder."""

    def patches(self, raw: Tensor) -> Tensor:
        rows, columns = self.grid
        split = self.pad(raw).reshape(len(raw), rows, 2, 2, 4, columns, 2, 2, 4 * self.colours)
        # Each row of a patch is a multiple of 4 bytes, and moves faster as whole words.
        words = split.view(torch.int32).permute(0, 1, 5, 2, 6, 3, 7, 4, 8).contiguous()
        return words.view(torch.uint8).view(len(raw), *self.mean.shape)

    def difference(self, raw: Tensor) -> Tensor:
        return self.patches(raw).float().sub_(self.mean).mul_(self.GAIN / 255)

    def pixels(self, target: Tensor) -> Tensor:
        rows, columns = self.grid
        patches = target * (255 / self.GAIN) + self.mean
        split = patches.view(len(patches), rows, columns, 2, 2, 2, 2, 4, -1)
        image = split.permute(0, 1, 3, 5, 7, 2, 4, 6, 8)
        return image.reshape(len(patches), rows * CELL, columns * CELL, self.colours)

    def adapt(self, raw: Tensor) -> None:
        self.batches += 1
        share = (self.batches <= self.ADAPTED_BATCHES) / self.batches
        self.mean.lerp_(self.patches(raw).float().mean(0), share)


class GelSense(PatchSense):
    """Encodes the difference too, patch by patch.

    A gel's image changes little under load, so the network would otherwise spend its first
    thousands of updates on the background.
    """

    def shrinking(self, inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        patch = stride**2 * inputs
        return [Regroup(patch), Linear(patch, outputs, gain=2.0)]

    def prepare(self, raw: Tensor) -> Tensor:
        return self.difference(raw)


class CameraSense(PatchSense):
    """Encodes the image itself, with kernels that overlap.

    Unlike a gel's markers, things move across a camera's image. They look the same to this encoder
    wherever they are, which neither separate patches nor a fixed mean image would allow.
    """

    def shrinking(self, inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [OverlappingConv(inputs, outputs, stride, gain=2.0)]

    def prepare(self, raw: Tensor) -> Tensor:
        return self.pad(raw).float().sub_(127.5).mul_(self.GAIN / 255)

    def target(self, raw: Tensor, prepared: Tensor) -> Tensor:
        return self.difference(raw)


def build_sense(spec: InputSpec, architecture: Architecture) -> Sense:
    if spec.kind == "vector":
        return VectorSense(spec, architecture)
    if architecture.cnn == "conv":
        return ConvSense(spec, architecture)
    return (CameraSense if spec.kind == "camera" else GelSense)(spec, architecture)
