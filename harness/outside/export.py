"""A split as folders of images, for code that knows nothing of flipbench."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from harness.errors import FlipbenchError
from harness.files import write_text
from harness.outside.names import exported_stem
from harness.protocols.presentation import Presentation


def export(shown: Presentation, folder: Path) -> None:
    """The files are what methods get. Test images get neither a label nor a content value."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FlipbenchError(f"{folder} is not an empty folder; name a new one")
    rows = shown.rows.sort_values(["split", "sha256"])
    paths = []
    for part, label, sha256 in zip(rows["split"], rows["label"], rows["sha256"], strict=True):
        encoded = shown.read(sha256)
        kind = str(Image.open(BytesIO(encoded)).format).lower()
        name = f"{exported_stem(sha256)}.{'jpg' if kind in ('jpeg', 'mpo') else kind}"
        # ImageFolder numbers classes alphabetically, which would make `fake` 0.
        path = Path(part, "" if part == "test" else ("0_real", "1_fake")[label], name)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(encoded)
        paths.append(path.as_posix())
    public = rows[["label", "content"]].astype(str).where(rows["split"] != "test", "")
    listing = public.assign(path=paths, split=rows["split"])[["path", "split", "label", "content"]]
    write_text(folder / "images.csv", listing.to_csv(index=False, lineterminator="\n"))
