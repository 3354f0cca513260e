//! The choices that a tree rests on, where tools read Galileo in different ways.

use super::Lowering;
use crate::tree::{Event, Kind};

impl Lowering<'_> {
    /// Only those that can matter to the hazards.
    pub(super) fn choices(&self) -> Vec<&'static str> {
        let layout = &self.layout;
        let has = |test: &dyn Fn(usize) -> bool| layout.relevant().any(test);
        let has_kind = |kinds: &[Kind]| has(&|it| kinds.contains(layout.kind(it)));
        let is_dormant = |it: usize| !layout.is_always_active[it];
        let is_restricted = |it: usize| {
            layout.parents[it]
                .iter()
                .any(|&it| matches!(layout.kind(it), Kind::Sequence | Kind::Exclusion))
        };
        let is_shared_coin =
            |it: usize| *layout.kind(it) != Kind::Dependency(1.0) && layout.inputs(it).len() > 2;
        let has_repair = has(
            &|it| matches!(layout.kind(it), Kind::Event(Event::Rated(rates)) if rates.repair > 0.0),
        );
        let has_priority = has_kind(&[Kind::PriorityAnd, Kind::PriorityOr]);
        let arcs = || layout.arcs.iter();
        let all = [
            (
                has_kind(&[Kind::Spare]),
                "`csp`, `wsp` and `hsp` are one gate: only `dorm` counts, which is 1 if it is absent",
            ),
            (
                has(&|it| *layout.kind(it) == Kind::Spare && is_dormant(it)),
                "the spares of a spare are dormant until it is claimed",
            ),
            (has_priority, "`pand` and `por` count failures at the same moment as in order"),
            (arcs().any(|it| it.is_sensitive), "gates see a trigger fail before its dependents"),
            (
                arcs().any(|it| is_shared_coin(it.dependency)),
                "a `pdep` tosses one coin for all its dependents",
            ),
            (
                arcs().any(|it| is_restricted(it.dependent)),
                "`seq` and `mutex` win over a dependency",
            ),
            (
                self.has_open_order,
                "where the order of dependents is left open, the figure is the maximum",
            ),
            (
                has_repair && has_priority,
                "an input of `pand` or `por` that is repaired has to fail in order again",
            ),
            (
                has_repair && has_kind(&[Kind::Spare]),
                "a spare gate goes back to its first input that works and is free",
            ),
            (
                has_repair && !layout.arcs.is_empty(),
                "a dependent of an `fdep` is not repaired before its trigger",
            ),
        ];
        all.into_iter().filter(|it| it.0).map(|it| it.1).collect()
    }
}
