"""Finding what a setting names: `hf-hub:OWNER/NAME[@COMMIT]`, `local-dir:FOLDER`, `file:PATH`."""

from functools import cache
from pathlib import Path

from harness.errors import FlipbenchError
from harness.files import digest, file_digest

HUB, LOCAL, FILE = "hf-hub:", "local-dir:", "file:"
TIMM, UNTRAINED = "timm:", "untrained:"


def weights_folder(name: str, *files: str) -> Path:
    """A folder that holds `files`, downloaded if need be."""
    if name.startswith(LOCAL):
        folder = Path(name.removeprefix(LOCAL)).expanduser()
    elif name.startswith(HUB):
        folder = _download(name, files)
    else:
        raise FlipbenchError(f"'{name}' names no weights; write {HUB}OWNER/NAME or {LOCAL}FOLDER")
    for file in files:
        if not (folder / file).is_file():
            raise FlipbenchError(f"'{name}' has no {file}; name weights that have it")
    return folder


def named_file(name: str) -> Path:
    if not name.startswith(FILE):
        raise FlipbenchError(f"'{name}' names no file; write {FILE}{name}")
    path = Path(name.removeprefix(FILE)).expanduser()
    if not path.is_file():
        raise FlipbenchError(f"there is no file {path}; put it there, or correct the setting")
    return path


def hub_address(name: str) -> tuple[str, str | None]:
    repository, _, revision = name.removeprefix(HUB).partition("@")
    return repository, revision or None


def weights_identity(name: str) -> str:
    """What stands for the weights in a key. Local ones count by contents, not by place."""
    if name.startswith(FILE):
        return file_digest(named_file(name))
    if not name.startswith(LOCAL):
        return name
    paths = sorted(path for path in weights_folder(name).glob("*") if path.is_file())
    return digest(
        {path.name: _file_digest(path.resolve(), path.stat().st_mtime_ns) for path in paths}
    )


@cache
def _file_digest(path: Path, modified: int) -> str:
    return file_digest(path)


@cache
def _download(name: str, files: tuple[str, ...]) -> Path:
    from huggingface_hub import hf_hub_download

    repository, revision = hub_address(name)
    try:
        paths = [hf_hub_download(repository, file, revision=revision) for file in files]
    except (OSError, ValueError) as error:
        raise FlipbenchError(
            f"'{name}' did not download ({type(error).__name__}); "
            f"check the name and the network, or name a copy as {LOCAL}FOLDER"
        ) from error
    return Path(paths[0]).parent
