"""One's own images: `real/` and `fake/`, with content folders above or below them."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from harness.datasets.reader import (
    FAKE,
    LABEL_WORDS,
    POOL_WORDS,
    REAL,
    UNKNOWN,
    Pool,
    Sample,
    TreeReader,
)
from harness.datasets.sources import Files, portable_name
from harness.errors import FlipbenchError

PLAIN_LABELS = LABEL_WORDS | {"0_real": REAL, "1_fake": FAKE}
# These count only where no plain word does, because `nature` may as well be a content value.
GENIMAGE_LABELS = {"nature": REAL, "ai": FAKE}
ANY_LABELS = PLAIN_LABELS | GENIMAGE_LABELS


class Placed(NamedTuple):
    """An image, by the folders around its label's."""

    name: str
    id: str
    label: int
    pool: Pool
    above: list[str]
    below: list[str]


class Folders(TreeReader):
    videos: bool = False
    """Each image's own folder is a video."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        return True

    def samples(self, files: Files) -> Iterator[Sample]:
        for image in placed(files):
            below, video = image.below, None
            if self.videos and not below:
                raise FlipbenchError(f"{image.name} is in no video's folder; move it into one")
            # Folders below the content's are kept whole, since they may well be videos.
            if self.videos or len(below) > (not image.above):
                below, video = below[:-1], posixpath.dirname(image.id)
            content = next(iter([*image.above[-1:], *below]), UNKNOWN)
            unit, encoded = video or image.id, files.loader(image.name)
            yield Sample(image.id, image.label, content, unit, image.pool, encoded, video)


def has_label_folders(files: Files) -> bool:
    folders = {posixpath.dirname(name).lower() for name in files.images}
    return any(part in ANY_LABELS for folder in folders for part in folder.split("/"))


def placed(files: Files) -> Iterator[Placed]:
    """Folders that wrap all the images are left out, so that an archive reads like its folder."""
    if not files.images:
        raise FlipbenchError(f"{files.source} holds no images; name the folder that has them")
    own_name = portable_name(files.source.name)
    inside_label = own_name.lower() in PLAIN_LABELS
    start = [own_name] * inside_label
    layouts = {}
    for name in files.images:
        if (folder := posixpath.dirname(name)) not in layouts:
            parts = start + folder.split("/") * bool(folder)
            layouts[folder] = parts, *_label(parts, name)
    wrapper = len(posixpath.commonprefix([parts[:at] for parts, at, _ in layouts.values()]))
    # One such word alone is no division: `train` may be the vehicle.
    words = {part.lower() for parts, *_ in layouts.values() for part in parts[wrapper:]}
    divisions = POOL_WORDS if len(words & set(POOL_WORDS)) > 1 else {}
    for name in files.images:
        folder, file = posixpath.split(name)
        parts, at, label = layouts[folder]
        above, below = parts[wrapper:at], parts[at + 1 :]
        pools = [divisions[part.lower()] for part in above + below if part.lower() in divisions]
        yield Placed(
            name,
            "/".join([*parts[wrapper:], file]),
            label,
            pools[-1] if pools else "any",
            [part for part in above if part.lower() not in divisions],
            [part for part in below if part.lower() not in divisions],
        )


def _label(folders: list[str], name: str) -> tuple[int, int]:
    """The position of the label's folder, and the label."""
    for words in (PLAIN_LABELS, GENIMAGE_LABELS):
        found = {
            at: words[part.lower()] for at, part in enumerate(folders) if part.lower() in words
        }
        if len(set(found.values())) > 1:
            raise FlipbenchError(f"{name} lies in both a real and a fake folder; rename one")
        if found:
            return max(found.items())
    raise FlipbenchError(
        f"{name} is in no folder called real or fake (or 0_real, 1_fake, nature, ai); "
        "move it, or list the images in a CSV with the columns path and label"
    )
