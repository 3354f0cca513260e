//! An explanation from a few runs into the hazard, for a system whose states cannot be listed.

use indexmap::{IndexMap, IndexSet};
use wherefore_system::explanation::{Cause, EventRole, Example, Explanation};

use crate::plain_cause;

/// Each run, which may be known to be minimal, is a cause with the order that it has.
pub fn explanation_of_runs(
    hazard: &str,
    runs: impl Iterator<Item = (Example, bool)>,
) -> Explanation {
    let cause = |(mut example, minimal): (Example, bool)| {
        example.trace.end.get_or_insert_with(|| format!("the hazard {hazard} is reached"));
        Cause { minimal, ..plain_cause(example, false) }
    };
    let causes = Vec::from_iter(runs.map(cause));
    let mut roles = IndexMap::<&String, EventRole>::new();
    for (position, cause) in causes.iter().enumerate() {
        let names = IndexSet::<&String>::from_iter(&cause.events);
        for (place, &name) in names.iter().enumerate() {
            let new = || EventRole { name: name.clone(), ..EventRole::default() };
            let role = roles.entry(name).or_insert_with(new);
            role.causes.push(position);
            if place == 0 {
                role.root_of.push(position);
                let later = names.iter().skip(1).filter(|it| !role.cascade.contains(it));
                role.cascade.extend(Vec::from_iter(later.map(|&it| it.clone())));
            }
        }
    }
    let minimal = || causes.iter().filter(|cause| cause.minimal).map(|cause| cause.events.clone());
    let found = match causes.len() {
        1 => "1 cause, from a run".to_owned(),
        count => format!("{count} causes, from runs"),
    };
    Explanation {
        hazard: hazard.into(),
        summary: format!("The result is partial: {found} with 0 for each input that is not named."),
        limit: Some("the states are too many to list".into()),
        cut_sets: minimal().collect(),
        single_points: minimal().filter(|events| events.len() == 1).flatten().collect(),
        events: roles.into_values().collect(),
        causes,
        ..Explanation::default()
    }
}
