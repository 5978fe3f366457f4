"""The files of a folder or an archive. Archives are read in place and never unpacked."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness.errors import FlipbenchError
from harness.files import digest

ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, EOFError, lzma.LZMAError, zlib.error)


def read_files(source: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    """Yields the wanted files, each named by its path inside `source`."""
    try:
        for name, read in _entries(source):
            name = name.replace("\\", "/")
            if wanted(name):
                yield name, read()
    except ARCHIVE_ERRORS as error:
        raise FlipbenchError(
            f"{source} is not a folder or a whole zip or tar archive; copy or download it again"
        ) from error


def signature(source: Path) -> str:
    """Changes whenever a file of `source` does, without reading any."""
    paths = sorted(_walk(source)) if source.is_dir() else [str(source)]
    stats = map(os.stat, paths)
    return digest(
        [
            (path.removeprefix(str(source)), stat.st_size, stat.st_mtime_ns)
            for path, stat in zip(paths, stats, strict=True)
        ]
    )


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (parent + os.sep + name for name in names)


def _entries(source: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if source.is_dir():
        for path in _walk(source):
            yield path.removeprefix(f"{source}{os.sep}"), Path(path).read_bytes
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as zipped:
            for name in zipped.namelist():
                yield name, partial(zipped.read, name)
    else:
        with tarfile.open(source) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read
