"""A task that takes touch and memory, and whose only reward is at its end.

The gel is pressed on its left or right for two steps. On the third it is blank, and the action's
sign must say which side it was. The camera shows only how many steps have passed.
"""

import numpy as np
import pytest
import torch
from tests.policies.dreamer import tiny

from tactlab.transition import Observation
from tactlab_policies.dreamer.losses import imagine
from tactlab_policies.dreamer.policy import DreamerPolicy
from tactlab_policies.dreamer.rows import episode_rows

STEPS = 3
UPDATES = 1500
# Windows hardly longer than an episode also test the states that replay stores as context.
TRAINING = tiny.TRAINING.model_copy(
    update={"batch_size": 24, "batch_length": 4, "horizon": STEPS, "entropy": 0.05}
)


def frames(side):
    vision, touch = np.full((2, STEPS + 1, 16, 16, 3), 100, np.uint8)
    for step in range(STEPS + 1):
        vision[step, 4 * step : 4 * step + 4] = 250
    touch[:2, 4:12, slice(8, 16) if side > 0 else slice(8)] = 250
    return {"vision": vision, "touch": touch}


def play(policy, side, seed):
    inputs, decisions, action = frames(side), [], np.zeros(1, np.float32)
    policy.reset(seed)
    for step in range(STEPS):
        observation = Observation({name: images[step] for name, images in inputs.items()}, step)
        decisions.append(policy.act(observation, action))
        action = decisions[-1].action
    rewards = np.array([0] * (STEPS - 1) + [10.0 * (action[0] * side > 0)])
    actions = np.array([decision.action for decision in decisions])
    return episode_rows(policy.agent.interface, inputs, actions, rewards, True), decisions


def train(*senses, seed=0):
    learner = tiny.learner(tiny.agent(*senses, axes=1, seed=seed), TRAINING, seed)
    policy = DreamerPolicy(tiny.agent(*senses, axes=1), explore=True)
    for episode, side in enumerate(np.random.default_rng(seed).choice([-1, 1], UPDATES + 20)):
        if episode % 10 == 0:
            policy.agent.load_state_dict(learner.agent.state_dict())
        learner.add(play(policy, side, episode)[0])
        if episode >= 20:
            learner.update()
    learner.close()
    return learner.agent


def success_rate(agent):
    policy = DreamerPolicy(agent)
    return np.mean([play(policy, (-1) ** n, 1000 + n)[0]["reward"][-1] > 0 for n in range(200)])


@pytest.fixture(scope="module")
def feeling():
    return train("vision", "touch")


def test_vision_and_touch_solve_it(feeling):
    assert success_rate(feeling) >= 0.9


def test_vision_alone_does_no_better_than_chance():
    assert 0.35 <= success_rate(train("vision")) <= 0.65


def test_the_last_reward_is_imagined_at_the_right_step(feeling):
    inputs = {name: torch.from_numpy(images[:1]) for name, images in frames(1).items()}
    with torch.no_grad():
        embedding = sum(s.encoder(s.prepare(inputs[name])) for name, s in feeling.named_senses())
        start, _ = feeling.rssm.observe(
            feeling.rssm.initial(100),
            torch.zeros(1, 100, 1),
            embedding.expand(1, 100, -1),
            torch.ones(1, 100, dtype=torch.bool),
        )
    dream = imagine(feeling, start.feature[0], STEPS)

    assert dream.reward.median(1).values.tolist() == pytest.approx([0, 0, 0, 10], abs=2.5)
    assert dream.continuation.median(1).values.tolist() == pytest.approx([1, 1, 1, 0], abs=0.1)


def test_shapley_credits_the_answer_to_memory(feeling):
    policy = DreamerPolicy(feeling, "first_frame")

    def answer(side):
        explained = [play(policy, side, seed)[1][-1].explain() for seed in range(20)]
        return {name: np.mean([values[name][0] for values in explained]) for name in explained[0]}

    right, left = answer(1), answer(-1)
    swing = {name: right[name] - left[name] for name in right}
    assert max(swing, key=swing.get) == "hidden_state"
