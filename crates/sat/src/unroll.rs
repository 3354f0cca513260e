//! Copies of the circuit in a solver, one for each state of a run. Only the cells that a query
//! reads are encoded, and constants are propagated on the way.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_circuit::Lit;
use wherefore_system::{Budget, Stop};

use crate::Problem;
use crate::effort::Room;
use crate::netlist::Cell;
use crate::solver::{FALSE, Literal, Solver, TRUE};

const ABSENT: Literal = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Initial,
    Anywhere,
}

pub(crate) struct Unrolling {
    pub(crate) solver: Solver,
    problem: Arc<Problem>,
    start: Start,
    /// For each state, the literal of each gate.
    copies: Vec<Vec<Literal>>,
    /// For each number of steps, a literal that makes them all meet the constraints.
    taken: Vec<Literal>,
    /// The cells after the first state by their operands, since logic on latches that keep their
    /// values repeats. A choice has `ABSENT` as a fourth operand.
    known: FxHashMap<Box<[Literal]>, Literal>,
    room: Room,
}

/// A gate that waits for its operands, of which the first `ready` have their literals.
struct Pending {
    gate: usize,
    time: usize,
    ready: usize,
}

impl Unrolling {
    pub(crate) fn new(problem: &Arc<Problem>, start: Start, budget: &Budget) -> Result<Self, Stop> {
        let mut unrolling = Self {
            solver: Solver::new(),
            problem: Arc::clone(problem),
            start,
            copies: Vec::new(),
            taken: vec![TRUE],
            known: FxHashMap::default(),
            room: Room::default(),
        };
        if start == Start::Initial {
            for &condition in &problem.bits.initial {
                unrolling.add_clause([condition], 0, budget)?;
            }
        }
        Ok(unrolling)
    }

    /// The value in the latest model, if the gate is encoded.
    pub(crate) fn value(&self, lit: Lit, time: usize) -> Option<bool> {
        self.encoded(lit, time).map(|literal| self.solver.value(literal))
    }

    fn encoded(&self, lit: Lit, time: usize) -> Option<Literal> {
        let literal = self.copies.get(time)?[lit.gate()];
        (literal != ABSENT).then_some(if lit.is_negated() { -literal } else { literal })
    }

    pub(crate) fn add_clause(
        &mut self,
        lits: impl IntoIterator<Item = Lit>,
        time: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let clause = self.literals(lits, time, budget)?;
        self.solver.add(&clause);
        Ok(())
    }

    /// A literal that makes the first `steps` steps meet the constraints. It cannot simply be true
    /// while a shorter run is of interest, which may end in a dead end.
    pub(crate) fn takes(&mut self, steps: usize, budget: &Budget) -> Result<Literal, Stop> {
        let problem = Arc::clone(&self.problem);
        while self.taken.len() <= steps {
            let time = self.taken.len() - 1;
            let mut needs =
                self.literals(problem.bits.constraints.iter().copied(), time, budget)?;
            needs.push(self.taken[time]);
            let taken = self.and(needs, time);
            self.taken.push(taken);
        }
        Ok(self.taken[steps])
    }

    pub(crate) fn literals(
        &mut self,
        lits: impl IntoIterator<Item = Lit>,
        time: usize,
        budget: &Budget,
    ) -> Result<Vec<Literal>, Stop> {
        lits.into_iter().map(|lit| self.literal(lit, time, budget)).collect()
    }

    pub(crate) fn literal(
        &mut self,
        lit: Lit,
        time: usize,
        budget: &Budget,
    ) -> Result<Literal, Stop> {
        if let Some(literal) = self.encoded(lit, time) {
            return Ok(literal);
        }
        let problem = Arc::clone(&self.problem);
        while self.copies.len() <= time {
            self.copies.push(vec![ABSENT; problem.cells.len()]);
        }
        let mut stack = vec![Pending { gate: lit.gate(), time, ready: 0 }];
        while let Some(top) = stack.last_mut() {
            let copies = self.copies.len() * problem.cells.len() * size_of::<Literal>();
            self.room.grow_to(self.solver.bytes() + copies, budget)?;
            match self.encode(&problem, top) {
                Ok(literal) => {
                    self.copies[top.time][top.gate] = literal;
                    stack.pop();
                }
                Err(operand) => stack.push(operand),
            }
        }
        Ok(self.encoded(lit, time).expect("the gate was just encoded"))
    }

