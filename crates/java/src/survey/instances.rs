//! Which classes have at most one instance in a run, so that their fields can be globals.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Survey;
use crate::syntax::tree::{Class, MethodId, Name, Role, Unit};

/// Spreads "runs at most once" from `main` and the static initialisers, along calls and `new`s that
/// are the only use of their name and stand in no loop.
pub(super) fn single_classes(unit: &Unit<'_>, survey: &Survey<'_>) -> Vec<bool> {
    let mut by_name: FxHashMap<Name, Vec<MethodId>> = FxHashMap::default();
    let mut sole_uses: FxHashMap<MethodId, Vec<Name>> = FxHashMap::default();
    let mut once = Vec::new();
    for (id, method) in unit.methods.iter().enumerate() {
        let is_unused = !survey.uses.contains_key(&method.name);
        let starts_run = match method.role {
            Role::Initialiser if method.is_static => true,
            Role::Method(_) => is_unused && survey.main == Some(id),
            _ => is_unused,
        };
        // `toString` is also called where the source does not say so.
        if starts_run {
            once.push(id);
        } else if let name = &unit.names[method.name]
            && !["main", "toString"].contains(&name)
            && !survey.is_entry_name(name)
        {
            by_name.entry(method.name).or_default().push(id);
        }
    }
    for (id, class) in (0..).zip(&unit.classes) {
        // The platform's object comes on top of those that subclasses construct.
        if class.constants.is_some() || survey.is_made_by_platform(unit, id) {
            by_name.remove(&class.name);
        }
    }
    for (&name, sites) in &survey.uses {
        if let [site] = sites[..]
            && !site.in_loop
        {
            sole_uses.entry(site.method as MethodId).or_default().push(name);
        }
    }
    let mut reached = FxHashSet::default();
    while let Some(method) = once.pop() {
        reached.insert(method);
        for name in sole_uses.remove(&method).unwrap_or_default() {
            once.extend(by_name.remove(&name).unwrap_or_default());
        }
    }
    let is_single =
        |class: &Class| reached.contains(&class.instance_initialiser) && !class.is_interface;
    unit.classes.iter().map(is_single).collect()
}
