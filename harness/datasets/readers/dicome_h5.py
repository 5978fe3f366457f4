"""DiCoME's format: H5 files of frames, keyed `dataset/source/video/frame`, and lists of keys."""

import errno
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from harness.datasets import limits
from harness.datasets.reader import Pool, Sample, TreeReader, pools_named
from harness.datasets.readers.faces import FACE, ffpp_pairs, most_held_out
from harness.datasets.sources import IMAGE, Files, portable_name
from harness.errors import FlipbenchError, MissingData
from harness.progress import say
from harness.validation import Regex

SUFFIXES = (".h5", ".hdf5")


class DicomeH5(TreeReader):
    dataset: str | None = None
    """Reads only the keys that start with this folder."""
    file: str | None = None
    """Reads only the H5 file of this name."""
    real_source: Regex = r"(?i)(^|[-_])real([-_]|$)"
    """A whole word, or else the generator Real3DPortrait would be real."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        return bool(files.ending(*SUFFIXES)) and not files.images

    def samples(self, files: Files) -> Iterator[Sample]:
        with ExitStack() as stack:
            names = [x for x in files.ending(*SUFFIXES) if self.file in (None, Path(x).name)]
            stores = [stack.enter_context(_open(files.path(name))) for name in names]
            pools = _listed(files) or {key: "any" for store in stores for key in _keys(store)}
            present = {top for store in stores for top in store}
            wanted = present & {self.dataset} if self.dataset else present
            keys = sorted(key for key in pools if key.partition("/")[0] in wanted)
            if not keys:
                raise MissingData(
                    f"no H5 file in {files.source} has listed frames of "
                    f"{self.dataset or 'any dataset'}"
                )
            pairs = ffpp_pairs({Path(key).parent.name for key in keys})
            for key in keys:
                dataset, source, name = _parts(key)
                fake = not re.search(self.real_source, source)
                video = posixpath.dirname(key)
                unit = f"{dataset}/{pairs[name]}" if name in pairs else video
                encoded, generator = partial(_png, stores, key), source if fake else None
                yield Sample(key, int(fake), FACE, unit, pools[key], encoded, video, generator)


def _parts(key: str) -> tuple[str, str, str]:
    parts = key.split("/")
    if len(parts) < 4 or parts[-3] == "frames":
        raise FlipbenchError(
            f"the key '{key}' is not like dataset/source/video/frame, so it shows no label; "
            "rebuild the file with the source folder third from the end"
        )
    return parts[0], parts[-3], parts[-2]


def _listed(files: Files) -> dict[str, Pool]:
    """A list's pool is a word in its path. Text files that list no frame are not lists."""
    pools = defaultdict(set)
    for name in files.ending(".txt"):
        words = pools_named(name)
        for line in filter(IMAGE.search, map(str.strip, files.text(name).splitlines())):
            key = portable_name(line).rpartition("datasets/")[2]
            pools[key].add(words[-1] if words else "any")
    if shared := sorted(key for key, found in pools.items() if len(found - {"any"}) > 1):
        say(f"{len(shared)} frames are listed for two splits, such as {shared[0]}; none trains")
    return {key: most_held_out(found) for key, found in pools.items()}


def _open(path: Path) -> Any:
    import h5py

    try:
        return h5py.File(path, "r")
    except OSError as error:
        raise FlipbenchError(f"{path} is not a whole H5 file; copy it again") from error


def _keys(store: Any) -> list[str]:
    keys: list[str] = []
    store.visit(keys.append)
    return list(filter(IMAGE.search, keys))


def _png(stores: list[Any], key: str) -> bytes:
    frame = next((store[key] for store in stores if key in store), None)
    if frame is None:
        raise FileNotFoundError(errno.ENOENT, "missing")
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (3,)):
        raise OSError(errno.EINVAL, "not 8-bit RGB or grey")
    if not 0 < frame.shape[0] * frame.shape[1] <= limits.PIXELS:
        raise OSError(errno.EFBIG, "empty, or above the limit on pixels")
    buffer = BytesIO()
    Image.fromarray(frame[()]).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
