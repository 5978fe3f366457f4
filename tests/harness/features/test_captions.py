from io import BytesIO
from pathlib import Path

import pytest
import torch
from PIL import Image
from skimage import data

from harness.conformance.task import picture
from harness.device import Device
from harness.features import captions
from harness.features.images import ImageSet
from tests.toy import trained

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "cat", "dog", "on", "grass", "red"]


@pytest.fixture
def tiny_blip():
    import transformers as hf

    torch.manual_seed(1)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "initializer_range": 1.0}
    config = hf.BlipConfig(
        text_config=sizes | {"vocab_size": len(WORDS), "bos_token_id": 2, "sep_token_id": 3},
        vision_config=sizes | {"image_size": 16, "patch_size": 8},
        initializer_range=1.0,
    )
    hf.BlipForConditionalGeneration(config).save_pretrained("blip")
    tokenizer = hf.BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)})
    resize = hf.BlipImageProcessor(size={"height": 16, "width": 16})
    hf.BlipProcessor(resize, tokenizer).save_pretrained("blip")
    return f"local-dir:{Path('blip').resolve()}"


def test_blip_captions_each_image_once(tiny_blip, monkeypatch):
    images = ImageSet("abcdef", lambda name: picture(name, label=1), Device())
    first = captions.blip_captions(images, tiny_blip)
    assert len(first) == 6
    assert len(set(first)) > 1
    assert set(" ".join(first).split()) <= set(WORDS[5:])
    monkeypatch.delattr(captions, "_load_blip")
    assert captions.blip_captions(images, tiny_blip) == first


def test_pure_trains_on_blip_captions(workspace, tiny_blip):
    run = trained("pure", captioner="blip", blip=tiny_blip)
    assert len(run.method.prompts.ids) == 64
    assert len(run.method.prompts.embeddings) > 2


@pytest.mark.big_weights
def test_clip_names_what_is_in_a_photograph():
    def read(name):
        buffer = BytesIO()
        Image.fromarray({"a": data.chelsea, "b": data.coffee}[name]()).save(buffer, "PNG")
        return buffer.getvalue()

    backbone = "hf-hub:timm/vit_base_patch32_clip_224.openai"
    cat, coffee = captions.vocabulary_captions(ImageSet("ab", read, Device()), backbone, 224)
    assert " cat " in cat
    assert " drink " in coffee
