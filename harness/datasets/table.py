"""The table of samples, which is the same for every format."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa

from harness.datasets.batches import map_images
from harness.datasets.inspection import inspect
from harness.datasets.reader import Sample
from harness.errors import FlipbenchError
from harness.progress import progress_bar, say

TEXT, NUMBER = pa.string(), pa.int64()
SCHEMA = pa.schema(
    {"id": TEXT, "label": NUMBER, "content": TEXT, "unit": TEXT, "pool": TEXT}
    | {"video": TEXT, "generator": TEXT, "landmarks": pa.list_(pa.float32()), "source": TEXT}
    | {"sha256": TEXT, "format": TEXT, "width": NUMBER, "height": NUMBER, "quality": NUMBER}
    | {"perceptual_hash": pa.uint64(), "offset": NUMBER, "length": NUMBER}
)
ROWS_AT_ONCE = 10_000
NAMED_AT_MOST = 20


def sample_table(
    samples: Iterable[Sample], write: Callable[[bytes], object] = lambda _: None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The readable samples, whose bytes go to `write`, and why each of the others is unreadable."""
    unreadable: dict[str, str] = {}

    def rows() -> Iterator[tuple]:
        offset = 0
        inspected = map_images(inspect, loaded(((x, x.id, x.encoded) for x in samples), unreadable))
        for sample, encoded, facts in progress_bar("reading", "image", inspected):
            if isinstance(facts, str):
                unreadable[sample.id] = facts
                continue
            write(encoded)
            yield (*sample[:5], *sample[6:], *facts, offset, len(encoded))
            offset += len(encoded)

    parts, remaining = [], rows()
    while part := list(islice(remaining, ROWS_AT_ONCE)):
        parts.append(pa.record_batch(list(zip(*part, strict=True)), SCHEMA))
    table = pa.Table.from_batches(parts, SCHEMA).sort_by("id").to_pandas()
    if (repeated := table["id"][table["id"].duplicated()]).size:
        raise FlipbenchError(f"'{repeated.iloc[0]}' occurs twice; name a single copy")
    return table, dict(sorted(unreadable.items()))


def name_unreadable(unreadable: dict[str, str], at_most: int | None = NAMED_AT_MOST) -> None:
    if unreadable:
        named = [f"{name} ({why})" for name, why in islice(unreadable.items(), at_most)]
        more = "; `flipbench audit` names the rest" * (len(unreadable) > len(named))
        say(f"left out {len(unreadable)} unreadable: {', '.join(named)}{more}")


def loaded[Item](
    images: Iterable[tuple[Item, str, bytes | Callable[[], bytes]]], unreadable: dict[str, str]
) -> Iterator[tuple[Item, bytes]]:
    """From (item, name, image). Those that cannot be loaded go into `unreadable`."""
    for item, name, image in images:
        try:
            encoded = image() if callable(image) else image
        except OSError as error:
            unreadable[name] = (error.strerror or str(error)).lower()
        else:
            yield item, encoded
