"""Vectors from transformers as its documentation says to get them, and from our encoders."""

import json
from functools import cache

import numpy as np
import torch
import transformers
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from tests.models.tiny import photos

TEXTS = ["A Dog", "a much longer caption, about 2 cats on a mat", "x", "word " * 90]
ITEMS = {"image": photos(5), "text": TEXTS}
DUAL = ["clip", "siglip", "siglip2", "naflex"]
TOWERS = [(family, "image") for family in [*DUAL, "vit", "dinov2"]] + [(f, "text") for f in DUAL]


def load(folder, modality, **options):
    return resolve(ModelSpec(id=str(folder), device="cpu", **options)).load(modality)


def embed(encoder, items):
    return encoder.forward([encoder.prepare(item) for item in items])


def cosine(left, right):
    left, right = np.asarray(left, float), np.asarray(right, float)
    lengths = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
    return ((left * right).sum(axis=1) / lengths).min()


@cache
def expected(folder, modality):
    return features(transformers.AutoModel.from_pretrained(folder), folder, modality)


@torch.no_grad()
def features(model, folder, modality):
    model.eval()
    if modality == "image":
        processor = AutoImageProcessor.from_pretrained(folder, backend="pil")
        pixels = processor(ITEMS["image"], return_tensors="pt")
        if hasattr(model, "get_image_features"):
            return model.get_image_features(**pixels).pooler_output.numpy()
        return model(**pixels).last_hidden_state[:, 0].numpy()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if model.config.model_type == "clip":
        tokens = tokenizer(TEXTS, padding=True, truncation=True, return_tensors="pt")
        return model.get_text_features(**tokens).pooler_output.numpy()
    ids = tokenizer(
        [text.lower() for text in TEXTS],
        padding="max_length",
        padding_side="right",
        max_length=64,
        truncation=True,
        return_tensors="pt",
    ).input_ids
    return model.get_text_features(ids).pooler_output.numpy()


def edit_json(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))
