"""Safety analysis: fault trees against SCRAM, growth with the faults, and the biased simulation."""

import argparse
import contextlib
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import BINARY, Command, run_once

LIMITS = ["--timeout", "300", "--memory", "4G"]


def explain(model: Path, *options: str) -> Command:
    return [BINARY, "explain", model, "--hazard", "top", "--faults", "*_fails", *options, *LIMITS]


def against_scram(directory: Path, seconds: int) -> None:
    """SCRAM writes its cut sets, up to its default order of 20. Wherefore analyses all."""
    own_sum, peer_sum, ratios = 0.0, 0.0, []
    for tree in sorted(directory.glob("*.xml")):
        own = run_once(explain(tree.with_suffix(".sm"), "--within", "1"), [0]).seconds
        script = 'ulimit -v 4000000; timeout "$1" scram --bdd --probability true -o /dev/null "$2"'
        try:
            peer = run_once(["sh", "-c", script, "scram", str(seconds), tree], [0]).seconds
        except SystemExit:
            print(f"{tree.stem:10}{own:7.2f} s, and SCRAM does not finish", flush=True)
            continue
        own_sum, peer_sum = own_sum + own, peer_sum + peer
        ratios.append(own / peer)
        print(f"{tree.stem:10}{own:7.2f} s, {own / peer:.2f} x SCRAM", flush=True)
    if not ratios:
        sys.exit("SCRAM has finished no tree")
    print(f"{len(ratios)} trees: {own_sum:.2f} s, {own_sum / peer_sum:.3f} x SCRAM")
    print(f"median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}")


def plant(sections: int) -> str:
    """Each section has ten faults: a supply, a vote of three, a spare, and a watched controller.

    A crew serves four sections, and each vote takes its power from three sections.
    """
    rng, lines, lost = random.Random(sections), ["ctmc"], []

    def unit(name: str, crew: int | None, guard: str = "true") -> None:
        lines.append(f"module m_{name} {name} : [0..2];")
        lines.append(
            f"[{name}_fails] {name}=0 & {guard} -> {rng.uniform(1e-5, 9e-5)} : ({name}'=1);"
        )
        if crew is None:
            lines.append(f"[{name}_tested] {name}=1 -> 0.004 : ({name}'=0);")
        else:
            crews.setdefault(crew, []).append(f"{name}<2")
            lines.append(f"[{name}_attended] {name}=1 & free{crew} -> 2 : ({name}'=2);")
            lines.append(f"[{name}_repaired] {name}=2 -> 0.2 : ({name}'=0);")
        lines.append("endmodule")

    crews: dict[int, list[str]] = {}
    for at in range(sections):
        for name in ("grid", "a", "b", "c", "main", "cpu"):
            unit(f"{name}{at}", at // 4)
        for name in ("cell", "switch", "watch"):
            unit(f"{name}{at}", None)
        unit(f"spare{at}", at // 4, f"on{at}")
        lines.append(
            f"module m_on{at} on{at} : bool;"
            f" [over{at}] !on{at} & main{at}>0 & switch{at}=0 -> 60 : (on{at}'=true);"
            f" [back{at}] on{at} & main{at}=0 -> 60 : (on{at}'=false); endmodule"
        )
        lines.append(f"formula dark{at} = grid{at}>0 & cell{at}>0;")
        supplies = (at, (at + 1) % sections, (at + 2) % sections)
        vote = "+".join(
            f"({name}{at}>0 | dark{supply} ? 1 : 0)"
            for name, supply in zip("abc", supplies, strict=True)
        )
        lines.append(
            f"formula lost{at} = {vote} >= 2 | cpu{at}>0 & watch{at}>0"
            f" | main{at}>0 & (on{at} ? spare{at}>0 : switch{at}>0);"
        )
        lost.append(f"lost{at}")
    lines += [f"formula free{crew} = {'&'.join(parts)};" for crew, parts in crews.items()]
    return "\n".join([*lines, f'label "top" = {"|".join(lost)};'])


def logged(command: Command, first: str, last: str) -> tuple[float, dict[str, Any]]:
    """The seconds from one line of the log to the last of another, and the report."""
    done = subprocess.run(
        [*command, "-vv", "--json", "-"], capture_output=True, text=True, check=True
    )
    times = [
        [float(time) for time in re.findall(rf"([\d.]+)s .*: {words}", done.stderr)]
        for words in (first, last)
    ]
    return times[1][-1] - times[0][0], json.loads(done.stdout)


def growth(runs: int) -> None:
    before = None
    for sections in (3, 30, 300):
        Path("plant.sm").write_text(plant(sections))
        command = explain(Path("plant.sm"), "--max-causes", "1")
        each = [logged(command, "looking for cut sets", "found the cut sets") for _ in range(runs)]
        seconds = statistics.median(seconds for seconds, _ in each)
        ratio = f", {seconds / before:.1f} x" if before else ""
        print(f"{10 * sections} faults: {each[0][1]['cut_set_counts']} in {seconds:.4f} s{ratio}")
        before = seconds


def simulation(model: Path, mission: str) -> None:
    """The biased one also pays for the cut sets and its scripts.

    The plain one stops at 5%. Its time grows with the square of the accuracy, and is scaled so.
    """
    times = []
    for engine, first, accuracy in (
        ("simulation", "looking for cut sets", 0.01),
        ("plain-simulation", "found the cut sets", 0.05),
    ):
        options = ["--within", mission, "--engine", engine, "--accuracy", str(accuracy)]
        seconds, report = logged(explain(model, *options), first, "simulated")
        [chance] = report["probability"]
        reached = (chance["interval"][1] - chance["interval"][0]) / 2 / chance["value"]
        print(f"{engine}: {reached:.2%} in {seconds:.2f} s, {report['probability_method']}")
        times.append(seconds * (reached / 0.01) ** 2)
    print(
        f"to 1%: {times[0]:.1f} s and {times[1]:.1f} s, {times[0] / times[1]:.3f} x the plain one"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    scram = commands.add_parser("scram", help="trees that are there as .xml and as .sm")
    scram.add_argument("directory", type=Path)
    scram.add_argument("--seconds", type=int, default=20, help="skip what SCRAM takes longer for")
    commands.add_parser("growth", help="the time for the cut sets of generated plants")
    simulated = commands.add_parser("simulation", help="the time to 1%% at 95%%")
    simulated.add_argument("model", type=Path, help="with the label `top` and faults `*_fails`")
    simulated.add_argument("mission")
    arguments = parser.parse_args()
    if arguments.command == "scram":
        against_scram(arguments.directory, arguments.seconds)
    elif arguments.command == "simulation":
        simulation(arguments.model, arguments.mission)
    else:
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            growth(runs=5)


if __name__ == "__main__":
    main()
