from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from harness.datasets.decoding import decode
from harness.scoring.occlusion import sensitivity
from tests.toy import edit_params, flipbench, keep_methods


@pytest.mark.parametrize("bright_is_fake", [True, False])
def test_the_map_finds_the_one_pixel_that_a_detector_reads(bright_is_fake):
    pixels = np.zeros((33, 64, 3), np.uint8)
    pixels[5, 50] = 255
    Image.fromarray(pixels).save(encoded := BytesIO(), "PNG")

    def detect(names, read):
        assert len({name[:15] for name in names}) == 1
        bright = np.array([decode(read(name)).getpixel((50, 5))[0] / 255 for name in names])
        return {"score": bright if bright_is_fake else 1 - bright}

    expected = np.zeros((8, 8))
    expected[1, 6] = 1
    assert np.array_equal(sensitivity(detect, "a" * 64, encoded.getvalue()), expected)


def test_maps_are_stored_once_and_go_with_their_model(workspace, capsys):
    keep_methods("d3", "unifd")
    edit_params("profiles.demo.protocols.toy.test", 8)
    flipbench("run")
    flipbench("occlude")
    assert [path.name for path in Path("reports/demo/occlusion/toy").iterdir()] == ["d3.json"]
    capsys.readouterr()
    flipbench("occlude")
    assert not capsys.readouterr().err
    flipbench("report")
    maps = pd.read_csv(figure := Path("reports/demo/figures/toy-occlusion.csv"))
    assert maps["panel"].nunique() == 5
    assert maps.query("panel == 'Mean of 8 images'")["mean"].sum() == pytest.approx(1, abs=1e-4)

    edit_params("methods.d3.settings.lr", 0.02)
    flipbench("run")
    assert not list(figure.parent.glob("toy-occlusion.*"))
