"""The `flipbench` command. Each subcommand imports what it needs, so that listing stays quick."""

import json
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config import Overrides, load_config, parse_yaml
from harness.errors import FlipbenchError, explained, unknown
from harness.registry import registry

if TYPE_CHECKING:
    from harness.gate.retraining import Selection
    from harness.running.runner import Executor


def run(args: Namespace) -> None:
    from harness.running import runner
    from harness.running.data import Data
    from harness.running.selection import select

    execute = executor(args)
    data = Data(config := load_config(), stores_splits=not args.dry_run)
    rows = select(config, data, args.profile, args.protocol, args.method, args.seed)
    if not args.dry_run:
        runner.run(rows, data, execute)
        report(args)
    elif cells := runner.pending(rows):
        from harness.running.dry_run import describe

        describe(cells, data)
    else:
        print("No cell would run: all are stored and current.")


def executor(args: Namespace) -> "Executor":
    if args.executor == "local":
        from harness.executors.local import on_this_machine

        if args.slurm:
            raise FlipbenchError("--slurm needs --executor slurm; add that, or leave it out")
        return partial(on_this_machine, workers=args.workers)
    from harness.executors.slurm import on_slurm, sbatch_options

    at_once: Overrides = {"array-parallelism": args.workers} if args.workers else {}
    return partial(on_slurm, options=sbatch_options(assignments(args.slurm, "--slurm") | at_once))


def pilot(args: Namespace) -> None:
    from harness.running.data import Data
    from harness.running.pilot import pilot as run_pilot
    from harness.running.selection import select

    trial = assignments(args.set)
    data = Data(config := load_config())
    seeds = args.seed or [0]
    rows = select(config, data, args.profile, args.protocol, args.method, seeds, variations=False)
    run_pilot(rows, data, trial)


def conform(args: Namespace) -> None:
    config, trial = load_config(), assignments(args.set)
    from harness.conformance.command import conform as check_entries

    check_entries(config, args.profile, args.method, trial)


def bench(args: Namespace) -> None:
    from harness.bench.command import bench as measure

    print(measure(args.only, args.scale, args.json))


def export(args: Namespace) -> None:
    from harness.outside.export import export as write_folders
    from harness.running.cells import degradations_of
    from harness.running.data import Data

    data = Data(config := load_config())
    protocols = {
        name: protocol
        for profile in config.profiles.values()
        for name, protocol in profile.protocols.items()
    }
    if args.protocol not in protocols:
        raise unknown("protocol", args.protocol, protocols)
    split = data.split(args.protocol, protocols[args.protocol].design)
    shown = data.present(split, degradations_of(protocols[args.protocol]))
    write_folders(shown, args.folder)
    print(f"Wrote {len(shown.rows):,} images. Score those in val/ and test/ of {args.folder}.")


def audit(args: Namespace) -> None:
    from harness.audit.command import audit_source

    print(audit_source(args.source, args.format, assignments(args.set), args.json))


def predict(args: Namespace) -> None:
    from harness.running.predict import chosen_cell, predict_files

    config = load_config()
    cell = chosen_cell(config, args.profile, args.protocol, args.method, args.seed)
    print(predict_files(config, cell, args.paths, args.out))


def init(args: Namespace) -> None:
    from harness.workspace.create import create

    if args.data:
        from harness.workspace.own_data import propose

        create(args.folder, propose(args.data, args.format, assignments(args.set)))
    elif args.format or args.set:
        raise FlipbenchError("--format and --set describe the images; name those with --data")
    else:
        create(args.folder)
    command = "flipbench run --profile own" if args.data else "dvc repro"
    print(f"Next: cd {shlex.quote(str(args.folder))} && {command}")
    print("To add a method, start from detectors/example.py and its entry in params.yaml.")


def report(args: Namespace) -> None:
    from harness.reporting.report import report as write_report

    made = write_report(load_config(), args.profile)
    if not args.quiet:
        print(made.terminal)
    print(f"The tables with their notes, the figures and leaderboard.html are in {made.folder}.")


def occlude(args: Namespace) -> None:
    from harness.running.stages import occlude as store_maps

    store_maps(load_config(), args.profile)


def check(args: Namespace) -> None:
    from harness.gate.commands import check as check_profile

    if not args.retrain and (args.protocol or args.method or args.seed):
        raise FlipbenchError("--protocol, --method and --seed choose what to train; add --retrain")
    check_profile(load_config(), selection(args), args.retrain)


def accept(args: Namespace) -> None:
    from harness.gate.commands import accept as accept_numbers

    accept_numbers(load_config(), selection(args), executor(args))


def calibrate(args: Namespace) -> None:
    from harness.gate.commands import calibrate as measure_rounding

    measure_rounding(load_config(), selection(args))


def selection(args: Namespace) -> "Selection":
    from harness.gate.retraining import Selection

    return Selection(args.profile, args.protocol, args.method, args.seed)


