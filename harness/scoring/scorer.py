"""The scorer of every method. A method gets its inputs and opaque keys, and nothing else."""

import numpy as np
import torch

from harness.errors import FlipbenchError
from harness.features.feed import Feed
from harness.method import Method
from harness.progress import progress_bar


@torch.no_grad()
def score(method: Method, feed: Feed, label: str | None = None) -> dict[str, np.ndarray]:
    """One value an image in each column. With a `label`, it shows progress."""
    method.eval()
    images = feed.images
    batches = list(images.batches())
    columns: dict[str, np.ndarray] = {}
    stream = feed.stream((rows, 0) for rows in batches)
    for rows in progress_bar(label, "batch", batches) if label else batches:
        inputs = next(stream)
        with images.device.autocast():
            outputs = method.score(inputs, images.device.put(images.keys[rows]))
        for name, values in outputs.items():
            if values.shape != rows.shape:
                raise FlipbenchError(
                    f"`score` gave '{name}' the shape {tuple(values.shape)} for {len(rows)} "
                    "images; return one value an image"
                )
            columns.setdefault(name, np.empty(len(images)))[rows] = values.double().cpu().numpy()
    if "score" not in columns or not np.all((columns["score"] >= 0) & (columns["score"] <= 1)):
        raise FlipbenchError("the scores are NaN or outside [0, 1]; return P(fake) under 'score'")
    return columns
