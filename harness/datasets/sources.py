"""The files of a folder or an archive, under names that are the same on every system."""

import errno
import hashlib
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from harness.datasets import limits
from harness.datasets.archives import open_archive
from harness.errors import FlipbenchError

# HEIC and JPEG XL cannot be read. They are listed so that they are named, and not passed over.
IMAGE = re.compile(r"\.(jpe?g|jfif|png|webp|bmp|tiff?|gif|avif|p[bgp]m|hei[cf]|jxl)$", re.I)
STRAY = re.compile(r"(^|/)(\.[^./]|__MACOSX(/|$)|@eaDir(/|$))")


def portable_name(name: str) -> str:
    """With forward slashes, and accents composed, which macOS stores apart from their letters."""
    name = name.encode(errors="backslashreplace").decode().replace("\\", "/")
    return unicodedata.normalize("NFC", posixpath.normpath(name))


def read_file(path: str | Path) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123
        if (size := os.fstat(file.fileno()).st_size) > limits.FILE_BYTES:
            raise OSError(errno.EFBIG, f"above the limit of {limits.FILE_BYTES >> 20} MiB")
        return file.read(size)


def walk(folder: Path | str, ancestors: tuple[str, ...] = ()) -> Iterator[str]:
    """The files, in a fixed order. Follows links, unless they lead back up."""
    if (real := os.path.realpath(folder)) in ancestors:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise FlipbenchError(f"cannot list {folder}: {error.strerror}") from error
    for entry in entries:
        if STRAY.match(entry.name):
            continue
        if entry.is_dir():
            yield from walk(entry.path, (*ancestors, real))
        elif entry.is_file() or entry.is_symlink():
            yield entry.path


def signature(paths: Iterable[str], source: Path) -> str:
    """Changes whenever one of the files does, without reading any."""
    hashed, prefix = hashlib.sha256(), str(source)
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)  # noqa: PTH116
            hashed.update(
                repr((path.removeprefix(prefix), stat.st_size, stat.st_mtime_ns)).encode()
            )
    return hashed.hexdigest()


class Files:
    def __init__(self, source: Path) -> None:
        self.source = source
        self._archive = None if source.is_dir() else open_archive(source)
        prefix = f"{source}{os.sep}"
        stored = (
            self._archive.members
            if self._archive
            else (path.removeprefix(prefix) for path in walk(source))
        )
        # Where the two names are equal, one string serves as both: a tree may have millions.
        self._stored = {
            name if name != original else original: original
            for original in stored
            if not original.endswith("/") and not STRAY.search(name := portable_name(original))
        }

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def ending(self, *suffixes: str) -> list[str]:
        return sorted(name for name in self if name.lower().endswith(suffixes))

    @cached_property
    def images(self) -> list[str]:
        return sorted(filter(IMAGE.search, self))

    def read(self, name: str) -> bytes:
        if name not in self:
            raise FileNotFoundError(errno.ENOENT, "missing")
        if self._archive:
            return self._archive.read(self._stored[name])
        return read_file(f"{self.source}{os.sep}{self._stored[name]}")

    def loader(self, name: str) -> Callable[[], bytes]:
        return partial(self.read, name)

    def text(self, name: str) -> str:
        try:
            return self.read(name).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise FlipbenchError(f"{name} is not UTF-8 text; save it as such") from error

    def path(self, name: str) -> Path:
        """For formats that are opened by a library."""
        if self._archive:
            raise FlipbenchError(f"{name} cannot be read inside {self.source}; unpack the archive")
        return self.source / self._stored[name]

    def roots(self, folder: str) -> list[str]:
        """The starts of the names below any folder of this name, the shallowest first."""
        return self._roots.get(folder, [])

    def locate(self, path: str) -> str:
        """The file whose whole path ends in `path`, wherever its first folder lies."""
        folder, _, rest = path.partition("/")
        return next((root + rest for root in self.roots(folder) if root + rest in self), path)

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        folders, parents = set[str](), {name.rpartition("/")[0] for name in self}
        while parents := parents - folders - {""}:
            folders |= parents
            parents = {folder.rpartition("/")[0] for folder in parents}
        roots = defaultdict(list, {self.source.name: [""]})
        for folder in sorted(folders, key=lambda folder: (folder.count("/"), folder)):
            roots[folder.rpartition("/")[2]].append(f"{folder}/")
        return roots
