"""`flipbench predict`: a trained cell's scores for any image files."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from harness.config import Config
from harness.datasets.batches import map_images
from harness.datasets.inspection import opened
from harness.datasets.sources import IMAGE, read_file, walk
from harness.datasets.table import loaded, name_unreadable
from harness.errors import FlipbenchError
from harness.files import replacing
from harness.progress import progress_bar
from harness.protocols.manifest import TRAINING, read_split
from harness.protocols.treatments import Equalisation
from harness.registry import resolve
from harness.running.cells import Cell, row_of
from harness.running.selection import require_protocols
from harness.scoring.threshold import called_fake

IMAGES_AT_ONCE = 64


def chosen_cell(config: Config, profile: str, protocol: str | None, name: str, seed: int) -> Cell:
    """One whose results are stored, so that the scores are those of a model in the table."""
    method = resolve(config, name)
    require_protocols(config, profile, [protocol] if protocol else [])
    protocols = [protocol] if protocol else list(config.profile(profile).protocols)
    for split in filter(None, map(read_split, protocols)):
        row = row_of(config, profile, split, method)
        if row.predictions.fingerprints().get(seed) == row.fingerprint:
            return Cell(row, seed)
    raise FlipbenchError(
        f"'{name}' has no current model with seed {seed}; make it with `flipbench run --profile "
        f"{profile} {f'--protocol {protocol} ' if protocol else ''}--method {name}`"
    )


def predict_files(config: Config, cell: Cell, paths: Sequence[Path], out: Path) -> str:
    """Writes the CSV, and returns a summary."""
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise FlipbenchError(f"--out is {out}; name a .csv file")
    if out.exists() and not out.read_bytes().startswith(b"path,score"):
        raise FlipbenchError(f"{out} exists and holds no scores; name another file")
    files = list(dict.fromkeys(_image_files(paths)))
    from harness.running.detector import load_detector  # Imports torch.

    detect, unreadable = load_detector(config, cell), dict[str, str]()
    prepare = partial(_prepared, cell.row.split.equalisation(TRAINING))
    encoded = loaded(((file, file, partial(read_file, file)) for file in files), unreadable)

    def readable() -> Iterator[tuple[str, bytes]]:
        results = map_images(prepare, encoded)
        for file, original, result in progress_bar("scoring", "image", results, total=len(files)):
            if isinstance(result, str):
                unreadable[file] = result
            else:
                yield file, result or original

    fakes, remaining = 0, readable()
    with replacing(out) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        while batch := dict(islice(remaining, IMAGES_AT_ONCE)):
            hashes = [hashlib.sha256(image).hexdigest() for image in batch.values()]
            columns = detect(hashes, dict(zip(hashes, batch.values(), strict=True)).__getitem__)
            kept = {name: columns[name] for name in ("score", "uncertainty") if name in columns}
            table = pd.DataFrame({"path": list(map(_as_text, batch))} | kept)
            table.to_csv(file, header=not file.tell(), index=False, lineterminator="\n")
            fakes += called_fake(columns["score"]).sum()
        name_unreadable(unreadable, at_most=None)
        if not (scored := len(files) - len(unreadable)):
            raise FlipbenchError("no image could be read; name other files")
    return (
        f"{cell} scored {scored:,} images into {out}, and calls {fakes / scored:.1%} of them "
        f"fake; {len(unreadable):,} unreadable.\n{config.profile(cell.row.profile).caption}"
    )


def _image_files(paths: Sequence[Path]) -> Iterator[str]:
    for path in paths:
        if not path.exists():
            raise FlipbenchError(f"{path} does not exist; name image files or folders")
        found = list(filter(IMAGE.search, walk(path))) if path.is_dir() else [str(path)]
        if not found:
            raise FlipbenchError(f"{path} holds no images; name another folder")
        yield from found


def _prepared(equalisation: Equalisation, encoded: bytes) -> bytes | str | None:
    """The image as the model's training images were treated, None for as it is, or a fault."""
    if isinstance(result := opened(encoded), str):
        return result
    return equalisation(encoded) if equalisation else None


def _as_text(path: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    path = path.encode(errors="backslashreplace").decode()
    return f"./{path}" if path.lstrip()[:1] in tuple("=+-@") else path
