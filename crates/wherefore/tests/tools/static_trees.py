"""Random Open-PSA trees, against SCRAM. Arguments: the binary, the first seed and the end."""

import itertools
import json
import math
import random
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

TIME = "<system-mission-time/>"


def floats(*values: float) -> str:
    return "".join(f'<float value="{value}"/>' for value in values)


def law(rng: random.Random) -> str:
    rate, chance = rng.uniform(1e-4, 1e-2), rng.uniform(0.01, 0.6)
    tests = (rng.uniform(10, 60), rng.uniform(0, 30))
    name, operands = rng.choice(
        [
            ("mul", floats(chance, 0.5)),
            ("uniform-deviate", floats(chance / 2, chance)),
            ("exponential", floats(rate) + TIME),
            ("GLM", floats(chance, rate, 0.05) + TIME),
            ("Weibull", floats(1 / rate, rng.uniform(0.5, 2), 10) + TIME),
            ("periodic-test", floats(rate, *tests) + TIME),
            ("periodic-test", floats(rate, 0.2, *tests) + TIME),
        ]
    )
    return f"<{name}>{operands}</{name}>"


def group(rng: random.Random, members: list[str]) -> str:
    count = len(members)
    model = rng.choice(["beta-factor", "MGL", "alpha-factor", "phi-factor"])
    first = {"beta-factor": count, "MGL": 2}.get(model, 1)
    factors = [rng.randint(1, 20) / 100 for _ in range(first, count + 1)]
    if first == 1:
        factors[0] = round(1 - sum(factors[1:]), 2)
    levels = "".join(
        f'<factor level="{level}">{floats(factor)}</factor>'
        for level, factor in enumerate(factors, first)
    )
    return (
        f'<define-CCF-group name="group" model="{model}"><members>{"".join(members)}</members>'
        f"<distribution>{floats(0.2)}</distribution><factors>{levels}</factors></define-CCF-group>"
    )


def tree(rng: random.Random, is_coherent: bool, has_votes: bool) -> str:
    """SCRAM 0.16 miscounts some nested votes (seed 59), so it gets each as an OR of pairs."""
    count, shared = rng.randint(4, 9), rng.choice([0, 2, 3, 4])
    pool = [f'<basic-event name="e{at}"/>' for at in range(count)]
    data = [
        f'<define-basic-event name="e{at}">{law(rng)}</define-basic-event>'
        for at in range(shared, count)
    ]
    parts = [group(rng, pool[:shared])] if shared else []
    unused: list[str] = []
    last = rng.randint(1, 6)
    for at in range(last + 1):
        negating = [] if is_coherent or at == last else ["not", "xor", "nand", "nor"]
        kind = rng.choice(["and", "or", "atleast", *negating])
        inputs = rng.sample(pool, {"not": 1, "xor": 2}.get(kind, rng.randint(3, 4)))
        if at == last:
            inputs = list(dict.fromkeys(inputs + unused))
        operands = inputs
        if kind == "atleast" and not has_votes:
            kind, operands = "or", []
            for pair in itertools.combinations(inputs, 2):
                name = f"pair{len(parts)}"
                parts.append(f'<define-gate name="{name}"><and>{"".join(pair)}</and></define-gate>')
                operands.append(f'<gate name="{name}"/>')
        least = ' min="2"' * (kind == "atleast")
        formula = f"<{kind}{least}>{''.join(operands)}</{kind}>"
        parts.append(f'<define-gate name="g{at}">{formula}</define-gate>')
        pool.append(f'<gate name="g{at}"/>')
        unused = [gate for gate in unused if gate not in inputs] + pool[-1:]
    return (
        f'<opsa-mef><define-fault-tree name="t">{"".join(parts)}</define-fault-tree>'
        f"<model-data>{''.join(data)}</model-data></opsa-mef>"
    ).replace("><", ">\n<")


def output(command: str, *more: str) -> str:
    done = subprocess.run([*more, *command.split()], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main() -> None:
    binary, compared = sys.argv[1], 0
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        is_coherent = seed % 3 > 0
        Path("tree.xml").write_text(tree(random.Random(seed), is_coherent, has_votes=True))
        Path("peer.xml").write_text(tree(random.Random(seed), is_coherent, has_votes=False))
        peer = output("scram --bdd --probability true --ccf true --mission-time 100 peer.xml")
        products = ElementTree.fromstring(peer).find(".//sum-of-products")
        assert products is not None
        limits = "--timeout 60 --memory 1G --json -"
        own = json.loads(output(f"explain tree.xml --within 100 --mef back.xml {limits}", binary))
        figures = own["probability"][0]["value"], float(products.attrib["probability"])
        assert math.isclose(*figures, rel_tol=2e-5, abs_tol=1e-12), (seed, figures)
        if is_coherent:
            counts = [int(count) for count in products.attrib["distribution"].split()]
            assert own["cut_set_counts"] == counts, (seed, own["cut_set_counts"], counts)
            back = json.loads(output(f"explain back.xml {limits}", binary))
            assert back["cut_set_counts"] == counts, (seed, back["cut_set_counts"], counts)
        compared += 1
    print(f"{compared} trees agree")


main()
