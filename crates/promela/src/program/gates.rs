//! A quick test that rules out most transitions of a location before any expression is evaluated.

use super::{Action, Expr, Operator};

const TESTS: usize = 3;

/// Whether a byte lies from `low` to `low + width`, counting round from 255 to 0.
#[derive(Clone, Copy, Debug)]
struct Test {
    offset: u32,
    is_local: bool,
    low: u8,
    width: u8,
}

/// The first conjuncts of a guard that compare a byte with a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gate {
    tests: [Test; TESTS],
    /// Whether they are all of it.
    pub is_whole_guard: bool,
}

impl Gate {
    pub(crate) fn of(action: &Action) -> Self {
        let open = Test { offset: 0, is_local: false, low: 0, width: u8::MAX };
        let mut gate = Self { tests: [open; TESTS], is_whole_guard: false };
        let Action::Guard(guard) = action else { return gate };
        let (mut pending, mut used) = (vec![guard], 0);
        gate.is_whole_guard = true;
        while let Some(conjunct) = pending.pop() {
            match (conjunct, Test::of(conjunct)) {
                (Expr::Binary(Operator::And, operands), _) => pending.extend(operands.iter().rev()),
                (_, Some(test)) if used < TESTS => (gate.tests[used], used) = (test, used + 1),
                // A later conjunct must not hide the failure of this one.
                _ if conjunct.may_fail() => return Self { is_whole_guard: false, ..gate },
                _ => gate.is_whole_guard = false,
            }
        }
        gate
    }

    #[inline(always)]
    pub(crate) fn admits(&self, bytes: &[u8], frame: u32) -> bool {
        let mut admits = true;
        for test in &self.tests {
            let byte = bytes[(test.offset + if test.is_local { frame } else { 0 }) as usize];
            admits &= byte.wrapping_sub(test.low) <= test.width;
        }
        admits
    }
}

impl Test {
    fn of(conjunct: &Expr) -> Option<Self> {
        let (slot, operator, constant) = match conjunct {
            Expr::Slot(slot) => (slot, Operator::NotEqual, 0),
            Expr::Binary(operator, operands)
                if let [Expr::Slot(slot), Expr::Constant(constant)] = &**operands =>
            {
                (slot, *operator, *constant)
            }
            _ => return None,
        };
        let byte = u8::try_from(constant).ok().filter(|_| slot.cell.size() == 1)?;
        let (low, high) = match operator {
            Operator::Equal => (byte, byte),
            Operator::NotEqual => (byte.wrapping_add(1), byte.wrapping_sub(1)),
            Operator::Less => (0, byte.checked_sub(1)?),
            Operator::LessEqual => (0, byte),
            Operator::Greater => (byte.checked_add(1)?, u8::MAX),
            Operator::GreaterEqual => (byte, u8::MAX),
            _ => return None,
        };
        Some(Self {
            offset: slot.offset,
            is_local: slot.is_local,
            low,
            width: high.wrapping_sub(low),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::{Cell, Slot};

    #[test]
    fn a_gate_agrees_with_its_comparison_on_every_byte() {
        use Operator::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        let slot = Expr::Slot(Slot { variable: 0, offset: 1, is_local: true, cell: Cell::BYTE });
        for operator in [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual] {
            for constant in -1..=256 {
                let gate = Gate::of(&Action::Guard(Expr::binary(
                    operator,
                    slot.clone(),
                    Expr::Constant(constant),
                )));
                let expected = |byte: u8| {
                    !gate.is_whole_guard || operator.of(byte.into(), constant) == Some(1)
                };
                assert!((0..=255).all(|byte| gate.admits(&[0, 0, byte], 1) == expected(byte)));
                assert!(gate.is_whole_guard || !(1..255).contains(&constant));
            }
        }
    }
}
