"""The actor's side of a training run: it plays, and feeds a learner that trains beside it."""

import math
from collections import deque
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from tactlab.channel import Channel
from tactlab.lease import EpisodeAborted, Lease
from tactlab.schemas.episodes import Episode
from tactlab.transition import Transition
from tactlab_policies.dreamer.policy import DreamerPolicy
from tactlab_policies.dreamer.rows import RowStream
from tactlab_policies.dreamer.settings import ALLOCATOR_ENVIRONMENT
from tactlab_policies.dreamer.tracking import Patience
from tactlab_server.cluster.remote import RemoteChild
from tactlab_server.kinds.train import TrainSpec
from tactlab_server.learner.briefing import Briefing
from tactlab_server.learner.keeper import Keeper
from tactlab_server.learner.link import LEARNER_MODULE, LearnerGone, LearnerLink, local_learner
from tactlab_server.learner.messages import Allow, FromLearner, Rows
from tactlab_server.learner.recordings import was_assisted
from tactlab_server.runners.context import RunContext
from tactlab_server.runners.delegate import WorkerLost, on_any_worker
from tactlab_server.runners.evaluate import Tally
from tactlab_server.runners.play import episode_metrics, episode_seed, play_episode
from tactlab_server.runners.rollout import Rollouts

LEAD_UPDATES = 2
"""How far an accelerated twin may get ahead of the learner, so that both stay busy."""
MIN_CURVE_POINTS, MAX_STEPS_PER_POINT = 10, 100
RECENT_EPISODES = 20


def train(spec: TrainSpec, context: RunContext) -> dict[str, Any]:
    trainer = Trainer(spec, context)

    def work(worker: RemoteChild[FromLearner], again: bool) -> dict[str, Any]:
        try:
            return trainer.run(worker.channel, worker.root)
        except LearnerGone as error:
            raise WorkerLost(str(error)) from error

    if context.has_worker:
        return on_any_worker(context, LEARNER_MODULE, FromLearner, work, ALLOCATOR_ENVIRONMENT)
    with local_learner(rig_is_paced=spec.realtime or not context.simulated) as channel:
        return trainer.run(channel, context.data.run_folder(context.run_id))


