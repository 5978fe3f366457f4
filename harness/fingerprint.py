"""Hashes of source code, taken without importing it.

The hash is of the syntax tree. Comments, docstrings, formatting, annotations of functions and
the text of errors cannot change a number, so they are left out.
"""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from harness.errors import FlipbenchError
from harness.files import digest

OWN_PACKAGES = ("harness", "methods")

# These move bytes and messages about, or change no more than the rounding, as the device does.
PLUMBING = frozenset(
    {
        "harness.backbones.linear",
        "harness.cache",
        "harness.datasets.pack",
        "harness.errors",
        "harness.features.prefetch",
        "harness.features.store",
        "harness.fingerprint",
        "harness.progress",
        "harness.training.acceleration",
        "harness.validation",
    }
)


def code_hash(*modules: str) -> str:
    """Covers `modules` and all that they import from their own package, ours or the workspace."""
    packages = {*OWN_PACKAGES, *(module.partition(".")[0] for module in modules)}
    hashes: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module in hashes or module in PLUMBING:
            continue
        if module.partition(".")[0] not in packages and not _in_workspace(module):
            continue
        if path := source_file(module):
            hashes[module], imported = _parse(module, path, path.read_bytes())
            pending += imported
    return digest(hashes)


def source_file(module: str) -> Path | None:
    # Only the top-level name is looked up: `find_spec` would import the parents of any other.
    top, *rest = module.split(".")
    spec = find_spec(top) if top.isidentifier() and top != "__main__" else None
    if spec is None:
        return None
    if spec.submodule_search_locations is None:
        candidates = [] if rest else [Path(spec.origin or "")]
    else:
        stems = [Path(folder, *rest) for folder in spec.submodule_search_locations]
        candidates = [stem / "__init__.py" for stem in stems]
        candidates += [stem.with_suffix(".py") for stem in stems if rest]
    return next((path for path in candidates if path.suffix == ".py" and path.is_file()), None)


def _in_workspace(module: str) -> bool:
    top = module.partition(".")[0]
    return Path(top).is_dir() or Path(f"{top}.py").is_file()


@cache
def _parse(module: str, path: Path, source: bytes) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise FlipbenchError(f"{path}, line {error.lineno}: {error.msg}") from error
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return digest(_canonical(tree)), [package, *_imports(tree, package)]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def _canonical(node: object) -> object:
    """The tree as JSON values. Unlike `ast.dump`, it is the same in every Python version."""
    if isinstance(node, list):
        return [_canonical(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Raise):
        return "Raise"
    if isinstance(node, ast.JoinedStr):  # Some versions pad an f-string with empty parts.
        return _canonical([part for part in node.values if getattr(part, "value", None) != ""])
    fields = {
        name: _canonical(value)
        for name, value in ast.iter_fields(node)
        if value is not None and value != [] and name not in ("annotation", "returns")
    }
    return [type(node).__name__, fields]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
