"""Seeded damage to an image, at five strengths."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageFilter

# Models see a few hundred pixels a side. On a large photo, damage done pixel by pixel would
# vanish in their resize, so it is done at this shorter side.
WORKING_SIDE = 384
_LONGEST_JPEG_SIDE = 65_500


def _at_working_size(image: Image.Image) -> Image.Image:
    scale = min(WORKING_SIDE / min(image.size), _LONGEST_JPEG_SIDE / max(image.size))
    if scale >= 1:
        return image
    width, height = (max(1, round(side * scale)) for side in image.size)
    return image.resize((width, height), Image.Resampling.BICUBIC)


def _blur(image: Image.Image, share: float, _: Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(share * min(image.size)))


def _jpeg(image: Image.Image, quality: float, _: Generator) -> Image.Image:
    saved = io.BytesIO()
    _at_working_size(image).save(saved, "JPEG", quality=int(quality))
    return Image.open(saved).convert("RGB")


def _crop(image: Image.Image, share: float, random: Generator) -> Image.Image:
    width, height = (max(1, round(side * share)) for side in image.size)
    left, top = np.rint(random.random(2) * (image.width - width, image.height - height)).tolist()
    return image.crop((left, top, left + width, top + height))


def _noise(image: Image.Image, deviation: float, random: Generator) -> Image.Image:
    pixels = np.asarray(_at_working_size(image))
    noisy = pixels + 255 * deviation * random.standard_normal(pixels.shape, dtype=np.float32)
    return Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))


def _brightness(image: Image.Image, factor: float, random: Generator) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(factor if random.random() < 0.5 else 1 / factor)


Damage = Literal["blur", "jpeg", "crop", "noise", "brightness"]
_Damager = Callable[[Image.Image, float, Generator], Image.Image]
_AMOUNTS: dict[Damage, tuple[_Damager, tuple[float, ...]]] = {
    "blur": (_blur, (0.004, 0.008, 0.013, 0.02, 0.03)),
    "jpeg": (_jpeg, (50, 30, 18, 10, 5)),
    "crop": (_crop, (0.9, 0.8, 0.7, 0.55, 0.4)),
    "noise": (_noise, (0.03, 0.06, 0.1, 0.16, 0.25)),
    "brightness": (_brightness, (1.2, 1.5, 2, 2.75, 4)),
}


@dataclass(frozen=True)
class Perturbation:
    name: Damage
    strength: int
    """From 1 to 5."""
    seed: int = 0

    def apply(self, image: Image.Image, image_digest: str) -> Image.Image:
        """The draw depends on the seed and the image alone, so strengths differ only in degree."""
        damage, amounts = _AMOUNTS[self.name]
        random = np.random.default_rng(list(f"{self.seed}:{image_digest}".encode()))
        return damage(image, amounts[self.strength - 1], random)
