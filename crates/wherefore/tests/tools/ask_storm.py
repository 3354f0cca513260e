"""Prints what Storm makes of an export: `MODEL QUERY...` or `--galileo TREE`."""

import sys

import stormpy
import stormpy.dft


def main() -> None:
    if sys.argv[1] == "--galileo":
        print("result", stormpy.dft.load_dft_galileo_file(sys.argv[2]).nr_basic_elements())
        return
    program = stormpy.parse_prism_program(sys.argv[1], prism_compatibility=True)
    queries = stormpy.parse_properties(";".join(sys.argv[2:]), program)
    model = stormpy.build_model(program, queries)
    for query in queries:
        print("result", float(stormpy.model_checking(model, query)[model.initial_states[0]]))


if __name__ == "__main__":
    main()
