"""Tiny checkpoints of each family, with seeded random weights, built in a folder with no network.

Each builder takes the folder and returns it. `seed` gives other weights.
"""

import io
import string
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

SIZE, PATCH = 32, 8
CLIP_CONTEXT, SIGLIP_CONTEXT = 77, 64
BODY = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
TOWER = BODY | {"intermediate_size": 64}
VISION = TOWER | {"image_size": SIZE, "patch_size": PATCH}
SQUARE = {"height": SIZE, "width": SIZE}


def photos(count, seed=0):
    """Smooth colour fields of several shapes."""
    random = np.random.RandomState(seed)
    return [
        Image.fromarray(random.randint(0, 256, (3, 4, 3), np.uint8)).resize(
            tuple(random.randint(24, 90, 2).tolist()), Image.Resampling.BICUBIC
        )
        for _ in range(count)
    ]


def clip(folder, seed=0, text=None, vision=None):
    letters = string.ascii_lowercase + string.digits + string.punctuation
    words = [*letters, *(f"{each}</w>" for each in letters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(
        vocab={word: index for index, word in enumerate(words)},
        merges=[],
        model_max_length=CLIP_CONTEXT,
    )
    config = transformers.CLIPConfig(
        text_config=_text(tokenizer, CLIP_CONTEXT) | (text or {}),
        vision_config=VISION | (vision or {}),
        projection_dim=24,
    )
    images = transformers.CLIPImageProcessorPil(size={"shortest_edge": SIZE}, crop_size=SQUARE)
    processor = transformers.CLIPProcessor(images, tokenizer)
    return _save(folder, seed, transformers.CLIPModel, config, processor)


def siglip(folder, seed=0):
    import sentencepiece

    vocabulary = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(string.ascii_lowercase + string.digits)]),
        model_writer=vocabulary,
        model_type="char",
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    file = Path(folder) / "spiece.model"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(vocabulary.getvalue())
    tokenizer = transformers.SiglipTokenizer(str(file), model_input_names=["input_ids"])
    return _fixed_siglip(folder, seed, tokenizer)


def siglip2(folder, seed=0):
    """Fixed resolution: SigLIP's architecture, and a tokenizer that keeps case and pads left."""
    return _fixed_siglip(folder, seed, _gemma_tokenizer())


def naflex(folder, seed=0):
    tokenizer = _gemma_tokenizer()
    config = transformers.Siglip2Config(
        text_config=_text(tokenizer, SIGLIP_CONTEXT),
        vision_config=TOWER | {"patch_size": PATCH, "num_patches": 16},
    )
    images = transformers.Siglip2ImageProcessorPil(patch_size=PATCH, max_num_patches=16)
    return _save(folder, seed, transformers.Siglip2Model, config, images, tokenizer)


def vit(folder, seed=0):
    """A classifier, so it has no pooler."""
    config = transformers.ViTConfig(**VISION, hidden_dropout_prob=0.3)
    images = transformers.ViTImageProcessorPil(size=SQUARE)
    return _save(folder, seed, transformers.ViTForImageClassification, config, images)


def dinov2(folder, seed=0, **options):
    config = transformers.Dinov2Config(**BODY, image_size=48, patch_size=PATCH, **options)
    images = transformers.BitImageProcessorPil(size={"shortest_edge": 37}, crop_size=SQUARE)
    return _save(folder, seed, transformers.Dinov2Model, config, images)


def _fixed_siglip(folder, seed, tokenizer):
    config = transformers.SiglipConfig(
        text_config=_text(tokenizer, SIGLIP_CONTEXT), vision_config=VISION
    )
    processor = transformers.SiglipProcessor(
        transformers.SiglipImageProcessorPil(size=SQUARE), tokenizer
    )
    return _save(folder, seed, transformers.SiglipModel, config, processor)


def _gemma_tokenizer():
    words = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "▁", *string.printable[:94]]
    vocab = {word: index for index, word in enumerate(words)}
    return transformers.GemmaTokenizer(
        vocab=vocab, merges=[], add_bos_token=False, add_eos_token=True
    )


def _text(tokenizer, context):
    ids = {
        f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")
    }
    return TOWER | ids | {"vocab_size": len(tokenizer), "max_position_embeddings": context}


def _save(folder, seed, kind, config, *processors):
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        model = kind(config)
        # Fresh biases are zero and fresh norms are one, which would hide a mistake in either.
        for name, weight in model.named_parameters():
            if name == "logit_scale":
                weight.fill_(3.0)
            elif weight.ndim == 1:
                weight += 0.1 * torch.randn_like(weight)
            else:
                weight.normal_(std=weight[0].numel() ** -0.5)
    for part in (model, *processors):
        part.save_pretrained(folder)
    return Path(folder)
