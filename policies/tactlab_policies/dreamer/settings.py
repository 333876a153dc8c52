"""Network sizes and training presets."""

from typing import Literal

from pydantic import Field

from tactlab.schemas.base import Settings

ALGORITHM = "dreamer"
ALLOCATOR_ENVIRONMENT = dict.fromkeys(
    ("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**30)
)
"""For a process that trains. glibc otherwise maps each large tensor afresh, page by page."""

Size = Literal["1m", "12m", "25m", "50m", "100m", "200m"]
Preset = Literal["lean", "stock"]

WIDTHS: dict[Size, int] = {"1m": 64, "12m": 256, "25m": 384, "50m": 512, "100m": 768, "200m": 1024}


class Architecture(Settings):
    """All that a checkpoint needs to rebuild its networks."""

    width: int = Field(gt=0)
    """Units in each hidden layer. The recurrent state has `blocks` times as many."""
    blocks: int = Field(8, gt=0)
    latents: int = Field(32, gt=0)
    classes: int = Field(gt=1)
    cnn: Literal["patch", "conv"]
    """`conv` is DreamerV3's 5x5 convolutions with pooling; `patch` has strides of 4, 2 and 2."""
    channels: tuple[int, ...]
    """Of each CNN layer: three for `patch`, four for `conv`."""
    norm: Literal["layer", "rms"]
    """On a CPU torch fuses only `layer`, which makes it about twice as fast."""
    posterior_gain: float = Field(1.0, gt=0)
    """Scales the posterior's first logits. Sharper latents carry more from the start."""
    locates: bool = False
    """It learns to predict the tracker's offset of the peg from the hole; see `Locator`."""
    guided: bool = False
    """It holds a `Guide`, whose advice its actor imitates on a rig with a tracker."""

    @property
    def deter(self) -> int:
        return self.blocks * self.width

    @property
    def stoch(self) -> int:
        return self.latents * self.classes

    @property
    def state_sizes(self) -> list[int]:
        return [self.deter, self.stoch]


class Training(Settings):
    batch_size: int = Field(gt=0)
    batch_length: int = Field(gt=1)
    train_ratio: float = Field(gt=0)
    """Replayed steps per step on the rig."""
    learning_rate: float = Field(gt=0)
    warmup_updates: int = Field(gt=0)
    horizon: int = Field(15, gt=0)
    """Steps imagined from each start."""
    imagined_share: float = Field(1.0, gt=0, le=1)
    """Imagination starts from this share of each replayed sequence, at its end."""
    decode_every: int = Field(1, gt=0)
    """Inputs are reconstructed at one step in this many. Neighbours teach much the same."""
    camera_shift: int = Field(0, ge=0)
    """Each replayed sequence's camera images are moved by up to this many pixels."""
    orthogonal_boost: float = Field(0.0, ge=0)
    """Above 0, perception takes orthogonalised steps, this many times as long as the others."""
    settling_share: float = Field(0.0, ge=0, le=1)
    """The learning rate falls to a tenth over this last share of a run."""
    averaged: bool = False
    """The rig and the checkpoints get the weights' running mean, which is steadier than they."""
    discount: float = 1 - 1 / 333
    return_lambda: float = 0.95
    entropy: float = 3e-4
    cloning: float = 1.0
    """Weight of the loss that makes the actor imitate demonstrated actions."""
    replay_steps: int = Field(1_000_000, gt=0)

    @property
    def batch_steps(self) -> int:
        return self.batch_size * self.batch_length


def default_size(preset: Preset, cuda: bool) -> Size:
    if not cuda:
        return "1m"
    return "200m" if preset == "stock" else "12m"


def architecture_for(preset: Preset, size: Size) -> Architecture:
    width = WIDTHS[size]
    depth = width // 16
    if preset == "stock":
        channels = (2 * depth, 3 * depth, 4 * depth, 4 * depth)
        return Architecture(width=width, classes=depth, cnn="conv", channels=channels, norm="rms")
    wide = max(32, 4 * depth)
    return Architecture(
        width=width,
        classes=depth,
        cnn="patch",
        channels=(wide // 2, wide, wide),
        norm="layer",
        posterior_gain=4.0,
        locates=True,
        guided=True,
    )


def training_for(preset: Preset, architecture: Architecture) -> Training:
    if preset == "stock":
        return Training(
            batch_size=16, batch_length=64, train_ratio=256, learning_rate=4e-5, warmup_updates=1000
        )
    # A wider layer sums more changed weights, so it takes a smaller step.
    rate = 1e-3 * min(1, WIDTHS["1m"] / architecture.width)
    return Training(
        batch_size=16,
        batch_length=8,
        train_ratio=64,
        learning_rate=rate,
        warmup_updates=100,
        horizon=8,
        imagined_share=0.25,
        decode_every=4,
        camera_shift=2,
        orthogonal_boost=4.0,
        settling_share=0.4,
        averaged=True,
    )
