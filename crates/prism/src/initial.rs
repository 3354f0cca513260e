//! The states that satisfy an `init` block.

use wherefore_system::{Halt, Label, Successors};

use crate::{Prism, Term};

impl Prism {
    /// Halves the widest range of a variable, again and again, and drops each part in which the bounds of
    /// some conjunct show it to be false.
    pub(crate) fn satisfying(&self, conjuncts: &[Term], out: &mut Successors) -> Result<(), Halt> {
        let variables = self.variables();
        let mut readers = vec![Vec::new(); variables.len()];
        for conjunct in conjuncts {
            let mut fields = Vec::new();
            conjunct.collect_fields(&mut fields);
            fields.into_iter().for_each(|field| readers[field.index(variables)].push(conjunct));
        }
        let (low, mut high) = (vec![0; self.width()], vec![0; self.width()]);
        variables.iter().for_each(|variable| variable.field.write(&mut high, variable.high));
        let mut pending = vec![(low, high, None::<usize>)];
        while let Some((low, high, halved)) = pending.pop() {
            self.budget.check()?;
            let is_false = |conjunct: &Term| conjunct.bounds(&low, &high) == [0.0; 2];
            let is_empty = match halved {
                Some(index) => readers[index].iter().any(|conjunct| is_false(conjunct)),
                None => conjuncts.iter().any(is_false),
            };
            if is_empty {
                continue;
            } else if low == high {
                if self.all_hold(conjuncts, &low)? {
                    out.push(&low, Label::default());
                }
                continue;
            }
            let width = |index: usize| {
                variables[index].field.bits(&high) - variables[index].field.bits(&low)
            };
            let index = (0..variables.len()).rev().max_by_key(|&index| width(index)).unwrap_or(0);
            let field = variables[index].field;
            let middle = field.read(&low).wrapping_add_unsigned(width(index) / 2);
            let (mut below, mut above) = (high.clone(), low.clone());
            field.write(&mut below, middle);
            field.write(&mut above, middle + 1);
            pending.extend([(above, high, Some(index)), (low, below, Some(index))]);
        }
        Ok(())
    }
}
