"""What training takes from a tracker. No action of a policy depends on it. Imports no torch."""

from dataclasses import dataclass

import numpy as np

from tactlab.transition import Privileged, Transition

SITUATION_SIZE = 20
ALONG_X = [0, 4, 7, 11, 14, 16, 18]
"""The places of a situation's x components. Each y follows its x."""
NEEDED = {"peg_tip", "peg_axis", "hole", "hole_axis", "tool", "tool_axis", "force"}
LEAN_UNIT_RAD = 0.2
FELT_DEPTH_M = 0.001
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Tracked:
    offset: np.ndarray
    """Of the peg's tip from the hole's mouth, in metres."""
    situation: np.ndarray
    """The guide's input, with each value near 1. Small distances are there twice, magnified."""
    closeness: float
    """Rises by 1 for each centimetre down the hole's axis, for each e-fold less distance from
    that axis, and for each `LEAN_UNIT_RAD` less lean against it."""


def track(privileged: Privileged, can_tilt: bool = False) -> Tracked | None:
    """No sense shows how a hole is tilted before the peg is in its mouth. So until then a guide
    that `can_tilt` takes it to be upright, or it would line up in a way that no actor can copy."""
    if not (state := _state(privileged)):
        return None
    offset = state["peg_tip"] - state["hole"]
    axis = UP if can_tilt and offset[2] > -FELT_DEPTH_M else state["hole_axis"]
    return Tracked(offset, _situation(state, axis), _closeness(state))


def _state(privileged: Privileged) -> dict[str, np.ndarray] | None:
    if not privileged.keys() >= NEEDED:
        return None
    return {name: np.array(privileged[name]) for name in NEEDED}


def _closeness(state: dict[str, np.ndarray]) -> float:
    height, aside = _along_and_aside(state["peg_tip"] - state["hole"], state["hole_axis"])
    lean = np.linalg.norm(state["peg_axis"] - state["hole_axis"]) / LEAN_UNIT_RAD
    return float(-np.log1p(np.linalg.norm(aside) / 0.001) - lean - height / 0.01)


def _along_and_aside(vector: np.ndarray, axis: np.ndarray) -> tuple[float, np.ndarray]:
    along = float(vector @ axis)
    return along, vector - along * axis


def _situation(state: dict[str, np.ndarray], axis: np.ndarray) -> np.ndarray:
    height, aside = _along_and_aside(state["peg_tip"] - state["hole"], axis)
    _, tool_aside = _along_and_aside(state["tool"] - state["hole"], axis)
    near = np.concatenate([aside / 0.001, [height / 0.002], tool_aside / 0.002])
    angles = np.array([axis, state["peg_axis"] - axis, state["tool_axis"] - state["peg_axis"]])
    parts = [
        np.sign(near) * np.log1p(np.abs(near)),
        aside / 0.01,
        [height / 0.02],
        state["force"] / 5,
        angles[:, :2].flatten() / LEAN_UNIT_RAD,
    ]
    return np.concatenate(parts)


class Patience:
    """Runs out when the peg stops getting closer. A new start teaches more than a long search."""

    STEPS, LEAST_GAIN = 20, 0.2

    def __init__(self) -> None:
        self._best, self._left, self._helped = -np.inf, self.STEPS, False

    def runs_out(self, transition: Transition) -> bool:
        """Call it once a step. It never does once a person has taken over."""
        self._helped |= transition.intervened
        if self._helped or not (state := _state(transition.observation.privileged)):
            return False
        self._left -= 1
        if (closeness := _closeness(state)) > self._best + self.LEAST_GAIN:
            self._best, self._left = closeness, self.STEPS
        return self._left <= 0
