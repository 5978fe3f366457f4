"""Encoded bytes to RGB pixels, as a viewer would show them."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps


def decode(encoded: bytes) -> Image.Image:
    image: Image.Image = Image.open(BytesIO(encoded))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white, and not scale it.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
