import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tests.policies.dreamer import tiny

from tactlab_policies.dreamer import losses
from tactlab_policies.dreamer.distributions import (
    BINS,
    ActionDistribution,
    TwoHot,
    latent_probabilities,
    sample_latents,
)
from tactlab_policies.dreamer.optimizer import LaProp, orthogonalized

UNIFORM = math.log(BINS)


def batch_for(agent, steps, **fields):
    axes = len(agent.interface.action_names)
    blank = {
        "context": agent.rssm.initial(1),
        "inputs": {"position": torch.zeros(steps, 1, 3)},
        "previous_action": torch.zeros(steps, 1, axes),
        "advice": torch.zeros(steps, 1, axes),
        "offset": torch.zeros(steps, 1, 3),
        "reward": torch.zeros(steps, 1),
    }
    flags = dict.fromkeys(
        ("advised", "tracked", "is_first", "is_terminal"), torch.zeros(steps, 1).bool()
    )
    given_fields = {name: torch.tensor(value)[:, None] for name, value in fields.items()}
    return losses.Batch(**blank | flags | given_fields)


def set_output(network, bias):
    with torch.no_grad():
        network[-1].weight.zero_()
        network[-1].bias.copy_(torch.as_tensor(bias))


def test_uniform_two_hot_has_a_mean_of_exactly_zero():
    assert TwoHot(torch.zeros(3, BINS)).mean().tolist() == [0, 0, 0]


def test_two_hot_loss_splits_a_target_between_its_bins():
    first_bin = math.expm1(20 / 127)
    probabilities = torch.full((BINS,), 0.25 / (BINS - 2))
    probabilities[127:129] = torch.tensor([0.5, 0.25])

    loss = TwoHot(probabilities.log()).loss(torch.tensor(0.25 * first_bin))

    assert loss.item() == pytest.approx(-0.75 * math.log(0.5) - 0.25 * math.log(0.25), rel=1e-5)


@given(st.floats(-1e6, 1e6, width=32))
def test_the_distribution_that_two_hot_aims_for_has_the_target_as_its_mean(target):
    logits = torch.zeros(BINS, requires_grad=True)
    TwoHot(logits).loss(torch.tensor(target)).backward()
    aim = logits.softmax(0).detach() - logits.grad

    mean = TwoHot(aim.where(aim > 1e-6, 0).log()).mean()

    assert mean.item() == pytest.approx(target, rel=1e-4, abs=1e-5)


def test_latents_keep_one_percent_uniform_and_sample_by_their_noise():
    probabilities = latent_probabilities(torch.tensor([50.0, 0, 0, 0]), classes=2)

    assert probabilities.flatten().tolist() == pytest.approx([0.995, 0.5, 0.005, 0.5])
    assert sample_latents(probabilities, torch.tensor([0.99, 0.51])).tolist() == [1, 0, 0, 1]
    assert sample_latents(probabilities, torch.tensor([0.996, 0.0])).tolist() == [0, 1, 1, 0]


def test_samples_pass_gradients_straight_through():
    probabilities = torch.tensor([[0.3], [0.7]], requires_grad=True)
    (sample_latents(probabilities, torch.tensor([0.5])) @ torch.tensor([2.0, 5.0])).backward()
    assert probabilities.grad.flatten().tolist() == [2, 5]


@pytest.mark.parametrize(("latents", "expected"), [(1, 1.0), (4, 1.4722)])
def test_free_nats_apply_to_the_sum_over_latents(latents, expected):
    # One latent gives 0.9 ln 1.8 + 0.1 ln 0.2 = 0.368 nats.
    posterior = torch.tensor([[0.9], [0.1]]).repeat(1, latents).requires_grad_()
    prior = torch.full((2, latents), 0.5, requires_grad=True)

    terms = losses.latent_losses(posterior, prior)

    for name, moved, fixed in (
        ("dynamics", prior, posterior),
        ("representation", posterior, prior),
    ):
        assert terms[name].item() == pytest.approx(expected, abs=1e-4)
        gradients = torch.autograd.grad(terms[name], [moved, fixed], allow_unused=True)
        assert gradients[0].any() == (latents == 4)
        assert gradients[1] is None


