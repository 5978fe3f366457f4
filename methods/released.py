"""UniFD and RINE with their authors' heads, in place of training on our split."""

from typing import Literal

from harness.features import transforms as T
from harness.method import Method, Task
from harness.outside.weights import load_released
from harness.validation import Strict
from methods.rine import RINE
from methods.unifd import UniFD

RINE_NAMES = {"alpha": "importance", "proj1": "q1", "proj2": "q2", "head": "classifier"}


class Released(Strict):
    weights: str
    geometry: Literal["crop", "resize"] = "crop"
    """`crop` is the official test. It pads a small image with black."""


def set_geometry(method: Method, settings: Released, side: int) -> None:
    official = (T.CenterCrop(side),)
    method.test_transforms = official if settings.geometry == "crop" else T.clip_geometry(side)


class ReleasedUniFD(UniFD):
    class Settings(UniFD.Settings, Released):
        pass

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        set_geometry(self, settings, settings.resolution)
        load_released(self.head, settings.weights)


class ReleasedRINE(RINE):
    class Settings(RINE.Settings, Released):
        pass

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        set_geometry(self, settings, settings.resolution)

        def rename(key: str) -> str:
            module, dot, rest = key.partition(".")
            return RINE_NAMES.get(module, module) + dot + rest

        load_released(self.head, settings.weights, rename)
