from pathlib import Path
from typing import Literal

from pydantic import Field

from tactlab.episode.reader import EpisodeFile
from tactlab.errors import InvalidInput, NotFound
from tactlab.schemas.interface import TaskInterface
from tactlab_hardware.rigfile import RigFile
from tactlab_policies.checkpoint import read_manifest
from tactlab_policies.dreamer.settings import ALGORITHM, WIDTHS, Preset, Size
from tactlab_server.datafolder import DataFolder
from tactlab_server.kinds.policies import find_policy
from tactlab_server.kinds.spec import RigRunSpec
from tactlab_server.kinds.working import Working
from tactlab_server.learner.bookmark import read_bookmark

MAX_SENSES = 8
"""Each doubles the coalitions that a step's Shapley values take."""


class TrainSpec(Working, RigRunSpec):
    """Train a Dreamer policy on the rig, and save checkpoints that an evaluation can load."""

    title = "Train"
    runner = "tactlab_server.runners.train:train"

    kind: Literal["train"]
    steps: int = Field(50_000, ge=1, le=100_000_000)
    """Steps on the rig, those of evaluations and of a resumed run included."""
    policy: str | None = None
    """`pretrained` or a checkpoint's id to start from. Left empty, the weights start at random."""
    senses: list[str] | None = Field(None, min_length=1, max_length=MAX_SENSES)
    """The inputs that the policy reads, such as `vision` and `touch`. Left empty, all."""
    demonstrations: list[str] = Field([], max_length=1000)
    """Ids of runs or episodes to learn from. Those that succeeded are imitated."""
    demonstration_updates: int = Field(500, ge=0, le=1_000_000)
    """Updates on the demonstrations alone, before the rig moves."""
    teacher: str | None = None
    """A policy, such as `scripted`, that says at each step what it would do, to be imitated."""
    preset: Preset = "lean"
    """`lean` is made for short runs and CPUs; `stock` has DreamerV3's published settings."""
    size: Size | None = None
    """About how many weights. Left empty, it suits the learner's device."""
    train_ratio: float | None = Field(None, gt=0, le=4096)
    """Replayed steps per step on the rig. Left empty, 64 for `lean` and 256 for `stock`."""
    checkpoint_every: int = Field(5000, ge=10)
    """Steps between checkpoints. There is also one at the end."""
    evaluation_episodes: int = Field(10, ge=0, le=1000)
    """Played without exploration by each periodic checkpoint, once training has had a success."""
    resume: str | None = None
    """The id of a training run to go on from, with its weights, optimiser, replay and counts."""

    def check(self, data: DataFolder, rig: RigFile | None) -> None:
        assert rig
        offered = self.interface(rig)
        needed = self.policy_interface(offered, data)
        if self.teacher:
            find_policy(self.teacher, offered, data)
        reward = rig.options(self.task).model_dump().get("reward")
        for name in self.demonstrations:
            first = recorded_episodes("demonstrations", name, data)[0]
            _check_episode(f"demonstrations: {name}", first, needed, reward)
        for path in data.episode_files(self.resume)[:1] if self.resume else []:
            _check_episode(f"resume: {self.resume}", path, needed, reward)

    def starting_checkpoint(self, offered: TaskInterface, data: DataFolder) -> Path | None:
        name = read_bookmark(self.resume, data).checkpoint if self.resume else self.policy
        found = find_policy(name, offered, data) if name else None
        if found is None or isinstance(found, Path):
            return found
        raise InvalidInput(
            f"policy: training starts from a checkpoint, and {name} has no weights; "
            "to learn from it, make it the teacher or give a run of it under demonstrations"
        )

    def policy_interface(self, offered: TaskInterface, data: DataFolder) -> TaskInterface:
        """The rig's interface, with only the inputs that the policy will read."""
        senses = self.senses or list(offered.inputs)
        if unknown := [name for name in senses if name not in offered.inputs]:
            raise InvalidInput(f"senses: the rig has {', '.join(offered.inputs)}, not {unknown[0]}")
        if checkpoint := self.starting_checkpoint(offered, data):
            manifest = read_manifest(checkpoint)
            if manifest.algorithm != ALGORITHM:
                raise InvalidInput(f"policy: Dreamer cannot start from {manifest.algorithm}")
            if self.senses and set(senses) != set(manifest.interface.inputs):
                reads = ", ".join(manifest.interface.inputs)
                raise InvalidInput(f"senses: the checkpoint to start from reads {reads}")
            if self.size and WIDTHS[self.size] != manifest.settings.get("width"):
                raise InvalidInput("size: the checkpoint to start from has another; leave it empty")
            senses = list(manifest.interface.inputs)
        if len(senses) > MAX_SENSES:
            raise InvalidInput(f"senses: choose at most {MAX_SENSES} of {', '.join(senses)}")
        inputs = {name: spec for name, spec in offered.inputs.items() if name in senses}
        return offered.model_copy(update={"inputs": inputs})


def recorded_episodes(field: str, name: str, data: DataFolder) -> list[Path]:
    """The files of a run's episodes, or of one episode."""
    try:
        return data.episode_files(name) or [data.episode_file(name)]
    except (NotFound, InvalidInput):
        raise InvalidInput(
            f"{field}: {name!r} is not the id of an episode, nor of a run that has any"
        ) from None


def _check_episode(where: str, path: Path, needed: TaskInterface, reward: object) -> None:
    header = EpisodeFile(path).header
    if problems := needed.mismatches(header.interface):
        raise InvalidInput(f"{where} does not fit this policy: {'; '.join(problems)}")
    if (recorded := header.task.get("reward", reward)) != reward:
        raise InvalidInput(f"{where} has the reward {recorded}, and this run has {reward}")
