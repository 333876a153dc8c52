"""Success on the twin, through a real server. No test uses a seed that a training did.

`pretrained` plays the shipped policy on the thesis's four holes.
`reward` starts a default training at 22 mm, cancels it after --steps, and finds its first
checkpoint with 90% success. `demonstrations` trains from 20 scripted episodes on the hardest hole,
and tests the result beside cloning alone.
"""

import json
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from reporting import argument_parser, report

from tactlab import Client
from tactlab_policies.checkpoint import PRETRAINED, read_manifest, write_checkpoint
from tactlab_policies.dreamer.agent import new_agent
from tactlab_policies.dreamer.settings import architecture_for
from tactlab_server.datafolder import DataFolder

sys.path.append(str(Path(__file__).parents[1]))
from tests.servers import Server

HOLES = [(22.0, 0.0), (21.0, 4.0), (20.5, 0.0), (20.5, 4.0)]
"""Diameter in mm and tilt in degrees."""
WIDEST, HARDEST = 0, 3
TEST_SEED = 1000
FIGURES = ("success_rate", "success_interval", "mean_insertion_time_s", "outcomes")
GOOD = 0.9
SCREENING_EPISODES, PROMISING = 5, 0.5
"""A failure takes 400 steps, so a checkpoint gets the full test only after a short one."""


def on_hole(hole: int) -> dict[str, Any]:
    diameter_mm, tilt_deg = HOLES[hole]
    return {"rig": "insertion-sim", "task": {"hole_diameter_mm": diameter_mm, "tilt_deg": tilt_deg}}


def score(client: Client, policy: str, hole: int, episodes: int) -> dict[str, Any]:
    fields = {"policy": policy, "episodes": episodes, "seed": TEST_SEED + hole}
    result = client.result(client.submit("eval", **fields, **on_hole(hole)))
    return {name: result.get(name) for name in FIGURES}


def pretrained(client: Client, arguments: Namespace) -> dict[str, Any]:
    return {
        f"{diameter_mm} mm, {tilt_deg} deg": score(client, "pretrained", hole, arguments.episodes)
        for hole, (diameter_mm, tilt_deg) in enumerate(HOLES)
    }


def stock_network(data: Path, seed: int) -> str:
    """A checkpoint of random weights: DreamerV3's own network, with `lean`'s locator and guide."""
    aids = {"locates": True, "guided": True}
    architecture = architecture_for("stock", "1m").model_copy(update=aids)
    torch.manual_seed(seed)
    agent = new_agent(read_manifest(PRETRAINED / "insertion").interface, architecture)
    folder = DataFolder(data).checkpoint("stock-network")
    write_checkpoint(folder, agent.manifest(0), agent.weights())
    return folder.name


def reward(client: Client, arguments: Namespace) -> dict[str, Any]:
    started = time.monotonic()
    fields = {"seed": arguments.seed, "checkpoint_every": arguments.every}
    # The extra checkpoints would otherwise spend the run's steps on evaluations.
    fields |= {"evaluation_episodes": 0} | arguments.fields
    run = client.submit("train", **fields, **on_hole(WIDEST))
    while not (run := client.run(run.id)).finished_at:
        if (run.result or {}).get("steps", 0) > arguments.steps:
            client.cancel(run.id)
            client.wait(run.id)
        time.sleep(1)
    found = {"wall_s": time.monotonic() - started, "steps_to_90": None, "tests": {}}
    found["success_in_training"] = run.result.get("success_rate")
    print(found, file=sys.stderr)
    last = min(arguments.steps, run.result["steps"] - 1)
    for steps in range(arguments.every, last + 1, arguments.every):
        for episodes in (SCREENING_EPISODES, arguments.episodes):
            rate = score(client, f"{run.id}-{steps}", WIDEST, episodes)["success_rate"]
            found["tests"][steps] = f"{rate:.0%} of {episodes}"
            if rate < PROMISING:
                break
        print(steps, found["tests"][steps], file=sys.stderr)
        if rate >= GOOD:
            found["steps_to_90"] = steps
            found["last"] = score(client, run.result["checkpoint"], WIDEST, arguments.episodes)
            break
    return found


def demonstrations(client: Client, arguments: Namespace) -> dict[str, Any]:
    where = on_hole(HARDEST) | {"seed": arguments.seed + 1}
    shown = client.wait(client.submit("eval", policy="scripted", episodes=20, **where))
    fields = where | {"demonstrations": [shown.id], "seed": arguments.seed} | arguments.fields
    scores = {}
    for name, steps in {"trained": arguments.steps, "cloning alone": 1}.items():
        started = time.monotonic()
        checkpoint = client.result(client.submit("train", steps=steps, **fields))["checkpoint"]
        scores[name] = {"wall_s": time.monotonic() - started}
        scores[name] |= score(client, checkpoint, HARDEST, arguments.episodes)
        print(name, scores[name], file=sys.stderr)
    return scores


def main() -> None:
    experiments = {each.__name__: each for each in (pretrained, reward, demonstrations)}
    parser = argument_parser(__doc__)
    parser.add_argument("experiment", choices=experiments, nargs="?", default="pretrained")
    parser.add_argument("--episodes", type=int, default=50, help="of each test")
    parser.add_argument("--steps", type=int, default=12_000, help="of each training")
    parser.add_argument("--every", type=int, default=2500, help="steps between tested checkpoints")
    parser.add_argument("--seed", type=int, default=0, help="of each training")
    parser.add_argument("--fields", type=json.loads, default={}, help="of each training, as JSON")
    parser.add_argument("--stock-network", action="store_true", help="train it in lean's way")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")) as server:
        if arguments.stock_network:
            arguments.fields["policy"] = stock_network(server.data, arguments.seed)
        report(experiments[arguments.experiment](server.client, arguments), arguments.json)


if __name__ == "__main__":
    main()
