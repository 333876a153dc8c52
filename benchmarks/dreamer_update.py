"""Time of one Dreamer update, beside sheeprl and r2dreamer.

All get the same size, batch, horizon and inputs (two 64x64 images), one core, the same torch and
the same allocator settings. On a CPU none is compiled; with `--device cuda` all are, with CUDA
graphs. Our time includes reading replay from disk; the peers are handed a ready batch. `ours` is
the `lean` network and `peer` the fastest peer. `stock_ratio` compares our `stock` network, which is
the peers' but with a CNN per image. `lean as shipped` enters no ratio: it has its own batch,
imagines and reconstructs less, and trains its guide.

r2dreamer is not on PyPI: it takes part if --r2dreamer names a checkout (tested with 546e4fa).
On a CPU it takes a minute at size 1m and four at 12m. On CUDA the peers compile for several.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any

import torch
from dreamer_update_worker import READY, TOOK
from peer_environment import peer_python
from reporting import argument_parser, comparison, report

from tactlab_policies.device import has_fast_bfloat16
from tactlab_policies.dreamer.settings import ALLOCATOR_ENVIRONMENT, WIDTHS

WORKER = Path(__file__).with_name("dreamer_update_worker.py")
OURS = ("lean", "stock", "lean as shipped")

Workers = dict[str, subprocess.Popen[str]]


def start_workers(peers: Path | str, checkout: Path | None, **common: Any) -> Workers:
    """They warm up together, and then wait for their turn."""

    def start(contender: str, variant: str, **changes: Any) -> subprocess.Popen[str]:
        job = common | {"contender": contender, "variant": variant} | changes
        return subprocess.Popen(
            [sys.executable if contender == "tactlab" else peers, WORKER, json.dumps(job)],
            env=os.environ | ALLOCATOR_ENVIRONMENT | {"OMP_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    workers = {preset: start("tactlab", preset) for preset in ("lean", "stock")}
    workers["lean as shipped"] = start("tactlab", "lean", batch=None)
    workers["sheeprl 32-true"] = start("sheeprl", "32-true")
    if has_fast_bfloat16(torch.device(common["device"])):
        workers["sheeprl bf16-mixed"] = start("sheeprl", "bf16-mixed")
    for loss, label in (
        (("dreamer", "with a decoder"), ("r2dreamer", "without")) if checkout else ()
    ):
        workers[f"r2dreamer {label}"] = start("r2dreamer", loss, checkout=str(checkout.resolve()))
    return workers


def answer(name: str, worker: subprocess.Popen[str], word: str) -> float:
    for line in worker.stdout:
        if line.startswith(word):
            return float(line.split()[1])
    raise SystemExit(f"{name} failed")


def time_in_turn(workers: Workers, updates: int) -> dict[str, Any]:
    """One update each, round after round, so that a slow spell of the machine hits all alike."""
    weights = {name: int(answer(name, worker, READY)) for name, worker in workers.items()}
    taken: dict[str, list[float]] = {name: [] for name in workers}
    for _ in range(updates):
        for name, worker in workers.items():
            print(file=worker.stdin, flush=True)
            taken[name].append(answer(name, worker, TOOK))
    for worker in workers.values():
        worker.communicate()
    times = {name: {"ms": median(taken[name]), "weights": weights[name]} for name in workers}
    fastest = min(times.keys() - OURS, key=lambda name: times[name]["ms"])
    result = comparison(times["lean"]["ms"], times[fastest]["ms"], "ms per update")
    stock_ratio = times[fastest]["ms"] / times["stock"]["ms"]
    return result | {"peer_name": fastest, "stock_ratio": stock_ratio, "all": times}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--size", choices=WIDTHS, default="1m")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--batch", type=int, nargs=2, default=(8, 16), metavar=("SIZE", "LENGTH"))
    parser.add_argument("--updates", type=int, default=7)
    parser.add_argument("--r2dreamer", type=Path, help="the folder of a checkout")
    arguments = parser.parse_args()
    common = {name: getattr(arguments, name) for name in ("size", "device", "batch")}
    peers = peer_python("dreamers", "sheeprl==0.8.4", "tensordict==0.17.1")
    workers = start_workers(peers, arguments.r2dreamer, **common)
    report(time_in_turn(workers, arguments.updates), arguments.json)


if __name__ == "__main__":
    main()
