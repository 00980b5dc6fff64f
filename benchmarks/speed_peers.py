"""Embeds with another library, in that library's own environment, for `speed.py` and `gpu.py`.

It answers each line of JSON on its input with the seconds that the work took.
"""

import json
import os
import sys
import time
from functools import cache

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", TQDM_DISABLE="1")

import numpy as np
import torch
from PIL import Image

FOLDER, DEVICE, DTYPE = sys.argv[1:]


def opened(files):
    return [Image.open(file).convert("RGB") for file in files]


def batches(items, size):
    return (items[start : start + size] for start in range(0, len(items), size))


@cache
def sentence_transformers():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(FOLDER, device=DEVICE, model_kwargs={"dtype": DTYPE})
    # Its default padding is quicker, and gives SigLIP wrong vectors.
    padded = {"text": {"padding": "max_length", "max_length": 64}}

    def embed(modality, items, size):
        if modality == "text":
            return model.encode(items, batch_size=size, processing_kwargs=padded)
        return model.encode(items, batch_size=size)

    return embed


@cache
def mteb():
    from mteb.models.model_implementations.siglip_models import SiglipModelWrapper

    model = SiglipModelWrapper(FOLDER, "main", DEVICE)

    def embed(modality, items, size):
        if modality == "text":
            return model.get_text_embeddings({"text": each} for each in batches(items, size))
        return model.get_image_embeddings({"image": opened(each)} for each in batches(items, size))

    return embed


@cache
def transformers():
    from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(FOLDER, dtype=DTYPE).to(DEVICE)
    resize = AutoImageProcessor.from_pretrained(FOLDER, backend="pil")
    tokenise = AutoTokenizer.from_pretrained(FOLDER)

    def features(modality, batch):
        if modality == "text":
            ids = tokenise(batch, padding="max_length", truncation=True, return_tensors="pt")
            return model.get_text_features(ids.input_ids.to(DEVICE))
        return model.get_image_features(**resize(opened(batch), return_tensors="pt").to(DEVICE))

    @torch.inference_mode()
    def embed(modality, items, size):
        outputs = [features(modality, batch).pooler_output for batch in batches(items, size)]
        return torch.cat(outputs).cpu()

    return embed


PEERS = {"sentence-transformers": sentence_transformers, "MTEB": mteb, "transformers": transformers}

if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        peer, modality, items, size, output = json.loads(line)
        embed = PEERS[peer]()
        start = time.perf_counter()
        vectors = embed(modality, items, size)
        seconds = time.perf_counter() - start
        np.save(output, np.asarray(vectors, np.float32))
        print(seconds, file=answers, flush=True)
