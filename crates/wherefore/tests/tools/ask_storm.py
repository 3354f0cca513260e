"""Prints what Storm makes of an export: `MODEL QUERY...` or `--galileo TREE [QUERY]`."""

import sys

import stormpy
import stormpy.dft


def main() -> None:
    if sys.argv[1] == "--galileo":
        if sys.argv[3:]:
            tree = stormpy.dft.load_dft_galileo_file(sys.argv[2])
            print("result", stormpy.dft.analyze_dft(tree, stormpy.parse_properties(sys.argv[3]))[0])
        else:
            tree = stormpy.dft.load_dft_galileo_file[stormpy.RationalFunction](sys.argv[2])
            print("result", tree.nr_basic_elements())
        return
    program = stormpy.parse_prism_program(sys.argv[1], prism_compatibility=True)
    queries = stormpy.parse_properties(";".join(sys.argv[2:]), program)
    model = stormpy.build_model(program, queries)
    for query in queries:
        print("result", float(stormpy.model_checking(model, query)[model.initial_states[0]]))


if __name__ == "__main__":
    main()
