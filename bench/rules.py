"""Rule systems: the RERS problems against a C compiler's front end, and growth with size.

The RERS directory has one directory for each year and track, such as `2012` or `2019-ltl`, and in
each of those one for each problem, with its C file and its property file.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import BINARY, Command, Cost, measure

MEGABYTE = 1 << 20


def check_command(program: Path) -> Command:
    command: list[str | Path] = [BINARY, "check", program]
    for path in sorted(program.parent.glob("*.txt")):
        if "mapping" in path.name:
            command += ["--alphabet", path]
        elif "solution" not in path.name:
            command += ["--properties", path]
    return command


def against_gcc(programs: list[Path]) -> list[tuple[Cost, Cost]]:
    costs = []
    for program in programs:
        ours, gcc = measure(check_command(program), ["gcc", "-w", "-fsyntax-only", program])
        name = f"{program.parent.parent.name}/{program.name}"
        print(f"{name:40}{ours.seconds:7.3f} s{ours.seconds / gcc.seconds:6.1f} x gcc")
        costs.append((ours, gcc))
    return costs


def challenge(directory: Path) -> None:
    programs = sorted(directory.glob("*/Problem*/*.c"))
    first = against_gcc([path for path in programs if path.parent.parent.name == "2012"])
    later = against_gcc([path for path in programs if path.parent.parent.name != "2012"])
    ours, gcc = (sum(pair[side].seconds for pair in first) for side in (0, 1))
    peak = max(pair[0].megabytes for pair in first)
    print(f"2012: {ours:.2f} s, {ours / gcc:.2f} x gcc, at most {peak:.0f} MB")
    ratios = [pair[0].seconds / pair[1].seconds for pair in later]
    print(f"later years: median {statistics.median(ratios):.2f} x gcc, worst {max(ratios):.1f} x")


def scale() -> None:
    """The number of states grows with the size, so that the larger system also does more."""
    with tempfile.TemporaryDirectory() as scratch:
        commands: list[Command] = []
        for megabytes in (10, 100):
            program = Path(scratch) / f"size{megabytes}.c"
            features = ["--arithmetic", "--hierarchy", "--arrays", "--counters=3", "--errors=100"]
            size = [f"--size={megabytes * MEGABYTE}", f"--states={megabytes * 100}"]
            subprocess.run([BINARY, "generate", program, *features, *size], check=True)
            properties = Path(scratch) / f"size{megabytes}-properties.txt"
            commands.append([BINARY, "check", program, "--properties", properties])
        small, large = measure(*commands, runs=3)
    print(f"10 MB: {small.seconds:.2f} s, {small.megabytes:.0f} MB")
    print(f"100 MB: {large.seconds:.2f} s, {large.megabytes:.0f} MB")
    print(f"growth: {large.seconds / small.seconds:.1f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rers", nargs="?", type=Path, help="without it, only growth is measured")
    directory = parser.parse_args().rers
    if directory:
        challenge(directory)
    else:
        scale()


if __name__ == "__main__":
    main()
