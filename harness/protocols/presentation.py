"""A split as methods get it: equalised, with degraded copies, and each test image only once."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from harness import cache
from harness.datasets.batches import map_images
from harness.datasets.pack import IMAGES, SAMPLES, Pack
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar
from harness.protocols.annotations import annotations
from harness.protocols.manifest import TRAINING, Split
from harness.protocols.treatments import Degradation, Treatment


def score_column(degradation: Degradation | None) -> str:
    return f"score+{degradation}" if degradation else "score"


class Presentation:
    def __init__(
        self, split: Split, packs: Mapping[str, Pack], degradations: Sequence[Degradation] = ()
    ) -> None:
        """`packs` is by part."""
        self.split, self.packs, self.degradations = split, packs, degradations
        self._stores: dict[str, Pack] = {}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """With their side (1 fake, 0 real, -1 in a transfer), and the training annotations."""
        rows = self._copies.drop_duplicates(["split", "sha256"])
        fake_side = self.split.fake_side
        rows = rows.assign(
            id=rows["id"] + rows["column"].str.removeprefix("score"),
            side=rows["content"].isin(fake_side).astype(int) if fake_side else -1,
        ).drop(columns="column")
        return rows.merge(annotations(rows, self.packs[TRAINING].samples), on="id", how="left")

    def read(self, sha256: str) -> bytes:
        """An image of `rows`."""
        return self._stores[sha256].read(sha256)

    def scores_by_id(self, scores: pd.DataFrame) -> pd.DataFrame:
        """From the scores of `rows` to the split's ids, with a column for each degradation."""
        by_image = scores.merge(self.rows[["id", "sha256"]], on="id").drop(columns="id")
        copies = self._copies[["id", "split", "sha256", "column"]]
        scored = copies.merge(by_image, on=["split", "sha256"])
        table = scored[scored["column"] == "score"][scores.columns]
        for column in map(score_column, self.degradations):
            degraded = scored[scored["column"] == column].set_index("id")["score"]
            table[column] = table["id"].map(degraded)
        return table.sort_values("id", ignore_index=True)

    @cached_property
    def _copies(self) -> pd.DataFrame:
        tables = []
        for part, rows in self.split.parts.items():
            store = self.packs[part]
            if equalisation := self.split.equalisation(part):
                rows, store = _treated(rows, store.read, equalisation)
            tables.append(self._listed(rows, store, None))
            for degradation in self.degradations if part != TRAINING else ():
                tables.append(self._listed(*_treated(rows, store.read, degradation), degradation))
        return pd.concat(tables, ignore_index=True)

    def _listed(self, rows: pd.DataFrame, store: Pack, after: Degradation | None) -> pd.DataFrame:
        self._stores |= dict.fromkeys(rows["sha256"].tolist(), store)
        return rows.assign(column=score_column(after))


def _treated(
    rows: pd.DataFrame, read: Callable[[str], bytes], treatment: Treatment
) -> tuple[pd.DataFrame, Pack]:
    """A treated image is named by its recipe, since encoders' bytes differ between machines."""
    recipe = digest(repr(treatment), code_hash(type(treatment).__module__))
    names = {sha256: digest(sha256, recipe) for sha256 in sorted(rows["sha256"].tolist())}

    def fill(folder: Path) -> None:
        extents = []
        results = map_images(treatment, ((name, read(sha256)) for sha256, name in names.items()))
        with (folder / IMAGES).open("wb") as images:
            for name, _, treated in progress_bar(
                str(treatment), "image", results, total=len(names)
            ):
                extents.append((name, images.tell(), images.write(treated)))
        pd.DataFrame(extents, columns=["sha256", "offset", "length"]).to_parquet(folder / SAMPLES)

    store = Pack(cache.folder("treated", digest(list(names.values())), fill))
    return rows.assign(sha256=rows["sha256"].map(names)), store
