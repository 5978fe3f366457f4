"""CIFAKE (Bird and Lotfi, 2024): CIFAR-10 (Krizhevsky, 2009) against Stable Diffusion 1.4."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness import cache
from harness.datasets.reader import FAKE, POOL_WORDS, REAL, Sample, TreeReader
from harness.datasets.sources import Files
from harness.errors import FlipbenchError, MissingData

COMMIT = "e112a942abaecd02b6b1f6f646c807d56be8fb62"
URL = (
    "https://github.com/jordan-bird/CIFAKE-Real-and-AI-Generated-Synthetic-Images"
    f"/archive/{COMMIT}.tar.gz"
)

# The class is the number in brackets at the end of a file's name; the first class has none.
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
IMAGE = re.compile(
    r"(?:^|/)(?P<id>(?P<pool>train|test)/(?P<label>REAL|FAKE)/"
    r"\d+(?: \((?P<number>[2-9]|10)\))?\.jpg)$"
)


class Cifake(TreeReader):
    @property
    def needs_copy(self) -> bool:
        return False

    @classmethod
    def recognises(cls, files: Files) -> bool:
        names = files.images
        return all(map(IMAGE.search, names)) and any(name.endswith(").jpg") for name in names)

    def read(self, source: Path | None) -> Iterator[Sample]:
        return super().read(source or download())

    def samples(self, files: Files) -> Iterator[Sample]:
        if not any(map(IMAGE.search, files)):
            raise FlipbenchError(
                f"{files.source} holds no file like train/FAKE/0.jpg; "
                "name the folder or archive that has train/ and test/"
            )
        for match in filter(None, map(IMAGE.search, files)):
            yield Sample(
                id=match["id"],
                label=FAKE if match["label"] == "FAKE" else REAL,
                content=CLASSES[int(match["number"] or 1) - 1],
                unit=match["id"],
                pool=POOL_WORDS[match["pool"]],
                encoded=files.loader(match.string),
            )


def download() -> Path:
    import pooch

    # GitHub does not keep an archive's bytes stable, so there is no checksum here. Each image is
    # checked against the SHA-256 in the split.
    try:
        return Path(
            pooch.retrieve(URL, None, f"cifake-{COMMIT}.tar.gz", cache.root() / "downloads")
        )
    except OSError as error:
        raise MissingData(
            f"no local copy is named, and {URL} did not download ({type(error).__name__})"
        ) from error
