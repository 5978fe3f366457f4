"""CNNDetection's input pipeline, which UniFD and D3 inherit."""

from harness.features import transforms as T


def blur_and_jpeg(side: int, probability: float = 0.5) -> tuple[T.Transforms, T.Transforms]:
    """The transforms for training, and for testing at the same scale."""
    resize = T.Resize(T.with_crop_margin(side), T.BILINEAR)
    blur = T.Blur(sigma=(0, 3 * side / 224), probability=probability)
    jpeg = T.Jpeg(quality=(30, 100), probability=probability)
    return (resize, blur, jpeg, T.RandomCrop(side), T.Flip()), (resize, T.CenterCrop(side))
