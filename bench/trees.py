"""Dynamic fault trees against Storm, with its modularisation and without its symmetry reduction.

Wherefore's time is for the whole of `explain`, and also up to the figure, which is all that Storm
gives. Storm's leaves out the start of Python.
"""

import argparse
import json
import math
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY

MEMORY = 6 << 30


@dataclass(frozen=True)
class Times:
    figure: float
    whole: float
    storm: float | None


def solve_with_storm(tree: Path, mission: str) -> None:
    import stormpy.dft

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    started, settings = time.perf_counter(), stormpy.dft.DftEnvironment()
    settings.model_builder_environment.use_symmetry_reduction = False
    settings.analysis_environment.use_modularisation = True
    model = stormpy.dft.prepare_for_analysis(stormpy.dft.load_dft_galileo_file(str(tree)))
    query = stormpy.parse_properties(f'Pmax=? [F<={mission} "failed"]')
    [value] = stormpy.dft.analyze_dft(model, query, environment=settings)
    print(json.dumps([value, time.perf_counter() - started]))


def compare(tree: Path, mission: str, seconds: int) -> Times:
    line = f"--within {mission} --timeout 30 --memory 4G -vv --json -"
    done = subprocess.run(
        [BINARY, "explain", tree, *line.split()], capture_output=True, text=True, check=True
    )
    report = json.loads(done.stdout)
    value, whole = report["probability"][0]["value"], report["statistics"]["seconds"]
    figure = float(re.findall(r"([\d.]+)s .*: looking for cut sets", done.stderr)[0])
    own = f"{tree.name:26}{value:11.6g} in {figure:6.3f} s, all in {whole:6.3f} s"
    try:
        storm = [sys.executable, __file__, "storm", str(tree), mission]
        output = subprocess.run(storm, capture_output=True, check=True, timeout=seconds).stdout
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        why = "refuses it or fails" if hasattr(error, "returncode") else "is out of time"
        print(f"{own}; Storm {why}", flush=True)
        return Times(figure, whole, None)
    expected, peer = json.loads(output.splitlines()[-1])
    other = "" if math.isclose(value, expected, rel_tol=1e-4) else f", and has {expected}"
    print(f"{own}; Storm {peer:.3f} s{other}", flush=True)
    return Times(figure, whole, peer)


def shared_supplies(units: int) -> str:
    """Each unit is a vote of two pumps, with one spare. Two supplies feed a pump of every unit."""
    lines = ['toplevel "plant"', '"plant" or ' + " ".join(f'"unit{at}"' for at in range(units))]
    for at in range(units):
        lines += [f'"unit{at}" and "left{at}" "right{at}"', f'"spare{at}" lambda=0.2 dorm=0.1']
        for side in ("left", "right"):
            lines += [f'"{side}{at}" wsp "{side}_pump{at}" "spare{at}"']
            lines += [f'"{side}_pump{at}" lambda={0.1 + at / 100} dorm=0']
    for side in ("left", "right"):
        pumps = " ".join(f'"{side}_pump{at}"' for at in range(units))
        lines += [
            f'"{side}_loss" fdep "{side}_supply" {pumps}',
            f'"{side}_supply" lambda=0.05 dorm=0',
        ]
    return "".join(f"{line};\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="Storm's time for a tree")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("trees").add_argument("trees", nargs="+", metavar="FILE:MISSION")
    commands.add_parser("family", help="generated plants with shared supplies")
    storm = commands.add_parser("storm", help="only Storm, on one tree")
    storm.add_argument("tree", type=Path)
    storm.add_argument("mission")
    arguments = parser.parse_args()
    if arguments.command == "storm":
        solve_with_storm(arguments.tree, arguments.mission)
    elif arguments.command == "family":
        with tempfile.TemporaryDirectory() as directory:
            for units in (4, 8, 16, 64):
                tree = Path(directory) / f"units{units}.dft"
                tree.write_text(shared_supplies(units))
                compare(tree, "1", arguments.seconds)
    else:
        pairs = [text.rsplit(":", 1) for text in arguments.trees]
        rows = [compare(Path(name), mission, arguments.seconds) for name, mission in pairs]
        both = [row for row in rows if row.storm is not None]
        peer = sum(row.storm or 0 for row in both)
        figure, whole = sum(row.figure for row in both), sum(row.whole for row in both)
        print(f"{len(both)} trees: the figure in {figure:.2f} s, {figure / peer:.2f} x Storm")
        print(f"all in {whole:.2f} s, {whole / peer:.2f} x Storm")


if __name__ == "__main__":
    main()
