"""Times commands side by side, so that figures are ratios taken in one run."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("WHEREFORE", ROOT / "target" / "release" / "wherefore"))

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float


def run_once(command: Command, exit_codes: Sequence[int]) -> Cost:
    """Stops the benchmark if the command ends with another exit code."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in exit_codes:
        sys.exit(f"exit code {process.returncode}: {' '.join(map(str, command))}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(*commands: Command, runs: int = 5, exit_codes: Sequence[int] = (0, 1)) -> list[Cost]:
    """The median times and the peak memory of each command. They take turns, to share any noise."""
    rounds = [[run_once(command, exit_codes) for command in commands] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.processor_seconds for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]
