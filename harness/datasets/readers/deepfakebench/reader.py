"""From videos to samples, with their units, landmarks and aligned real frames."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

import numpy as np

from harness.datasets.reader import Sample, TreeReader
from harness.datasets.readers.deepfakebench.layouts import FAKES_FOLDERS, LAYOUTS, laid_out_videos
from harness.datasets.readers.deepfakebench.listing import FOREIGN_PREFIX, listed_videos, lists_in
from harness.datasets.readers.deepfakebench.video import Video
from harness.datasets.readers.faces import FACE, ffpp_pairs
from harness.datasets.sources import Files
from harness.errors import FlipbenchError, MissingData
from harness.validation import Regex

FFPP = "FaceForensics++/"
DFD_TARGET_ACTOR = re.compile(r"(\d+)(?:_\d+)?__")
FFPP_FAKE_FRAME = re.compile(r"manipulated_sequences/[^/]+/(\w+/frames/\d{3})_\d{3}/")


class DeepfakeBench(TreeReader):
    name: str | None = None
    """That of the dataset's JSON list, such as Celeb-DF-v2 or uniface_ff. Default: all found."""
    compression: str = "c23"
    foreign_prefix: Regex = FOREIGN_PREFIX
    """What is cut from the start of a listed path. The rest must end a path of the copy."""
    face_side: int = 256
    """The side, in pixels, that the landmarks refer to."""

    @classmethod
    def recognises(cls, files: Files) -> bool:
        folders = (folder for layout in LAYOUTS.values() for folder in layout.folders)
        laid_out = any(map(files.roots, [*folders, *FAKES_FOLDERS])) and bool(files.roots("frames"))
        return laid_out or bool(lists_in(files))

    def samples(self, files: Files) -> Iterator[Sample]:
        videos = self._videos(files)
        in_ffpp = [video for video in videos if video.folder.startswith(FFPP)]
        pairs = ffpp_pairs(posixpath.basename(video.folder) for video in in_ffpp)
        for video in videos:
            unit = _unit(video, pairs)
            for frame, name in video.frames.items():
                aligned = FFPP_FAKE_FRAME.sub(r"original_sequences/youtube/\1/", frame)
                yield Sample(
                    frame,
                    video.label,
                    FACE,
                    unit,
                    video.pool,
                    files.loader(name),
                    video.folder,
                    video.generator,
                    self._landmarks(files, name) if video.folder.startswith(FFPP) else None,
                    aligned if aligned != frame else None,
                )

    def _videos(self, files: Files) -> list[Video]:
        lists = lists_in(files, self.name or None)

        def of(name: str) -> list[Video]:
            if name in lists:
                return listed_videos(files, lists[name], self.compression, self.foreign_prefix)
            return laid_out_videos(files, name, self.compression)

        if self.name:
            return of(self.name)
        names, videos = [*lists, *LAYOUTS], dict[str, Video]()
        for name in names:
            with suppress(MissingData):
                videos |= {video.folder: video for video in of(name)}
        return list(videos.values()) or of(names[0])

    def _landmarks(self, files: Files, frame: str) -> np.ndarray | None:
        start, _, rest = frame.rpartition("/frames/")
        if (name := f"{start}/landmarks/{posixpath.splitext(rest)[0]}.npy") not in files:
            return None
        try:
            points = np.load(BytesIO(files.read(name)), allow_pickle=False).reshape(2 * 81)
            return points.astype(np.float32) / self.face_side
        except (ValueError, EOFError) as error:
            raise FlipbenchError(f"{name} is not an array of 81 points; remove it") from error


def _unit(video: Video, pairs: dict[str, str]) -> str:
    name = posixpath.basename(video.folder)
    if not video.folder.startswith(FFPP):
        return video.folder
    if actor := DFD_TARGET_ACTOR.match(name):
        return f"DeepFakeDetection/actor {actor[1]}"
    return FFPP + pairs.get(name, name)
