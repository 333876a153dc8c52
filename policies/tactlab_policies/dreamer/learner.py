"""Replay, losses and optimiser, put together: rows go in, and better weights come out."""

import copy
import math
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from tactlab.errors import TactlabError
from tactlab_policies.device import (
    Replayed,
    Staged,
    best_device,
    has_fast_bfloat16,
    wait_for,
)
from tactlab_policies.dreamer.agent import Agent
from tactlab_policies.dreamer.guide import LESSON_SIZE, Trail
from tactlab_policies.dreamer.layers import follow
from tactlab_policies.dreamer.losses import Batch, Losses, all_losses
from tactlab_policies.dreamer.optimizer import LaProp
from tactlab_policies.dreamer.replay import Replay, state_type
from tactlab_policies.dreamer.rows import row_type
from tactlab_policies.dreamer.rssm import State
from tactlab_policies.dreamer.settings import Training

SETTLED_RATE = 0.1
GUIDE_RATE, GUIDE_LESSONS = 1e-3, 4
"""The guide's learning rate, and its gradient steps in each update."""
EXAMPLE_SHARE, GUIDED_EXAMPLE_SHARE = 1 / 2, 1 / 8
"""Of a batch. A guide's advice is on every row, so it leaves less need for demonstrations."""
COPIED_FIELDS = ("advice", "advised", "offset", "tracked", "reward", "is_first", "is_terminal")


class Diverged(TactlabError):
    """A gradient is not finite. The weights were left as they were."""


