"""Trained values at each paper's own size, against counts that come from the official code."""

import pytest

from harness.method import Task
from methods.cnnspot import CNNSpot
from methods.d3 import D3
from methods.fatformer import FatFormer
from methods.gend import GenD
from methods.lgrad import LGrad
from methods.lgrad.stylegan import Discriminator
from methods.pfg import PFG
from methods.prodet import ProDet
from methods.recce import RECCE
from methods.rine import RINE
from methods.srm import SRM
from methods.ucf import UCF
from tests.toy import trained_count

L_14, B_32 = {"backbone": "ViT-L-14"}, {"backbone": "ViT-B-32"}
XCEPTION, RESNET_50 = {"cnn": "untrained:legacy_xception"}, {"cnn": "untrained:resnet50"}
FIVE_GENERATORS_EIGHT_GROUPS = Task(contents=tuple("abcdefgh"), generators=tuple("abcde"))


@pytest.mark.parametrize(
    ("method", "settings", "count"),
    [
        (RINE, L_14, 6_323_201),
        (RINE, L_14 | {"depth": 4, "width": 128}, 283_009),
        (RINE, L_14 | {"depth": 4}, 10_521_601),
        (RINE, B_32, 6_048_769),
        (FatFormer, L_14, 64_974_531),
        (FatFormer, B_32, 34_966_211),
        (D3, L_14, 3_150_849),
        (D3, B_32, 1_773_313),
        (GenD, L_14, 104_450),
        (GenD, B_32, 41_474),
        (CNNSpot, RESNET_50, 23_510_081),
        (LGrad, RESNET_50 | {"gradient_network": "untrained:vgg16"}, 23_510_081),
        (SRM, XCEPTION, 53_238_380),
        (SRM, XCEPTION | {"resolution": 64}, 52_975_212 + 4 * (16**2 + 16)),
        (UCF, XCEPTION, 46_827_669 + 513 * 6),
        (PFG, XCEPTION, 69_219_021),
        (RECCE, XCEPTION, 23_781_509),
        (ProDet, {"cnn": "untrained:tf_efficientnet_b4"}, 96_210_512),
    ],
)
def test_parameter_count(full_size, method, settings, count):
    assert trained_count(method(method.Settings(**settings), FIVE_GENERATORS_EIGHT_GROUPS)) == count


def test_stylegans_discriminator():
    assert trained_count(Discriminator()) == 23_042_625
