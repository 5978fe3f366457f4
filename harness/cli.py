"""The `flipbench` command. Each subcommand imports what it needs, so that listing stays quick."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence

from harness.config import Config, load_config, parse_yaml
from harness.errors import FlipbenchError
from harness.registry import registry


def run(config: Config, args: Namespace) -> None:
    from harness.running import runner
    from harness.running.data import Data
    from harness.running.selection import select

    data = Data(config)
    runner.run(select(config, data, args.profile, args.protocol, args.method, args.seed), data)
    report(config, args)


def pilot(config: Config, args: Namespace) -> None:
    from harness.running.data import Data
    from harness.running.pilot import pilot as run_pilot
    from harness.running.selection import select

    trial = {}
    for assignment in args.set:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise FlipbenchError(f"--set got '{assignment}'; write NAME=VALUE, such as lr=1e-3")
        trial[name.strip()] = parse_yaml(value)
    data = Data(config)
    rows = select(config, data, args.profile, args.protocol, args.method, args.seed or [0])
    run_pilot(rows, data, trial)


def report(config: Config, args: Namespace) -> None:
    from harness.reporting.report import report as write_report

    text, paths = write_report(config, args.profile)
    if not args.quiet:
        print(text)
    print("Table 1 with its notes, and every metric:", *paths, sep="\n  ")


def methods(config: Config, args: Namespace) -> None:
    from tabulate import tabulate

    columns = ("name", "title", "role", "fidelity", "citation")
    listing = [
        {column: getattr(method, column) for column in columns} | {"class": method.class_path}
        for method in registry(config)
    ]
    if args.json:
        print(json.dumps(listing, indent=2))
    else:
        print(tabulate([[line[column] for column in columns[:4]] for line in listing], columns[:4]))


def stage(config: Config, args: Namespace) -> None:
    from harness.running import stages

    if args.method:
        stages.train(config, args.profile, args.method)
    else:
        stages.plan(config, args.profile)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="flipbench", description="Does a detector see the forgery, or only the content?"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable[[Config, Namespace], None], summary: str) -> ArgumentParser:
        subparser = commands.add_parser(action.__name__, help=summary, description=summary)
        subparser.set_defaults(action=action, quiet=False)
        if action is not methods:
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

    add_selection(command(run, "compute the missing cells, then report"))
    command(report, "write the tables from stored predictions").add_argument(
        "--quiet", action="store_true", help="print only the files' names"
    )
    command(methods, "list the registry").add_argument("--json", action="store_true")
    trial = command(pilot, "try settings on validation data alone (seed 0 by default)")
    add_selection(trial, method_required=True)
    trial.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    command(stage, "a step of the DVC pipeline: the plan, or one method").add_argument("--method")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    try:
        args.action(load_config(), args)
    except FlipbenchError as error:
        print(f"flipbench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("flipbench: interrupted; the same command resumes", file=sys.stderr)
        return 130
    return 0
