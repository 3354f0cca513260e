"""Has Storm confirm a safety report: `MODEL REPORT`. The faults must be whole actions."""

import json
import math
import sys
from pathlib import Path

import stormpy


def probability(text: str, query: str) -> float:
    Path("restricted.sm").write_text(text)
    program = stormpy.parse_prism_program("restricted.sm", prism_compatibility=True)
    (parsed,) = stormpy.parse_properties(query, program)
    model = stormpy.build_model(program, [parsed])
    return float(stormpy.model_checking(model, parsed)[model.initial_states[0]])


def main() -> None:
    text, report = Path(sys.argv[1]).read_text(), json.loads(Path(sys.argv[2]).read_text())
    faults = [fault["name"] for fault in report["faults"]]
    minimal = [it for it in report["listed"] if "extends" not in it]
    cases = [{"faults": faults, "probability": report["probability"]}, *minimal]
    for case in cases:
        restricted, (chance,) = text, case["probability"]
        for fault in set(faults) - set(case["faults"]):
            restricted = restricted.replace(f"[{fault}]", f"[{fault}] false &")
        found = probability(restricted, f'P=? [ F<={chance["within"]} "{report["hazard"]}" ]')
        if not math.isclose(found, chance["value"], rel_tol=1e-5):
            sys.exit(f"Storm has {found} for {case}")
    print(len(cases), "figures agree")


if __name__ == "__main__":
    main()
