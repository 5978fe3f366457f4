"""Images as they occur, and the limits."""

import re
import struct
import tarfile
import zipfile
import zlib
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.datasets import batches, inspection, limits
from harness.datasets.decoding import decode
from harness.datasets.inspection import inspect
from harness.datasets.sources import Files
from harness.errors import FlipbenchError
from tests.toy import REPOSITORY, pack_of
from tests.trees import own_folders, put, write

GREY = np.linspace(0, 255, 24 * 32).reshape(24, 32).astype(np.uint8)


def saved(image, kind="PNG", **options):
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(GREY)), "JPEG", quality=98, exif=exif)


@pytest.mark.parametrize(
    "encoded",
    [
        *(saved(Image.fromarray(GREY).convert(mode)) for mode in ("L", "LA", "P", "RGBA")),
        *(saved(Image.fromarray(GREY.astype(np.uint16) * 257), kind) for kind in ("PNG", "TIFF")),
        *(saved(Image.fromarray(GREY), kind, quality=98) for kind in ("WEBP", "BMP", "GIF")),
        saved(Image.fromarray(GREY).convert("CMYK"), "JPEG", quality=98),
        rotated(),
    ],
    ids=lambda _: "",
)
def test_an_ordinary_image_reads_as_a_viewer_shows_it(encoded):
    assert inspect(encoded)[2:4] == (32, 24)
    assert np.abs(np.asarray(decode(encoded), int) - GREY[..., None]).max() <= 4


@pytest.mark.parametrize("quality", [30, 50, 75, 96, 100])
def test_jpeg_quality(quality):
    assert (
        abs(inspect(saved(Image.fromarray(GREY), "JPEG", quality=quality)).quality - quality) <= 1
    )


def test_too_many_pixels_are_refused_from_the_header():
    for side in (11_000, 60_000):
        small = saved(Image.new("1", (1, 1)))
        header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
        large = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
        assert inspect(large) == "above the limit of 120 million pixels"
    assert inspect(small)[2:4] == (1, 1)


def test_all_unreadable_files_are_named_in_one_pass():
    for number in range(10):
        put(f"set/real/{number}.jpg")
    write("set/real/3.jpg", b"")
    write("set/real/7.jpg", Path("set/real/7.jpg").read_bytes()[:-20])
    pack = pack_of("own", "folders.Folders", "set")
    assert (len(pack.samples), list(pack.unreadable)) == (8, ["real/3.jpg", "real/7.jpg"])


def test_a_bug_is_not_taken_for_a_bad_image(monkeypatch):
    def broken(image):
        raise ValueError("a bug")

    monkeypatch.setattr(inspection.imagehash, "phash", broken)
    with pytest.raises(ValueError, match="a bug"):
        inspect(rotated())


def test_a_pool_of_workers_gives_the_same_table(monkeypatch):
    alone = pack_of("own", "folders.Folders", own_folders("set", count=5)).samples
    monkeypatch.setattr(batches, "BATCH_IMAGES", 2)
    monkeypatch.setenv("FLIPBENCH_CACHE", "other")
    assert pack_of("own", "folders.Folders", "set").samples.equals(alone)


def archives(members):
    with (
        zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as zipped,
        tarfile.open("a.tgz", "w:gz") as tar,
    ):
        for name, data in members.items():
            zipped.writestr(name, data)
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, BytesIO(data))
    return Path("a.zip"), Path("a.tgz")


def test_an_archive_writes_nowhere(tmp_path, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    for path in archives({"../real/a.png": rotated(), f"{tmp_path}/fake/b.png": rotated()}):
        assert len(pack_of("own", "folders.Folders", path).samples) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["inner"]
    assert not list(tmp_path.rglob("*.png"))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ARCHIVE_BYTES_AT_ANY_RATIO"])
def test_an_archive_that_unpacks_too_far_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2**20)
    for path in archives({"real/a.png": bytes(2**21)}):
        with pytest.raises(FlipbenchError, match="limit"):
            Files(path)


def test_no_stored_file_is_unpickled():
    risky = re.compile(
        r"pickle\.loads?\(|read_pickle|allow_pickle=True|joblib\.load|torch\.load\(.*"
    )
    sources = [*REPOSITORY.glob("harness/**/*.py"), *REPOSITORY.glob("methods/**/*.py")]
    # It reads what the same run wrote, from a folder that only its user can open.
    sources.remove(REPOSITORY / "harness/executors/job.py")
    uses = [use for path in sources for use in risky.findall(path.read_text())]
    assert [use for use in uses if "weights_only=True" not in use] == []
