"""A small policy that reads the tracker, learns beside Dreamer, and advises its actor.

From twenty numbers, the task is learned in a few thousand steps. The actor then has an action to
imitate at every step, and is left with learning to see and feel. The method is DDPG with a
smoothed target and, on what a person or a demonstration did, a cloning term.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tactlab_policies.dreamer.layers import follow, mlp
from tactlab_policies.dreamer.settings import Architecture
from tactlab_policies.dreamer.tracking import ALONG_X, SITUATION_SIZE

WIDTH = 128
DISCOUNT = 0.9
ENDING_REWARD = 2.5
"""For a success, and against any other termination. A step earns its gain in closeness."""
TARGET_NOISE = 0.2
RESTRAINT = 0.05
"""Keeps the action from saturating. One that flips between its limits is hard to imitate."""
LESSON_SIZE, SHOWN_PER_LESSON = 128, 32


def step_columns(axes: int) -> list[int]:
    """The widths of a step's parts: before, action, after, reward, goes on, shown."""
    return [SITUATION_SIZE, axes, SITUATION_SIZE, 1, 1, 1]


class Guide(nn.Module):
    def __init__(self, axes: int, architecture: Architecture) -> None:
        super().__init__()
        layers = architecture.model_copy(update={"width": WIDTH, "norm": "layer"})
        self.columns = step_columns(axes)
        self.actor = mlp(SITUATION_SIZE, 2, axes, layers, gain=0.01)
        self.critic = mlp(SITUATION_SIZE + axes, 2, 1, layers, gain=0.0)
        self.slow_critic = mlp(SITUATION_SIZE + axes, 2, 1, layers).requires_grad_(False)

    @torch.no_grad()
    def advise(self, situation: Tensor) -> Tensor:
        action: Tensor = self.actor(situation).tanh()
        return action

    def loss(self, lesson: Tensor) -> Tensor:
        """Of (N, columns) steps from `Trail`. Moves the slow critic."""
        follow(self.slow_critic, self.critic)
        before, action, after, reward, goes_on, shown = lesson.split(self.columns, -1)
        following = (self.advise(after) + TARGET_NOISE * torch.randn_like(action)).clamp(-1, 1)
        target = reward + DISCOUNT * goes_on * self.slow_critic(torch.cat([after, following], -1))
        critic = F.mse_loss(self.critic(torch.cat([before, action], -1)), target)

        unbounded = self.actor(before)
        chosen = unbounded.tanh()
        value = self.slow_critic(torch.cat([before, chosen], -1)).mean()
        cloning = (shown * (chosen - action).square()).sum() / shown.sum().clamp(1)
        total: Tensor = critic - value + RESTRAINT * unbounded.square().sum(-1).mean() + cloning
        return total


class Ring:
    def __init__(self, capacity: int, width: int) -> None:
        self._steps, self._end = np.empty((capacity, width), np.float32), 0

    def __len__(self) -> int:
        return min(self._end, len(self._steps))

    def add(self, steps: np.ndarray) -> None:
        self._steps[(self._end + np.arange(len(steps))) % len(self._steps)] = steps
        self._end += len(steps)

    def sample(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self._steps[random.integers(len(self), size=count)]


class Trail:
    """The tracked steps, without their images, and so in memory."""

    def __init__(self, capacity: int, action_names: list[str]) -> None:
        self._mirrors = _mirrors(action_names)
        width = sum(step_columns(len(action_names)))
        self._own, self._shown = (Ring(capacity, width) for _ in range(2))
        self._last: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self._own) + len(self._shown)

    def add(self, rows: np.ndarray, demonstration: bool) -> None:
        """Rows come in order, any number at a time."""
        joined = (
            rows if self._last is None else np.concatenate([self._last, rows], dtype=rows.dtype)
        )
        self._last = rows[-1:].copy()
        before, after = joined[:-1], joined[1:]
        ending = after["is_terminal"] * np.where(after["is_success"], 1, -1)
        reward = after["closeness"] - before["closeness"] + ENDING_REWARD * ending
        shown = before["exemplary"] | demonstration
        motion = before["situation"], before["action"], after["situation"]
        steps = np.column_stack([*motion, reward, ~after["is_terminal"], shown])
        usable = before["tracked"] & after["tracked"] & ~after["is_first"]
        self._own.add(steps[usable & ~shown])
        self._shown.add(steps[usable & shown])

    def lesson(self, random: np.random.Generator) -> np.ndarray:
        shown = (self._shown or self._own).sample(SHOWN_PER_LESSON, random)
        own = (self._own or self._shown).sample(LESSON_SIZE - SHOWN_PER_LESSON, random)
        lesson: np.ndarray = np.concatenate([shown, own])
        lesson *= random.choice(self._mirrors, LESSON_SIZE)
        return lesson


def _mirrors(actions: list[str]) -> np.ndarray:
    """Signs that mirror a step in x, in y, in both or in neither. A round peg cannot tell."""

    def signs(axis: str) -> np.ndarray:
        before, action, after, *rest = (np.ones(width) for width in step_columns(len(actions)))
        if (turned := np.isin(actions, [axis, f"tilt_{axis}"])).any():
            along = np.add(ALONG_X, "xy".index(axis))
            before[along] = action[turned] = after[along] = -1
        return np.concatenate([before, action, after, *rest])

    x, y = signs("x"), signs("y")
    return np.array([x, y, x * y, np.ones_like(x)], np.float32)
