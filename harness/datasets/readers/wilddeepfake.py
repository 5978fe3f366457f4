"""WildDeepfake (Zi et al., 2020): `fake_train/1.tar.gz` holds `1/fake/131/942.png`."""

import posixpath
import re
from collections.abc import Iterator

from harness.datasets.reader import LABEL_WORDS, POOL_WORDS, Sample, TreeReader
from harness.datasets.readers.faces import FACE
from harness.datasets.sources import Files
from harness.errors import FlipbenchError, MissingData
from harness.validation import Regex

FOLDER = r"(?:^|/)(?P<label>real|fake)_(?P<pool>train|test)/"
FRAME = re.compile(r"(?:^|/)(?P<frame>\d+/(?P<label>real|fake)/[^/]+/[^/]+)$")


class WildDeepfake(TreeReader):
    folder: Regex = FOLDER
    """Finds the `label` and the `pool`. The publisher documents only `fake_train`."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        frames_or_archives = [*filter(FRAME.search, files.images), *files.ending(".tar.gz", ".tar")]
        return any(re.search(FOLDER, name) for name in frames_or_archives)

    def samples(self, files: Files) -> Iterator[Sample]:
        seen: set[str] = set()
        for place, holder, name in self._frames(files):
            label, pool = place["label"].lower(), place["pool"].lower()
            frame = FRAME.search(name)
            if not frame or frame["label"] != label:
                raise FlipbenchError(
                    f"{name} is not laid out like 1/{label}/131/942.png; restore the publisher's "
                    "layout, or correct the option `folder`"
                )
            # The numbers of archives and sequences repeat from folder to folder.
            name_in_set = f"{label}_{pool}/{frame['frame']}"
            if name_in_set not in seen:  # An archive may lie beside its unpacked copy.
                seen.add(name_in_set)
                video, encoded = posixpath.dirname(name_in_set), holder.loader(name)
                yield Sample(
                    name_in_set, LABEL_WORDS[label], FACE, video, POOL_WORDS[pool], encoded, video
                )
        if not seen:
            raise MissingData(f"{files.source} holds no folder like fake_test/ (option `folder`)")

    def _frames(self, files: Files) -> Iterator[tuple[re.Match[str], Files, str]]:
        for name in files.images:
            if place := re.search(self.folder, name):
                yield place, files, name
        for name in files.ending(".tar.gz", ".tar"):
            if place := re.search(self.folder, name):
                archive = Files(files.path(name))
                yield from ((place, archive, inner) for inner in archive.images)