class Trainer:
    def __init__(self, spec: TrainSpec, context: RunContext) -> None:
        self._spec, self._context = spec, context
        self._briefing = briefing = Briefing(spec, context)
        self._keeper = Keeper(context, briefing.first_bookmark())
        self._rollouts = Rollouts(context, spec.steps)
        self._stream = RowStream(
            briefing.interface, lambda row: self._link.send(Rows(row.tobytes())), briefing.teacher
        )
        self._accelerated = context.simulated and not spec.realtime
        self._recent: deque[Episode] = deque(maxlen=RECENT_EPISODES)
        self._steps = self._episodes = 0
        self._credit = 0.0
        self._promising = False

    def run(self, learner: Channel[FromLearner], scratch: Path) -> dict[str, Any]:
        """After `LearnerGone`, it can be called again with another learner, and goes on."""
        briefing, bookmark = self._briefing, self._keeper.bookmark
        self._link = link = LearnerLink(learner, self._keeper.save)
        self._live_steps = self._updates_before = 0
        self._show_progress()
        with closing(link):
            briefing.begin(link, bookmark, scratch)
            try:
                past = briefing.refill_replay(link, bookmark)
                self._steps = max(self._steps, sum(episode.steps for episode in past))
                self._episodes = max(self._episodes, len(past))
                briefing.demonstrate(link, bookmark)
                self._updates_before = link.updates
                self._play_all()
            finally:
                self._keeper.finish(link, self._steps)
                self._measure_learning()
                result = self._report()
        return result

    def _play_all(self) -> None:
        self._explorer = DreamerPolicy(self._link.latest.agent, explore=True)
        self._show_progress()
        # For a teacher, the guide and the locator. A `DreamerPolicy` reads only the inputs.
        with self._context.lease(privileged=True) as lease:
            while self._steps < self._spec.steps:
                if episode := self._play(lease, self._explorer):
                    if not was_assisted(episode):
                        self._recent.append(episode)
                    self._promising |= episode.success is not False
                    self._context.measure(self._steps, episode_metrics(episode))
                    self._report()
                self._evaluate_newest(lease)
        if self._accelerated:
            self._link.wait_until(lambda: not self._link.owed, self._context.heed)

    def _evaluate_newest(self, lease: Lease) -> None:
        """No robot time goes into measuring a policy that has yet to succeed."""
        if self._accelerated:
            self._link.wait_until(lambda: not self._keeper.awaited, self._context.heed)
        saved, self._keeper.unevaluated = self._keeper.unevaluated, None
        if not (saved and self._promising and self._spec.evaluation_episodes):
            return
        checkpoint, snapshot = saved
        policy, tally, steps = DreamerPolicy(snapshot.agent), Tally(), self._steps
        while tally.result()["episodes"] < self._spec.evaluation_episodes:
            if self._steps >= self._spec.steps:
                return
            if episode := self._play(lease, policy):
                tally.add(episode)
        result = tally.result()
        figures = {name: result[name] for name in ("success_rate", "mean_reward") if name in result}
        self._context.measure(steps, {f"evaluation/{name}": x for name, x in figures.items()})
        self._keeper.rank(
            checkpoint, figures.get("success_rate", 0.0), figures.get("mean_reward", -math.inf)
        )

    def _play(self, lease: Lease, policy: DreamerPolicy) -> Episode | None:
        """None if a stop, a fault or the run's end cut the episode short."""
        self._link.check()
        seed = episode_seed(self._spec.seed, self._episodes)
        self._episodes += 1
        is_hopeless = Patience().runs_out if policy.agent.guide else lambda _: False
        try:
            episode = play_episode(
                lease,
                policy,
                seed,
                lambda first: self._stream.start(first, seed),
                self._on_step,
                is_hopeless,
            )
        except EpisodeAborted as abort:
            self._context.log(f"An episode was cut short: {abort}", "warning")
            return None
        finally:
            self._stream.end()
        self._rollouts.refresh(self._link.latest.agent, episode, self._steps)
        return None if episode.outcome == "stopped" else episode

    def _on_step(self, transition: Transition) -> bool:
        spec, link = self._spec, self._link
        self._stream.step(transition)
        self._steps += 1
        self._live_steps += 1
        self._credit += (spec.train_ratio or link.began.train_ratio) / link.began.batch_steps
        if updates := math.floor(self._credit):
            self._credit -= updates
            link.send(Allow(updates, 1 - self._steps / spec.steps))
        if self._steps % spec.checkpoint_every == 0 and self._steps < spec.steps:
            self._keeper.ask(link, str(self._steps), self._steps)
        if self._accelerated:
            link.wait_until(
                lambda: link.owed <= LEAD_UPDATES or bool(link.failure), self._context.heed
            )
        self._explorer.agent = link.latest.agent
        self._show_progress()
        if self._steps % min(MAX_STEPS_PER_POINT, math.ceil(spec.steps / MIN_CURVE_POINTS)) == 0:
            self._measure_learning()
        return self._steps < spec.steps and not link.failure

    def _show_progress(self) -> None:
        self._context.progress(min(self._steps, self._spec.steps), self._spec.steps, "steps")

    def _achieved_ratio(self) -> float:
        updates = self._link.updates - self._updates_before
        return self._live_steps and updates * self._link.began.batch_steps / self._live_steps

    def _measure_learning(self) -> None:
        if losses := self._link.take_losses():
            self._context.measure(self._steps, losses | {"train_ratio": self._achieved_ratio()})

    def _report(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"steps": self._steps, "train_ratio": self._achieved_ratio()}
        fields["updates"] = self._link.latest.updates
        fields["rated_episodes"] = [episode.index for episode in self._recent]
        if verdicts := [e.success for e in self._recent if e.success is not None]:
            fields["success_rate"] = fmean(verdicts)
        return self._keeper.report(**fields)
