import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from harness.models.inputs import ImageInputs
from harness.models.tuned import pixels

CROP = {"height": 15, "width": 18}
PROCESSORS = [
    transformers.CLIPImageProcessorPil(size={"shortest_edge": 18}, crop_size=CROP),
    transformers.BitImageProcessorPil(size={"shortest_edge": 23}, crop_size=CROP),
    transformers.SiglipImageProcessorPil(size=CROP),
    transformers.ViTImageProcessorPil(size=CROP, do_normalize=False),
]


def both(processor, width, height):
    image = Image.fromarray(np.random.RandomState(0).randint(0, 256, (height, width, 3), np.uint8))
    stock = ImageInputs(processor, None)
    ours = pixels.BytePixels(stock, torch.device("cpu"))
    normalised = ours.normalise(torch.tensor(ours.prepare(image).arrays["pixel_values"][None]))
    return normalised[0], stock.prepare(image).arrays["pixel_values"]


@given(st.sampled_from(PROCESSORS), st.integers(1, 120), st.integers(1, 120))
def test_pixels_are_the_stock_processors_at_any_size(processor, width, height):
    assert pixels.BytePixels.covers(processor)
    np.testing.assert_allclose(*both(processor, width, height), atol=1e-5)


def test_a_thin_strip_is_resized_only_where_it_is_kept(monkeypatch):
    monkeypatch.setattr(pixels, "_MOST_RESIZED_PIXELS", 100)
    np.testing.assert_allclose(*both(PROCESSORS[0], 900, 5), atol=0.02)


@pytest.mark.parametrize(
    "options",
    [{"do_resize": False}, {"do_center_crop": False}, {"size": {"shortest_edge": 100}}],
)
def test_an_unusual_processor_is_left_to_transformers(options):
    assert not pixels.BytePixels.covers(transformers.CLIPImageProcessorPil(**options))