def test_action_distribution():
    distribution = ActionDistribution(torch.tensor([math.atanh(0.5), -2.0]))
    reference = torch.distributions.Normal(0.5, 0.55)
    action = torch.tensor([1.3])

    assert distribution.log_probability(action) == pytest.approx(reference.log_prob(action).item())
    assert distribution.entropy() == pytest.approx(reference.entropy().item())


def test_lambda_returns():
    returns = losses.lambda_returns(
        reward=torch.tensor([99.0, 1, 2, 3]),
        discount=torch.tensor([0.1, 0.9, 0.8, 0.5]),
        value=torch.tensor([99.0, 10, 20, 30]),
        mix=torch.full((4,), 0.75),
    )
    # 3 + 0.5·30, then 2 + 0.8·(5 + 0.75·18), then 1 + 0.9·(2.5 + 0.75·16.8).
    assert returns.tolist() == pytest.approx([14.59, 16.8, 18])


def test_world_model_losses():
    agent = tiny.agent("position")
    set_output(agent.senses[0].decoder, [1.0, 2.0, 3.0])
    set_output(agent.continuation, [math.log(3)])

    training = tiny.TRAINING.model_copy(update={"discount": 0.8})
    terms, _ = losses.world_model_losses(
        agent, batch_for(agent, 2, is_terminal=[False, True]), training
    )

    assert terms["input/position"].item() == pytest.approx(1 + 4 + 9)
    assert terms["reward"].item() == pytest.approx(UNIFORM)
    # It predicts 0.75, against targets of 0.8 and 0.
    expected = -(0.8 * math.log(0.75) + 0.2 * math.log(0.25) + math.log(0.25)) / 2
    assert terms["continuation"].item() == pytest.approx(expected)


def test_actor_and_critic_losses():
    agent = tiny.agent("position", axes=1)
    set_output(agent.actor, [0.0, -2.0])
    agent.return_range.copy_(torch.tensor([0.0, 4.0]))
    dream = losses.Dream(
        feature=torch.zeros(3, 1, 96),
        action=torch.tensor([[[0.55]], [[0.0]]]),
        reward=torch.tensor([[99.0], [1], [2]]),
        continuation=torch.tensor([[0.8], [0.5], [0.9]]),
    )

    terms, first_return = losses.imagination_losses(agent, dream, tiny.TRAINING)

    # A new critic says 0, so the returns are 1 + 0.5·0.95·2 and 2, with weights 0.8 and 0.4.
    assert first_return.item() == pytest.approx(1.95)
    assert terms["critic"].item() == pytest.approx((0.8 + 0.4) / 2 * 2 * UNIFORM)
    scale = 0.99 * 4 + 0.01 * 0.9 * (2 - 1.95)
    peak = -math.log(0.55 * math.sqrt(2 * math.pi))
    bonus = 3e-4 * (0.5 - peak)
    gain = 0.8 * (1.95 / scale * (peak - 0.5) + bonus) + 0.4 * (2 / scale * peak + bonus)
    assert terms["actor"].item() == pytest.approx(-gain / 2, rel=1e-5)


@pytest.mark.parametrize(("terminal", "target"), [(True, 5.0), (False, 5 + 0.5 * 40)])
def test_replayed_returns_stop_at_an_episodes_end_and_bootstrap_after_a_timeout(terminal, target):
    agent = tiny.agent("position")
    logits = torch.linspace(-3, 3, BINS)
    set_output(agent.critic, logits)
    batch = batch_for(
        agent,
        3,
        reward=[0.0, 5.0, 1000.0],
        is_first=[False, False, True],
        is_terminal=[False, terminal, False],
    )
    training = tiny.TRAINING.model_copy(update={"discount": 0.5})
    imagined = torch.tensor([[30.0], [40.0], [1000.0]])

    loss = losses.replay_critic_loss(agent, torch.zeros(3, 1, 96), batch, imagined, training)

    # Of two rows, the episode's last is masked. The slow critic says 0.
    expected = TwoHot(logits).loss(torch.tensor(target), torch.tensor(0.0)) / 2
    assert loss.item() == pytest.approx(expected.item())


