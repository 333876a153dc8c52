import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import permutations

import numpy as np
import pytest
import torch
from tests.policies.dreamer import tiny

from tactlab.errors import InvalidInput
from tactlab.plugins import load_plugin
from tactlab.schemas.interface import InputSpec
from tactlab.transition import Observation
from tactlab_policies.checkpoint import MANIFEST, WEIGHTS, write_checkpoint
from tactlab_policies.dreamer.agent import Agent, new_agent
from tactlab_policies.dreamer.distributions import sample_latents
from tactlab_policies.dreamer.layers import FOLLOWING_RATE
from tactlab_policies.dreamer.policy import DreamerPolicy, encode
from tactlab_policies.dreamer.rssm import State
from tactlab_policies.dreamer.settings import WIDTHS, architecture_for

INPUTS = ("position", "touch", "vision")
PLAYERS = (*INPUTS, "previous_action", "hidden_state")


@pytest.fixture
def agent():
    """Untrained, but with actions that vary as much as a trained agent's."""
    agent = tiny.agent(*INPUTS)
    agent.actor[-1].weight.data *= 100
    return agent


def observations(agent, count):
    random = np.random.default_rng(0)
    return [Observation(tiny.random_inputs(agent.interface, random), n) for n in range(count)]


def play(policy, seen, seed=0):
    policy.reset(seed)
    decisions, action = [], np.zeros(2, np.float32)
    for observation in seen:
        decisions.append(policy.act(observation, action))
        action = decisions[-1].action
    return decisions


def actions(decisions):
    return np.array([decision.action for decision in decisions])


@torch.no_grad()
def one_step(agent, inputs, previous_action, state, noise):
    deter = agent.rssm.advance(state, torch.from_numpy(previous_action)[None])
    posterior = agent.rssm.posterior(deter, encode(agent, inputs).sum(0))
    state = State(deter, sample_latents(posterior, torch.from_numpy(noise)))
    return agent.action_distribution(state.feature).mean[0].numpy(), state


@pytest.mark.parametrize("baseline", ["black", "first_frame"])
def test_shapley_values_are_the_mean_marginal_over_all_orders(agent, baseline):
    first, second = observations(agent, 2)
    noise = np.random.default_rng(7).random((2, 8), np.float32)
    still, initial = np.zeros(2, np.float32), agent.rssm.initial(1)
    action, state = one_step(agent, first.inputs, still, initial, noise[0])
    blank = {n: x * (baseline == "first_frame") for n, x in first.inputs.items()}
    known = {}

    def worth(players):
        if (key := frozenset(players)) not in known:
            known[key], _ = one_step(
                agent,
                {n: (second.inputs if n in key else blank)[n] for n in INPUTS},
                action if "previous_action" in key else still,
                state if "hidden_state" in key else initial,
                noise[1],
            )
        return known[key]

    policy = DreamerPolicy(agent, baseline)
    play(policy, [first], seed=7)
    values = policy.act(second, action).explain()

    assert tuple(values) == PLAYERS
    for player in PLAYERS:
        before = [order[: order.index(player)] for order in permutations(PLAYERS)]
        expected = np.mean([worth((*others, player)) - worth(others) for others in before], 0)
        assert values[player] == pytest.approx(expected, abs=1e-5)
        assert np.abs(expected).max() > 1e-3
    assert np.sum(list(values.values()), 0) == pytest.approx(worth(PLAYERS) - worth(()), abs=1e-5)


def test_a_deployed_policy_dithers_about_its_mean(agent):
    agent.actor[-1].weight.data.zero_()
    agent.actor[-1].bias.data[:2] = torch.tensor([0.5, 0.0]).atanh()
    taken = actions(play(DreamerPolicy(agent), observations(agent, 200)))

    assert taken.mean(0) == pytest.approx([0.5, 0], abs=0.03)
    assert taken.std(0) == pytest.approx([0.1, 0.1], abs=0.02)


def test_an_ignored_input_gets_no_credit(agent):
    dict(agent.named_senses())["touch"].encoder[-1].weight.data.zero_()
    for decision in play(DreamerPolicy(agent), observations(agent, 10)):
        assert decision.explain()["touch"] == pytest.approx([0, 0], abs=1e-6)


def test_an_unchanging_image_gets_credit_against_black_but_not_against_the_first_frame(agent):
    seen = observations(agent, 5)
    for observation in seen:
        observation.inputs["touch"] = seen[0].inputs["touch"]

    def credit(baseline):
        decisions = play(DreamerPolicy(agent, baseline), seen)
        return np.abs([decision.explain()["touch"] for decision in decisions]).max()

    assert credit("black") > 0.01
    assert credit("first_frame") < 1e-6


