"""What a protocol does to images before any method sees them. None of it sees the label."""

from dataclasses import dataclass
from io import BytesIO

from PIL import Image, ImageFilter

from harness.datasets.decoding import decode

JPEG_GRID = 16


@dataclass(frozen=True)
class Equalisation:
    side: int | None = None
    quality: int | None = None

    def __bool__(self) -> bool:
        return bool(self.side or self.quality)

    def __or__(self, other: "Equalisation") -> "Equalisation":
        return Equalisation(self.side or other.side, self.quality or other.quality)

    def __str__(self) -> str:
        steps = [f"cropped to {self.side} px"] * bool(self.side)
        return " and ".join(steps + [f"saved as JPEG {self.quality}"] * bool(self.quality))

    def __call__(self, encoded: bytes) -> bytes:
        image = decode(encoded)
        return _encode(_square(image, self.side) if self.side else image, self.quality)


@dataclass(frozen=True)
class Degradation:
    kind: str
    amount: float

    def __str__(self) -> str:
        return f"{self.kind}{self.amount:g}"

    def __call__(self, encoded: bytes) -> bytes:
        image = decode(encoded)
        if self.kind == "jpeg":
            return _encode(image, int(self.amount))
        if self.kind == "blur":
            return _encode(image.filter(ImageFilter.GaussianBlur(self.amount)))
        width, height = (max(1, round(self.amount * side)) for side in image.size)
        return _encode(image.resize((width, height), Image.Resampling.BICUBIC))


Treatment = Equalisation | Degradation


def _square(image: Image.Image, side: int) -> Image.Image:
    """Resampling leaves traces of the old size, so it is kept for images far from `side`."""
    shorter = min(image.size)
    if shorter < side:
        left, top = ((length - shorter) / 2 for length in image.size)
        box = left, top, left + shorter, top + shorter
        return image.resize((side, side), Image.Resampling.BICUBIC, box)
    image = image.reduce(shorter // side)  # Or else a large photograph would lose its subject.
    # On JPEG's grid, a second compression is hard to tell from a first.
    left, top = ((length - side) // 2 // JPEG_GRID * JPEG_GRID for length in image.size)
    return image.crop((left, top, left + side, top + side))


def _encode(image: Image.Image, quality: int | None = None) -> bytes:
    image.info.clear()  # Colour profiles and comments would tell the source.
    buffer = BytesIO()
    if quality:
        image.save(buffer, "JPEG", quality=quality)
    else:
        image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