class Learner:
    def __init__(
        self,
        agent: Agent,
        training: Training,
        seed: int,
        scratch: Path | None = None,
        device: torch.device | None = None,
    ) -> None:
        """Trains `agent` in place, by default on CUDA when present. Replay goes in `scratch`."""
        self.device = device = device or best_device()
        self.agent, self.training = agent.to(device), training
        self.published = copy.deepcopy(agent) if training.averaged else agent
        """What the rig should play, and a checkpoint hold."""
        self._random = np.random.default_rng(seed)
        self._bfloat16 = has_fast_bfloat16(device)
        self.optimizer = LaProp(
            agent.own_weights(), training.learning_rate, training.warmup_updates
        )
        if training.orthogonal_boost:
            self.optimizer.orthogonalize(agent.perceiving_matrices(), training.orthogonal_boost)
        self._optimizers = nn.ModuleDict({"dreamer": self.optimizer})

        rows, self._state_sizes = row_type(agent.interface), agent.architecture.state_sizes
        length, state_size = training.batch_length, sum(self._state_sizes)
        self.experience, self.demonstrations = (
            Replay(rows, state_size, length, training.replay_steps, scratch) for _ in range(2)
        )
        self._rows = Staged((training.batch_size, length + 1), rows, device)
        self._context = Staged((training.batch_size, 1), state_type(state_size), device)
        self._losses = _compiled_losses(agent) if device.type == "cuda" else all_losses
        self._learn = Replayed(self._learn_from_rows, device)

        self._trail: Trail | None = None
        if guide := agent.guide:
            self._trail = Trail(training.replay_steps, agent.interface.action_names)
            self._optimizers["guide"] = self._guide_optimizer = LaProp(
                guide.parameters(), GUIDE_RATE, warmup_updates=10
            )
            shape = (GUIDE_LESSONS, LESSON_SIZE, sum(guide.columns))
            self._lessons = Staged(shape, np.dtype(np.float32), device)
            self._teach_guide = Replayed(self._learn_from_lessons, device)

    @property
    def ready(self) -> bool:
        return self.experience.ready or self.demonstrations.ready

    def add(self, rows: np.ndarray, demonstration: bool = False, fresh: bool = True) -> None:
        (self.demonstrations if demonstration else self.experience).add(rows, fresh)
        if self._trail is not None:
            self._trail.add(rows, demonstration)

    def settle(self, left: float) -> None:
        """Tell it what share of the run is left. Long steps keep millimetres out of reach."""
        share = self.training.settling_share
        scale = np.interp(left, [0, share], [SETTLED_RATE, 1]) if share else 1
        for optimizer in self._optimizers.values():
            optimizer.get_buffer("scale").fill_(float(scale))

    def update(self) -> dict[str, float]:
        """One gradient step. Raises `Diverged`."""
        if self._trail:
            self._lessons.array[:] = [self._trail.lesson(self._random) for _ in self._lessons.array]
            self._lessons.send()
            self._teach_guide()
        windows = self._stage_windows()
        names, figures, features = self._learn()
        wait_for(self.device)
        metrics = dict(zip(names, figures.tolist(), strict=True))
        if not math.isfinite(metrics["gradient_norm"]):
            update = int(self.optimizer.updates) + 1
            raise Diverged(f"the gradient is not finite at update {update}")
        for (pool, start), states in zip(windows, features.cpu().numpy(), strict=True):
            pool.remember(start, states)
        return metrics | {"shown_share": float(self._rows.array["advised"][:, 1:].mean())}

    def _stage_windows(self) -> list[tuple[Replay, int]]:
        size = self.training.batch_size
        examples = size * (GUIDED_EXAMPLE_SHARE if self._trail else EXAMPLE_SHARE)
        windows = [self._choose(example=index < examples) for index in range(size)]
        for (pool, start), rows, state in zip(
            windows, self._rows.array, self._context.array, strict=True
        ):
            pool.read(start, rows, state)
            for name, spec in self.agent.interface.inputs.items():
                if spec.kind == "camera" and self.training.camera_shift:
                    self._shift(rows["inputs"][name])
        self._rows.send()
        self._context.send()
        return windows

    def _choose(self, example: bool) -> tuple[Replay, int]:
        """A window. Corrections count as demonstrations, row for row."""
        own, shown, random = self.experience, self.demonstrations, self._random
        shown_rows, corrections = shown.ready * len(shown), own.ready * len(own.examples)
        if own.ready and not (example and shown_rows + corrections):
            return own, own.choose(random)
        if random.integers(shown_rows + corrections) < corrections:
            return own, own.choose_example(random)
        return shown, shown.choose(random)

    def _shift(self, frames: np.ndarray) -> None:
        """As if the camera had been moved. A gel cannot be, and its small shifts are its signal."""
        most = self.training.camera_shift
        top, left = self._random.integers(2 * most + 1, size=2)
        padded = np.pad(frames, [(0, 0), (most, most), (most, most), (0, 0)], "edge")
        frames[:] = padded[:, top : top + frames.shape[1], left : left + frames.shape[2]]

    def _batch(self) -> Batch:
        def learned(*path: str) -> Tensor:
            return self._rows.tensor(*path)[:, 1:].transpose(0, 1).contiguous()

        fields = {name: learned(name) for name in COPIED_FIELDS}
        if guide := self.agent.guide:
            guided = guide.advise(learned("situation"))
            fields["advice"] = fields["advice"].where(fields["advised"][..., None], guided)
            fields["advised"] = fields["advised"] | fields["tracked"]
        context = self._context.tensor("state")[:, 0].float()
        return Batch(
            context=State(*context.split(self._state_sizes, -1)),
            inputs={name: learned("inputs", name) for name in self.agent.input_names},
            previous_action=self._rows.tensor("action")[:, :-1].transpose(0, 1).contiguous(),
            **fields,
        )

    def _learn_from_rows(self) -> tuple[list[str], Tensor, Tensor]:
        """The metrics' names and values, and each window's new states."""
        batch = self._batch()
        for name, sense in self.agent.named_senses():
            sense.adapt(batch.inputs[name][0])
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            total, losses, features = self._losses(self.agent, batch, self.training)
        metrics = {f"loss/{name}": loss.detach() for name, loss in losses.items()}
        metrics["gradient_norm"] = self.optimizer.step(total)
        follow(self.agent.slow_critic, self.agent.critic)
        if self.published is not self.agent:
            follow(self.published, self.agent)
        states = features.transpose(0, 1).half().contiguous()
        return list(metrics), torch.stack(list(metrics.values())), states

    def _learn_from_lessons(self) -> None:
        assert self.agent.guide
        for lesson in self._lessons.tensor():
            self._guide_optimizer.step(self.agent.guide.loss(lesson))

    def optimizer_state(self) -> bytes:
        return safetensors.torch.save(self._optimizers.state_dict())

    def restore_optimizer(self, state: bytes) -> None:
        self._optimizers.load_state_dict(safetensors.torch.load(state))

    def close(self) -> None:
        self.experience.close()
        self.demonstrations.close()


def _compiled_losses(
    agent: Agent,
) -> Callable[[Agent, Batch, Training], tuple[Tensor, Losses, Tensor]]:
    """The two loops are left out, so that their step is compiled once instead of unrolled."""
    if not shutil.which("gcc"):  # Triton builds its launchers with it
        return all_losses
    for module, loop in ((agent.rssm, "observe"), (agent, "roll_out")):
        setattr(module, loop, torch.compiler.disable(getattr(module, loop), recursive=False))
    return torch.compile(all_losses, dynamic=False)
