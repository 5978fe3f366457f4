"""GenImage (Zhu et al., 2023): ImageNet against eight generators. The content is the synset."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from typing import Literal

from harness.datasets.reader import FAKE, REAL, UNKNOWN, Sample, TreeReader
from harness.datasets.sources import Files
from harness.errors import FlipbenchError, MissingData
from harness.validation import Regex

Generator = Literal["adm", "biggan", "glide", "midjourney", "sdv4", "sdv5", "vqdm", "wukong"]
PLACE = re.compile(r"(?P<subset>|.*/)(?P<rest>(?P<pool>train|val)/(?P<label>ai|nature)/[^/]+)")
FAKE_NAME = r"(?:^|[/_])(?P<index>\d{1,3})_(?P<generator>[A-Za-z][^/_]*)_[^/_]+$"
REAL_NAME = re.compile(r"(?:^|/)(?:(?P<synset>n\d{8})|ILSVRC2012_val)_[^/]+$")


@cache
def synsets() -> list[str]:
    """In the order of ImageNet's class numbers. Found without importing timm, and so torch."""
    listing = distribution("timm").locate_file("timm/data/_info/imagenet_synsets.txt")
    return sorted(listing.read_text().split())


def imagenet_class(name: str, label: int, fake_name: str = FAKE_NAME) -> str:
    if label == FAKE and (match := re.search(fake_name, name)) and int(match["index"]) < 1000:
        return synsets()[int(match["index"])]
    if label == REAL and (match := REAL_NAME.search(name)):
        return match["synset"] or UNKNOWN  # ImageNet's validation names hold no class.
    raise FlipbenchError(
        f"the name of {name} shows no ImageNet class; restore GenImage's own names"
        + ", or set the option `fake_name`" * (label == FAKE)
    )


class GenImage(TreeReader):
    generator: Generator | None = None
    fake_name: Regex = FAKE_NAME
    """Finds the class's `index` and the `generator`. The publisher does not document the rule."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        return any(PLACE.fullmatch(name) and re.search(FAKE_NAME, name) for name in files.images)

    def samples(self, files: Files) -> Iterator[Sample]:
        # Folders are renamed from copy to copy, and the fakes' names are not.
        generators = {}
        for place in filter(None, map(PLACE.fullmatch, files.images)):
            if place["label"] == "ai" and place["subset"] not in generators:
                imagenet_class(place.string, FAKE, self.fake_name)
                match = re.search(self.fake_name, place.string)
                generators[place["subset"]] = match["generator"].lower() if match else ""
        if not generators or self.generator not in (None, *generators.values()):
            parts = "; its zips come in parts, so unpack them" * bool(files.ending(".z01"))
            raise MissingData(
                f"{files.source} holds no train/ai or val/ai of "
                f"{self.generator or 'any generator'}{parts}"
            )
        for place in filter(None, map(PLACE.fullmatch, files.images)):
            generator = generators.get(place["subset"]) or place["subset"].rstrip("/")
            if self.generator in (None, generator):
                name, label = f"{generator}/{place['rest']}", int(place["label"] == "ai")
                yield Sample(
                    name,
                    label,
                    imagenet_class(place.string, label, self.fake_name),
                    name,
                    "train" if place["pool"] == "train" else "test",
                    files.loader(place.string),
                    generator=generator if label else None,
                )
