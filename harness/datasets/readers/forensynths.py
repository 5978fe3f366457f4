"""ForenSynths (Wang et al., 2020): `[generator/][category/]{0_real,1_fake}/`."""

from collections.abc import Iterator

from harness.datasets.reader import POOL_WORDS, UNKNOWN, Sample, TreeReader
from harness.datasets.readers.folders import placed
from harness.datasets.sources import Files
from harness.errors import MissingData

GENERATORS = {
    "progan", "stylegan", "stylegan2", "cyclegan", "biggan", "stargan", "gaugan", "crn", "imle",
    "seeingdark", "san", "deepfake", "whichfaceisreal",
}  # fmt: skip
TRAINING_CATEGORIES = {
    "airplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow",
    "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train",
    "tvmonitor",
}  # fmt: skip


class ForenSynths(TreeReader):
    generator: str | None = None
    """Reads only this one's folder."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        typical = any(map(files.roots, GENERATORS | {"diningtable", "tvmonitor"}))
        return typical and bool(files.roots("1_fake"))

    def samples(self, files: Files) -> Iterator[Sample]:
        found = False
        for image in placed(files):
            *folders, last = [files.source.name, *image.name.split("/")[:-2]]
            if folders and folders[-1] in GENERATORS:
                generator, category = folders[-1], last
            elif last in TRAINING_CATEGORIES:
                generator, category = "progan", last
            else:
                generator, category = last, UNKNOWN
            # LSUN has a category `train`, so only the folders above the last can name a pool.
            pools = [POOL_WORDS[folder] for folder in folders[1:] if folder in POOL_WORDS]
            if self.generator in (None, generator):
                found = True
                yield Sample(
                    image.id,
                    image.label,
                    category,
                    image.id,
                    pools[-1] if pools else "any",
                    files.loader(image.name),
                    generator=generator if image.label else None,
                )
        if not found:
            raise MissingData(f"{files.source} has no folder '{self.generator}'")
