//! The part that the program's inputs play in a run of the circuit.

use std::collections::BTreeSet;

use wherefore_circuit::{EVALUATION_WORK, EventSimulator, Node, Run, mask};
use wherefore_system::{Budget, Stop};

use super::{Encoding, SiteRead};
use crate::RuleSystem;
use crate::range::Range;
use crate::step::Input;
use crate::tuning::RELEVANCE_WORK;
use crate::witness::Witness;

type Rows = std::ops::Range<usize>;

impl Encoding {
    /// The run on which the program reads the inputs of a witness.
    pub(crate) fn run_of(&self, witness: &Witness, budget: &Budget) -> Result<Run, Stop> {
        let mut row = vec![0; self.circuit.inputs.len()];
        let mut run = self.with_zeros(&Run::new(Vec::new(), Vec::new()));
        let mut simulator = EventSimulator::new(&self.circuit, self.reads.iter().map(|it| it.when));
        simulator.set_state(run.initial.iter().copied());
        for step in &witness.steps {
            budget.check()?;
            let mut values = step.iter();
            for read in &self.reads {
                let width = self.circuit.graph.width(self.circuit.inputs[read.input].node);
                let value = simulator.holds(read.when).then(|| values.next()).flatten();
                if let Some(value) = value.map(|&it| it as u128 & mask(width))
                    && std::mem::replace(&mut row[read.input], value) != value
                {
                    simulator.set_input(read.input, value);
                }
            }
            match run.repeats.last_mut().filter(|_| run.inputs.last() == Some(&row)) {
                Some(repeats) => *repeats += 1,
                None => {
                    run.inputs.push(row.clone());
                    run.repeats.push(1);
                }
            }
            simulator.step();
        }
        Ok(run)
    }

    /// For each step of a tidied run to a bad state: the inputs that are not 0, and those that have
    /// to be 0, as far as a fixed amount of work finds them. Equal steps share an entry, with their number.
    pub(crate) fn decisive_inputs(
        &self,
        system: &RuleSystem,
        (run, bad): (&Run, usize),
        budget: &Budget,
    ) -> Result<Vec<(Vec<Input>, usize)>, Stop> {
        let mut simulator = EventSimulator::new(&self.circuit, self.reads.iter().map(|it| it.when));
        let condition = self.circuit.bad[bad].condition;
        run.follow(&mut simulator, budget, |_, _| true)?;
        // Inputs that are tried together may open another way to the condition, which hides their part.
        let each_alone = simulator.evaluations() * EVALUATION_WORK * self.reads.len() as u64;
        let tries_groups = each_alone > RELEVANCE_WORK / 2;
        let mut trial =
            Trial { system, run, condition, tries_groups, simulator: &mut simulator, budget };
        let chosen = self.reads.iter().filter(|it| system.alphabet.hull(it.site).hi > 0);
        let suspects = trial.needed_zeros(&Vec::from_iter(chosen), 0..run.inputs.len())?;
        let rows = (0..run.inputs.len()).map(|row| trial.needed_zeros(&suspects, row..row + 1));
        let zeros = rows.collect::<Result<Vec<_>, _>>()?;
        let mut steps = Vec::<(Vec<Input>, usize)>::new();
        run.follow(&mut simulator, budget, |row, simulator| {
            let input = |read: &SiteRead| {
                let ty = system.code.sites[read.site as usize].ty;
                let value = ty.wrap(run.inputs[row][read.input] as i64);
                Input { site: read.site, range: Range::single(value) }
            };
            let matters = |read: &&SiteRead| {
                run.inputs[row][read.input] != 0
                    || zeros[row].iter().any(|it| it.input == read.input)
            };
            let mut taken = self.reads.iter().filter(|read| simulator.holds(read.when));
            let named = taken.clone().filter(matters).map(input).filter(|it| system.is_shown(it));
            let named = Vec::from_iter(named);
            let is_step = !named.is_empty() || taken.any(|it| system.has_position(&[input(it)]));
            match steps.last_mut() {
                _ if !is_step => {}
                Some((last, count)) if *last == named => *count += 1,
                _ => steps.push((named, 1)),
            }
            true
        })?;
        budget.count(simulator.evaluations() * EVALUATION_WORK);
        Ok(steps)
    }

    /// Adds a bad state for those runs to `bad` on which one of these sites reads nothing but 0.
    pub(crate) fn exclude(&mut self, bad: usize, sites: &BTreeSet<u32>) -> usize {
        let (circuit, mut each) = (&mut self.circuit, Vec::new());
        for &site in sites {
            let latch = circuit.latch("$was_set", 1, Some(0));
            let (graph, mut was_set) = (&mut circuit.graph, latch);
            for read in self.reads.iter().filter(|read| read.site == site) {
                let is_zero = graph.eq_constant(circuit.inputs[read.input].node, 0);
                let is_quiet = graph.implies(read.when, is_zero);
                was_set = graph.implies(is_quiet, was_set);
            }
            circuit.set_next(latch, was_set);
            each.push(was_set);
        }
        let are_all_set = circuit.graph.all(each);
        let is_new = circuit.graph.not(are_all_set);
        let condition = circuit.graph.and(circuit.bad[bad].condition, is_new);
        circuit.add_bad("a further cause", condition)
    }
}

/// Tries a run with other values in the place of zeros.
struct Trial<'a> {
    system: &'a RuleSystem,
    run: &'a Run,
    condition: Node,
    tries_groups: bool,
    simulator: &'a mut EventSimulator,
    budget: &'a Budget,
}

impl Trial<'_> {
    /// The reads whose greatest value, where these rows have 0, keeps the run from the condition.
    fn needed_zeros<'r>(
        &mut self,
        reads: &[&'r SiteRead],
        rows: Rows,
    ) -> Result<Vec<&'r SiteRead>, Stop> {
        let is_spent = self.simulator.evaluations() * EVALUATION_WORK > RELEVANCE_WORK;
        let is_tried = reads.len() == 1 || self.tries_groups;
        if reads.is_empty() || is_spent || (is_tried && self.still_reaches(reads, rows.clone())?) {
            return Ok(Vec::new());
        } else if reads.len() == 1 {
            return Ok(reads.to_vec());
        }
        let (first, second) = reads.split_at(reads.len() / 2);
        Ok([self.needed_zeros(first, rows.clone())?, self.needed_zeros(second, rows)?].concat())
    }

    fn still_reaches(&mut self, reads: &[&SiteRead], rows: Rows) -> Result<bool, Stop> {
        let (mut run, mut is_reached) = (self.run.clone(), false);
        for row in &mut run.inputs[rows] {
            for read in reads {
                if row[read.input] == 0 {
                    row[read.input] = self.system.alphabet.hull(read.site).hi as u128;
                }
            }
        }
        run.follow(self.simulator, self.budget, |_, simulator| {
            is_reached = simulator.holds(self.condition);
            !is_reached
        })?;
        Ok(is_reached)
    }
}
