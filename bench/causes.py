"""Causes: against the plain probability of the hazard, and against listing traces.

The embedded control system is `embedded.sm` of the PRISM benchmark suite. Needs `stormpy`.
"""

import argparse
import sys
import time
from pathlib import Path

import stormpy
from harness import BINARY, ROOT, Command, measure

ODOMETER = ROOT / "examples" / "causes" / "odometer.sm"
STORM = """
import stormpy, sys
program = stormpy.parse_prism_program(sys.argv[1], prism_compatibility=True)
program = stormpy.instantiate_constants(program, "MAX_COUNT=5")[0]
queries = stormpy.parse_properties('P=? [F<=10 "down"]; P=? [F<=3600 "down"]', program)
model = stormpy.build_model(program, queries)
for query in queries:
    print(stormpy.model_checking(model, query)[model.initial_states[0]])
"""
# The size of the largest minimal cause of the embedded system.
LONGEST = 10


def list_traces(embedded: Path) -> tuple[int, float]:
    """Lists every run that a minimal cause could come from.

    This is the least that a method which lists traces must do: it finds no cause and no
    probability. It is written in Python, so the count of traces says more than the time.
    """
    program = stormpy.parse_prism_program(str(embedded), prism_compatibility=True)
    program = stormpy.instantiate_constants(program, "MAX_COUNT=5")[0]
    model = stormpy.build_model(program)
    is_down = model.labeling.get_states("down")
    rows = [[entry.column for entry in model.transition_matrix.get_row(s)] for s in model.states]
    started, count = time.perf_counter(), 0
    pending = [(model.initial_states[0], 0)]
    while pending:
        state, length = pending.pop()
        count += 1
        if length < LONGEST and not is_down.get(state):
            pending.extend((target, length + 1) for target in rows[state])
    return count, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embedded", type=Path)
    embedded = parser.parse_args().embedded
    explain: Command = [BINARY, "explain", embedded, "--const=MAX_COUNT=5", "--hazard=down"]
    ours, storm = measure([*explain, "--within=10,3600"], [sys.executable, "-c", STORM, embedded])
    print(f"embedded: {ours.seconds:.2f} s, {ours.megabytes:.0f} MB")
    print(f"  {ours.seconds / storm.seconds:.2f} x stormpy ({storm.seconds:.2f} s)")
    count, seconds = list_traces(embedded)
    print(f"  listing {count} runs takes {seconds:.2f} s, {seconds / ours.seconds:.2f} x as long")
    for within in (10, 1000):
        ours, check = measure(
            [BINARY, "explain", ODOMETER, "--hazard=wrong_speed", f"--within={within}"],
            [BINARY, "check", ODOMETER, f'--property=P=? [ F<={within} "wrong_speed" ]'],
            runs=3,
        )
        print(f"odometer within {within}: {ours.seconds:.2f} s, {ours.megabytes:.0f} MB")
        print(f"  {ours.seconds / check.seconds:.1f} x check ({check.seconds:.2f} s)")


if __name__ == "__main__":
    main()
