"""The small autoencoder that makes the demo's fakes.

In double precision its weights agree to 1e-13 between processors, and so the fakes are the same
bytes. One other grey level would change an image's hash, and with that the order of training.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

STEPS = 600
BATCH_SIZE = 16
Conv = partial(nn.Conv2d, kernel_size=4, stride=2, padding=1, dtype=torch.double)
Deconv = partial(nn.ConvTranspose2d, kernel_size=4, stride=2, padding=1, dtype=torch.double)


def train_forger(photos: list[np.ndarray], side: int) -> Callable[[np.ndarray], np.ndarray]:
    """Returns a function from an RGB crop to its reconstruction."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    autoencoder = nn.Sequential(
        Conv(3, 24), nn.GELU(), Conv(24, 12), Deconv(12, 24), nn.GELU(), Deconv(24, 3)
    )

    def random_crop() -> np.ndarray:
        photo = photos[rng.integers(len(photos))]
        top, left = rng.integers(np.array(photo.shape[:2]) - side)
        return photo[top : top + side, left : left + side, rng.permutation(3)]

    optimizer = torch.optim.Adam(autoencoder.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS)
    for _ in range(STEPS):
        crops = _centred(np.stack([random_crop() for _ in range(BATCH_SIZE)]))
        optimizer.zero_grad()
        nn.functional.mse_loss(autoencoder(crops), crops).backward()
        optimizer.step()
        schedule.step()

    @torch.no_grad()
    def forge(crop: np.ndarray) -> np.ndarray:
        decoded = autoencoder(_centred(crop[None]))[0].permute(1, 2, 0)
        return ((decoded + 0.5) * 255).round().clamp(0, 255).byte().numpy()

    return forge


def _centred(crops: np.ndarray) -> Tensor:
    return torch.tensor(crops).double().permute(0, 3, 1, 2) / 255 - 0.5
