"""DreamerV3's losses, and one for imitation."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from tactlab_policies.dreamer.agent import Agent
from tactlab_policies.dreamer.distributions import TwoHot, latent_divergence
from tactlab_policies.dreamer.rssm import State
from tactlab_policies.dreamer.settings import Training

FREE_NATS = 1.0
RETURN_RANGE_RATE = 0.01
WEIGHTS = {"representation": 0.1, "replay_critic": 0.3, "location": 500.0}
"""Of the losses whose weight is not 1."""

CLONING_PULL = 100.0
"""Multiplies the cloning gradient that reaches the world model. Thousands of pixels would else
drown it, and the state would miss the millimetres that the action depends on."""

Losses = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    """(T, B) rows, as `rows.py` describes them."""

    context: State
    """The state before the first row."""
    inputs: dict[str, Tensor]
    previous_action: Tensor
    advice: Tensor
    advised: Tensor
    offset: Tensor
    tracked: Tensor
    reward: Tensor
    is_first: Tensor
    is_terminal: Tensor


class Dream(NamedTuple):
    """(horizon + 1, N), from the start state on. Carries no gradient."""

    feature: Tensor
    action: Tensor
    """One shorter: chosen in each state but the last."""
    reward: Tensor
    continuation: Tensor
    """The chance of going on, times the discount."""


def all_losses(agent: Agent, batch: Batch, training: Training) -> tuple[Tensor, Losses, Tensor]:
    """The weighted total, each term, and the (T, B) features of the replayed states."""
    losses, feature = world_model_losses(agent, batch, training)
    starts = max(2, math.ceil(training.imagined_share * len(feature)))
    dream = imagine(agent, feature[-starts:].flatten(0, 1), training.horizon)
    imagined, returns = imagination_losses(agent, dream, training)
    losses |= imagined
    losses["replay_critic"] = replay_critic_loss(
        agent, feature[-starts:], batch, returns.view(starts, -1), training
    )
    losses["cloning"] = cloning_loss(agent, feature, batch)
    weights = WEIGHTS | {"cloning": training.cloning}
    total = torch.stack([weights.get(name, 1.0) * loss for name, loss in losses.items()]).sum()
    return total, losses, feature.detach()


def world_model_losses(agent: Agent, batch: Batch, training: Training) -> tuple[Losses, Tensor]:
    prepared = {
        name: sense.prepare(batch.inputs[name].flatten(0, 1))
        for name, sense in agent.named_senses()
    }
    encoded = [sense.encoder(prepared[name]) for name, sense in agent.named_senses()]
    embeddings = torch.stack(encoded).sum(0).unflatten(0, batch.reward.shape)
    states, posterior = agent.rssm.observe(
        batch.context, batch.previous_action, embeddings, batch.is_first
    )
    feature = states.feature
    losses = latent_losses(posterior, agent.rssm.prior(states.deter))
    steps = slice(training.decode_every - 1, None, training.decode_every)
    for name, sense in agent.named_senses():
        decoded = sense.decode(feature[steps].flatten(0, 1))
        forms = batch.inputs[name], prepared[name].unflatten(0, batch.reward.shape)
        target = sense.target(*(form[steps].flatten(0, 1) for form in forms))
        error = F.mse_loss(decoded, target, reduction="sum")
        losses[f"input/{name}"] = error / len(decoded)
    if agent.locator:
        losses["location"] = agent.locator.loss(feature, embeddings, batch.offset, batch.tracked)
    losses["reward"] = TwoHot(agent.reward(feature)).loss(batch.reward).mean()
    # The discount is learned as a chance of ending, so imagination must not apply it again.
    losses["continuation"] = F.binary_cross_entropy_with_logits(
        agent.continuation(feature).squeeze(-1).float(), training.discount * ~batch.is_terminal
    )
    return losses, feature


def latent_losses(posterior: Tensor, prior: Tensor) -> Losses:
    return {
        "dynamics": latent_divergence(posterior.detach(), prior).clamp(FREE_NATS).mean(),
        "representation": latent_divergence(posterior, prior.detach()).clamp(FREE_NATS).mean(),
    }


@torch.no_grad()
def imagine(agent: Agent, start: Tensor, horizon: int) -> Dream:
    feature, action = agent.roll_out(start, horizon)
    continuation = agent.continuation(feature).squeeze(-1).float().sigmoid()
    return Dream(feature, action, TwoHot(agent.reward(feature)).mean(), continuation)


def lambda_returns(reward: Tensor, discount: Tensor, value: Tensor, mix: Tensor) -> Tensor:
    """R_t = r_(t+1) + c_(t+1)·((1 − λ_(t+1))·v_(t+1) + λ_(t+1)·R_(t+1)), for all t but the last."""
    immediate, carried = reward + discount * (1 - mix) * value, discount * mix
    returns = [value[-1]]
    for t in range(len(reward) - 1, 0, -1):
        returns.append(torch.addcmul(immediate[t], carried[t], returns[-1]))
    return torch.stack(returns[:0:-1])


def imagination_losses(agent: Agent, dream: Dream, training: Training) -> tuple[Losses, Tensor]:
    """Also returns the return from each start. Moves the agent's `return_range`."""
    logits = agent.critic(dream.feature)
    value = TwoHot(logits).mean()
    mix = torch.full_like(value, training.return_lambda)
    returns = lambda_returns(dream.reward, dream.continuation, value, mix)
    weight = dream.continuation.cumprod(0)[:-1]

    percentiles = returns.quantile(torch.linspace(0.05, 0.95, 2, device=returns.device))
    low, high = agent.return_range.lerp_(percentiles, RETURN_RANGE_RATE)
    advantage = (returns - value[:-1]) / (high - low).clamp(1)
    distribution = agent.action_distribution(dream.feature[:-1])
    gain = advantage * distribution.log_probability(dream.action)
    gain = gain + training.entropy * distribution.entropy()

    slow_value = TwoHot(agent.slow_critic(dream.feature[:-1])).mean()
    critic = TwoHot(logits[:-1]).loss(returns, slow_value)
    return {"actor": -(weight * gain).mean(), "critic": (weight * critic).mean()}, returns[0]


def replay_critic_loss(
    agent: Agent, feature: Tensor, batch: Batch, imagined_returns: Tensor, training: Training
) -> Tensor:
    """The critic on the batch's last rows, with real rewards. Its gradient reaches the model."""
    rows = slice(-len(feature), None)
    # The last row of a window counts as an episode's last too: its return is the bootstrap.
    goes_on = F.pad(~batch.is_first[rows][1:], (0, 0, 0, 1)).float()
    discount = training.discount * (~batch.is_terminal[rows]).float()
    returns = lambda_returns(
        batch.reward[rows], discount, imagined_returns, training.return_lambda * goes_on
    )
    slow_value = TwoHot(agent.slow_critic(feature[:-1].detach())).mean()
    return (goes_on[:-1] * TwoHot(agent.critic(feature[:-1])).loss(returns, slow_value)).mean()


def cloning_loss(agent: Agent, feature: Tensor, batch: Batch) -> Tensor:
    """Dreamer's actor never sees a replayed action, so demonstrations need a loss of their own."""
    amplified = feature.detach() + CLONING_PULL * (feature - feature.detach())
    distribution = agent.action_distribution(amplified)
    # A plain likelihood explains the hard steps away as noise and then stops learning from them.
    # Weighting by the variance undoes that (β-NLL, Seitzer and others, 2022).
    variance = distribution.std.detach().square() * batch.advised[..., None]
    weight = variance / variance.mean(-1).sum().clamp(1e-9)
    return -(weight * distribution.log_densities(batch.advice)).sum()
