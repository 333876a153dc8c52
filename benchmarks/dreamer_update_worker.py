"""Times one contender of dreamer_update.py, in that contender's environment."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from tactlab_policies.device import has_fast_bfloat16
from tactlab_policies.dreamer.settings import architecture_for

IMAGE = (64, 64, 3)
IMAGES = {"vision": "camera", "touch": "tactile"}
AXES = 3
READY, TOOK = "ready-with-weights", "took-ms"
WARM_UPDATES = {"cpu": 3, "cuda": 8}
THE_PEERS_WORK = {"horizon": 15, "imagined_share": 1.0, "decode_every": 1}

Contender = tuple[Callable[[], Any], Iterable[torch.Tensor]]
"""What makes one update, and the weights that it trains."""


def noise_images(*shape: int) -> torch.Tensor:
    return torch.randint(256, shape, dtype=torch.uint8)


def tactlab(job: SimpleNamespace) -> Contender:
    from tactlab.schemas.interface import InputSpec, TaskInterface
    from tactlab_policies.dreamer.agent import new_agent
    from tactlab_policies.dreamer.learner import Learner
    from tactlab_policies.dreamer.rows import episode_rows
    from tactlab_policies.dreamer.settings import training_for

    steps = 500
    interface = TaskInterface(
        task="benchmark",
        rate_hz=10,
        max_steps=steps,
        inputs={name: InputSpec(kind=kind, shape=IMAGE) for name, kind in IMAGES.items()},
        action_names=list("xyz"),
        action_scale=[1.0] * AXES,
    )
    architecture = architecture_for(job.variant, job.size)
    training = training_for(job.variant, architecture)
    if job.batch:
        architecture = architecture.model_copy(update={"guided": False})
        batch = dict(zip(("batch_size", "batch_length"), job.batch, strict=True))
        training = training.model_copy(update=batch | THE_PEERS_WORK)
    agent = new_agent(interface, architecture)
    learner = Learner(agent, training, 0, device=torch.device(job.device))
    inputs = {name: noise_images(steps + 1, *IMAGE).numpy() for name in IMAGES}
    actions, rewards = torch.rand(steps, AXES).numpy(), torch.rand(steps).numpy()
    rows = episode_rows(interface, inputs, actions, rewards, terminated=True)
    rows["tracked"] = True
    learner.add(rows)
    return learner.update, agent.parameters()


def sheeprl(job: SimpleNamespace) -> Contender:
    import hydra
    from lightning.fabric import Fabric
    from omegaconf import OmegaConf
    from sheeprl.algos.dreamer_v3_5 import dreamer_v3_5 as algorithm
    from sheeprl.utils.utils import dotdict

    overrides = [
        "exp=dreamer_v3_5",
        f"algo=dreamer_v3_5_{job.size.upper()}",
        f"algo.cnn_keys.encoder=[{','.join(IMAGES)}]",
        f"fabric.precision={job.variant}",
        f"algo.compile.enabled={job.device == 'cuda'}",
        "algo.compile.mode=reduce-overhead",
    ]
    with hydra.initialize_config_module("sheeprl.configs", version_base="1.3"):
        config = dotdict(OmegaConf.to_container(hydra.compose("config", overrides), resolve=True))
    fabric = Fabric(accelerator=job.device, devices=1, precision=job.variant)
    channels_first = (IMAGE[2], *IMAGE[:2])
    space = spaces.Dict({name: spaces.Box(0, 255, channels_first, np.uint8) for name in IMAGES})
    *networks, _ = algorithm.build_agent(fabric, (AXES,), True, config, space)
    weights = [weight for network in networks[:3] for weight in network.parameters()]
    optimizer = hydra.utils.instantiate(config.algo.optimizer, params=weights, _convert_="all")
    optimizer, moments = fabric.setup_optimizers(optimizer), algorithm.Moments().to(fabric.device)

    architecture = architecture_for("stock", job.size)
    rows = (job.batch[1] + 1, job.batch[0])
    data = {name: noise_images(*rows, *channels_first) for name in IMAGES} | {
        "actions": torch.rand(*rows, AXES),
        "rewards": torch.rand(*rows, 1),
        "deter": torch.zeros(*rows, architecture.deter),
        "stoch": torch.zeros(*rows, architecture.latents),
        **dict.fromkeys(("is_first", "terminated", "truncated"), torch.zeros(*rows, 1)),
    }
    data = fabric.to_device(data)

    def update() -> None:
        algorithm.train(fabric, config, *networks, optimizer, moments, data, None, (AXES,))
        algorithm.update_target_critic(*networks[2:], config.algo.critic.tau)

    return update, weights


def r2dreamer(job: SimpleNamespace) -> Contender:
    sys.path.insert(0, job.checkout)
    import dreamer
    import hydra
    from tensordict import TensorDict

    architecture = architecture_for("stock", job.size)
    width, depth = architecture.width, architecture.classes
    sizes = {"deter": architecture.deter, "hidden": width, "units": width}
    model = sizes | {"discrete": depth, "depth": depth, "rep_loss": job.variant}
    model["compile"] = job.device == "cuda"
    overrides = [
        f"device={job.device}",
        *(f"model.{name}={value}" for name, value in model.items()),
    ]
    with hydra.initialize_config_dir(f"{job.checkout}/configs", version_base=None):
        config = hydra.compose("configs", overrides)
    if job.device == "cpu":  # where its own choice, float16, is several times slower
        fast = has_fast_bfloat16(torch.device("cpu"))
        dreamer.autocast = lambda **_: torch.autocast("cpu", torch.bfloat16, enabled=fast)
    stacked = (*IMAGE[:2], IMAGE[2] * len(IMAGES))
    space = spaces.Dict({"image": spaces.Box(0, 255, stacked, np.uint8)})
    agent = dreamer.Dreamer(config.model, space, spaces.Box(-1, 1, (AXES,))).to(job.device)

    rows = tuple(job.batch)
    data = {
        "image": noise_images(*rows, *stacked),
        "action": torch.rand(*rows, AXES),
        "reward": torch.rand(*rows, 1),
        **dict.fromkeys(("is_first", "is_last", "is_terminal"), torch.zeros(*rows, 1).bool()),
    }
    batch = TensorDict(data, rows).to(job.device)
    replay = SimpleNamespace(
        sample=lambda: (batch.copy(), None, agent.rssm.initial(rows[0])),
        update=lambda *_: None,
    )
    return lambda: agent.update(replay), agent.parameters()


def main() -> None:
    job = SimpleNamespace(**json.loads(sys.argv[1]))
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if job.contender != "tactlab":  # as their own entry points do
        torch.set_float32_matmul_precision("high")
        torch.backends.cudnn.benchmark = True
    contenders = {build.__name__: build for build in (tactlab, sheeprl, r2dreamer)}
    update, weights = contenders[job.contender](job)
    for _ in range(WARM_UPDATES[job.device]):
        update()
    print(READY, sum(weight.numel() for weight in weights if weight.requires_grad), flush=True)

    clock = time.perf_counter if job.device == "cuda" else time.process_time
    for _ in sys.stdin:
        start = clock()
        update()
        if job.device == "cuda":
            torch.cuda.synchronize()
        print(TOOK, 1000 * (clock() - start), flush=True)


if __name__ == "__main__":
    main()
