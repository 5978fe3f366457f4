"""`flipbench conform`: the checks, on entries as a profile sets them up."""

from collections.abc import Sequence

from harness.config import Config, Overrides
from harness.conformance.checks import conformance
from harness.device import pick_device
from harness.errors import FlipbenchError
from harness.method import Method
from harness.registry import import_class, resolve
from harness.running.worker import checked_settings
from harness.scoring.source import Source

BUDGET: Overrides = {"steps": 64, "batch_size": 16}


def conform(config: Config, profile: str, names: Sequence[str], trial: Overrides) -> None:
    entries = []
    for method in (resolve(config, name) for name in dict.fromkeys(names or config.methods)):
        trains = issubclass(import_class(method.class_path, Method, Source), Method)
        settings = method.settings(config, profile) | (BUDGET if trains else {}) | trial
        entries.append((method.name, *checked_settings(method, settings, profile)))
    failed = []
    for name, kind, settings in entries:
        try:
            findings = conformance(kind, settings, pick_device())
        except FlipbenchError as error:
            findings = {"runs": str(error)}
        print(name if findings else f"{name}: nothing to check, as it scores no new image")
        for check, fault in findings.items():
            print(f"  FAILED  {check}: {fault}" if fault else f"  ok      {check}", flush=True)
        if any(findings.values()):
            failed.append(name)
    if failed:
        raise FlipbenchError(f"not conforming: {', '.join(failed)}; see the lines marked FAILED")
