"""Layers are built empty, which makes loading weights cheap; `initialize` fills new ones."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tactlab_policies.dreamer.settings import Architecture

NORM_EPSILON = 1e-4
FOLLOWING_RATE = 0.02
CUT_NORMAL_STD = 0.8796
"""The standard deviation of a unit normal cut at ±2."""


class Weighted(nn.Module):
    def __init__(self, shape: tuple[int, ...], outputs: int, fan_in: int, gain: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(shape))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.initial_std = gain / math.sqrt(fan_in)


def initialize(network: nn.Module) -> None:
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, Weighted):
                nn.init.trunc_normal_(layer.weight).mul_(layer.initial_std / CUT_NORMAL_STD)


@torch.no_grad()
def follow(slow: nn.Module, live: nn.Module) -> None:
    """Move a slow copy of a network a little towards it. Buffers are copied."""
    torch._foreach_lerp_(list(slow.parameters()), list(live.parameters()), FOLLOWING_RATE)
    for copied, original in zip(slow.buffers(), live.buffers(), strict=True):
        copied.copy_(original)


class Linear(Weighted):
    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__((outputs, inputs), outputs, inputs, gain)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight, self.bias)


class BlockLinear(Weighted):
    """A block-diagonal layer: each slice of the input has its own slice of the output."""

    def __init__(self, inputs: int, outputs: int, blocks: int, gain: float = 1.0) -> None:
        shape = (blocks, inputs // blocks, outputs // blocks)
        super().__init__(shape, outputs, inputs // blocks, gain)

    def forward(self, x: Tensor) -> Tensor:
        """(N, inputs) → (N, blocks, outputs / blocks)."""
        blocks = len(self.weight)
        sliced = x.view(len(x), blocks, -1).transpose(0, 1)
        return torch.baddbmm(self.bias.view(blocks, 1, -1), sliced, self.weight).transpose(0, 1)


class Conv(Weighted):
    """5x5 and size-preserving, on (N, height, width, channels)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__((outputs, 5, 5, inputs), outputs, 25 * inputs, 1.0)

    def forward(self, x: Tensor) -> Tensor:
        return _convolve(x, self.weight, self.bias)


class OverlappingConv(Weighted):
    """Shrinks (N, height, width, channels) by `stride`, with a kernel of twice that size."""

    def __init__(self, inputs: int, outputs: int, stride: int, gain: float) -> None:
        fan_in = (2 * stride) ** 2 * inputs
        super().__init__((outputs, fan_in), outputs, fan_in, gain)  # a matrix, to be orthogonalised
        self.stride = stride

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.unflatten(1, (2 * self.stride, 2 * self.stride, -1))
        return _convolve(x, kernel, self.bias, self.stride)


class UpConv(Conv):
    """Doubles an image by repeating its pixels, and then applies a `Conv`.

    Taps that fall on copies of one pixel are added up first. That leaves a 3x3 kernel for each
    of the four copies, and a third of the work.
    """

    def forward(self, x: Tensor) -> Tensor:
        count, height, width, inputs = x.shape
        padded = F.pad(self.weight, (0, 0, 1, 1, 1, 1))
        kernels = torch.cat([padded[:, a : a + 6, b : b + 6] for a in (1, 0) for b in (1, 0)])
        folded = kernels.view(-1, 3, 2, 3, 2, inputs).sum((2, 4))
        copies: Tensor = _convolve(x, folded, self.bias.repeat(4)).unflatten(3, (2, -1))
        return copies.transpose(2, 3).reshape(count, 2 * height, 2 * width, -1)


def _convolve(x: Tensor, weight: Tensor, bias: Tensor, stride: int = 1) -> Tensor:
    first, padding = (0, 3, 1, 2), (weight.shape[1] - stride) // 2
    y = F.conv2d(x.permute(first), weight.permute(first), bias, stride, padding)
    return y.permute(0, 2, 3, 1)


class Activation(nn.Module):
    """Normalisation over the last axis, then SiLU."""

    def __init__(self, size: int, architecture: Architecture) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(size))
        self.rms = architecture.norm == "rms"

    def forward(self, x: Tensor) -> Tensor:
        if self.rms:
            return F.silu(F.rms_norm(x, self.scale.shape, self.scale.to(x.dtype), NORM_EPSILON))
        return F.silu(F.layer_norm(x, self.scale.shape, self.scale, None, NORM_EPSILON))


def hidden_layers(inputs: int, count: int, architecture: Architecture) -> nn.Sequential:
    layers = nn.Sequential()
    width = architecture.width
    for size in [inputs] + [width] * (count - 1):
        layers.extend([Linear(size, width), Activation(width, architecture)])
    return layers


def mlp(
    inputs: int, hidden: int, outputs: int, architecture: Architecture, gain: float = 1.0
) -> nn.Sequential:
    layers = hidden_layers(inputs, hidden, architecture)
    return layers.append(Linear(architecture.width, outputs, gain))