def test_explaining_later_on_another_thread_changes_nothing(agent):
    seen, policy = observations(agent, 4), DreamerPolicy(agent)
    at_once = [play(policy, seen[: step + 1])[-1].explain() for step in range(4)]

    decisions = play(policy, seen)
    policy.agent = tiny.agent(*INPUTS, seed=1)
    play(policy, seen, seed=1)

    with ThreadPoolExecutor(1) as pool:
        assert list(pool.map(lambda decision: decision.explain(), decisions)) == at_once


def test_a_step_encodes_each_image_once_explanation_included(agent):
    policy, calls = DreamerPolicy(agent), []
    first, second = observations(agent, 2)
    play(policy, [first])
    for _, sense in agent.named_senses():
        sense.encoder.register_forward_hook(lambda _, given, __: calls.append(len(given[0])))

    policy.act(second, np.zeros(2)).explain()

    assert calls == [1, 1, 1]


def test_a_loaded_checkpoint_acts_the_same_and_reads_no_privileged_state(agent, tmp_path):
    write_checkpoint(tmp_path / "saved", agent.manifest(0), agent.weights())
    loaded = load_plugin("policies", "dreamer").load(tmp_path / "saved")
    seen = observations(agent, 5)
    told = [Observation(o.inputs, o.time, privileged={"hole": [1.0, 2.0]}) for o in seen]

    expected = actions(play(DreamerPolicy(agent), seen, seed=3))

    assert not loaded.reads_privileged
    assert (actions(play(loaded, told, seed=3)) == expected).all()
    assert (actions(play(loaded, seen, seed=4)) != expected).any()


def truncate(folder, agent):
    (folder / WEIGHTS).write_bytes(agent.weights()[:-100])


def poison(folder, agent):
    agent.actor[0].bias.data[0] = torch.nan
    (folder / WEIGHTS).write_bytes(agent.weights())


def resize(folder, agent):
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["settings"]["width"] = 16
    (folder / MANIFEST).write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (truncate, "damaged"),
        (poison, "actor.0.bias are not finite"),
        (resize, "another network"),
        (lambda folder, agent: (folder / WEIGHTS).unlink(), "No such file"),
    ],
)
def test_a_damaged_checkpoint_is_refused(agent, tmp_path, damage, message):
    write_checkpoint(tmp_path / "saved", agent.manifest(0), agent.weights())
    damage(tmp_path / "saved", agent)
    with pytest.raises(InvalidInput, match=message):
        load_plugin("policies", "dreamer").load(tmp_path / "saved")


@pytest.mark.parametrize("preset", ["lean", "stock"])
def test_both_presets_learn_from_images_of_any_size(preset):
    inputs = {
        "side.view": InputSpec(kind="camera", shape=(20, 9, 1)),
        "touch": tiny.INPUTS["touch"],
    }
    task = tiny.interface().model_copy(update={"inputs": inputs})
    torch.manual_seed(0)
    agent = new_agent(task, architecture_for(preset, "1m"))
    training = tiny.TRAINING.model_copy(update={"batch_size": 2, "horizon": 2})
    with closing(tiny.learner(agent, training)) as learner:
        learner.add(tiny.random_episode(task, 8))
        errors = [learner.update()["loss/input/side.view"] for _ in range(12)]

    assert errors[-1] < errors[0]
    assert "side.view" in play(DreamerPolicy(agent.cpu()), observations(agent, 1))[0].explain()


@pytest.mark.parametrize("size", WIDTHS)
def test_stock_sizes_have_about_the_weights_that_their_names_say(size):
    camera = InputSpec(kind="camera", shape=(64, 64, 3))
    task = tiny.interface().model_copy(update={"inputs": {"vision": camera}})
    with torch.device("meta"):
        agent = Agent(task, architecture_for("stock", size))
    millions = sum(weight.numel() for weight in agent.parameters()) / 1e6
    assert 0.7 < millions / int(size.removesuffix("m")) < 1.1


def test_averaged_weights_trail_the_trained_ones_and_share_their_mean_image():
    agent = tiny.agent("touch")
    expected = {name: weight.detach().clone() for name, weight in agent.named_parameters()}
    with closing(tiny.learner(agent, tiny.TRAINING.model_copy(update={"averaged": True}))) as run:
        run.add(tiny.random_episode(agent.interface, 30))
        for _ in range(5):
            run.update()
            for name, weight in agent.named_parameters():
                expected[name] += FOLLOWING_RATE * (weight.detach() - expected[name])

    torch.testing.assert_close(dict(run.published.named_parameters()), expected)
    torch.testing.assert_close(dict(run.published.named_buffers()), dict(agent.named_buffers()))
    assert not torch.allclose(run.published.actor[0].weight, agent.actor[0].weight)
