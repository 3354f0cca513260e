//! A pattern as the plain data of a cause.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use wherefore_system::explanation::{Absent, Cause, Example};

use crate::eol::{formula_of, ltl_of, sentence_of};
use crate::pattern::{Occurrence, Pattern};

/// A minimal cause from the events of one bad trace. If the caller knows that they are bad in any
/// order, it is verified and has none. Else it has theirs.
pub fn plain_cause(example: Example, is_unordered: bool) -> Cause {
    let mut names = IndexSet::new();
    let number = |name: &String| names.insert_full(name.clone()).0 as u32;
    let pattern = Pattern::of_word(&Vec::from_iter(example.events.iter().map(number)));
    let pattern = if is_unordered { pattern.unordered() } else { pattern };
    let cause = described(&pattern, &Vec::from_iter(names), example);
    Cause { minimal: true, verified: is_unordered, ..cause }
}

pub(crate) fn described(pattern: &Pattern, names: &[String], example: Example) -> Cause {
    let (sequence, formula) = (pattern.sequence(), formula_of(pattern, names));
    let positions: BTreeMap<Occurrence, usize> = sequence.iter().copied().zip(0..).collect();
    let pairs = sequence.iter().flat_map(|&second| {
        pattern.predecessors(second).into_iter().map(move |first| [first, second])
    });
    let order: BTreeSet<[usize; 2]> = pairs.map(|pair| pair.map(|it| positions[&it])).collect();
    let position = |end: Option<Occurrence>| end.map(|it| positions[&it]);
    let mut absent: Vec<Absent> = pattern
        .absent
        .iter()
        .map(|it| Absent {
            event: names[it.event as usize].clone(),
            after: position(it.after),
            before: position(it.before),
        })
        .collect();
    absent.sort_by_key(|it| std::cmp::Reverse(it.after));
    Cause {
        events: sequence.iter().map(|it| names[pattern.names[it.name] as usize].clone()).collect(),
        order: order.into_iter().collect(),
        absent,
        formula: formula.to_unicode(),
        ascii: formula.to_ascii(),
        ltl: ltl_of(std::slice::from_ref(pattern), names),
        sentence: sentence_of(pattern, names),
        example,
        ..Cause::default()
    }
}
