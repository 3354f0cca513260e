"""Answers one query with Storm, and prints its states, transitions, value and seconds as JSON.

Usage: storm.py MODEL CONSTANTS QUERY. The seconds are for building and checking alone.
"""

import json
import sys
import time

import stormpy


def main() -> None:
    path, constants, query = sys.argv[1:]
    program = stormpy.parse_prism_program(path, prism_compatibility=True)
    parsed = stormpy.parse_property(query, program)
    program, (parsed,) = stormpy.instantiate_constants(program, constants, parsed)
    # Given just one formula, Storm would stop exploring at its goal.
    options = stormpy.BuilderOptions([parsed.get_raw_formula(), parsed.get_raw_formula()])
    started = time.perf_counter()
    model = stormpy.build_model(program, options=options)
    result = stormpy.model_checking(model, parsed, only_initial_states=True)
    seconds = time.perf_counter() - started
    reduce = min if query.startswith("filter(min") else max
    value = reduce(float(result[state]) for state in model.initial_states)
    size = {"states": model.nr_states, "transitions": model.nr_transitions}
    print(json.dumps(size | {"value": value, "seconds": seconds}))


if __name__ == "__main__":
    main()
