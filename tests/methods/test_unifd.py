import os
from pathlib import Path

import numpy as np
import pytest
import torch

from harness.datasets.sources import Files
from harness.device import Device
from harness.features import transforms as T
from harness.features.feed import Feed
from harness.features.images import ImageSet
from harness.files import file_digest
from harness.method import Progress, Task
from harness.scoring.scorer import score
from methods.schedules import three_plateaus
from methods.unifd import UniFD
from tests.toy import trained_count

HEAD = os.environ.get("FLIPBENCH_TEST_UNIFD_HEAD")
HEAD = HEAD and Path(HEAD).resolve()
HEAD_SHA256 = "477100745713bcc957beb2b40859536859b6483fd6301b3b9293151b194c7847"

# From the official code: (centre crop with black padding, bicubic resize).
OUTSIDE_LOGITS = {
    "test/REAL/0000.jpg": (0.89799, 0.57090),
    "test/REAL/0001 (4).jpg": (3.67688, 4.22360),
    "test/REAL/0002 (6).jpg": (-0.26398, -0.61731),
    "test/FAKE/0.jpg": (-0.03433, 1.02788),
    "test/FAKE/1 (4).jpg": (-3.32104, -2.39071),
    "test/FAKE/2 (6).jpg": (-0.20912, 1.61206),
}


@pytest.mark.parametrize(("backbone", "count"), [("ViT-L-14", 769), ("ViT-B-32", 513)])
def test_parameter_count(full_size, backbone, count):
    assert trained_count(UniFD(UniFD.Settings(backbone=backbone), Task())) == count


def test_a_flat_curve_stops_after_18_epochs():
    factors = [three_plateaus(Progress(0, 1, n, 100, (0.9,) * n), 5) for n in range(19)]
    assert factors == pytest.approx([1] * 6 + [0.1] * 6 + [0.01] * 6 + [0])


@pytest.mark.real_data
@pytest.mark.big_weights
@pytest.mark.skipif(not HEAD, reason="needs UniFD's fc_weights.pth: set FLIPBENCH_TEST_UNIFD_HEAD")
def test_released_head_gives_the_official_logits(cifake_source):
    assert file_digest(HEAD) == HEAD_SHA256
    files = Files(cifake_source)
    encoded = [
        next(files.read(n) for n in files if n.endswith(wanted)) for wanted in OUTSIDE_LOGITS
    ]
    images = ImageSet("012345", lambda position: encoded[int(position)], Device())
    method = UniFD(UniFD.Settings(), Task())
    method.head.load_state_dict(torch.load(HEAD, "cpu", weights_only=True))

    expected = zip(*OUTSIDE_LOGITS.values(), strict=True)
    for geometry, logits in zip((T.CenterCrop(224), T.Resize(224)), expected, strict=True):
        method.test_transforms = (geometry,)
        fake = score(method, Feed(method, images))["score"]
        assert np.log(fake / (1 - fake)) == pytest.approx(logits, abs=1e-3)
