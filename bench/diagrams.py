"""Counts the states of PRISM models that are too large to list, against Storm's decision diagrams.

Storm needs `pip install 'stormpy>=2'`. Its time is for building the model alone, and Wherefore's
for the whole check of deadlocks.
"""

import argparse
import csv
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from harness import BINARY, Command


def build_with_storm(model: str, constants: str) -> None:
    import stormpy

    program = stormpy.parse_prism_program(model, prism_compatibility=True)
    program, _ = stormpy.instantiate_constants(program, constants)
    started = time.perf_counter()
    built = stormpy.build_symbolic_model(program)
    seconds = time.perf_counter() - started
    size = {"states": built.nr_states, "transitions": built.nr_transitions}
    print(json.dumps(size | {"seconds": seconds}))


def answer(command: Command, seconds: float) -> dict[str, Any]:
    done = subprocess.run(command, capture_output=True, check=True, timeout=seconds + 5)
    found: dict[str, Any] = json.loads(done.stdout[done.stdout.index(b"{") :])
    return found


def compare(table: Path, models: Path, seconds: float) -> None:
    with table.open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    own_total, peer_total = 0.0, 0.0
    for row in rows:
        model, options = models / row["input"], row["options"].split()
        constants = options[-1] if options else ""
        peer = answer([sys.executable, __file__, "storm", model, constants], seconds)
        limits = ["--timeout", str(seconds), "--memory", "4G"]
        started = time.perf_counter()
        report = answer([BINARY, "check", model, *options, *limits, "--json", "-"], seconds)
        taken = time.perf_counter() - started
        own = report["statistics"]
        others = [name for name in ("states", "transitions") if own.get(name) != peer[name]]
        print(
            f"{model.name:14}{constants:6}{own['states']:14,} states{taken:7.2f} s, "
            f"Storm {peer['seconds']:6.2f} s" + "".join(f", other {name}" for name in others),
            flush=True,
        )
        own_total, peer_total = own_total + taken, peer_total + peer["seconds"]
    print(f"all: {own_total:.1f} s, {own_total / peer_total:.2f} x Storm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    both = commands.add_parser("compare", help="both tools on each model of a table")
    both.add_argument("table", type=Path, help="tab-separated: input, options (--const or none)")
    both.add_argument("models", type=Path, help="the directory that the inputs are relative to")
    both.add_argument("--seconds", type=float, default=120, help="the limit of one run")
    storm = commands.add_parser("storm", help="Storm alone on one model")
    storm.add_argument("model")
    storm.add_argument("constants")
    arguments = parser.parse_args()
    if arguments.command == "storm":
        build_with_storm(arguments.model, arguments.constants)
    else:
        compare(arguments.table, arguments.models, arguments.seconds)


if __name__ == "__main__":
    main()
