"""Captions of training images, computed once: by BLIP, or by CLIP from small vocabularies."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from harness import cache
from harness.backbones.clip import ClipTower
from harness.backbones.clip_text import embed_texts
from harness.backbones.weights import HUB, hub_address, weights_folder, weights_identity
from harness.datasets.decoding import decode
from harness.features.images import ImageSet
from harness.features.transforms import clip_geometry
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar

BLIP = "hf-hub:Salesforce/blip-image-captioning-base"

# fmt: off
SUBJECTS = (
    "person", "man", "woman", "child", "face", "animal", "bird", "cat", "dog", "horse", "fish",
    "insect", "flower", "tree", "plant", "fruit", "meal", "drink", "car", "truck", "boat",
    "airplane", "bicycle", "building", "room", "machine", "tool", "toy", "landscape", "texture",
)
COLOURS = (
    "black", "white", "grey", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink",
)
SETTINGS = (
    "indoors", "on a road", "in a field", "in a forest", "on the water", "in the sky", "in a city",
    "in the snow", "on the ground", "on a plain background", "on a blurred background",
)
LIGHTINGS = ("in bright sunlight", "in soft light", "in dim light", "at sunset", "at night")
# fmt: on


def vocabulary_captions(
    images: ImageSet, backbone: str, resolution: int, more_subjects: Sequence[str] = ()
) -> list[str]:
    """CLIP picks the best subject, colour, setting and lighting for each image."""
    tower = ClipTower(backbone, resolution).to(images.device.kind)
    embeddings = torch.tensor(images.features(tower.stored("embedding"), clip_geometry(resolution)))

    def best(template: str, words: Sequence[str]) -> list[str]:
        prompts = embed_texts(backbone, [template.format(word) for word in words])
        return [words[position] for position in (embeddings @ prompts.T).argmax(1).tolist()]

    choices = zip(
        best("a photo of something {}", COLOURS),
        best("a photo of a {}", sorted({*SUBJECTS, *more_subjects})),
        best("a photo taken {}", SETTINGS),
        best("a photo taken {}", LIGHTINGS),
        strict=True,
    )
    return [" ".join(("an" if words[0][0] in "aeiou" else "a", *words)) for words in choices]


def blip_captions(images: ImageSet, weights: str) -> list[str]:
    """Greedy decoding, with no prompt."""

    def fill(folder: Path) -> None:
        processor, model = _load_blip(weights)
        model = model.to(images.device.kind)
        captions = []
        for rows in progress_bar("captions", "batch", list(images.batches())):
            pictures = [decode(images.read(images.hashes[row])) for row in rows]
            pixels = processor(images=pictures, return_tensors="pt")["pixel_values"]
            ids = model.generate(images.device.put(pixels), max_new_tokens=30, do_sample=False)
            captions += processor.batch_decode(ids, skip_special_tokens=True)
        (folder / "captions.json").write_text(json.dumps(captions))

    key = digest(weights_identity(weights), images.hashes, code_hash(__name__))
    return json.loads((cache.folder("captions", key, fill) / "captions.json").read_bytes())


def _load_blip(weights: str) -> tuple[Any, Any]:
    from transformers import BlipForConditionalGeneration, BlipProcessor

    folder = weights_folder(weights, "config.json")
    source, revision = hub_address(weights) if weights.startswith(HUB) else (str(folder), None)
    return (
        BlipProcessor.from_pretrained(source, revision=revision),
        BlipForConditionalGeneration.from_pretrained(source, revision=revision),
    )
