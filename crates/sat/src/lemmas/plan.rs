//! Extends a circuit with predicates on its words, and with the goals that serve its bad conditions.

use wherefore_circuit::{Circuit, Gate, Graph, Kind, Lit, Measure, Node, Simulator, Words, mask};
use wherefore_system::{Budget, Failure};

use super::sums::Sum;
use crate::Problem;
use crate::check::Ticks;
use crate::ic3::{Detail, Predicate, Vocabulary};
use crate::netlist::Cell;
use crate::tuning::{
    MAX_RANKS, MAX_SAMPLES, NEAR_COUNTERS, NEAR_LATCHES, PLAIN_TICKS, RANKED_TICKS, SHORT_TIMER,
    WORK_PER_VISIT,
};

/// What a bad condition of the extended circuit is for.
#[derive(Clone)]
pub(super) enum Goal {
    /// It is one of the circuit's own.
    Own,
    /// A guessed sum is false. A proof helps these bad conditions.
    Sum(Vec<usize>),
    /// A bound on the ticks of a lasso, which is tried once the one before it has failed.
    Ticks { lasso: usize, counter: usize, after: Option<usize> },
    /// It only has a predicate blasted.
    Definition,
}

pub(super) struct Plan {
    pub(super) problem: Problem,
    pub(super) goals: Vec<Goal>,
    /// Each with its rank in words.
    pub(super) counters: Vec<(Ticks, String)>,
}

/// The counters that have the most direct say in a bad condition, each as its own measure or in one
/// with others.
pub(super) fn near_measures<'w>(
    circuit: &Circuit,
    words: &'w Words,
    bad: usize,
) -> Vec<&'w Measure> {
    let mut found = Vec::<&Measure>::new();
    for latch in circuit.nearest_latches(circuit.target(bad), NEAR_LATCHES) {
        let Kind::Number(own) = words.kinds[latch] else { continue };
        let sums = words.measures.iter().filter(|it| it.terms.len() > 1);
        for measure in
            sums.filter(|it| it.terms.iter().any(|it| it.0 == latch)).chain([&words.measures[own]])
        {
            found.extend(
                Some(measure).filter(|it| found.iter().all(|known| known.terms != it.terms)),
            );
        }
    }
    found.truncate(NEAR_COUNTERS);
    found
}

/// A predicate before the circuit is blasted.
struct Draft {
    latch: usize,
    definition: usize,
    words: Vec<usize>,
    detail: Detail,
}

struct Planner {
    circuit: Circuit,
    /// The words of the circuit's own latches, now and after a step.
    moments: [Vec<Node>; 2],
    drafts: Vec<Draft>,
    defined: rustc_hash::FxHashSet<Node>,
    goals: Vec<Goal>,
}

impl Plan {
    pub(super) fn new(
        (circuit, words): (&Circuit, &Words),
        open: &[usize],
        sums: &[(Sum, Vec<usize>)],
        samples: &[&[u128]],
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let mut planner = Planner {
            circuit: circuit.clone(),
            moments: <[_; 2]>::from(
                circuit.latches.iter().map(|it| (it.node, it.next)).unzip::<_, _, Vec<_>, Vec<_>>(),
            ),
            drafts: Vec::new(),
            defined: Default::default(),
            goals: vec![Goal::Own; circuit.bad.len()],
        };
        let mut conjectured = Vec::new();
        for (sum, served) in sums {
            let holds = sum.build(&mut planner.circuit.graph, &planner.moments[0]);
            let fails = planner.circuit.graph.not(holds);
            let bad = planner.circuit.add_bad("sum", fails);
            planner.goals.push(Goal::Sum(served.clone()));
            // No word has this detail without its bits, so the predicate stands in no other cube.
            let draft =
                planner.predicate(Vec::new(), Detail::Bits, |graph, words| sum.build(graph, words));
            conjectured.extend(draft.map(|draft| (bad, draft)));
        }
        let mut counters = Vec::new();
        for &lasso in circuit.lassos.iter().filter(|lasso| open.contains(&lasso.bad)) {
            let ranks =
                near_measures(circuit, words, lasso.bad).into_iter().filter(|it| it.step != 0);
            for rank in ranks.take(MAX_RANKS).map(Some).chain([None]) {
                let bounds = if rank.is_some() { RANKED_TICKS } else { PLAIN_TICKS };
                let ticks = Ticks::add(&mut planner.circuit, lasso, rank, bounds);
                planner.goals.extend((0..bounds.len()).map(|at| Goal::Ticks {
                    lasso: lasso.bad,
                    counter: counters.len(),
                    after: at.checked_sub(1).map(|before| ticks.bads[before].1),
                }));
                counters.push((ticks, rank.map_or(String::new(), |it| text(circuit, it))));
            }
        }
        words.measures.iter().for_each(|measure| planner.cuts(measure));
        for &bad in open {
            let mut near = near_measures(circuit, words, bad);
            near.retain(|measure| measure.step != 0);
            for (at, first) in near.iter().enumerate() {
                near[at + 1..].iter().for_each(|second| planner.relations(first, second));
            }
        }
        let is_counter = |latch| matches!(words.kinds.get(latch), Some(Kind::Number(_)));
        let vocabulary = Vocabulary {
            is_counter: (0..planner.circuit.latches.len()).map(is_counter).collect(),
            first_auxiliary: circuit.bad.len(),
            first_added: circuit.latches.len(),
            ..Vocabulary::default()
        };
        let (problem, goals) = planner.finish(vocabulary, &conjectured, samples, budget)?;
        Ok(Self { problem, goals, counters })
    }
}

