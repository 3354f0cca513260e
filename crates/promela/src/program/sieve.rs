//! Rules out most transitions of a location by table, before any expression is evaluated.

use std::ops::Range;

use super::{Action, Expr, Operator, Slot, Transition};

/// A sieve is for this many neighbouring transitions, which are one bit each.
pub(crate) const WIDTH: u32 = u64::BITS;

/// The transitions that each value of one byte leaves possible.
#[derive(Clone, Debug)]
struct Table {
    offset: u32,
    is_local: bool,
    /// The last entry stands for all higher values too.
    masks: Vec<u64>,
    conjuncts: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sieve {
    /// Those that most guards ask come first.
    tables: Vec<Table>,
    all: u64,
    /// The guards that are true if the tables leave them.
    pub whole_guards: u64,
}

impl Sieve {
    /// The sieves of one location's transitions.
    pub(super) fn all_of(transitions: &[Transition], own: Range<u32>) -> Vec<Self> {
        let own = &transitions[own.start as usize..own.end as usize];
        let of_chunk = |chunk: &[Transition]| Self::of(chunk.iter().map(|each| &each.action));
        own.chunks(WIDTH as usize).map(of_chunk).collect()
    }

    fn of<'a>(actions: impl Iterator<Item = &'a Action>) -> Self {
        let mut sieve = Self::default();
        for (index, action) in actions.enumerate() {
            sieve.all |= 1 << index;
            if let Action::Guard(guard) = action {
                sieve.whole_guards |= u64::from(sieve.add_guard(guard, 1 << index)) << index;
            }
        }
        for Table { masks, .. } in &mut sieve.tables {
            let last = masks[masks.len() - 1];
            masks.truncate(masks.iter().rposition(|&mask| mask != last).map_or(1, |at| at + 2));
            masks.shrink_to_fit();
        }
        sieve.tables.sort_by_key(|table| std::cmp::Reverse(table.conjuncts));
        sieve
    }

    /// Enters the conjuncts that read one byte, and says whether they are all.
    fn add_guard(&mut self, guard: &Expr, bit: u64) -> bool {
        let (mut pending, mut is_whole) = (vec![guard], true);
        while let Some(conjunct) = pending.pop() {
            let mut byte = None;
            match conjunct {
                Expr::Binary(Operator::And, operands) => pending.extend(operands.iter().rev()),
                // A later conjunct must not hide the failure of this one.
                _ if conjunct.may_fail() => return false,
                _ if let (Some(values), Some(slot)) = (values(conjunct, &mut byte), byte) => {
                    let table = self.table(slot);
                    table.conjuncts += 1;
                    let refused = table.masks.iter_mut().zip(values).filter(|entry| entry.1 == 0);
                    refused.for_each(|(mask, _)| *mask &= !bit);
                }
                _ => is_whole = false,
            }
        }
        is_whole
    }

    fn table(&mut self, Slot { offset, is_local, .. }: Slot) -> &mut Table {
        let is_it = |table: &Table| (table.offset, table.is_local) == (offset, is_local);
        let index = self.tables.iter().position(is_it).unwrap_or_else(|| {
            self.tables.push(Table { offset, is_local, masks: vec![u64::MAX; 256], conjuncts: 0 });
            self.tables.len() - 1
        });
        &mut self.tables[index]
    }

    /// The transitions that may be possible. With `keeps_all`, none is ruled out.
    #[inline(always)]
    pub(crate) fn candidates(&self, bytes: &[u8], frame: u32, keeps_all: bool) -> u64 {
        let mut mask = self.all;
        for table in &self.tables {
            if mask == 0 || keeps_all {
                break;
            }
            let byte = bytes[(table.offset + if table.is_local { frame } else { 0 }) as usize];
            mask &= table.masks[usize::from(byte).min(table.masks.len() - 1)];
        }
        mask
    }
}

/// The value for each content of the `byte`, if the expression reads nothing else.
fn values(expr: &Expr, byte: &mut Option<Slot>) -> Option<Vec<i32>> {
    match expr {
        Expr::Constant(value) => Some(vec![*value; 256]),
        Expr::Slot(slot) if slot.cell.size() == 1 && *byte.get_or_insert(*slot) == *slot => {
            Some((0..256).collect())
        }
        Expr::Binary(operator, operands) => {
            let (left, right) = (values(&operands[0], byte)?, values(&operands[1], byte)?);
            left.into_iter().zip(right).map(|(a, b)| operator.of(a, b)).collect()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Cell;

    fn byte(offset: u32) -> Expr {
        Expr::Slot(Slot { variable: offset, offset, is_local: true, cell: Cell::BYTE })
    }

    #[test]
    fn a_sieve_agrees_with_its_guards_on_every_byte() {
        use Operator::{And, BitAnd, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        let operators = [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, BitAnd];
        for constant in -1..=256 {
            let guards = operators.map(|operator| {
                let comparison = Expr::binary(operator, byte(1), Expr::Constant(constant));
                Action::Guard(Expr::binary(And, byte(0), comparison))
            });
            let sieve = Sieve::of(guards.iter());
            assert_eq!(sieve.whole_guards, 0x7F);
            for value in 0..=255 {
                let holds = |operator: &Operator| operator.of(value.into(), constant) != Some(0);
                let expected =
                    operators.iter().rfold(0, |mask, it| mask << 1 | u64::from(holds(it)));
                assert_eq!(sieve.candidates(&[0, 1, value], 1, false), expected);
                assert_eq!(sieve.candidates(&[0, 0, value], 1, false), 0);
            }
        }
    }

    #[test]
    fn a_guard_that_may_fail_first_is_left_to_be_evaluated() {
        let division = Expr::binary(Operator::Divide, Expr::Constant(1), byte(0));
        let sieve =
            Sieve::of([Action::Guard(Expr::binary(Operator::And, division, byte(1)))].iter());
        assert_eq!((sieve.candidates(&[0, 0], 0, false), sieve.whole_guards), (1, 0));
    }
}
