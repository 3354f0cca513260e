"""Promela models against Spin's `pan`, which is built with `gcc -O2` and its default reductions.

`models.py` has the commands. The named models are from BEEM, in their Promela form.
"""

import json
import math
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, Command, measure, run_once


@dataclass(frozen=True)
class Check:
    model: Path
    # Without one, it is assertions and end states.
    formula: str | None = None
    is_fair: bool = False


def anyone(label: str, processes: int) -> str:
    return "(" + " || ".join(f"P_{number}@{label}" for number in range(processes)) + ")"


# Each holds, on 1 to 10 million states. The last two need no cycle.
FORMULAS = [
    Check(Path("adding.6.pm"), "<> [] (c > 3)"),
    Check(Path("elevator.3.pm"), "[] (Person_0@in_elevator -> <> Person_0@out)"),
    Check(Path("lamport.7.pm"), f"[] <> {anyone('CS', 5)}"),
    Check(Path("leader_filters.7.pm"), f"<> {anyone('elected', 6)}"),
    Check(Path("at.3.pm"), "[] (P_0@CS -> <> !P_0@CS)", is_fair=True),
    Check(Path("at.4.pm"), "[] !(P_0@CS && P_1@CS)"),
    Check(Path("fischer.6.pm"), "[] (P_0@CS -> (P_0@CS W !P_1@CS))"),
]
# Each has over 15 million states.
LARGE = [
    Check(Path(f"{name}.pm"))
    for name in ("at.5", "brp.6", "cambridge.5", "leader_filters.7", "telephony.7")
]

MAX_DEPTH = 100_000_000
STACK = re.compile(r"(\btrail = \(Trail \*\) )emalloc\(")


def build_pan(check: Check) -> float:
    """Gives the seconds that it takes."""
    seconds = run_once(["spin", "-a", "m.pml"], [0]).seconds
    # pan clears its whole stack. With calloc it pays only for the part that it uses, as if the
    # depth had been known.
    source, count = STACK.subn(r"\1calloc(1, ", Path("pan.c").read_text())
    if not count:
        sys.exit("this pan allocates its stack in an unknown way")
    Path("pan.c").write_text(source)
    options = ["-DSAFETY", "-DNOCLAIM"] if check.formula is None else ["-DNFAIR=3"] * check.is_fair
    return seconds + run_once(["gcc", "-w", "-O2", *options, "-opan", "pan.c"], [0]).seconds


def pan_command(check: Check, states: int) -> Command:
    """Its table is sized to fit, as its users do. For safety it goes on past errors, as we do."""
    mode = "-E -A" if check.formula is None else "-a -f" if check.is_fair else "-a"
    slots = max(24, math.ceil(math.log2(states)))
    return ["sh", "-c", f"exec ./pan {mode} -n -w{slots} -m{MAX_DEPTH} > pan.txt"]


def compare(check: Check, least: int, seconds: float, runs: int) -> dict[str, float] | None:
    name, formula = check.model.name, f"\nltl f {{ {check.formula} }}\n" if check.formula else ""
    Path("m.pml").write_text(check.model.read_text() + formula)
    only = "f" if check.formula else "assertions,end-states"
    ours: Command = [BINARY, "check", "m.pml", "--only", only, *["--fair"] * check.is_fair]
    ours = [*ours, "--timeout", str(seconds), "--json", "report.json"]
    own = run_once(ours, [0, 1, 3])
    report = json.loads(Path("report.json").read_text())
    states, verdicts = report["statistics"]["states"], {it["verdict"] for it in report["results"]}
    if "unknown" in verdicts:
        print(f"{name:22}{states:10} states: not finished", flush=True)
        return None
    if check.formula and verdicts != {"holds"}:
        sys.exit(f"{name}: the formula does not hold")
    if states < least:
        return None
    build, pan = build_pan(check), pan_command(check, states)
    own, peer = measure(ours, pan, runs=runs) if runs > 1 else (own, run_once(pan, [0]))
    output = Path("pan.txt").read_text()
    stored = re.search(r"(\S+) states, stored", output)
    if not stored or "errors: 0" not in output or re.search("too small|not completed", output):
        print(f"{name}: pan does not finish, or finds an error", flush=True)
        return None
    row = {
        "time to pan": own.seconds / peer.seconds,
        "processor time": own.processor_seconds / peer.processor_seconds,
        "to all of Spin": own.seconds / (build + peer.seconds),
        "memory": own.megabytes / peer.megabytes,
    }
    ratios = ", ".join(f"{what} {ratio:.2f}" for what, ratio in row.items())
    sizes = f"{states:10} states (pan {stored[1]}){own.seconds:7.2f} s{own.megabytes:6.0f} MB"
    print(f"{name:22}{sizes}: {ratios}", flush=True)
    return row


def against_spin(checks: list[Check], least: int, seconds: float, runs: int) -> None:
    """Works in the current directory."""
    rows = [row for check in checks if (row := compare(check, least, seconds, runs))]
    for what in rows[0] if rows else []:
        column = [row[what] for row in rows]
        print(f"{what}: median {statistics.median(column):.2f}, worst {max(column):.2f}")
