"""C programs of fixed sizes: all engines against CBMC, which is given the right bound.

TASKS is a table with tabs and a header, whose paths start from the working directory. Its columns
are `input`, `options` (`--link`, `-I`, `-D`, `--allocation-succeeds`), `expected` (`holds` or
`violated`) and `unwind`, the least bound at which CBMC's unwinding assertions hold.
"""

import argparse
import csv
import resource
import subprocess
import sys
import time
from pathlib import Path

from harness import BINARY, Command

MEMORY = 3 << 30
CBMC_CHECKS = ["--signed-overflow-check", "--no-pointer-primitive-check", "--drop-unused-functions"]


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def timed(command: Command, answers: dict[int, str], timeout: float | None) -> tuple[str, float]:
    """The answer and the seconds. Without a timeout, the command keeps its own limits."""
    started = time.perf_counter()
    try:
        limit = limit_memory if timeout else None
        done = subprocess.run(command, capture_output=True, timeout=timeout, preexec_fn=limit)
        answer = answers.get(done.returncode, "unknown")
    except subprocess.TimeoutExpired:
        answer = "unknown"
    return answer, time.perf_counter() - started


def for_cbmc(options: list[str]) -> list[str]:
    spellings = {"--allocation-succeeds": "--no-malloc-may-fail"}
    return [spellings.get(word, word) for word in options if word != "--link"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--cbmc", default="cbmc")
    parser.add_argument("--timeout", type=float, default=30)
    arguments = parser.parse_args()
    limits = ["--timeout", str(arguments.timeout), "--memory", str(MEMORY)]
    right, seconds, shared = [0, 0], [0.0, 0.0], 0
    with arguments.tasks.open() as table:
        for task in csv.DictReader(table, delimiter="\t"):
            words = [task["input"], *task["options"].split()]
            peer = [arguments.cbmc, *for_cbmc(words), "--unwind", task["unwind"], *CBMC_CHECKS]
            results = [
                timed([BINARY, "check", *words, *limits], {0: "holds", 1: "violated"}, None),
                timed(peer, {0: "holds", 10: "violated"}, arguments.timeout),
            ]
            cells = [f"{answer} {spent:.2f} s" for answer, spent in results]
            print(task["input"], *cells, sep="\t", flush=True)
            are_right = [answer == task["expected"] for answer, _ in results]
            right = [count + it for count, it in zip(right, are_right, strict=True)]
            if all(are_right):
                shared += 1
                seconds = [total + it[1] for total, it in zip(seconds, results, strict=True)]
    print(f"Right: Wherefore {right[0]}, CBMC {right[1]}")
    print(f"On the {shared} that both decide: {seconds[0]:.1f} s against {seconds[1]:.1f} s")
    if seconds[0] > seconds[1]:
        sys.exit("slower than CBMC")


if __name__ == "__main__":
    main()
