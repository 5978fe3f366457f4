"""Telling a source's format, for commands that are given a path and no dataset."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.backbones.weights import HUB
from harness.config import Overrides
from harness.datasets.reader import Reader, Sample, TreeReader
from harness.datasets.readers import huggingface
from harness.datasets.readers.aiface import PATH as AIFACE_COLUMN
from harness.datasets.readers.aiface import AiFace
from harness.datasets.readers.cifake import Cifake
from harness.datasets.readers.csv_manifest import CsvManifest
from harness.datasets.readers.deepfakebench import DeepfakeBench
from harness.datasets.readers.dicome_h5 import SUFFIXES as H5_SUFFIXES
from harness.datasets.readers.dicome_h5 import DicomeH5
from harness.datasets.readers.folders import Folders, has_label_folders
from harness.datasets.readers.forensynths import ForenSynths
from harness.datasets.readers.genimage import GenImage
from harness.datasets.readers.huggingface import HuggingFace
from harness.datasets.readers.wilddeepfake import WildDeepfake
from harness.datasets.sources import Files, read_file
from harness.errors import FlipbenchError, unknown
from harness.validation import validated

# The most particular first.
TREE_FORMATS: dict[str, type[TreeReader]] = {
    "aiface": AiFace,
    "deepfakebench": DeepfakeBench,
    "wilddeepfake": WildDeepfake,
    "dicome": DicomeH5,
    "cifake": Cifake,
    "genimage": GenImage,
    "forensynths": ForenSynths,
    "folders": Folders,
}
FORMATS: dict[str, type[Reader]] = {**TREE_FORMATS, "csv": CsvManifest, "huggingface": HuggingFace}


class Opened(NamedTuple):
    format: str
    reader: Reader
    source: Path | None
    files: Files | None = None

    def samples(self) -> Iterator[Sample]:
        if self.files and isinstance(self.reader, TreeReader):
            return self.reader.samples(self.files)
        return self.reader.read(self.source)


def open_source(typed: str, chosen: str | None, options: Overrides) -> Opened:
    if chosen and chosen not in FORMATS:
        raise unknown("format", chosen, FORMATS)
    source, files = None, None
    if typed.startswith(HUB):
        chosen, options = "huggingface", {"hub": typed.removeprefix(HUB)} | options
    elif not (source := Path(typed).expanduser().resolve()).exists():
        raise FlipbenchError(f"{typed} does not exist; name a folder, an archive or a CSV file")
    elif source.is_file() and (listed := _of_file(source)):
        chosen, source, options = chosen or listed[0], listed[1], listed[2] | options
    elif not chosen:
        files = Files(source)
        chosen = _of_tree(files)
        lists = files.ending(".csv")
        if chosen == "folders" and len(lists) == 1 and not has_label_folders(files):
            chosen, source = "csv", files.path(lists[0])
    assert chosen
    return Opened(chosen, validated(FORMATS[chosen], options, f"format '{chosen}'"), source, files)


def _of_file(path: Path) -> tuple[str, Path, Overrides] | None:
    """The format, source and options for a file that is not an archive."""

    def root(own_folder: str) -> Path:
        return path.parents[1] if path.parent.name.startswith(own_folder) else path.parent

    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise FlipbenchError(f"{path} is a workbook; save it as 'CSV UTF-8'")
    if suffix in (".csv", ".tsv", ".txt"):
        if AIFACE_COLUMN.encode() in read_file(path)[:500].lower():
            return "aiface", root("AI_Face_annotations"), {}
        return "csv", path, {}
    if suffix == ".json":
        return "deepfakebench", root("dataset_json"), {"name": path.stem}
    if suffix in H5_SUFFIXES:
        return "dicome", path.parent, {"file": path.name}
    return ("huggingface", path, {}) if suffix in huggingface.SUFFIXES else None


def _of_tree(files: Files) -> str:
    if files.ending(*huggingface.SUFFIXES) and len(files.images) < 2:
        return "huggingface"
    return next(name for name, kind in TREE_FORMATS.items() if kind.recognises(files))
