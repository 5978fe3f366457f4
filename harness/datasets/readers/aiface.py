"""AI-Face v2 (Lin et al., 2025). The content is the Monk skin tone, which is a model's estimate."""

import re
from collections.abc import Iterator
from io import BytesIO

import pandas as pd

from harness.datasets.reader import Sample, TreeReader
from harness.datasets.sources import Files, portable_name
from harness.errors import FlipbenchError, MissingData
from harness.validation import Regex

PATH, TONE, LABEL = "image path", "skin tone", "target"
ALLOWED = {LABEL: ["0", "1"], TONE: [str(tone) for tone in range(1, 11)]}
# Listed paths start with folders that a copy need not have.
FROM_FAMILY_ON = re.compile(r"(?:^|/)((?:deepfakes|GANs|DMs|Real)/.*)", re.I)
VIDEO_NAMES = (
    r"/(\d\d_\d\d__[a-z_]+__[0-9A-Za-z]{8}|\d\d__[a-z]+(?:_[a-z]+)*?)(?:[/.]|_(?:frame_?)?\d)",
    r"/(0_[^/_]+)_\d+\.\w+$",
    r"^deepfakes/[^/]+/((?:.*/)?(?!(?i:real|fake|crop_img|frames|images|train|test)/)[^/]+)/[^/]+$",
)


class AiFace(TreeReader):
    subset: str | None = None
    """A folder below `deepfakes/`, such as dfd or dfdc."""
    video_name: Regex | None = None
    """Its first group finds a frame's video. The publisher does not document the names."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        return bool(_annotation_files(files))

    def samples(self, files: Files) -> Iterator[Sample]:
        rows = self._rows(files)
        if not any(files.locate(name) in files for name in rows[PATH]):
            raise MissingData(
                f"{files.source} holds none of the listed images of {self.subset or 'AI-Face'}"
            )
        for name, label, tone in zip(rows[PATH], rows[LABEL], rows[TONE], strict=True):
            family, subset = name.lower().split("/")[:2]
            video = self._video(name, subset) if family == "deepfakes" else None
            # The publisher's split is by image, so it puts one video on both sides.
            yield Sample(
                name,
                int(label),
                tone,
                video or name,
                "any",
                files.loader(files.locate(name)),
                video,
                generator=subset if label == "1" else None,
            )

    def _rows(self, files: Files) -> pd.DataFrame:
        if not (names := _annotation_files(files)):
            raise MissingData(
                f"{files.source} holds no CSV with the column 'Image Path' "
                "(the annotations are a separate download)"
            )
        rows = pd.concat(_read_annotations(files, name) for name in names).drop_duplicates()
        if self.subset:
            rows = rows[rows[PATH].str.lower().str.startswith(f"deepfakes/{self.subset.lower()}/")]
        if (repeated := rows[PATH][rows[PATH].duplicated()]).size:
            raise FlipbenchError(f"{repeated.iloc[0]} has two different annotations; keep one")
        return rows

    def _video(self, name: str, subset: str) -> str:
        for pattern in [self.video_name] if self.video_name else VIDEO_NAMES:
            if match := re.search(pattern, name):
                return f"{subset}/{match[min(1, len(match.groups()))]}"
        raise FlipbenchError(
            f"{name} shows no video id, so its video could straddle splits; "
            "set the option `video_name` to a regular expression whose group finds it"
        )


def _annotation_files(files: Files) -> list[str]:
    headers = {name: files.read(name)[:500].lower() for name in files.ending(".csv")}
    return [name for name, start in headers.items() if PATH.encode() in start.partition(b"\n")[0]]


def _read_annotations(files: Files, name: str) -> pd.DataFrame:
    try:
        rows = pd.read_csv(BytesIO(files.read(name)), dtype=str, keep_default_na=False)
    except ValueError as error:
        raise FlipbenchError(f"{name} is not the publisher's CSV; download it again") from error
    rows = rows.rename(columns=lambda heading: heading.strip().lower())
    if lacking := [column for column in (PATH, LABEL, TONE) if column not in rows]:
        raise FlipbenchError(
            f"{name} has no column '{lacking[0]}'; use the publisher's own files of version 2 "
            "(version 1 has race and no skin tone)"
        )
    paths = rows[PATH].map(portable_name).str.extract(FROM_FAMILY_ON)[0]
    valid = {column: rows[column].isin(values) for column, values in ALLOWED.items()}
    for column, fits in (valid | {PATH: paths.notna()}).items():
        if not fits.all():
            row = int(fits.argmin())
            raise FlipbenchError(
                f"{name}, line {row + 2}: '{rows[column][row]}' is no {column} of AI-Face; "
                "correct or remove the line"
            )
    return rows[[LABEL, TONE]].assign(**{PATH: paths})
