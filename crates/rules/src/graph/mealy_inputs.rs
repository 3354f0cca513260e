//! The input alphabet of a Mealy machine: the same symbols in every state.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_program::InputStatus;

use crate::RuleSystem;
use crate::alphabet::{Key, Origin, keys};
use crate::range::Range;
use crate::step::{Input, Label};

const MAX_SYMBOLS: usize = 1 << 16;

/// A value, or a run of values that no step tells apart, for each source that some step reads.
pub(super) struct Symbol {
    pub(super) name: String,
    values: BTreeMap<Key, Range>,
}

/// Whether every read of the step succeeds.
pub(crate) fn is_ordinary(system: &RuleSystem, label: &Label) -> bool {
    label.inputs.iter().all(|input| system.status(input).is_none_or(|it| it == InputStatus::Ready))
}

pub(super) fn values_of(system: &RuleSystem, label: &Label) -> Vec<(Key, Input)> {
    let inputs = || label.inputs.iter().filter(|input| system.is_shown(input));
    keys(inputs().map(|input| Origin::of(system.source(input.site))))
        .into_iter()
        .zip(inputs().copied())
        .collect()
}

impl Symbol {
    pub(super) fn all(system: &RuleSystem, graph: &super::Graph) -> Result<Vec<Self>, String> {
        let mut sources = indexmap::IndexMap::<Key, (u32, BTreeSet<_>)>::new();
        for label in graph.labels.iter().filter(|label| is_ordinary(system, label)) {
            for (key, Input { site, range }) in values_of(system, label) {
                sources
                    .entry(key)
                    .or_insert((site, BTreeSet::new()))
                    .1
                    .insert((range.lo, range.hi));
            }
        }
        let mut symbols = vec![Self { name: String::new(), values: BTreeMap::new() }];
        for (key, (site, ranges)) in sources {
            let pieces = pieces(&ranges);
            if symbols.len().saturating_mul(pieces.len()) > MAX_SYMBOLS {
                return Err(format!("the machine would have more than {MAX_SYMBOLS} inputs"));
            }
            let extend = |symbol: &Self, range: Range| {
                let (text, mut values) = (
                    super::mealy::escaped(&system.input_text(Input { site, range })),
                    symbol.values.clone(),
                );
                values.insert(key.clone(), range);
                let name =
                    if symbol.name.is_empty() { text } else { format!("{},{text}", symbol.name) };
                Self { name, values }
            };
            symbols = symbols
                .iter()
                .flat_map(|symbol| pieces.iter().map(|&it| extend(symbol, it)))
                .collect();
        }
        Ok(symbols)
    }

    /// Whether a step with these values is taken on this symbol.
    pub(super) fn fits(&self, values: &[(Key, Input)]) -> bool {
        values.iter().all(|(key, input)| input.range.may_meet(self.values[key]))
    }
}

/// The ranges, cut so that no two overlap.
fn pieces(ranges: &BTreeSet<(i64, i64)>) -> Vec<Range> {
    let cuts: BTreeSet<i64> =
        ranges.iter().flat_map(|&(lo, hi)| [lo, hi.saturating_add(1)]).collect();
    let cuts: Vec<i64> = cuts.into_iter().collect();
    let all = ranges.iter().flat_map(|&(lo, hi)| Range::between(lo, hi).pieces(&cuts));
    let distinct: BTreeSet<(i64, i64)> = all.map(|piece| (piece.lo, piece.hi)).collect();
    distinct.into_iter().map(|(lo, hi)| Range::between(lo, hi)).collect()
}
