"""x"""

from statistics import mean

from harness.scoring.predictions import PredictionFile


def recorded_steps(profile: str, protocol: str, method: str) -> int | None:
    """The mean over the stored seeds. A method that stops early takes fewer than its budget."""
    file = PredictionFile(profile, protocol, method)
    records = file.provenance().values() if file.provenance_path.exists() else ()
    steps = [record["history"]["steps"][-1] for record in records if "history" in record]
    return round(mean(steps)) if steps else None
