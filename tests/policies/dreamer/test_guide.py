"""A peg that floats: each action moves its tip by up to 3 mm, and it has arrived 1 cm down."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tests.policies.dreamer import tiny

from tactlab.transition import Observation
from tactlab_policies.dreamer.guide import ENDING_REWARD, Trail
from tactlab_policies.dreamer.policy import DreamerPolicy
from tactlab_policies.dreamer.rows import episode_rows, mark_tracked
from tactlab_policies.dreamer.tracking import NEEDED, Patience, track

GUIDED = tiny.ARCHITECTURE.model_copy(update={"guided": True})
TASK = tiny.interface("position", axes=3)
UP = [0, 0, 1.0]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def tracker(tip, peg_axis=UP, hole=(0, 0, 0)):
    tip = np.add(tip, hole)
    axes = {"peg_axis": peg_axis, "hole_axis": UP, "tool_axis": UP}
    return axes | {"peg_tip": tip, "tool": tip, "hole": hole, "force": [0, 0, 0]}


def episode(start, actions, success=False):
    """Its rewards are all zero, so the actor can learn from nothing but its guide."""
    tips = np.cumsum([start, *(0.003 * actions)], axis=0)
    rewards = np.zeros(len(actions))
    rows = episode_rows(TASK, {"position": 100 * tips}, actions, rewards, success, success=success)
    for index, tip in enumerate(tips):
        mark_tracked(rows[index : index + 1], tracker(tip))
    return rows


def wander(random):
    start, actions = random.uniform(-0.01, 0.01, 3), random.uniform(-1, 1, (7, 3))
    arrived = np.flatnonzero(start[2] + 0.003 * actions[:, 2].cumsum() < -0.01)
    if arrived.size:
        return episode(start, actions[: arrived[0] + 1], success=True)
    return episode(start, actions)


def test_closeness_counts_depth_distance_and_lean_wherever_the_hole_is():
    def closeness(*tip, **others):
        return track(tracker(tip, hole=(0.5, -0.2, 0.1), **others)).closeness

    assert closeness(0, 0, -0.01) == pytest.approx(1)
    assert closeness(0.001 * (np.e - 1), 0, 0) == pytest.approx(-1)
    assert closeness(0, 0, 0, peg_axis=[np.sin(0.2), 0, np.cos(0.2)]) == pytest.approx(-1, abs=0.01)
    assert track({"force": [0, 0, 0]}) is None


@pytest.mark.parametrize(("height", "can_tilt", "told"), [(5, 1, 0), (-2, 1, 1), (5, 0, 1)])
def test_a_guide_that_can_tilt_learns_the_holes_tilt_only_inside_it(height, can_tilt, told):
    upright = tracker([0.001, 0, height / 1000])
    tilted = upright | {"hole_axis": [np.sin(0.2), 0, np.cos(0.2)]}
    first, second = (track(state, can_tilt) for state in (upright, tilted))
    assert (first.situation != second.situation).any() == told
    assert first.closeness > second.closeness


def test_patience_runs_out_only_when_a_tracked_peg_gets_no_closer_by_itself():
    patience, steps = Patience(), range(3 * Patience.STEPS)

    def runs_out(privileged, intervened=False):
        seen = Observation({}, 0, privileged=privileged)
        return patience.runs_out(SimpleNamespace(observation=seen, intervened=intervened))

    assert not any(runs_out(tracker([0, 0, -0.0002 * step])) for step in steps)
    assert not any(runs_out({}) for _ in steps)
    assert not runs_out(tracker([0, 0, -1]))
    stuck = [tracker([0.005 * (step % 2), 0, -1]) for step in steps]
    assert [runs_out(seen) for seen in stuck].index(True) == Patience.STEPS - 1
    assert not runs_out(stuck[0], intervened=True)
    assert not any(map(runs_out, stuck))


@pytest.mark.parametrize("at_a_time", [1, 4])
def test_a_lesson_has_each_steps_gain_and_none_between_episodes(at_a_time):
    trail = Trail(100, TASK.action_names)
    down = np.array([[0, 0, -1.0]])
    episodes = [episode([0, 0, 0], down, success=True), episode([0, 0, 0.5], -down)]
    for rows in np.concatenate(episodes).reshape(-1, at_a_time):
        trail.add(rows, demonstration=False)

    rewards_and_goings_on = np.unique(trail.lesson(np.random.default_rng(0))[:, -3:-1], axis=0)
    expected = np.array([[-0.3, 1], [0.3 + ENDING_REWARD, 0]])
    assert rewards_and_goings_on == pytest.approx(expected, abs=1e-4)


def test_a_lesson_holds_what_the_tracker_would_report_of_the_mirrored_steps():
    random, names = np.random.default_rng(0), ["x", "y", "z", "tilt_x", "tilt_y"]
    task = TASK.model_copy(update={"action_names": names, "action_scale": [1.0] * 5})
    states = [{name: random.normal(0, 0.01, 3) for name in sorted(NEEDED)} for _ in range(2)]
    action = random.uniform(-1, 1, (1, 5))

    def lesson(x, y, action_names):
        moved = action * [x, y, 1, x, y]
        rows = episode_rows(task, {"position": np.zeros((2, 3))}, moved, [0], False)
        for index, state in enumerate(states):
            mark_tracked(rows[index : index + 1], {k: v * [x, y, 1] for k, v in state.items()})
        trail = Trail(10, action_names)
        trail.add(rows, demonstration=False)
        return np.unique(trail.lesson(random), axis=0)

    unmirrored = [lesson(x, y, list("abcde")) for x in (1, -1) for y in (1, -1)]
    assert [len(each) for each in unmirrored] == [1] * 4
    assert lesson(1, 1, names) == pytest.approx(np.unique(np.concatenate(unmirrored), axis=0))


@pytest.mark.parametrize("device", DEVICES)
def test_from_random_motion_the_guide_finds_the_way_and_the_actor_follows(device):
    random = np.random.default_rng(0)
    agent = tiny.agent("position", axes=3, architecture=GUIDED)
    with closing(tiny.learner(agent, device=device)) as learner:
        for _ in range(400):
            learner.add(wander(random))
        for _ in range(175):
            learner.update()

    policy = DreamerPolicy(agent.cpu())
    for start in np.array([[8, 8, 5], [-8, 8, 0], [8, -8, -5], [-8, -8, 0]]) / 1000:
        policy.reset(0)
        seen = Observation({"position": (100 * start).astype(np.float32)}, 0)
        action = policy.act(seen, np.zeros(3, np.float32)).action
        assert np.sign(action).tolist() == [*-np.sign(start[:2]), -1]