def test_cloning_counts_only_advised_rows():
    agent = tiny.agent("position", axes=1)
    set_output(agent.actor, [0.0, -2.0])
    batch = batch_for(agent, 2, advice=[[0.55], [1.0]], advised=[True, False])

    loss = losses.cloning_loss(agent, torch.zeros(2, 1, 96), batch)

    assert loss.item() == pytest.approx(0.5 + math.log(0.55 * math.sqrt(2 * math.pi)))


def test_cloning_pulls_as_hard_on_an_uncertain_axis_as_on_a_certain_one():
    agent = tiny.agent("position")
    set_output(agent.actor, [0.0, 0.0, -9.0, 9.0])
    batch = batch_for(agent, 1, advice=[[0.5, 0.5]], advised=[True])

    losses.cloning_loss(agent, torch.zeros(1, 1, 96), batch).backward()

    certain, uncertain = agent.actor[-1].bias.grad[:2].tolist()
    assert certain == pytest.approx(uncertain, rel=1e-4)
    assert certain < 0


def test_a_first_row_forgets_the_state_and_the_action_before_it():
    rssm = tiny.agent("position").rssm
    context = rssm.initial(2)._replace(deter=torch.randn(2, 64), stoch=torch.rand(2, 32))
    actions, embeddings = torch.rand(1, 2, 2), torch.ones(1, 2, 32)

    for is_first in (True, False):
        states, _ = rssm.observe(context, actions, embeddings, torch.full((1, 2), is_first))
        assert torch.allclose(*states.deter[0]) == is_first


def test_laprop_clips_then_normalises_then_applies_momentum():
    weight = torch.tensor([10.0], requires_grad=True)
    optimizer = LaProp([weight], rate=0.2, warmup_updates=2)

    assert optimizer.step(100 * weight.sum()).item() == 100
    assert weight.item() == pytest.approx(10 - 0.1)

    optimizer.step(-weight.sum())
    # The first gradient was clipped to 0.3·10.
    root = math.sqrt((0.999 * 0.001 * 3**2 + 0.001 * 1**2) / (1 - 0.999**2))
    momentum = (0.9 * 0.1 * 1 + 0.1 * -1 / root) / (1 - 0.9**2)
    assert weight.item() == pytest.approx(9.9 - 0.2 * momentum)


@pytest.mark.parametrize("shape", [(4, 25), (25, 4)])
def test_an_orthogonalised_step_keeps_its_directions_and_evens_their_lengths(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)

    step = orthogonalized(left * torch.tensor([100.0, 10, 3, 1]) @ right)

    assert left.T @ step @ right.T == pytest.approx(torch.eye(4), abs=0.35)


def test_an_orthogonalised_step_of_rank_one_gains_no_direction_from_rounding():
    torch.manual_seed(0)
    first, *others = torch.linalg.svdvals(orthogonalized(torch.randn(64, 1) @ torch.randn(1, 640)))

    assert max(others) < first / 1000


def test_the_locator_learns_only_from_tracked_rows():
    architecture = tiny.ARCHITECTURE.model_copy(update={"locates": True})
    agent = tiny.agent("position", architecture=architecture)
    set_output(agent.locator.from_state, [0.0, 0.0, 0.0])
    set_output(agent.locator.from_senses[-1], [1.0, 0.0, 2.0])
    offsets = [[0.002 * (math.e - 1), 0, 0], [1.0, 1, 1]]
    batch = batch_for(agent, 2, offset=offsets, tracked=[True, False])

    terms, _ = losses.world_model_losses(agent, batch, tiny.TRAINING)

    assert terms["location"].item() == pytest.approx(1 + 4)


def test_a_gradient_that_is_not_finite_leaves_the_weights_alone():
    weight = torch.ones(2, requires_grad=True)
    assert not LaProp([weight], 0.1, 1).step(weight.sum() * math.inf).isfinite()
    assert weight.tolist() == [1, 1]
