"""The name of an exported image. It comes from the image's bytes, and so hides its label."""


def exported_stem(sha256: str) -> str:
    return sha256[:20]
