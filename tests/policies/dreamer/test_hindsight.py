import numpy as np
import pytest
import torch
from tests.policies.dreamer import tiny

from tactlab.episode.reader import EpisodeArrays
from tactlab.schemas.interface import InputSpec
from tactlab_policies.dreamer.hindsight import foresee, patch_values, reconstruct, relive
from tactlab_policies.dreamer.senses import build_sense
from tactlab_policies.dreamer.settings import architecture_for


@pytest.fixture
def agent():
    agent = tiny.agent("touch", "vision")
    agent.actor[-1].weight.data *= 100
    return agent


def recording(agent, steps=4):
    random = np.random.default_rng(0)
    inputs = tiny.random_inputs(agent.interface, random, steps + 1)
    return EpisodeArrays(inputs, random.uniform(-1, 1, (steps, 2)), np.zeros(steps), True, True)


@pytest.mark.parametrize("kind", ["camera", "tactile"])
@pytest.mark.parametrize("preset", ["lean", "stock"])
def test_a_perfect_prediction_is_pictured_as_the_image_itself(preset, kind, monkeypatch):
    sense = build_sense(InputSpec(kind=kind, shape=(20, 37, 3)), architecture_for(preset, "1m"))
    images = torch.randint(256, (2, 20, 37, 3), dtype=torch.uint8)
    sense.adapt(images)
    monkeypatch.setattr(
        sense, "decode", lambda feature: sense.target(images, sense.prepare(images))
    )
    assert (sense.picture(None) == images).all()


def test_imagination_follows_the_actions_and_sees_only_the_first_frame(agent):
    def pictures(episode):
        moments = relive(agent, episode, 0, "black")
        return reconstruct(moments).images["vision"], foresee(moments).images["vision"]

    darkened, turned = recording(agent), recording(agent)
    darkened.inputs["vision"][1:] = 0
    turned.actions[:] *= -1
    seen, imagined = pictures(recording(agent))

    assert (imagined[0] == seen[0]).all()
    assert (pictures(darkened)[0] != seen).any()
    assert (pictures(darkened)[1] == imagined).all()
    assert (pictures(turned)[1] != imagined).any()


def test_a_heat_map_puts_an_images_whole_effect_where_it_differs_from_its_stand_in(agent):
    agent.rssm.posterior_logits[-1].weight.data *= 10  # so that two patches can change the latents
    episode, unchanged = recording(agent), recording(agent)
    image = episode.inputs["vision"][4]
    stand_in = unchanged.inputs["vision"][4]
    stand_in[4:8, 8:16] = 0
    moment, without = (relive(agent, each, 0, "black")[4] for each in (episode, unchanged))

    random = np.random.default_rng(0)
    values, errors = patch_values(moment, "vision", (image, stand_in), 4, 3, random)

    with torch.inference_mode():
        means = [agent.action_distribution(m.after.feature).mean[0] for m in (moment, without)]
    effect = (means[0] - means[1]).numpy()
    assert np.abs(effect).max() > 0.01
    assert values[:, 1, 2:].sum(1) == pytest.approx(effect, abs=1e-5)
    values[:, 1, 2:] = 0
    assert np.abs(values).max() < 1e-6
    assert errors.shape == (2, 4, 4)
