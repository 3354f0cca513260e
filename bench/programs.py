"""C programs: the largest size of each example family that is proved within a time limit.

The baseline is `--engine bounded`, which unrolls the program and hands it whole to Z3.
"""

import argparse
import json
import tempfile
from pathlib import Path

from harness import BINARY, ROOT, Cost, run_once

FAMILIES = [
    "string_copy",
    "gray_code",
    "partition",
    "bubble_sort",
    "selection_sort",
    "bellman_ford",
]
ENGINES = {"all engines": [], "cegar": ["--engine", "cegar"], "baseline": ["--engine", "bounded"]}
SIZES = [2, 3, 4, 6, 8, 12, 20, 50, 100, 300, 1000, 10_000, 1_000_000]


def attempt(family: str, size: int, options: list[str]) -> Cost | None:
    """The cost of proving all assertions, bounds, overflows and divisions, if that succeeds."""
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory) / "report.json"
        program = ROOT / "examples" / "programs" / f"{family}.c"
        arguments = [f"-DN={size}", "--memory", "2G", *options]
        cost = run_once([BINARY, "check", program, "--json", report, *arguments], (0, 3))
        return cost if json.loads(report.read_text())["verdict"] == "holds" else None


def largest(family: str, options: list[str], largest_first: bool) -> str:
    if largest_first and (cost := attempt(family, SIZES[-1], options)):
        return described(SIZES[-1], cost)
    best = "none"
    for size in SIZES:
        if not (cost := attempt(family, size, options)):
            break
        best = described(size, cost)
    return best


def described(size: int, cost: Cost) -> str:
    return f"{size:,} ({cost.seconds:.1f} s, {cost.megabytes:.0f} MB)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--timeout", default="60", help="seconds for each attempt")
    arguments = parser.parse_args()
    print(f"| Family | {' | '.join(ENGINES)} |\n|{'---|' * (len(ENGINES) + 1)}")
    for family in arguments.families:
        cells = [
            largest(family, [*options, "--timeout", arguments.timeout], largest_first=not options)
            for options in ENGINES.values()
        ]
        print(f"| `{family}.c` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
