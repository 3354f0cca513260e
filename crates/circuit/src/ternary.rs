//! Latches that never change, by simulation with a third value for "either".
//!
//! All latches start at their initial values, and all inputs are unknown. A latch whose next value
//! differs becomes unknown too. A gate can become unknown only once, so the time is linear.

use wherefore_system::{Budget, Stop};

use crate::tuning::POLL_INTERVAL;
use crate::{BitCircuit, Gate, Lit};

const END: u32 = u32::MAX;

impl BitCircuit {
    /// For each latch bit, its value if it keeps it in all runs. Together these values are an
    /// inductive invariant.
    pub fn constant_latches(&self, budget: &Budget) -> Result<Vec<Option<bool>>, Stop> {
        let gates = self.aig.gates();
        let mut readers = Readers::new(gates.len(), budget)?;
        let mut values: Vec<Option<bool>> = Vec::with_capacity(gates.len());
        for (index, gate) in gates.iter().enumerate() {
            values.push(match *gate {
                Gate::False => Some(false),
                Gate::Input(_) => None,
                Gate::Latch(latch) => {
                    readers.add(self.latches[latch as usize].next, 2 * index);
                    self.latches[latch as usize].initial
                }
                Gate::And(left, right) => {
                    readers.add(left, 2 * index);
                    readers.add(right, 2 * index + 1);
                    conjunction(value(&values, left), value(&values, right))
                }
            });
        }
        let mut pending: Vec<usize> = self.latches.iter().map(|latch| latch.lit.gate()).collect();
        let mut visits = 0;
        while let Some(index) = pending.pop() {
            if visits % POLL_INTERVAL == 0 {
                budget.check()?;
            }
            visits += 1;
            let new = match gates[index] {
                Gate::Latch(latch) => value(&values, self.latches[latch as usize].next),
                Gate::And(left, right) => conjunction(value(&values, left), value(&values, right)),
                Gate::False | Gate::Input(_) => unreachable!("a gate that reads no other"),
            };
            if values[index].is_some() && values[index] != new {
                values[index] = None;
                pending.extend(readers.of(index));
            }
        }
        Ok(self.latches.iter().map(|latch| value(&values, latch.lit)).collect())
    }
}

fn value(values: &[Option<bool>], lit: Lit) -> Option<bool> {
    values[lit.gate()].map(|value| value != lit.is_negated())
}

fn conjunction(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}

/// For each gate a linked list of the operands that read it. Gate `g` has operands `2g` and `2g+1`.
struct Readers {
    first: Vec<u32>,
    next: Vec<u32>,
}

impl Readers {
    fn new(gates: usize, budget: &Budget) -> Result<Self, Stop> {
        budget.reserve(3 * gates * size_of::<u32>())?;
        Ok(Self { first: vec![END; gates], next: vec![END; 2 * gates] })
    }

    fn add(&mut self, read: Lit, operand: usize) {
        self.next[operand] = std::mem::replace(&mut self.first[read.gate()], operand as u32);
    }

    fn of(&self, gate: usize) -> impl Iterator<Item = usize> {
        let link = |operand: u32| (operand != END).then_some(operand as usize);
        std::iter::successors(link(self.first[gate]), move |&operand| link(self.next[operand]))
            .map(|operand| operand / 2)
    }
}
