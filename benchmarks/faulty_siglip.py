"""SigLIP as a user might wrap it, with one fault planted at a time."""

import time

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

ID = "google/siglip-base-patch16-224"
SIZE = (224, 224)
IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


class Siglip:
    def __init__(self, fault: str = "", batch: int = 16, threads: int = 0) -> None:
        self.fault, self.batch, self.threads = fault, batch, threads
        self.model, self.tokenizer = (
            AutoModel.from_pretrained(ID),
            AutoTokenizer.from_pretrained(ID),
        )
        self.logit_scale = self.model.logit_scale.exp().item()
        if fault == "layer skipped":
            del self.model.vision_model.encoder.layers[6]

    def _pixels(self, image: Image.Image) -> np.ndarray:
        if self.fault == "centre crop":
            side = min(image.size)
            left, top = (image.width - side) // 2, (image.height - side) // 2
            image = image.crop((left, top, left + side, top + side))
        if self.fault == "half resolution":
            image = image.resize((112, 112), Image.Resampling.BICUBIC)
        filters = {
            "nearest resize": Image.Resampling.NEAREST,
            "bilinear resize": Image.Resampling.BILINEAR,
        }
        pixels = (
            np.asarray(image.resize(SIZE, filters.get(self.fault, Image.Resampling.BICUBIC))) / 255
        )
        if self.fault == "BGR":
            pixels = pixels[..., ::-1]
        mean, deviation = IMAGENET if self.fault == "ImageNet normalisation" else (0.5, 0.5)
        return ((pixels - mean) / deviation).transpose(2, 0, 1).astype(np.float32)

    def embed_images(self, images: list[Image.Image]) -> torch.Tensor:
        if self.threads:
            torch.set_num_threads(self.threads)
        start = time.perf_counter()
        batches = torch.from_numpy(np.stack([self._pixels(image) for image in images])).split(
            self.batch
        )
        vectors = torch.cat(
            [self.model.get_image_features(batch).pooler_output for batch in batches]
        )
        if self.fault == "1.5 times slower":
            time.sleep((time.perf_counter() - start) / 2)
        return vectors

    def embed_texts(self, texts: list[str]) -> torch.Tensor:
        padding = "longest" if self.fault == "padded to the longest" else "max_length"
        tokens = self.tokenizer(
            texts, padding=padding, max_length=64, truncation=True, return_tensors="pt"
        )
        return self.model.get_text_features(input_ids=tokens.input_ids).pooler_output
