"""Wide controllers: each formula against ABC's `pdr` on the circuit that Wherefore exports for it.

The table has the columns `input`, `options`, `id` and `expected`, separated by tabs. Its paths are
relative to the directory. Times are of the processor, and making the export is charged to neither.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, Command

MEMORY = 3 << 30


@dataclass(frozen=True)
class Formula:
    input: str
    options: str
    id: str
    expected: str

    def command(self, seconds: int) -> list[str | Path]:
        limits = ["--timeout", str(seconds), "--memory", str(MEMORY)]
        return [BINARY, "check", self.input, *self.options.split(), "--only", self.id, *limits]


@dataclass(frozen=True)
class Answer:
    verdict: str
    seconds: float


def timed(command: Command, caps_memory: bool) -> tuple[str, float]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        if caps_memory:
            resource.prlimit(process.pid, resource.RLIMIT_AS, (MEMORY, MEMORY))
        text = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return text, usage.ru_utime + usage.ru_stime


def ours(formula: Formula, seconds: int) -> Answer:
    text, spent = timed([*formula.command(seconds), "--json", "-"], caps_memory=False)
    return Answer(json.loads(text)["verdict"], spent)


def abc(formula: Formula, seconds: int) -> Answer:
    with tempfile.TemporaryDirectory() as scratch:
        circuit = Path(scratch) / "step.aig"
        export = [*formula.command(seconds), "--export-aiger", circuit]
        # The file is written whole before the check starts.
        with subprocess.Popen(export, stdout=subprocess.DEVNULL) as process:
            while not circuit.exists() and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        pdr = ["timeout", str(seconds), "berkeley-abc", "-c", f"read {circuit}; pdr"]
        text, spent = timed(pdr, caps_memory=True)
    if "Property proved" in text:
        return Answer("holds", spent)
    return Answer("violated" if "was asserted in frame" in text else "unknown", spent)


def compare(formula: Formula, seconds: int) -> tuple[Answer, Answer]:
    own, peer = ours(formula, seconds), abc(formula, seconds)
    cells = "".join(f"{it.verdict:>10}{it.seconds:7.2f} s" for it in (own, peer))
    print(f"{formula.input:30}{formula.id:8}{cells}", flush=True)
    if {own.verdict, peer.verdict} - {"unknown", formula.expected}:
        sys.exit(f"{formula.input}: {formula.id} is {formula.expected}")
    return own, peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--timeout", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    with arguments.table.open(newline="") as table:
        rows = csv.DictReader(table, delimiter="\t")
        formulas = [Formula(it["input"], it["options"], it["id"], it["expected"]) for it in rows]
    os.chdir(arguments.directory)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        pairs = list(pool.map(lambda formula: compare(formula, arguments.timeout), formulas))
    decided = [sum(pair[side].verdict != "unknown" for pair in pairs) for side in (0, 1)]
    both = [pair for pair in pairs if all(answer.verdict != "unknown" for answer in pair)]
    own, peer = (sum(pair[side].seconds for pair in both) for side in (0, 1))
    print(f"decided: {decided[0]} of {len(pairs)}, and by ABC {decided[1]}")
    print(f"the {len(both)} that both decide: {own:.1f} s, {own / peer:.2f} x ABC")


if __name__ == "__main__":
    main()
