//! And-inverter graphs with structural hashing and constant propagation.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn new(gate: usize, is_negated: bool) -> Self {
        Self(u32::try_from(2 * gate).expect("fewer than 2^31 gates") | u32::from(is_negated))
    }

    pub fn constant(value: bool) -> Self {
        Self(u32::from(value))
    }

    /// An index into [`Aig::gates`].
    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Twice the gate, plus one if negated.
    pub fn code(self) -> usize {
        self.0 as usize
    }

    #[must_use]
    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    /// Its value, given those of all gates.
    pub fn value(self, gates: &[bool]) -> bool {
        gates[self.gate()] != self.is_negated()
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// Gate 0, and no other.
    False,
    /// An index into the input bits.
    Input(u32),
    /// An index into the latch bits.
    Latch(u32),
    /// Of two earlier gates, the earlier one first. Neither is constant.
    And(Lit, Lit),
}

#[derive(Clone, Debug)]
pub struct Aig {
    gates: Vec<Gate>,
    known: FxHashMap<(Lit, Lit), Lit>,
}

impl Default for Aig {
    fn default() -> Self {
        Self { gates: vec![Gate::False], known: FxHashMap::default() }
    }
}

impl Aig {
    /// Each gate comes after its operands.
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    pub fn gate(&self, lit: Lit) -> Gate {
        self.gates[lit.gate()]
    }

    pub(crate) fn push(&mut self, gate: Gate) -> Lit {
        self.gates.push(gate);
        Lit::new(self.gates.len() - 1, false)
    }

    pub fn and(&mut self, left: Lit, right: Lit) -> Lit {
        let (first, second) = (left.min(right), left.max(right));
        if first == Lit::FALSE || first == !second {
            return Lit::FALSE;
        }
        if first == Lit::TRUE || first == second {
            return second;
        }
        // Only the later gate can have the other as an operand.
        if let Gate::And(a, b) = self.gate(second) {
            if a == !first || b == !first {
                return if second.is_negated() { first } else { Lit::FALSE };
            }
            if (a == first || b == first) && !second.is_negated() {
                return second;
            }
        }
        *self.known.entry((first, second)).or_insert_with(|| {
            self.gates.push(Gate::And(first, second));
            Lit::new(self.gates.len() - 1, false)
        })
    }

    pub fn or(&mut self, left: Lit, right: Lit) -> Lit {
        !self.and(!left, !right)
    }

    pub fn xor(&mut self, left: Lit, right: Lit) -> Lit {
        // One form for all signs and both orders, so that they share their gates.
        let negate = left.is_negated() != right.is_negated();
        let [left, right] = [left, right].map(|lit| Lit::new(lit.gate(), false));
        self.ite(left.min(right), !left.max(right), left.max(right)).negated_if(negate)
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if then == otherwise {
            then
        } else if then == Lit::TRUE || then == condition {
            self.or(condition, otherwise)
        } else if otherwise == Lit::TRUE || otherwise == !condition {
            self.or(!condition, then)
        } else {
            let taken = self.and(condition, then);
            let not_taken = self.and(!condition, otherwise);
            self.or(taken, not_taken)
        }
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        lits.into_iter().fold(Lit::TRUE, |all, lit| self.and(all, lit))
    }

    /// The value of each gate, given those of the input bits and the latch bits.
    pub fn evaluate(&self, inputs: &[bool], latches: &[bool]) -> Vec<bool> {
        let mut values = Vec::with_capacity(self.gates.len());
        for gate in &self.gates {
            values.push(match *gate {
                Gate::False => false,
                Gate::Input(index) => inputs[index as usize],
                Gate::Latch(index) => latches[index as usize],
                Gate::And(left, right) => left.value(&values) && right.value(&values),
            });
        }
        values
    }
}