def methods(args: Namespace) -> None:
    from tabulate import tabulate

    columns = ("name", "title", "role", "fidelity", "citation")
    listing = [
        {column: getattr(method, column) for column in columns} | {"class": method.class_path}
        for method in registry(load_config())
    ]
    if args.json:
        print(json.dumps(listing, indent=2))
    else:
        print(tabulate([[line[column] for column in columns[:4]] for line in listing], columns[:4]))


def stage(args: Namespace) -> None:
    from harness.running import stages

    if args.method:
        stages.train(load_config(), args.profile, args.method)
    else:
        stages.plan(load_config(), args.profile)


def assignments(texts: Sequence[str], option: str = "--set") -> Overrides:
    settings = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise FlipbenchError(f"{option} got '{text}'; write NAME=VALUE")
        settings[name.strip()] = parse_yaml(value)
    return settings


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"'{text}' is no whole number above 0")
    return int(text)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="flipbench", description="Does a detector see the forgery, or only the content?"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        subparser = commands.add_parser(action.__name__, help=summary, description=summary)
        subparser.set_defaults(action=action, quiet=False)
        if action not in (methods, export, init, audit, bench):
            subparser.add_argument("--profile", default="demo", help="default: demo")
        return subparser

    def add_selection(subparser: ArgumentParser, method_required: bool = False) -> None:
        for option, kind in (("--protocol", str), ("--method", str), ("--seed", int)):
            subparser.add_argument(
                option,
                type=kind,
                action="append",
                default=[],
                required=method_required and option == "--method",
                help="only this one; may be repeated",
            )

    add_selection(running := command(run, "compute the missing cells, then report"))
    running.add_argument(
        "--dry-run", action="store_true", help="say which cells would run, why and for how long"
    )
    add_selection(accepting := command(accept, "make new numbers the ones that `check` expects"))
    for subparser in (running, accepting):
        subparser.add_argument(
            "--workers", type=count, metavar="N", help="cells at once; default: one a GPU, or one"
        )
        subparser.add_argument("--executor", choices=("local", "slurm"), default="local")
        subparser.add_argument(
            "--slurm",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="an option of sbatch, such as gres=gpu:1 or time=MINUTES; may be repeated",
        )
    command(report, "write the tables and figures from stored predictions").add_argument(
        "--quiet", action="store_true", help="do not print Table 1"
    )
    gate = command(check, "fail unless the tables follow from the stored splits and predictions")
    gate.add_argument(
        "--retrain", action="store_true", help="also train cells afresh (seed 0 by default)"
    )
    add_selection(gate)
    add_selection(command(calibrate, "measure how far rounding moves cells, for --retrain"))
    command(occlude, "compute the missing occlusion maps")
    command(methods, "list the registry").add_argument("--json", action="store_true")
    trial = command(pilot, "try settings on validation data alone (seed 0 by default)")
    add_selection(trial, method_required=True)
    trial.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    checks = command(conform, "check that methods behave as the harness assumes")
    checks.add_argument("--method", action="append", default=[], help="default: all")
    checks.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    speed = command(bench, "time flipbench against the plain way of running each method")
    speed.add_argument("--json", action="store_true")
    speed.add_argument("--only", action="append", default=[], metavar="KEY", help="default: all")
    speed.add_argument(
        "--scale", type=count, default=1, metavar="N", help="N times the images and the time"
    )
    folders = command(export, "write a split as folders of images, for other code to score")
    folders.add_argument("folder", type=Path)
    folders.add_argument("--protocol", required=True)
    findings = command(audit, "read a dataset, and say what could give its labels away")
    findings.add_argument(
        "source", help="a folder, archive or file, hf-hub:ID, or a dataset's name"
    )
    findings.add_argument("--json", action="store_true")
    scoring = command(predict, "score files and folders with a trained model")
    scoring.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    scoring.add_argument("--method", required=True)
    scoring.add_argument("--protocol", help="default: the first that the method has run on")
    scoring.add_argument("--seed", type=int, default=0, help="default: 0")
    scoring.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    workspace = command(init, "make a workspace of your own")
    workspace.add_argument("folder", type=Path)
    workspace.add_argument("--data", metavar="SOURCE", help="your images, for the profile `own`")
    for subparser in (findings, workspace):
        subparser.add_argument("--format", help="default: told from the files")
        subparser.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="a reader's option"
        )
    command(stage, "a step of the DVC pipeline: the plan, or one method").add_argument("--method")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    try:
        with explained():
            args.action(args)
    except FlipbenchError as error:
        print(f"flipbench: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # As with `| head`. Python would flush the stream again at exit.
        sys.stdout = None
        return 141
    except KeyboardInterrupt:
        print("flipbench: interrupted; the same command resumes", file=sys.stderr)
        return 130
    return 0