    /// The literal of a gate, or else an operand that needs one first.
    fn encode(&mut self, problem: &Problem, pending: &mut Pending) -> Result<Literal, Pending> {
        let time = pending.time;
        let operand = |lit: Lit, time| {
            self.encoded(lit, time).ok_or(Pending { gate: lit.gate(), time, ready: 0 })
        };
        Ok(match problem.cells[pending.gate] {
            Cell::Unused => unreachable!("a gate that no query reads"),
            Cell::Constant(value) => constant(value),
            Cell::Input => self.solver.variable(),
            Cell::Latch(index) => match problem.bits.latches[index] {
                latch if time > 0 => operand(latch.next, time - 1)?,
                latch => match latch.initial {
                    Some(value) if self.start == Start::Initial => constant(value),
                    _ => self.solver.variable(),
                },
            },
            Cell::And(ref lits) => {
                for &lit in &lits[pending.ready..] {
                    if operand(lit, time)? == FALSE {
                        return Ok(FALSE);
                    }
                    pending.ready += 1;
                }
                let operands =
                    lits.iter().map(|&lit| operand(lit, time)).collect::<Result<_, _>>()?;
                self.and(operands, time)
            }
            Cell::Ite([condition, then, otherwise]) => match operand(condition, time)? {
                TRUE => operand(then, time)?,
                FALSE => operand(otherwise, time)?,
                condition => {
                    self.ite(condition, operand(then, time)?, operand(otherwise, time)?, time)
                }
            },
        })
    }

    fn and(&mut self, mut operands: Vec<Literal>, time: usize) -> Literal {
        operands.retain(|&operand| operand != TRUE);
        operands.sort_unstable_by_key(|&operand| (operand.abs(), operand));
        operands.dedup();
        match operands[..] {
            [] => return TRUE,
            [only] => return only,
            [FALSE, ..] => return FALSE,
            _ if operands.windows(2).any(|pair| pair[0] == -pair[1]) => return FALSE,
            _ => {}
        }
        let (output, is_new) = self.output(&operands, time);
        if is_new {
            for operand in &mut operands {
                self.solver.add(&[-output, *operand]);
                *operand = -*operand;
            }
            operands.push(output);
            self.solver.add(&operands);
        }
        output
    }

    fn ite(
        &mut self,
        condition: Literal,
        then: Literal,
        otherwise: Literal,
        time: usize,
    ) -> Literal {
        match (then, otherwise) {
            _ if then == otherwise => return then,
            (TRUE, _) => return -self.and(vec![-condition, -otherwise], time),
            (FALSE, _) => return self.and(vec![-condition, otherwise], time),
            (_, TRUE) => return -self.and(vec![condition, -then], time),
            (_, FALSE) => return self.and(vec![condition, then], time),
            _ => {}
        }
        let (output, is_new) = self.output(&[condition, then, otherwise, ABSENT], time);
        if is_new {
            for sign in [1, -1] {
                self.solver.add(&[-condition, -sign * then, sign * output]);
                self.solver.add(&[condition, -sign * otherwise, sign * output]);
                // Implied, but it lets branches that agree decide the output without the condition.
                if then != -otherwise {
                    self.solver.add(&[-sign * then, -sign * otherwise, sign * output]);
                }
            }
        }
        output
    }

    /// The variable of a cell, and whether it still needs its clauses.
    fn output(&mut self, operands: &[Literal], time: usize) -> (Literal, bool) {
        if let Some(&known) = self.known.get(operands) {
            return (known, false);
        }
        let output = self.solver.variable();
        if time > 0 {
            self.known.insert(operands.into(), output);
        }
        (output, true)
    }
}

fn constant(value: bool) -> Literal {
    if value { TRUE } else { FALSE }
}
