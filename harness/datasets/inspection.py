"""What can be told about an image from its bytes alone."""

import hashlib
import struct
import warnings
from io import BytesIO
from typing import NamedTuple

import imagehash
import numpy as np
from PIL import Image, UnidentifiedImageError

from harness.datasets import limits
from harness.datasets.decoding import decode

# Pillow knows more, and hands some of those to other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "PPM")
DECODING_ERRORS = (OSError, SyntaxError, ValueError, EOFError, struct.error)
TOO_LARGE = f"above the limit of {limits.PIXELS // 10**6} million pixels"
JPEG_LUMINANCE_SUM = 3688
"""Of the standard's quantisation table, which libjpeg scales by the quality."""

Image.MAX_IMAGE_PIXELS = limits.PIXELS


class Facts(NamedTuple):
    sha256: str
    format: str
    width: int
    height: int
    quality: int
    """Estimated for a JPEG, and otherwise 0."""
    perceptual_hash: int


def opened(encoded: bytes) -> tuple[Image.Image, Image.Image] | str:
    """The file's header and its pixels, or why it cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as for a camera's faulty EXIF.
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            header = Image.open(BytesIO(encoded), formats=FORMATS)
            return header, decode(encoded)
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        return TOO_LARGE
    except UnidentifiedImageError:
        return "not an image in a supported format" if encoded else "empty"
    except DECODING_ERRORS as error:
        return f"damaged: {error}"


def inspect(encoded: bytes) -> Facts | str:
    """The facts, or why the image cannot be read."""
    if isinstance(result := opened(encoded), str):
        return result
    header, image = result
    tables = getattr(header, "quantization", None)
    return Facts(
        hashlib.sha256(encoded).hexdigest(),
        "JPEG" if tables else str(header.format),  # Many cameras' JPEGs open as MPO.
        *image.size,
        jpeg_quality(tables[min(tables)]) if tables else 0,
        int.from_bytes(np.packbits(imagehash.phash(image).hash).tobytes()),
    )


def jpeg_quality(luminance: list[int]) -> int:
    """Inverts libjpeg's scaling. Below a quality of about 25 that clips, and this reads high."""
    percent = 100 * sum(luminance) / JPEG_LUMINANCE_SUM
    return max(1, round(100 - percent / 2 if percent <= 100 else 5000 / percent))
