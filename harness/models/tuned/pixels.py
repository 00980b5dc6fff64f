"""The usual image processors' work, split: Pillow resizes, and the device normalises."""

from typing import Any

import numpy as np
import torch
from PIL import Image

from harness.models.inputs import ImageInputs, Prepared, describe_pixels

_PLAIN_PROCESSORS = {f"{name}ImageProcessorPil" for name in ("Bit", "CLIP", "Siglip", "ViT")}
_MOST_RESIZED_PIXELS = 4_000_000


class BytePixels:
    """Gives bytes, a quarter of what the stock processor gives, and copies no full-size image."""

    def __init__(self, stock: ImageInputs, device: torch.device) -> None:
        self._processor, self._patch = stock.processor, stock.patch
        given = self._processor
        mean, spread = (given.image_mean, given.image_std) if given.do_normalize else (0.0, 1.0)
        self._factor = given.rescale_factor if given.do_rescale else 1.0
        self._mean, self._spread = (torch.tensor(each, device=device) for each in (mean, spread))

    @staticmethod
    def covers(processor: Any) -> bool:
        if type(processor).__name__ not in _PLAIN_PROCESSORS or not processor.do_resize:
            return False
        size, crop = processor.size, processor.do_center_crop and processor.crop_size
        if getattr(processor, "do_pad", None) or size.longest_edge or size.max_height:
            return False
        height, width = (size.shortest_edge or side for side in (size.height, size.width))
        return bool(crop.height <= height and crop.width <= width if crop else size.height)

    def prepare(self, item: Image.Image) -> Prepared:
        given = self._processor
        if edge := given.size.shortest_edge:
            width, height = (int(edge * side / min(item.size)) for side in item.size)
        else:
            width, height = given.size.width, given.size.height
        kept = given.crop_size if given.do_center_crop else given.size
        left, top = (width - kept.width) // 2, (height - kept.height) // 2
        box = (left, top, left + kept.width, top + kept.height)
        if width * height <= _MOST_RESIZED_PIXELS:
            resized = item.resize((width, height), given.resample).crop(box)
        else:  # a thin strip: enlarge only the part that is kept
            across, down = item.width / width, item.height / height
            source = (box[0] * across, box[1] * down, box[2] * across, box[3] * down)
            resized = item.resize((kept.width, kept.height), given.resample, source)
        return Prepared({"pixel_values": np.asarray(resized)})

    def inspect(self, item: Image.Image) -> dict[str, str]:
        height, width, channels = self.prepare(item).arrays["pixel_values"].shape
        return describe_pixels((channels, height, width), self._patch)

    def normalise(self, pixels: torch.Tensor) -> torch.Tensor:
        return pixels.float().mul_(self._factor).sub_(self._mean).div_(self._spread).movedim(3, 1)
