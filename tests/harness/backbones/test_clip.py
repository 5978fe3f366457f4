import open_clip
import pytest
import torch

from harness.backbones.clip import ClipTower
from harness.backbones.clip_text import embed_texts
from harness.errors import FlipbenchError

TEXTS = ["a cat", "a fake photo of a red truck on a road at night", "very " * 100]


def assert_equals_open_clip(backbone, resolution):
    reference = open_clip.create_model(backbone, force_image_size=resolution).eval()
    taps = []
    for block in reference.visual.transformer.resblocks:
        block.ln_2.register_forward_hook(lambda _, __, output: taps.append(output[:, 0]))
    tower = ClipTower(backbone, resolution)
    pixels = torch.rand(3, 3, resolution, resolution)
    with torch.no_grad():
        expected = reference.encode_image(tower.normalize(pixels))
        texts = reference.encode_text(open_clip.tokenize(TEXTS), normalize=True)
    close = {"atol": 1e-4, "rtol": 1e-4}
    torch.testing.assert_close(tower.project(tower(pixels)), expected, **close)
    torch.testing.assert_close(tower.features(pixels)["embedding"], expected, **close)
    torch.testing.assert_close(tower.features(pixels)["taps"], torch.stack(taps, 1), **close)
    torch.testing.assert_close(embed_texts(backbone, TEXTS[:2]), texts[:2], **close)
    torch.testing.assert_close(embed_texts(backbone, TEXTS), texts, **close)


@pytest.mark.parametrize("resolution", [8, 16, 24])
def test_towers_equal_open_clip(tiny_clip, resolution):
    assert_equals_open_clip(tiny_clip, resolution)


@pytest.mark.big_weights
@pytest.mark.parametrize("resolution", [96, 224])
def test_real_towers_equal_open_clip(resolution):
    assert_equals_open_clip("hf-hub:timm/vit_base_patch32_clip_224.openai", resolution)


def test_last_block_computes_only_the_class_token(tiny_clip):
    tower, lengths = ClipTower(tiny_clip, 16), []
    for block in tower.blocks:
        block.expand.register_forward_hook(lambda _, __, output: lengths.append(output.shape[1]))
    tower(torch.rand(2, 3, 16, 16))
    assert lengths == [17, 17, 1]


@pytest.mark.parametrize("adapt_blocks", [1, 2])
def test_a_stored_prefix_gives_the_same_feature(tiny_clip, adapt_blocks):
    pixels, tower = torch.rand(2, 3, 16, 16), ClipTower(tiny_clip, 16, adapt_blocks)
    tokens = tower.stored_prefix(views=1).compute(pixels)["tokens"]
    assert len(tower.adapted_blocks) == adapt_blocks
    assert torch.equal(tower(tokens), ClipTower(tiny_clip, 16)(pixels))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resolution": 18}, "multiple of the patch, 4"),
        ({"adapt_blocks": 4}, "the backbone has 3"),
        ({"backbone": "ViT-B-32"}, "write hf-hub:OWNER/NAME"),
        ({"backbone": "local-dir:nowhere"}, "has no open_clip_config.json"),
    ],
)
def test_impossible_towers_are_refused(tiny_clip, options, message):
    with pytest.raises(FlipbenchError, match=message):
        ClipTower(**{"backbone": tiny_clip, "resolution": 16} | options)
