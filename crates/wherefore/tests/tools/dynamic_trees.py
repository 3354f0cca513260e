"""Random Galileo trees, against Storm and against a simulator of the gates.

Arguments: the binary, the first seed and the end. Storm has no repair, so a third of the trees
are only simulated.
"""

import json
import math
import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import stormpy
import stormpy.dft

RUNS = 1500


@dataclass
class Event:
    rate: float
    dormancy: float
    phases: int
    repair: float


@dataclass
class Tree:
    events: dict[str, Event] = field(default_factory=dict)
    # Inputs come before their gates, and the last gate is the top.
    gates: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    # A chance, a trigger and its dependents.
    dependencies: list[tuple[float, str, list[str]]] = field(default_factory=list)
    restrictions: list[tuple[str, list[str]]] = field(default_factory=list)
    # For each event of a spare, that spare.
    standby: dict[str, str] = field(default_factory=dict)

    def text(self) -> str:
        lines = [f'toplevel "{list(self.gates)[-1]}"']
        rows = [(name, *gate) for name, gate in self.gates.items()]
        rows += [(f"r{at}", *it) for at, it in enumerate(self.restrictions)]
        for at, (chance, trigger, dependents) in enumerate(self.dependencies):
            rows += [(f"d{at}", f"pdep={chance}" if chance < 1 else "fdep", [trigger, *dependents])]
        for name, kind, inputs in rows:
            lines.append(f'"{name}" {kind} ' + " ".join(f'"{it}"' for it in inputs))
        for name, it in self.events.items():
            more = f" phases={it.phases}" * (it.phases > 1) + f" repair={it.repair}" * (
                it.repair > 0
            )
            lines.append(f'"{name}" lambda={it.rate} dorm={it.dormancy}{more}')
        return "".join(f"{line};\n" for line in lines)


def generate(rng: random.Random, has_repair: bool) -> Tree:
    tree = Tree()

    def event() -> str:
        name = f"e{len(tree.events)}"
        rate, dormancy = rng.randint(3, 15) / 10, rng.choice([0, 0.3, 1])
        repair = rng.choice([0, 2]) * has_repair
        tree.events[name] = Event(rate, dormancy, 1 + (has_repair and rng.random() < 0.2), repair)
        return name

    def gate(kind: str, inputs: list[str]) -> str:
        name = f"g{len(tree.gates)}"
        tree.gates[name] = kind, inputs
        return name

    def spare() -> str:
        events = [event() for _ in range(rng.choice([1, 1, 2]))]
        name = gate(rng.choice(["and", "or"]), events) if events[1:] else events[0]
        tree.standby |= dict.fromkeys(events, name)
        return name

    plain = [event() for _ in range(rng.randint(3, 4))]
    spares = [spare() for _ in range(rng.randint(0, 2))]
    unused = [
        gate("wsp", [event(), *rng.sample(spares, len(spares))])
        for _ in range(rng.randint(1, 2) * bool(spares))
    ]
    pool = plain + unused
    for left in reversed(range(rng.randint(1, 4))):
        inputs = rng.sample(pool, rng.randint(2, 3))
        inputs += [it for it in unused if it not in inputs and not left]
        pool.append(gate(rng.choice(["and", "or", "or", "vot2", "pand", "por"]), inputs))
        unused = [it for it in unused if it not in inputs] + pool[-1:]
    for _ in range(0 if has_repair else rng.randint(0, 2)):
        trigger = rng.choice([*pool[:-1], event()])
        others = [it for it in [*plain, *tree.standby] if it != trigger]
        dependents = rng.sample(others, rng.randint(1, 2))
        tree.dependencies.append((rng.choice([1, 1, 0.4]), trigger, dependents))
    if not has_repair and rng.random() < 0.3:
        tree.restrictions.append((rng.choice(["seq", "mutex"]), rng.sample(plain, 2)))
    return tree


