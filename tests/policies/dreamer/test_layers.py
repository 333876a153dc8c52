import pytest
import torch
import torch.nn.functional as F

from tactlab.schemas.interface import InputSpec
from tactlab_policies.dreamer.layers import UpConv, initialize
from tactlab_policies.dreamer.senses import build_sense
from tactlab_policies.dreamer.settings import architecture_for


@pytest.mark.parametrize(("height", "width"), [(1, 1), (4, 4), (3, 7)])
def test_the_folded_decoder_layer_is_dreamers_upsampling_and_convolution(height, width):
    torch.manual_seed(0)
    layer, image = UpConv(4, 3), torch.randn(2, height, width, 4)
    initialize(layer)
    torch.nn.init.normal_(layer.bias)

    doubled = F.interpolate(image.permute(0, 3, 1, 2), scale_factor=2)
    expected = F.conv2d(doubled, layer.weight.permute(0, 3, 1, 2), layer.bias, padding=2)
    torch.testing.assert_close(layer(image), expected.permute(0, 2, 3, 1))


def test_a_camera_sees_a_thing_the_same_wherever_it_is_and_whatever_the_mean_image():
    torch.manual_seed(0)
    spec = InputSpec(kind="camera", shape=(128, 128, 3))
    sense = build_sense(spec, architecture_for("lean", "1m"))
    initialize(sense)
    image = torch.randint(256, (1, *spec.shape), dtype=torch.uint8)
    sense.adapt(image)

    grid, moved = (sense.encoder[:-2](sense.prepare(x)) for x in (image, image.roll(16, 2)))
    assert grid.std() > 0.1
    torch.testing.assert_close(moved[:, :, 3:-1], grid[:, :, 2:-2])
