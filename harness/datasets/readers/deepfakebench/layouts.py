"""The datasets whose folders, with the publisher's own lists, tell label and split."""

import csv
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from harness.datasets.reader import FAKE, REAL, Pool
from harness.datasets.readers.deepfakebench.video import Video
from harness.datasets.sources import Files, portable_name
from harness.errors import FlipbenchError, MissingData

# From the copy, the start of the dataset's names and its video folders, to label and pool.
Describe = Callable[[Files, str, dict[str, int]], dict[str, tuple[int, Pool]]]


def _undivided(files: Files, root: str, labels: dict[str, int]) -> dict[str, tuple[int, Pool]]:
    return {folder: (label, "any") for folder, label in labels.items()}


def _ffpp(files: Files, root: str, labels: dict[str, int]) -> dict[str, tuple[int, Pool]]:
    """The official splits are lists of pairs. A fake is named after its target, then its source."""
    pools: dict[str, Pool] = {}
    pool: Pool
    for pool in ("train", "val", "test"):
        names = f"{root}{pool}.json", f"{root}splits/{pool}.json"
        for name in (name for name in names if name in files):
            try:
                pools |= {video: pool for pair in json.loads(files.read(name)) for video in pair}
            except (ValueError, TypeError) as error:
                raise FlipbenchError(f"{name} is no list of pairs; download it again") from error
    if not pools:
        return _undivided(files, root, labels)
    targets = {folder: posixpath.basename(folder).partition("_")[0] for folder in labels}
    if unlisted := sorted(folder for folder in labels if targets[folder] not in pools):
        raise FlipbenchError(
            f"{unlisted[0]} is in none of train.json, val.json and test.json; add the missing list"
        )
    return {folder: (label, pools[targets[folder]]) for folder, label in labels.items()}


def _celeb_df(files: Files, root: str, labels: dict[str, int]) -> dict[str, tuple[int, Pool]]:
    if (name := f"{root}List_of_testing_videos.txt") not in files:
        return _undivided(files, root, labels)
    lines = (line.split(maxsplit=1) for line in files.text(name).splitlines() if line.strip())
    tested = {posixpath.splitext(portable_name(line[-1].strip()))[0]: line[0] for line in lines}
    described: dict[str, tuple[int, Pool]] = {}
    for folder, label in labels.items():
        listed = tested.get(folder.replace("/frames/", "/"))
        if listed not in (None, str(1 - label)):  # In this list, 1 means real.
            raise FlipbenchError(f"{name} gives {folder} another label than its folder does")
        described[folder] = label, "test" if listed else "train"
    return described


def _dfdc(files: Files, root: str, labels: dict[str, int]) -> dict[str, tuple[int, Pool]]:
    if (name := f"{root}test/labels.csv") not in files:
        raise FlipbenchError(f"{name} is missing, and DFDC's folders show no label; add it")
    rows = csv.DictReader(files.text(name).splitlines())
    listed = {posixpath.splitext(row.get("filename") or "")[0]: row.get("label") for row in rows}
    described: dict[str, tuple[int, Pool]] = {}
    for folder in labels:
        if (label := listed.get(posixpath.basename(folder))) not in ("0", "1"):
            raise FlipbenchError(f"{name} gives {folder} no label of 0 or 1; download it again")
        described[folder] = int(label), "test"
    return described


class Layout(NamedTuple):
    folders: tuple[str, ...]
    """The names that the dataset's folder may have. The first goes into ids."""
    video: str
    """Matches a video's folder. It is a fake if the group `generator` takes part."""
    describe: Describe = _undivided


CELEB_DF_V2 = r"(?:Celeb-real|YouTube-real|(?P<generator>Celeb-synthesis))/frames/[^/]+"
FAKES_FOLDERS = ("manipulated_sequences", "Celeb-synthesis", "manipulated_videos")
KNOWN_FOLDER = re.compile(r"FaceForensics\+\+$|Celeb-DF(-v\d|\+\+|-PP)$|DeeperForensics-1\.0$")
LAYOUTS = {
    "FaceForensics++": Layout(
        ("FaceForensics++",),
        "(?:original_sequences/youtube|manipulated_sequences/"
        "(?P<generator>Deepfakes|Face2Face|FaceSwap|NeuralTextures))/{compression}/frames/[^/]+",
        _ffpp,
    ),
    "DeepFakeDetection": Layout(
        ("FaceForensics++",),
        "(?:original_sequences/actors|manipulated_sequences/(?P<generator>DeepFakeDetection))"
        "/{compression}/frames/[^/]+",
    ),
    "Celeb-DF-v2": Layout(("Celeb-DF-v2",), CELEB_DF_V2, _celeb_df),
    "Celeb-DF-v3": Layout(
        ("Celeb-DF-v3", "Celeb-DF++", "Celeb-DF-PP"),
        r"(?:Celeb-real|YouTube-real|Celeb-synthesis/[^/]+/(?P<generator>[^/]+))/(?:frames/)?[^/]+",
        _celeb_df,
    ),
    "DFDC": Layout(("DFDC",), r"test/frames/[^/]+", _dfdc),
    "DeeperForensics-1.0": Layout(
        ("DeeperForensics-1.0",),
        r"(?:source_videos/.+|manipulated_videos/(?P<generator>[^/]+))/frames/[^/]+",
    ),
}


def laid_out_videos(files: Files, dataset: str, compression: str) -> list[Video]:
    if dataset not in LAYOUTS:
        raise MissingData(f"{files.source} holds no {dataset}.json that lists frames")
    layout = LAYOUTS[dataset]
    pattern = re.compile(layout.video.format(compression=re.escape(compression)))
    for root in (root for folder in layout.folders for root in files.roots(folder)):
        if videos := list(_videos(files, root, layout, pattern)):
            return videos
    for root in _renamed_roots(files):
        videos = list(_videos(files, root, layout, pattern))
        if any(video.label == FAKE for video in videos):  # Datasets share their reals' layout.
            return videos
    raise MissingData(
        f"{files.source} holds neither {dataset}.json nor frames of it in {layout.folders[0]}/"
    )


def _renamed_roots(files: Files) -> list[str]:
    """Folders that show a dataset's layout under a name that is no dataset's."""
    inner = (root for name in FAKES_FOLDERS for root in files.roots(name) if root)
    parents = (root[: root.rstrip("/").rfind("/") + 1] for root in inner)
    return [
        root
        for root in parents
        if not KNOWN_FOLDER.match(posixpath.basename(root.rstrip("/")) or files.source.name)
    ]


def _videos(files: Files, root: str, layout: Layout, pattern: re.Pattern[str]) -> Iterator[Video]:
    frames = defaultdict(list)
    for name in files.images:
        if name.startswith(root):
            frames[posixpath.dirname(name.removeprefix(root))].append(name)
    generators = {
        match.string: match.groupdict().get("generator")
        for match in filter(None, map(pattern.fullmatch, frames))
    }
    labels = {folder: FAKE if generator else REAL for folder, generator in generators.items()}
    for folder, (label, pool) in (layout.describe(files, root, labels) if labels else {}).items():
        start = f"{layout.folders[0]}/"
        own = {start + name.removeprefix(root): name for name in frames[folder]}
        yield Video(start + folder, label, pool, generators[folder], own)
