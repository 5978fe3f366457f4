"""The JSON lists: dataset > label name > split > [compression] > video > frames."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from harness.datasets.reader import FAKE, POOL_WORDS, REAL, Pool
from harness.datasets.readers.deepfakebench.video import Video
from harness.datasets.readers.faces import most_held_out
from harness.datasets.sources import Files, portable_name
from harness.errors import FlipbenchError, MissingData

FFPP_METHODS = {"FF-DF", "FF-F2F", "FF-FS", "FF-NT", "FF-FH"}
FOREIGN_PREFIX = (
    r"^(.*?/)??(?=(FaceForensics\+\+|Celeb-DF-v\d|DFDCP?|DeeperForensics-1\.0|UADFV)/)"
    r"|^(.*/)?(DF40|DF40_train)/|^(.*/)?(rgb|deepfakes_detection_datasets)/"
)


def lists_in(files: Files, only: str | None = None) -> dict[str, str]:
    """By dataset name. Other JSON files, such as the splits of FaceForensics++, are left out."""
    return {
        dataset: name
        for name in files.ending(".json")
        if only in (None, dataset := PurePosixPath(name).stem)
        and re.search(rb'"frames"\s*:', files.read(name))
    }


def listed_videos(files: Files, list_name: str, compression: str, prefix: str) -> list[Video]:
    frames: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    pools = defaultdict(set)
    for label_name, pool, path in _entries(files, list_name, compression):
        frame = re.sub(prefix, "", portable_name(path), count=1)
        video = label_name, posixpath.dirname(frame)
        frames[video][frame] = files.locate(frame)
        pools[video].add(pool)
    if not frames:
        raise MissingData(f"{list_name} lists no frames at compression {compression}")
    found = {name for (name, _), own in frames.items() if any(x in files for x in own.values())}
    for (label_name, _), own in frames.items():
        if label_name not in found:
            raise MissingData(
                f"{files.source} holds no frame of {label_name}, such as {min(own)} "
                "(the option `foreign_prefix` says what to cut from a listed path)"
            )
    # DFD's list has every video in every split, and Celeb-DF's has its test videos in train.
    undivided = all(len(found) == 3 for found in pools.values())
    return [
        Video(
            folder,
            label := _label(name, list_name),
            "any" if undivided else most_held_out(pools[name, folder]),
            name if label == FAKE else None,
            own,
        )
        for (name, folder), own in frames.items()
    ]


def _entries(files: Files, list_name: str, compression: str) -> Iterator[tuple[str, Pool, str]]:
    try:
        for labels in json.loads(files.read(list_name)).values():
            for label_name, splits in labels.items():
                for split, videos in splits.items():
                    # DFDC's `val` holds one bare record in place of a mapping of videos.
                    for video in videos.get(compression, videos).values():
                        for path in video.get("frames", ()) if isinstance(video, dict) else ():
                            yield label_name, POOL_WORDS[split], path
    except (ValueError, AttributeError, KeyError) as error:
        raise FlipbenchError(
            f"{list_name} is not a whole list in DeepfakeBench's form; download it again"
        ) from error


def _label(name: str, list_name: str) -> int:
    last_word = re.split(r"[-_]", name.lower())[-1]
    if last_word == "real":
        return REAL
    if name in FFPP_METHODS or re.fullmatch("fake[ab]?", last_word):
        return FAKE
    raise FlipbenchError(
        f"the label '{name}' in {list_name} is neither real nor fake; end it in _real or _fake"
    )
