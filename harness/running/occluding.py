"""`flipbench occlude`: the missing occlusion maps of the entries that ask for them."""

from harness.config import Config
from harness.fingerprint import code_hash
from harness.progress import progress_bar, say
from harness.protocols.manifest import read_split
from harness.registry import registry
from harness.running.cells import Cell, Row, row_of
from harness.running.data import Data
from harness.scoring import occlusion
from harness.scoring.occlusion_maps import SEED, OcclusionFile


def occlude(config: Config, profile: str) -> None:
    data = Data(config)
    for row in missing(config, profile):
        from harness.running.detector import load_detector  # Imports torch.

        shown, cell = data.present(row.split), Cell(row, SEED)
        detect = load_detector(config, cell)
        images = occlusion.chosen_images(shown.rows[shown.rows["split"] == "test"])
        named = progress_bar(str(cell), "image", list(images[["id", "sha256"]].to_numpy()))
        maps = {name: occlusion.sensitivity(detect, x, shown.read(x)) for name, x in named}
        OcclusionFile(row.predictions).store(maps, code_hash(occlusion.__name__))
        say(f"{cell}: occlusion maps of {len(maps)} images")


def missing(config: Config, profile: str) -> list[Row]:
    code = code_hash(occlusion.__name__)
    return [row for row in rows(config, profile) if not OcclusionFile(row.predictions).maps(code)]


def rows(config: Config, profile: str) -> list[Row]:
    """On the first protocol of Table 1, those whose seed is stored and current."""
    protocols = config.profile(profile).protocols.items()
    names = (name for name, x in protocols if x.in_table_1)
    if not (split := next(filter(None, map(read_split, names)), None)):
        return []
    asking = (row_of(config, profile, split, x) for x in registry(config) if x.occlusion)
    return [row for row in asking if row.predictions.fingerprints().get(SEED) == row.fingerprint]
