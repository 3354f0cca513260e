//! Whether the exported tree may carry failure rates.
//!
//! Its readers take basic events to be independent, exponential and never repaired. So its
//! probability is computed as they would, on a decision diagram of bounded size, and the rates go
//! out only if that is the hazard's exact unreliability at every mission time.

use std::collections::HashMap;

use wherefore_system::safety::{Measure, Node, NodeKind};

use super::{Tree, constant, needed, symbols};
use crate::figure::is_exact;
use crate::text::rounded;
use crate::tree::figures::TOLERANCE;

/// A tree that takes more steps goes without rates. They take a fraction of a second.
const MAX_STEPS: usize = 1_000_000;
/// This limits the depth of the recursion.
const MAX_EVENTS: usize = 4000;

pub(super) struct Rates<'a> {
    by_fault: HashMap<&'a str, f64>,
    times: Vec<f64>,
}

impl<'a> Rates<'a> {
    pub(super) fn of(tree: &Tree<'a>) -> Option<Self> {
        let explanation = tree.analysis.explanation;
        let known = explanation.probability.iter().map(|it| it.within.filter(|_| is_exact(it)));
        let times: Vec<f64> = known.collect::<Option<_>>()?;
        let is_static = !tree.used().any(|it| symbols::is_ordered(it.1));
        if explanation.measure != Measure::Reach || times.is_empty() || !is_static {
            return None;
        }
        let faults = tree.analysis.safety.faults.iter();
        let by_fault = faults.filter_map(|it| Some((it.name.as_str(), it.rate?))).collect();
        let rates = Self { by_fault, times };
        let (variable_of, variable_rates) = rates.variables(tree)?;
        let mut diagram = Diagram::new();
        let top = diagram.build(tree, &variable_of)?;
        let agrees = rates.times.iter().zip(&explanation.probability).all(|(&time, chance)| {
            let own = diagram.probability(top, &variable_rates, time);
            (own - chance.value).abs() <= TOLERANCE * chance.value
        });
        agrees.then_some(rates)
    }

    pub(super) fn get(&self, event: &Node) -> Option<f64> {
        let name = event.name.as_deref().filter(|_| event.kind == NodeKind::Event)?;
        self.by_fault.get(name).copied()
    }

    /// Numbers the events depth first, which keeps a module's together. Gives each node's number and
    /// each number's rate, unless an event has no rate.
    fn variables(&self, tree: &Tree<'_>) -> Option<(Vec<u32>, Vec<f64>)> {
        let (mut variable_of, mut rates) = (vec![0; tree.nodes.len()], Vec::new());
        let (mut numbers, mut is_seen) = (HashMap::new(), vec![false; tree.nodes.len()]);
        let mut stack = vec![0];
        while let Some(index) = stack.pop() {
            let node = &tree.nodes[index];
            if std::mem::replace(&mut is_seen[index], true) {
                continue;
            }
            stack.extend(node.inputs.iter().rev());
            if super::is_event(node) {
                let rate = self.get(node)?;
                let event = (&node.name, node.count.unwrap_or(1));
                variable_of[index] = *numbers.entry(event).or_insert_with(|| {
                    rates.push(rate);
                    rates.len() as u32 - 1
                });
            }
        }
        (rates.len() <= MAX_EVENTS).then_some((variable_of, rates))
    }
}

/// What an export says of its rates.
pub(super) fn note(rates: Option<&Rates<'_>>) -> String {
    let Some(rates) = rates else { return crate::tree::figures::note(None) };
    let times: Vec<String> = rates.times.iter().map(|&time| rounded(time, 9)).collect();
    format!(
        "With these rates, the top event has the model's probability at the mission time {}.",
        times.join(" and at ")
    )
}

const FALSE: u32 = 0;
const TRUE: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    variable: u32,
    intact: u32,
    failed: u32,
}

/// A reduced ordered binary decision diagram. A decision comes after the two that it leads to.
struct Diagram {
    decisions: Vec<Decision>,
    unique: HashMap<Decision, u32>,
    chosen: HashMap<[u32; 3], u32>,
    steps: usize,
}

impl Diagram {
    fn new() -> Self {
        let leaf = |it| Decision { variable: u32::MAX, intact: it, failed: it };
        let decisions = vec![leaf(FALSE), leaf(TRUE)];
        Self { decisions, unique: HashMap::new(), chosen: HashMap::new(), steps: 0 }
    }

    fn build(&mut self, tree: &Tree<'_>, variable_of: &[u32]) -> Option<u32> {
        let mut built = vec![FALSE; tree.nodes.len()];
        for (index, node) in tree.used().rev() {
            // From the last input, each step puts new variables on top, which costs least.
            let mut inputs = node.inputs.iter().rev().map(|&input| built[input]);
            built[index] = match (node.kind, constant(node)) {
                (_, Some(truth)) => u32::from(truth),
                (NodeKind::Event, _) => self.decision(variable_of[index], FALSE, TRUE),
                (NodeKind::Not, _) => self.choose([inputs.next()?, FALSE, TRUE])?,
                (NodeKind::And, _) => {
                    inputs.try_fold(TRUE, |rest, it| self.choose([it, rest, FALSE]))?
                }
                (NodeKind::Xor, _) => inputs.try_fold(FALSE, |rest, it| {
                    let opposite = self.choose([rest, FALSE, TRUE])?;
                    self.choose([it, opposite, rest])
                })?,
                _ => self.at_least(needed(node), inputs)?,
            };
        }
        Some(built[0])
    }

    fn at_least(&mut self, count: usize, inputs: impl Iterator<Item = u32>) -> Option<u32> {
        let mut reached = vec![FALSE; count + 1];
        reached[0] = TRUE;
        for input in inputs {
            for number in (1..=count).rev() {
                reached[number] = self.choose([input, reached[number - 1], reached[number]])?;
            }
        }
        Some(reached[count])
    }

    fn decision(&mut self, variable: u32, intact: u32, failed: u32) -> u32 {
        if intact == failed {
            return intact;
        }
        *self.unique.entry(Decision { variable, intact, failed }).or_insert_with_key(|new| {
            self.decisions.push(*new);
            self.decisions.len() as u32 - 1
        })
    }

    /// If, then, else.
    fn choose(&mut self, operands: [u32; 3]) -> Option<u32> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps <= MAX_STEPS)?;
        match operands {
            [TRUE, result, _] | [FALSE, _, result] | [result, TRUE, FALSE] => return Some(result),
            [_, then, otherwise] if then == otherwise => return Some(then),
            _ if let Some(&known) = self.chosen.get(&operands) => return Some(known),
            _ => {}
        }
        let tops = operands.map(|it| self.decisions[it as usize]);
        let variable = tops.iter().map(|it| it.variable).min()?;
        let branch = |side: fn(Decision) -> u32| {
            [0, 1, 2]
                .map(|it| if tops[it].variable == variable { side(tops[it]) } else { operands[it] })
        };
        let intact = self.choose(branch(|it| it.intact))?;
        let failed = self.choose(branch(|it| it.failed))?;
        let result = self.decision(variable, intact, failed);
        self.chosen.insert(operands, result);
        Some(result)
    }

    fn probability(&self, top: u32, rates: &[f64], time: f64) -> f64 {
        let mut values = vec![0.0, 1.0];
        for decision in &self.decisions[values.len()..] {
            let exponent = -rates[decision.variable as usize] * time;
            let failed = -exponent.exp_m1() * values[decision.failed as usize];
            values.push(failed + exponent.exp() * values[decision.intact as usize]);
        }
        values[top as usize]
    }
}
