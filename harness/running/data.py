"""The splits of a run and their images."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd

from harness import cache
from harness.audit.findings import audit, summary
from harness.config import Config, Design, Reversal, Transfer
from harness.datasets.pack import Pack, Part
from harness.errors import FlipbenchError, MissingData
from harness.progress import say
from harness.protocols import reversal, transfer
from harness.protocols.annotations import annotations_hash
from harness.protocols.manifest import TRAINING, Split, manifest_path, read_split, write_split
from harness.protocols.presentation import Presentation
from harness.protocols.screening import screen_test, screen_training
from harness.protocols.treatments import Degradation
from harness.running.library import Library


class Data:
    def __init__(self, config: Config, stores_splits: bool = True) -> None:
        self.config, self.library, self.stores_splits = config, Library(config), stores_splits
        self._presentations: dict[tuple[str, tuple[Degradation, ...]], Presentation] = {}
        self._announced: set[Pack] = set()

    def split(self, protocol: str, design: Design) -> Split:
        """The stored split while its design stands, with any test set that has since arrived."""
        with cache.lock(manifest_path(protocol)):
            return self._split(protocol, design)

    def _split(self, protocol: str, design: Design) -> Split:
        stored = read_split(protocol)
        generated = self.library.reader(design.dataset).generated
        if stored and stored.design == design and not generated:
            split = stored
        else:
            split = self._drawn(protocol, design, announce=not (generated and stored))
        split = self._with_test_sets(split) if isinstance(design, Transfer) else split
        for part in split.parts:
            if self.library.is_named(split.dataset_of(part)):
                self._checked_pack(split, part)
        changed = not stored or (stored.design, stored.identity) != (design, split.identity)
        if changed and self.stores_splits:
            write_split(split)
        return split

    def present(self, split: Split, degradations: Sequence[Degradation] = ()) -> Presentation:
        key = split.identity, tuple(degradations)
        if key not in self._presentations:
            packs = {part: self._checked_pack(split, part) for part in split.parts}
            self._presentations[key] = Presentation(split, packs, degradations)
        return self._presentations[key]

    def _drawn(self, protocol: str, design: Design, announce: bool) -> Split:
        pack = self._pack(design.dataset, design)
        if announce and len(pack.samples):
            self._announce(design.dataset, pack)
        with _naming(protocol):
            if isinstance(design, Reversal):
                rows = reversal.draw(self._not_avoided(pack, design), design, pack.other_contents)
            else:
                rows = transfer.draw_training(pack.samples, design)
        split = Split(protocol, design, rows, annotations_hash(rows, pack.samples))
        for part in split.parts:
            split = self._screened(split, part)
        return split

    def _not_avoided(self, pack: Pack, design: Reversal) -> pd.DataFrame:
        samples = pack.samples
        for name in design.avoids:
            other, stored = self.config.protocols[name].design, read_split(name)
            split = stored if stored and stored.design == other else self._drawn(name, other, False)
            used = samples["sha256"].isin(split.rows["sha256"])
            if other.dataset == design.dataset:
                used |= samples["unit"].isin(split.rows["unit"])
            samples = samples[~used]
        return samples

    def _with_test_sets(self, split: Split) -> Split:
        design, absent = split.design, []
        assert isinstance(design, Transfer)
        for name in (name for name in design.test_sets if name not in split.parts):
            try:
                pack = self._pack(name, design)
            except MissingData as missing:
                absent.append(missing)
                continue
            if name != design.dataset:
                self._announce(name, pack)
            with _naming(split.protocol):
                rows = transfer.draw_test(name, pack.samples, design, split.parts[TRAINING])
            rows = pd.concat([split.rows, rows]).sort_values("id", ignore_index=True)
            split = self._screened(replace(split, rows=rows), name)
        if len(split.parts) == 1:
            raise MissingData(f"it has none of its test sets; for one, {absent[0]}")
        for missing_set in absent:
            say(f"{split.protocol} goes without a test set, because {missing_set}")
        return split

    def _screened(self, split: Split, part: str) -> Split:
        training, equalise = self._facts(split, TRAINING), split.design.equalise
        if part == TRAINING:
            found = screen_training(training, equalise)
        else:
            inherited = split.equalisation(TRAINING)
            found = screen_test(self._facts(split, part), training, inherited, equalise)
        if found.equalisation:
            say(f"{split.protocol}, {part.strip('()')}: every image is {found.equalisation}")
        return replace(split, screenings=split.screenings | {part: found})

    def _facts(self, split: Split, part: str) -> pd.DataFrame:
        samples = self._pack(split.dataset_of(part), split.design).samples
        return samples[samples["id"].isin(_own_ids(split, part))]

    def _checked_pack(self, split: Split, part: str) -> Pack:
        dataset, path = split.dataset_of(part), manifest_path(split.protocol)
        pack, rows = self._pack(dataset, split.design), split.parts[part]
        columns = ["id", "sha256", "label", "content", "unit"]
        wanted = rows[columns].assign(id=_own_ids(split, part))
        matched = wanted.merge(pack.samples[columns], how="left", indicator=True)
        if (lacking := matched["id"][matched["_merge"] == "left_only"]).size:
            raise FlipbenchError(
                f"{lacking.size} images of {split.protocol} are missing or changed in the data, "
                f"such as '{lacking.iloc[0]}'; point {self.library.variable(dataset)} at a "
                f"complete copy, or delete {path} to draw a new split"
            )
        if part == TRAINING and annotations_hash(rows, pack.samples) != split.annotations:
            raise FlipbenchError(
                f"the generators, landmarks or source frames of {split.protocol} have changed in "
                f"the data; restore them, or delete {path} to accept them"
            )
        return pack

    def _announce(self, dataset: str, pack: Pack) -> None:
        if pack not in self._announced:
            self._announced.add(pack)
            found = summary(audit(pack.samples, pack.unreadable))
            say(f"{dataset}: {' '.join(found.splitlines())}")

    def _pack(self, dataset: str, design: Design) -> Pack:
        if isinstance(design, Reversal):
            contents = tuple(sorted(design.fake_side + design.real_side))
            return self.library.pack(dataset, Part(contents))
        return self.library.pack(dataset, Part(without_training=dataset != design.dataset))


def _own_ids(split: Split, part: str) -> pd.Series:
    return split.parts[part]["id"].str.removeprefix(f"{part}:")


@contextmanager
def _naming(protocol: str) -> Iterator[None]:
    try:
        yield
    except FlipbenchError as error:
        raise FlipbenchError(f"protocol '{protocol}': {error}") from error
