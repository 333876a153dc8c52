"""What the learner does with its channel, wherever it runs."""

import logging
import time
from pathlib import Path

import numpy as np
import psutil
import torch

from tactlab.channel import Channel, Disconnected
from tactlab.errors import TactlabError
from tactlab.schemas.interface import TaskInterface
from tactlab_policies.checkpoint import Manifest
from tactlab_policies.device import best_device
from tactlab_policies.dreamer.agent import Agent, load_agent, new_agent
from tactlab_policies.dreamer.learner import Learner
from tactlab_policies.dreamer.rows import row_type
from tactlab_policies.dreamer.settings import architecture_for, default_size, training_for
from tactlab_server.learner.messages import (
    Allow,
    Began,
    Begin,
    Failed,
    OptimizerState,
    Rows,
    Save,
    Settled,
    ToLearner,
    Weights,
)

log = logging.getLogger(__name__)

RESERVED_CORES = 2
"""For the rig and the actor."""
MAX_THREADS = 8
UPDATES_PER_PUBLICATION = 8
PUBLISHING_SHARE = 0.05
"""The most of its time that the learner spends on sending weights."""


def serve(channel: Channel[ToLearner]) -> None:
    cores = 1 if best_device().type == "cuda" else psutil.cpu_count(logical=False) or 1
    torch.set_num_threads(min(MAX_THREADS, max(1, cores - RESERVED_CORES)))
    torch.set_flush_denormal(True)
    try:
        Service(channel).run()
    except Disconnected:
        raise
    except TactlabError as error:
        channel.send(Failed(str(error)))
    except Exception as error:
        log.exception("the learner failed")
        channel.send(Failed(f"{type(error).__name__}: {error}"))


class Service:
    """Makes only the updates that it is allowed, so rows alone never build up a debt."""

    def __init__(self, channel: Channel[ToLearner]) -> None:
        begin = channel.receive()
        assert isinstance(begin, Begin)
        torch.manual_seed(begin.seed)
        agent = _first_agent(begin)
        training = training_for(begin.preset, agent.architecture)
        self._learner = Learner(agent, training, begin.seed, Path(begin.scratch))
        if begin.optimizer:
            self._learner.restore_optimizer(begin.optimizer)
        self._channel, self._row_type = channel, row_type(agent.interface)
        self._allowed = 0
        channel.send(Began(self._learner.device.type, training.batch_steps, training.train_ratio))
        self._publish()

    def run(self) -> None:
        while True:
            try:
                self._handle(self._channel.receive(0 if self._allowed else None))
            except TimeoutError:
                self._update()

    def _handle(self, message: ToLearner) -> None:
        learner = self._learner
        match message:
            case Rows(data, demonstration, fresh):
                learner.add(np.frombuffer(data, self._row_type), demonstration, fresh)
            case Allow(updates, left) if learner.ready:
                learner.settle(left)
                self._allowed += updates
            case Allow(updates):
                self._channel.send(Settled(updates, None))
            case Save(label):
                if label:
                    self._channel.send(OptimizerState(learner.optimizer_state()))
                self._publish(label)

    def _update(self) -> None:
        losses = self._learner.update()
        self._allowed -= 1
        self._unpublished += 1
        due = self._unpublished >= UPDATES_PER_PUBLICATION
        if due and time.monotonic() >= self._quiet_until:
            self._publish()
        self._channel.send(Settled(1, losses))

    def _publish(self, label: str | None = None) -> None:
        started, agent = time.monotonic(), self._learner.published
        manifest = agent.manifest(0).model_dump(mode="json")
        updates = int(self._learner.optimizer.updates)
        self._channel.send(Weights(manifest, agent.weights(), updates, label))
        self._unpublished = 0
        self._quiet_until = started + (time.monotonic() - started) / PUBLISHING_SHARE


def _first_agent(begin: Begin) -> Agent:
    if begin.manifest:
        return load_agent(Manifest.model_validate(begin.manifest), begin.weights)
    size = begin.size or default_size(begin.preset, cuda=best_device().type == "cuda")
    interface = TaskInterface.model_validate(begin.interface)
    return new_agent(interface, architecture_for(begin.preset, size))
