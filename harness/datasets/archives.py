"""Zip and tar archives. No member's name is ever used as a path, so none can write anywhere."""

import lzma
import os
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.datasets import limits
from harness.errors import FlipbenchError

# zipfile raises RuntimeError for a password, and its subclass for an unknown compression.
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, lzma.LZMAError, zlib.error, RuntimeError)


class Zip:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _blaming(path):
            self.zipped = zipfile.ZipFile(path)
        self.members = {entry.filename: entry for entry in self.zipped.infolist()}
        # zipfile stops reading a member at the size that it declares.
        sizes = [entry.file_size for entry in self.zipped.infolist()]
        _check_sizes(path, max(sizes, default=0), sum(sizes))

    def read(self, name: str) -> bytes:
        with _blaming(self.path):
            return self.zipped.read(name)


class Tar:
    """A compressed tar can only be read in order, so it is copied once into a nameless file."""

    def __init__(self, path: Path) -> None:
        self.spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.spool.close)
        self.members: dict[str, tuple[int, int]] = {}
        total = 0
        with _blaming(path), tarfile.open(path) as tar:
            for member in tar:
                total += member.size + tarfile.BLOCKSIZE
                _check_sizes(path, member.size, total)
                if member.islnk() and member.linkname in self.members:
                    self.members[member.name] = self.members[member.linkname]
                elif member.isfile() and (file := tar.extractfile(member)):
                    self.members[member.name] = member.size, self.spool.tell()
                    shutil.copyfileobj(file, self.spool)
        self.spool.flush()

    def read(self, name: str) -> bytes:
        return os.pread(self.spool.fileno(), *self.members[name])


def open_archive(path: Path) -> Zip | Tar:
    if path.with_suffix(".z01").exists():
        raise FlipbenchError(f"{path} is a zip in several parts; unpack it, with 7z for instance")
    # Not `is_zipfile`, which also accepts a plain tar whose last member is a zip.
    with path.open("rb") as file:
        return Zip(path) if file.read(4) == b"PK\x03\x04" else Tar(path)


def _check_sizes(path: Path, largest: int, total: int) -> None:
    if largest > limits.FILE_BYTES:
        raise FlipbenchError(
            f"{path} holds a file above the limit of {limits.FILE_BYTES >> 20} MiB; "
            "if you trust it, unpack it and name the folder"
        )
    if total <= limits.ARCHIVE_BYTES_AT_ANY_RATIO:
        return
    if total > min(limits.ARCHIVE_BYTES, limits.ARCHIVE_RATIO * path.stat().st_size):
        raise FlipbenchError(
            f"{path} unpacks to more than the limit ({limits.ARCHIVE_RATIO} times its size, or "
            f"{limits.ARCHIVE_BYTES >> 30} GiB); if you trust it, unpack it and name the folder"
        )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise FlipbenchError(
            f"{path} is not a folder or a whole zip or tar archive without a password; "
            "unpack it yourself, or download it again"
        ) from error