impl Planner {
    /// Gives its number, unless it is constant or known.
    fn predicate(
        &mut self,
        words: Vec<usize>,
        detail: Detail,
        build: impl Fn(&mut Graph, &[Node]) -> Node,
    ) -> Option<usize> {
        let [now, next] =
            self.moments.each_ref().map(|words| build(&mut self.circuit.graph, words));
        if self.circuit.graph.as_constant(now).is_some() || !self.defined.insert(now) {
            return None;
        }
        let latch = self.circuit.latch("$predicate", 1, None);
        self.circuit.set_next(latch, next);
        let (latch, definition) =
            (self.circuit.latches.len() - 1, self.circuit.add_bad("predicate", now));
        self.goals.push(Goal::Definition);
        self.drafts.push(Draft { latch, definition, words, detail });
        Some(self.drafts.len() - 1)
    }

    /// A short timer is cut at each value, since what it times is often counted.
    fn cuts(&mut self, measure: &Measure) {
        let short =
            measure.cuts.iter().copied().filter(|&cut| cut <= SHORT_TIMER).max().unwrap_or(0);
        for cut in (1..short).chain(measure.cuts.iter().copied()) {
            self.predicate(latches(&[measure]), Detail::Cuts, |graph, words| {
                let (value, cut) =
                    (measure.build(graph, words), graph.constant(measure.width, cut));
                graph.ult(value, cut)
            });
        }
    }

    /// Which of two timers has fewer steps left, give or take one.
    fn relations(&mut self, first: &Measure, second: &Measure) {
        let width = first.width.max(second.width) + u32::BITS;
        let ends = |measure: &Measure| {
            let mut ends = measure.limits.clone();
            ends.sort_by_key(|&end| if measure.step > 0 { -i128::from(end) } else { end.into() });
            ends.into_iter().take(1)
        };
        for (ends, slack) in
            ends(first).zip(ends(second)).flat_map(|it| (-2..=3_i128).map(move |by| (it, by)))
        {
            self.predicate(latches(&[first, second]), Detail::Relations, |graph, words| {
                let mut left = |own: &Measure, end: i64, other: &Measure| {
                    let value = own.build(graph, words);
                    let value = graph.zero_extend(value, width);
                    let end = graph.constant(width, end as u128 & mask(own.width));
                    let left =
                        if own.step > 0 { graph.sub(end, value) } else { graph.sub(value, end) };
                    let scale = graph.constant(width, other.step.unsigned_abs().into());
                    graph.mul(left, scale)
                };
                let (a, b) = (left(first, ends.0, second), left(second, ends.1, first));
                let steps = i128::from(first.step).wrapping_mul(second.step.into()).wrapping_abs();
                let (gap, slack) =
                    (graph.sub(a, b), graph.constant(width, slack.wrapping_mul(steps) as u128));
                graph.slt(gap, slack)
            });
        }
    }

