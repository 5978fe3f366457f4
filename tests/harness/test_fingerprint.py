import importlib
import sys
from pathlib import Path

import pytest

from harness import fingerprint
from harness.fingerprint import code_hash
from harness.running.cells import ENGINE

SOURCE = """
from . import helper
from lone import SCALE

def f(x):
    if x < 0:
        raise ValueError("negative")
    return f"{helper.g(x) * SCALE:{x}d}"
"""


@pytest.fixture
def package(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("mine").mkdir()
    Path("mine/__init__.py").write_text("raise SystemExit")
    Path("mine/method.py").write_text(SOURCE)
    for name in ("mine/helper.py", "mine/unrelated.py", "lone.py"):
        Path(name).write_text("SCALE = 1")
    importlib.invalidate_caches()


@pytest.mark.parametrize(
    ("file", "text", "changes"),
    [
        ("mine/method.py", SOURCE.replace("<", "<="), True),
        ("mine/helper.py", "SCALE = 2", True),
        ("lone.py", "SCALE = 1.0", True),
        ("mine/unrelated.py", "SCALE = 2", False),
        ("mine/method.py", f'"""Words."""\n# More words.\n{SOURCE}\n\n', False),
        ("mine/method.py", SOURCE.replace("f(x):", "f(x: int) -> str:"), False),
        ("mine/method.py", SOURCE.replace("negative", "below zero"), False),
        ("mine/method.py", "\ufeff" + SOURCE.replace("\n", "\r\n"), False),
    ],
)
def test_only_what_can_change_a_number_counts(package, file, text, changes):
    before = code_hash("mine.method")
    Path(file).write_bytes(text.encode())
    assert (code_hash("mine.method") != before) == changes
    assert "mine" not in sys.modules


def test_the_hash_is_the_same_in_every_python_version(package):
    assert code_hash("mine.method")[:12] == "e8185f515aae"


def test_a_key_covers_the_engine_but_not_reports_readers_or_other_methods(monkeypatch):
    parsed, parse = set(), fingerprint._parse
    monkeypatch.setattr(fingerprint, "_parse", lambda *args: parsed.add(args[0]) or parse(*args))
    code_hash(ENGINE, "methods.dicome")
    assert {"harness.training.loop", "harness.backbones.transformer", "methods.lora"} <= parsed
    outside = ("reporting", "cli", "running", "cifake", "demo", "captions", "pure", "effort")
    assert [module for module in parsed if set(module.split(".")) & set(outside)] == []
