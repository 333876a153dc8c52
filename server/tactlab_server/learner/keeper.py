"""A training run's checkpoints, and its result so far."""

import math
import threading
import time
from contextlib import suppress
from typing import Any

from tactlab.files import write_whole
from tactlab_server.learner.bookmark import Bookmark, optimizer_file, write_bookmark
from tactlab_server.learner.link import LearnerLink, LearnerLost, Snapshot
from tactlab_server.learner.messages import Save
from tactlab_server.runners.context import Cancelled, RunContext

LAST_SAVE_S = 15.0
"""How long a cancelled run waits for the learner's newest weights."""


class Keeper:
    """`save` is called on the link's thread, and the rest on the actor's."""

    def __init__(self, context: RunContext, bookmark: Bookmark) -> None:
        self._context, self.bookmark = context, bookmark
        self._lock = threading.Lock()
        self._result: dict[str, Any] = {}
        self._best: tuple[float, float] | None = None
        self._rescues = 0
        self.awaited: dict[str, int] = {}
        """The steps of each checkpoint that was asked for and has not come, by label."""
        self.unevaluated: tuple[str, Snapshot] | None = None
        """The newest checkpoint's id and weights, until whoever evaluates it clears this."""
        write_bookmark(context.run_id, context.data, bookmark)

    def ask(self, link: LearnerLink, label: str, steps: int) -> None:
        self.awaited[label] = steps
        link.send(Save(label))

    def save(self, label: str, snapshot: Snapshot, optimizer: bytes) -> None:
        """Only the newest optimiser state is kept: it is twice the size of the weights."""
        run, data, agent = self._context.run_id, self._context.data, snapshot.agent
        manifest = agent.manifest(self.bookmark.earlier_steps + self.awaited[label])
        checkpoint = self._context.save_checkpoint(label, manifest, agent.weights())
        self.bookmark.checkpoint = checkpoint
        if optimizer:
            write_whole(optimizer_file(run, data), optimizer)
            self.bookmark.optimizer_run = run
        write_bookmark(run, data, self.bookmark)
        self.report(checkpoint=checkpoint)
        self.unevaluated = checkpoint, snapshot
        del self.awaited[label]

    def finish(self, link: LearnerLink, steps: int) -> None:
        """Close the link, with a checkpoint: the learner's last word, or the last that it sent."""
        deadline = math.inf

        def give_up_once_cancelled() -> None:
            nonlocal deadline
            if self._context.cancelled:
                deadline = min(deadline, time.monotonic() + LAST_SAVE_S)
            if time.monotonic() > deadline:
                raise Cancelled("cancelled")

        self.ask(link, "final", steps)
        with suppress(LearnerLost, Cancelled):
            link.wait_until(lambda: not self.awaited, give_up_once_cancelled)
        link.close()
        if self.awaited:
            self._rescues += 1
            label = f"rescued{self._rescues}"
            self.awaited = {label: steps}
            self.save(label, link.latest, b"")
            why = link.failure or "the learner did not answer"
            self._context.log(f"Kept the weights of update {link.latest.updates}: {why}", "warning")

    def rank(self, checkpoint: str, success_rate: float, mean_reward: float) -> None:
        if self._best is None or (success_rate, mean_reward) >= self._best:
            self._best = success_rate, mean_reward
            self.report(best_checkpoint=checkpoint)

    def report(self, **fields: Any) -> dict[str, Any]:
        with self._lock:
            self._result = self._result | fields
            self._context.report(self._result)
            return self._result
