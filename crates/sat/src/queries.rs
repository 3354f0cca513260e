//! Questions about the conditions of a growing graph without latches, to one incremental solver.

use std::cell::Cell;

use wherefore_circuit::{Blaster, Gate, Graph, Lit, Node};
use wherefore_system::{Budget, Stop};

use crate::effort::{Effort, Room};
use crate::netlist::choice;
use crate::solver::{FALSE, Literal, Solver};
use crate::tuning::{FIRST_STRETCH, LONGEST_STRETCH};

pub struct Queries {
    blaster: Blaster,
    solver: Solver,
    /// The solver's literal for each gate, or 0. Only what a question depends on has one.
    literals: Vec<Literal>,
    room: Room,
}

impl Default for Queries {
    fn default() -> Self {
        let (blaster, room) = Default::default();
        Self { blaster, solver: Solver::new(), literals: vec![FALSE], room }
    }
}

impl Queries {
    /// The inputs on which the conditions so far depend, in the order of their first use.
    pub fn inputs(&self) -> &[Node] {
        &self.blaster.inputs
    }

    /// Makes a condition ready for a question.
    pub fn prepare(&mut self, graph: &Graph, condition: Node, budget: &Budget) -> Result<(), Stop> {
        self.encode(graph, condition, budget).map(drop)
    }

    /// The condition holds in all later answers.
    pub fn constrain(
        &mut self,
        graph: &Graph,
        condition: Node,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.encode(graph, condition, budget).map(|literal| self.solver.add(&[literal]))
    }

    /// Whether the conditions can hold together. `None` if that takes more work than `patience`.
    pub fn solve(
        &mut self,
        graph: &Graph,
        conditions: &[Node],
        patience: u64,
        budget: &Budget,
    ) -> Result<Option<bool>, Stop> {
        let literals = conditions.iter().map(|&it| self.encode(graph, it, budget));
        let literals = literals.collect::<Result<Vec<_>, _>>()?;
        let (mut spent, mut stretch) = (0u64, FIRST_STRETCH);
        // The solver keeps what it has learnt, so it may stop now and then for other engines.
        while spent < patience {
            let work = Cell::new(0);
            let effort = Effort::new(budget, stretch.min(patience - spent), &work);
            match self.solver.solve(&literals, &effort) {
                Err(Stop::Turn) => budget.spend(work.get())?,
                answer => return budget.spend(work.get()).and(answer.map(Some)),
            }
            (spent, stretch) =
                (spent.saturating_add(work.get()), (2 * stretch).min(LONGEST_STRETCH));
        }
        Ok(None)
    }

    /// Of an input, just after a question was answered with yes. Bits without a part in it are 0.
    pub fn value(&self, input: Node) -> u128 {
        let is_set = |lit: &Lit| match self.literals.get(lit.gate()) {
            None | Some(0) => false,
            Some(&literal) => self.solver.value(literal),
        };
        self.blaster.bits(input).iter().rfold(0, |word, bit| word << 1 | u128::from(is_set(bit)))
    }

    fn literal(&self, lit: Lit) -> Literal {
        if lit.is_negated() { -self.literals[lit.gate()] } else { self.literals[lit.gate()] }
    }

    fn encode(&mut self, graph: &Graph, condition: Node, budget: &Budget) -> Result<Literal, Stop> {
        let root = self.blaster.blast(graph, condition, budget)?[0];
        self.literals.resize(self.blaster.aig.gates().len(), 0);
        let mut pending = vec![root];
        while let Some(&lit) = pending.last() {
            let (gate, mux) = (self.blaster.aig.gate(lit), choice(&self.blaster.aig, lit));
            let operands = match (gate, &mux) {
                (_, Some(three)) => &three[..],
                (Gate::And(left, right), None) => &[left, right],
                _ => &[],
            };
            if self.literals[lit.gate()] != 0 {
                pending.pop();
            } else if let Some(&missing) = operands.iter().find(|it| self.literals[it.gate()] == 0)
            {
                pending.push(missing);
            } else {
                self.literals[lit.gate()] = self.define(operands);
                self.room.grow_to(self.solver.bytes(), budget)?;
            }
        }
        Ok(self.literal(root))
    }

    /// A variable for a conjunction of two, a choice of three, or an input.
    fn define(&mut self, operands: &[Lit]) -> Literal {
        let own = self.solver.variable();
        match *operands {
            [left, right] => {
                let [a, b] = [left, right].map(|it| self.literal(it));
                self.solver.add(&[-own, a]);
                self.solver.add(&[-own, b]);
                self.solver.add(&[own, -a, -b]);
            }
            [condition, then, otherwise] => {
                let [c, t, e] = [condition, then, otherwise].map(|it| self.literal(it));
                for clause in [[-c, -t, own], [-c, t, -own], [c, -e, own], [c, e, -own]] {
                    self.solver.add(&clause);
                }
                // Redundant, but they let a value pass while the condition is open.
                if t != -e {
                    self.solver.add(&[-t, -e, own]);
                    self.solver.add(&[t, e, -own]);
                }
            }
            _ => {}
        }
        own
    }
}