    fn finish(
        mut self,
        mut vocabulary: Vocabulary,
        conjectured: &[(usize, usize)],
        samples: &[&[u128]],
        budget: &Budget,
    ) -> Result<(Problem, Vec<Goal>), Failure> {
        self.set_initial_values();
        let mut problem = Problem::new(self.circuit, budget)?;
        vocabulary.conjectures = vec![None; self.goals.len()];
        for (number, Draft { latch, definition, words, detail }) in
            self.drafts.into_iter().enumerate()
        {
            let bits = &problem.bits;
            let (latch, definition) =
                (bits.latches[bits.latch_words[latch].start].lit, bits.bad[definition]);
            if matches!(problem.cells[latch.gate()], Cell::Latch(_)) {
                problem.cells[latch.gate()] = Cell::And([definition].into());
                for &(bad, _) in conjectured.iter().filter(|it| it.1 == number) {
                    vocabulary.conjectures[bad] = Some(latch);
                }
                vocabulary.predicates.push(Predicate { latch, definition, words, detail });
            }
        }
        vocabulary.samples = columns(&problem, &vocabulary, samples, budget)?;
        problem.vocabulary = Some(vocabulary);
        Ok((problem, self.goals))
    }

    fn set_initial_values(&mut self) {
        let Circuit { graph, latches, inputs, bad, .. } = &self.circuit;
        let state = Vec::from_iter(latches.iter().map(|it| it.initial.unwrap_or(0)));
        let mut simulator = Simulator::new(&self.circuit);
        simulator.evaluate(&state, &vec![0; inputs.len()]);
        let mut is_open = Vec::with_capacity(graph.len());
        for node in graph.nodes() {
            is_open.push(match graph.op(node) {
                wherefore_circuit::Op::Latch(latch) => latches[latch].initial.is_none(),
                op => op.operands().any(|operand| is_open[operand.index()]),
            });
        }
        let value = |draft: &Draft| {
            let definition = bad[draft.definition].condition;
            (!is_open[definition.index()]).then(|| simulator.value(definition))
        };
        for (draft, value) in self.drafts.iter().zip(Vec::from_iter(self.drafts.iter().map(value)))
        {
            self.circuit.latches[draft.latch].initial = value;
        }
    }
}

/// For each latch bit its values in the samples, which lack the latches that were added.
fn columns(
    problem: &Problem,
    vocabulary: &Vocabulary,
    samples: &[&[u128]],
    budget: &Budget,
) -> Result<Vec<Vec<u64>>, Failure> {
    let (bits, mut columns) = (&problem.bits, vec![Vec::new(); problem.bits.latches.len()]);
    let samples = Vec::from_iter(samples.iter().step_by(samples.len() / MAX_SAMPLES + 1));
    for chunk in samples.chunks(64) {
        budget.count(bits.aig.gates().len() as u64 * WORK_PER_VISIT);
        budget.check()?;
        let mut values = Vec::<u64>::with_capacity(bits.aig.gates().len());
        let of = |values: &[u64], lit: Lit| {
            if lit.is_negated() { !values[lit.gate()] } else { values[lit.gate()] }
        };
        for (index, &gate) in bits.aig.gates().iter().enumerate() {
            values.push(match gate {
                Gate::And(left, right) => of(&values, left) & of(&values, right),
                Gate::Latch(_) if let Cell::Constant(value) = problem.cells[index] => {
                    if value {
                        u64::MAX
                    } else {
                        0
                    }
                }
                Gate::Latch(latch) => {
                    let latch = bits.latches[latch as usize];
                    let bit = |state: &&&[u128]| {
                        state.get(latch.word).map_or(0, |it| (it >> latch.bit) as u64 & 1)
                    };
                    chunk.iter().cycle().take(64).map(bit).fold(0, |all, bit| all << 1 | bit)
                }
                Gate::False | Gate::Input(_) => 0,
            });
        }
        for (column, latch) in columns.iter_mut().zip(&bits.latches) {
            column.push(of(&values, vocabulary.meaning(latch.lit)));
        }
    }
    Ok(columns)
}

fn latches(measures: &[&Measure]) -> Vec<usize> {
    measures.iter().flat_map(|measure| &measure.terms).map(|term| term.0).collect()
}

fn text(circuit: &Circuit, measure: &Measure) -> String {
    let term = |&(latch, factor): &(usize, i64)| {
        let (sign, name) = (if factor < 0 { " - " } else { " + " }, &circuit.latches[latch].name);
        match factor.unsigned_abs() {
            1 => format!("{sign}{name}"),
            times => format!("{sign}{times} * {name}"),
        }
    };
    let mut terms = measure.terms.clone();
    terms.sort_by_key(|term| term.1 < 0);
    String::from_iter(terms.iter().map(term)).trim_start_matches(" + ").trim().to_owned()
}
