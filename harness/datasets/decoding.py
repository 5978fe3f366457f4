"""Encoded bytes to RGB pixels."""

from io import BytesIO

from PIL import Image


def decode(encoded: bytes) -> Image.Image:
    return Image.open(BytesIO(encoded)).convert("RGB")


def is_readable(encoded: bytes) -> bool:
    try:
        Image.open(BytesIO(encoded)).load()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return False
    return True
