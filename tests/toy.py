"""A tiny dataset and workspace. Fakes are noisy and greenish; the content is red or blue."""

import os
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from ruamel.yaml import YAML

from harness.cli import main
from harness.config import Config, load_config
from harness.conformance.task import COLOURS, landmarks, picture
from harness.datasets.location import source_variable
from harness.datasets.pack import Pack, Part, write_pack
from harness.datasets.reader import Reader, Sample
from harness.device import Device
from harness.method import Method
from harness.protocols.manifest import Split
from harness.protocols.presentation import Presentation
from harness.protocols.reversal import draw
from harness.registry import import_class, resolve
from harness.running.library import Library
from harness.training.experiment import Experiment

REPOSITORY = Path(__file__).parents[1]
REGISTRY = list(YAML(typ="safe").load(REPOSITORY / "params.yaml")["methods"])


class Toy(Reader):
    def read(self, source):
        for colour, label, number in product(COLOURS, (0, 1), range(60)):
            name = f"{colour}/{label}/{number}"
            yield Sample(name, label, colour, name, "any", picture(name, label, colour))


class Generated(Toy):
    generated = True


class Faces(Reader):
    """Each fake is aligned with the real frame of its unit."""

    def read(self, source):
        for sample in Toy().read(source):
            frame = sample.id.replace("/1/", "/0/")
            fake = {"generator": "swap", "source": frame} if sample.label else {}
            yield sample._replace(unit=frame, landmarks=landmarks(frame), **fake)


def write_params(clip, cnn):
    """The real registry, under a toy profile called `demo`."""
    params = YAML(typ="safe").load(REPOSITORY / "params.yaml")
    for entry in params["methods"].values():
        entry["profiles"] = {}
    for name, settings in {
        "npr": {"fit": "tile"},
        "unifd": {"lr": 0.03},
        "effort": {"fit": "resize"},
        "pure": {"captioner": "clip-vocabulary", "bank_size": 16, "hidden_width": 32},
        "pure-no-clip": {"cnn": cnn},
        "rine": {"width": 128},
        "gend": {"lr": 0.03},
        "lgrad": {"gradient_network": cnn},
        "recce": {"width": 16},
        "ucf": {"resolution": 64, "width": 64},
        "pfg": {"resolution": 64, "width": 64, "lr": 0.03},
        "prodet": {"width": 16},
        "probe": {"lr": 0.03},
    }.items():
        params["methods"][name]["profiles"]["demo"] = settings
    shared = {"resolution": 16, "batch_size": 16, "steps": 12, "lr": 3e-3}
    with_clip = shared | {"backbone": clip, "views": 2}
    protocol = {"dataset": "toy", "fake_side": ["red"], "real_side": ["blue"], "strength": 0.75}
    params["datasets"] = {"toy": {"reader": "tests.toy.Toy", "credit": "made up."}}
    params["profiles"] = {
        "demo": {
            "caption": "Toy data.",
            "seeds": 2,
            "ablation_seeds": 1,
            "protocols": {"toy": protocol | {"train": 64, "val": 16, "test": 24}},
            "presets": {"frozen-clip": with_clip, "adapted-clip": dict(with_clip), "cnn": shared}
            | {"pretrained-cnn": shared | {"cnn": cnn, "resolution": 32}},
        }
    }
    YAML().dump(params, Path("params.yaml"))


def edit_params(path, value):
    params = node = YAML(typ="safe").load(Path("params.yaml"))
    *parents, last = path.split(".")
    for key in parents:
        node = node.setdefault(key, {})
    node[last] = value
    YAML().dump(params, Path("params.yaml"))


def keep_methods(*names):
    entries = YAML(typ="safe").load(Path("params.yaml"))["methods"]
    edit_params("methods", {name: entries[name] for name in names})


def experiment(
    name, seed=0, alter_rows=lambda rows: rows, device=None, kind=Experiment, **settings
):
    config = load_config()
    Path("pack").mkdir(exist_ok=True)
    if not Path("pack/samples.parquet").exists():
        write_pack(Toy().read(None), Path("pack"), Part())
    pack = Pack(Path("pack"))
    design = config.profiles["demo"].protocols["toy"].design
    split = Split("toy", design, draw(pack.samples, design))
    rows = Presentation(split, dict.fromkeys(split.parts, pack)).rows
    entry = resolve(config, name)
    method = import_class(entry.class_path, Method)
    recipe = method.Settings(**entry.settings(config, "demo") | settings)
    return kind(method, recipe, seed, alter_rows(rows), pack.read, device or Device())


def trained(name, **options):
    run = experiment(name, **options)
    run.history = run.train(Path("state"), name)
    Path("state").unlink(missing_ok=True)
    return run


def pack_of(dataset, reader, source=None, **options):
    """Through a workspace's library, as a run opens it."""
    entry = {"reader": f"harness.datasets.readers.{reader}", "credit": "", "options": options}
    config = Config.model_validate({"datasets": {dataset: entry}, "methods": {}, "profiles": {}})
    with patch.dict(os.environ, {source_variable(dataset): str(source or "")}):
        return Library(config).pack(dataset, Part())


def flipbench(command):
    assert main(command.split()) == 0


def predictions(method):
    return pd.read_parquet(f"reports/demo/predictions/toy/{method}.parquet")


def trained_count(module):
    return sum(p.numel() for p in module.parameters() if p.requires_grad)


def subprocess_environment():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "PYTHONPATH": str(REPOSITORY)}


def start(command, **environment):
    return subprocess.Popen(
        ["flipbench", *command.split()],
        env=subprocess_environment() | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def computed_afresh_in_this_process(*methods):
    shutil.rmtree("reports")
    shutil.rmtree(".flipbench")
    flipbench("run " + " ".join(f"--method {method}" for method in methods))
    return pd.concat(map(predictions, methods))