class Run:
    """Keeps the tick at which each element has failed."""

    def __init__(self, tree: Tree, rng: random.Random) -> None:
        self.tree, self.rng, self.tick = tree, rng, 0
        self.failed: dict[str, int] = {}
        self.wear = dict.fromkeys(tree.events, 0)
        self.in_use: dict[str, str | None] = {}
        self.woken: set[str | None] = set()
        self.fired: set[int] = set()
        self.has_repair = any(it.repair for it in tree.events.values())

    def is_down(self, name: str, kind: str, inputs: list[str]) -> bool:
        ticks = [self.failed[it] for it in inputs if it in self.failed]
        if kind == "wsp":
            taken = [used for gate, used in self.in_use.items() if gate != name]
            free = [it for it in inputs if it not in self.failed and it not in taken]
            self.in_use[name] = free[0] if free else None
            self.woken.add(self.in_use[name])
            return not free
        if kind == "pand":
            return len(ticks) == len(inputs) and ticks == sorted(ticks)
        if kind == "por":
            is_first = inputs[0] in self.failed and min(ticks) == self.tick
            return is_first or (name in self.failed and inputs[0] in self.failed)
        return len(ticks) >= {"and": len(inputs), "or": 1, "vot2": 2}[kind]

    def settle(self) -> None:
        for name, (kind, inputs) in self.tree.gates.items():
            if self.is_down(name, kind, inputs):
                self.failed.setdefault(name, self.tick)
            else:
                self.failed.pop(name, None)
        self.tick += 1

    def may_fail(self, name: str) -> bool:
        for kind, (first, second) in self.tree.restrictions:
            if kind == "seq" and name == second and first not in self.failed:
                return False
            if kind == "mutex" and name in (first, second) and self.failed.keys() & {first, second}:
                return False
        return name not in self.failed

    def fail(self, name: str) -> None:
        waiting = [name]
        while waiting:
            if self.may_fail(name := waiting.pop(0)):
                self.failed[name] = self.tick
                self.settle()
            for at, (chance, trigger, dependents) in enumerate(self.tree.dependencies):
                if trigger in self.failed and at not in self.fired:
                    self.fired.add(at)
                    waiting += dependents * (self.rng.random() < chance)

    def rate(self, name: str) -> float:
        event, spare = self.tree.events[name], self.tree.standby.get(name)
        if name in self.failed:
            return event.repair
        is_active = spare is None or spare in (
            self.in_use.values() if self.has_repair else self.woken
        )
        return event.rate * (1 if is_active else event.dormancy) * self.may_fail(name)

    def fails_within(self, time: float) -> bool:
        names, top = list(self.tree.events), list(self.tree.gates)[-1]
        while top not in self.failed:
            rates = [self.rate(name) for name in names]
            if not any(rates) or (time := time - self.rng.expovariate(sum(rates))) < 0:
                return False
            [name] = self.rng.choices(names, rates)
            self.wear[name] += 1
            if self.failed.pop(name, None) is not None:
                self.wear[name] = 0
                self.settle()
                self.settle()
            elif self.wear[name] == self.tree.events[name].phases:
                self.fail(name)
        return True


def storm() -> float | None:
    """With no symmetry reduction, and nothing dropped."""
    settings = stormpy.dft.DftEnvironment()
    settings.model_builder_environment.use_symmetry_reduction = False
    settings.analysis_environment.use_modularisation = False
    try:
        tree = stormpy.dft.prepare_for_analysis(stormpy.dft.load_dft_galileo_file("tree.dft"))
        query = stormpy.parse_properties('Pmax=? [F<=1 "failed"]')
        relevant = stormpy.dft.compute_relevant_events(query, additional_relevant_names=["all"])
        return float(
            stormpy.dft.analyze_dft(tree, query, relevant_events=relevant, environment=settings)[0]
        )
    except RuntimeError:
        return None


def main() -> None:
    simulated, solved, holding, wrong = 0, 0, 0, []
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        rng, has_repair = random.Random(seed), seed % 3 == 0
        tree = generate(rng, has_repair)
        Path("tree.dft").write_text(tree.text())
        line = "explain tree.dft --within 1 --timeout 60 --memory 1G --json -"
        done = subprocess.run([sys.argv[1], *line.split()], capture_output=True, check=False)
        if done.returncode:
            wrong.append(f"{seed}: {done.returncode} {done.stderr.decode()[:200]}")
            continue
        report = json.loads(done.stdout)
        own = report["probability"][0]["value"]
        share = sum(Run(tree, rng).fails_within(1) for _ in range(RUNS)) / RUNS
        margin = 4.5 * math.sqrt(max(own * (1 - own), 1 / RUNS) / RUNS)
        is_maximum = any("the maximum" in it for it in report.get("assumptions", []))
        if share > own + margin or (share < own - margin and not is_maximum):
            wrong.append(f"{seed}: {own}, and {share} by simulation")
        if (report["verdict"] == "holds") != (own == 0) or (own == 0 and share > 0):
            wrong.append(f"{seed}: {report['verdict']} at {own}, and {share} by simulation")
        simulated += 1
        holding += report["verdict"] == "holds"
        if not has_repair and (peer := storm()) is not None:
            solved += 1
            if not math.isclose(own, peer, rel_tol=1e-3, abs_tol=1e-5):
                wrong.append(f"{seed}: {own}, and {peer} by Storm, {share} by simulation")
    assert not wrong, "\n".join(wrong)
    assert solved > simulated / 2
    print(f"{simulated} trees agree, {solved} with Storm too; {holding} cannot fail")


if __name__ == "__main__":
    main()
