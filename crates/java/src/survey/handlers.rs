//! The `catch` and `finally` clauses under which each method may run.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Survey;
use crate::syntax::tree::{GuardId, MethodId, Name, Role, Site, Unit};

/// What may see an exception on its way out.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Watchers {
    pub caught: BTreeSet<Name>,
    /// A `finally`, or the initialisation of a class at an unknown time.
    pub sees_all: bool,
}

impl Watchers {
    /// With the clauses around a place in the method.
    pub(crate) fn at(&self, unit: &Unit<'_>, guard: Option<GuardId>) -> Self {
        let mut all = self.clone();
        for guard in unit.guards_from(guard) {
            all.caught.extend(&guard.caught);
            all.sees_all |= guard.is_finally;
        }
        all
    }
}

/// By method: the calls in it, each with a method that it may mean.
pub(super) fn call_graph(unit: &Unit<'_>, survey: &Survey<'_>) -> Vec<Vec<(Site, MethodId)>> {
    let mut by_name: FxHashMap<Name, Vec<MethodId>> = FxHashMap::default();
    for (id, method) in unit.methods.iter().enumerate() {
        if !(method.is_static && matches!(method.role, Role::Initialiser)) {
            by_name.entry(method.name).or_default().push(id);
        }
    }
    let mut calls = vec![Vec::new(); unit.methods.len()];
    for (name, sites) in &survey.uses {
        for &site in sites {
            let callees = by_name.get(name).into_iter().flatten();
            calls[site.method as MethodId].extend(callees.map(|&callee| (site, callee)));
        }
    }
    calls
}

/// By method: what is around its callers.
pub(super) fn watchers(
    unit: &Unit<'_>,
    survey: &Survey<'_>,
    calls: &[Vec<(Site, MethodId)>],
) -> Vec<Watchers> {
    let mut watchers = vec![Watchers::default(); unit.methods.len()];
    for (id, class) in (0..).zip(&unit.classes) {
        watchers[class.static_initialiser].sees_all = !survey.is_loaded_first(unit, id);
    }
    // `toString` is also called where the source does not say so.
    let everything = Watchers {
        caught: unit.guards.iter().flat_map(|guard| &guard.caught).copied().collect(),
        sees_all: unit.guards.iter().any(|guard| guard.is_finally),
    };
    for (id, method) in unit.methods.iter().enumerate() {
        if &unit.names[method.name] == "toString" {
            watchers[id] = everything.clone();
        }
    }
    let mut pending: Vec<MethodId> = (0..unit.methods.len()).collect();
    while let Some(method) = pending.pop() {
        for &(site, callee) in &calls[method] {
            let (outer, known) = (watchers[method].at(unit, site.guard), &mut watchers[callee]);
            if !outer.caught.is_subset(&known.caught) || outer.sees_all && !known.sees_all {
                known.caught.extend(outer.caught);
                known.sees_all |= outer.sees_all;
                pending.push(callee);
            }
        }
    }
    watchers
}

/// By method: whether it may run outside all places that are `guarded`.
pub(super) fn unguarded(
    unit: &Unit<'_>,
    survey: &Survey<'_>,
    calls: &[Vec<(Site, MethodId)>],
    is_guarded: impl Fn(Option<GuardId>) -> bool,
) -> Vec<bool> {
    let is_root = |&id: &MethodId| {
        let method = &unit.methods[id];
        survey.main.is_none_or(|main| main == id)
            || method.is_static && matches!(method.role, Role::Initialiser)
            || &unit.names[method.name] == "toString"
    };
    let mut pending: Vec<MethodId> = (0..unit.methods.len()).filter(is_root).collect();
    let mut is_reached = vec![false; unit.methods.len()];
    while let Some(method) = pending.pop() {
        if !std::mem::replace(&mut is_reached[method], true) {
            pending
                .extend(calls[method].iter().filter(|it| !is_guarded(it.0.guard)).map(|it| it.1));
        }
    }
    is_reached
}
