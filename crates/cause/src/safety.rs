//! What the causes say about single events: cut sets, roots and what follows from them.

use std::collections::BTreeSet;

use wherefore_system::explanation::EventRole;
use wherefore_system::{Location, Weights};

use crate::pattern::Occurrence;
use crate::present::{Found, Presenter};

impl Presenter<'_> {
    pub(crate) fn cut_sets(&self, ranked: &[&Found]) -> Vec<Vec<String>> {
        let set = |cause: &&Found| {
            let pattern = &cause.pattern;
            let repeated = |&event: &u32| std::iter::repeat_n(event, pattern.count(event));
            (pattern.len(), pattern.names.iter().flat_map(repeated).collect::<Vec<u32>>())
        };
        let sets: BTreeSet<_> = ranked.iter().filter(|cause| cause.is_minimal).map(set).collect();
        sets.iter().map(|set| set.1.iter().map(|&event| self.name(event)).collect()).collect()
    }

    pub(crate) fn single_points(&self, ranked: &[&Found]) -> Vec<String> {
        let singles = ranked.iter().filter(|cause| cause.is_minimal && cause.pattern.len() == 1);
        singles.map(|cause| self.name(cause.pattern.names[0])).collect()
    }

    pub(crate) fn roles(&self, ranked: &[&Found]) -> Vec<EventRole> {
        let role = |(name, &span): (&String, _)| EventRole {
            name: name.clone(),
            location: Location::of(span, self.question.sources),
            ..EventRole::default()
        };
        let mut roles: Vec<EventRole> =
            self.vocabulary.names.iter().zip(&self.vocabulary.spans).map(role).collect();
        if self.question.model.weights() == Weights::Rates {
            for (&event, &rate) in self.graph.events.iter().zip(&self.graph.weights) {
                roles.get_mut(event as usize).map(|role| role.rate.get_or_insert(rate));
            }
        }
        for (position, Found { pattern, .. }) in ranked.iter().enumerate() {
            for (name, &event) in pattern.names.iter().enumerate() {
                let (role, first) = (&mut roles[event as usize], Occurrence { name, index: 0 });
                role.causes.push(position);
                if pattern.predecessors(first).is_empty() {
                    role.root_of.push(position);
                    for later in pattern
                        .sequence()
                        .into_iter()
                        .filter(|&it| it.name != name && pattern.precedes(first, it))
                    {
                        let later = self.name(pattern.names[later.name]);
                        role.cascade.extend((!role.cascade.contains(&later)).then_some(later));
                    }
                }
            }
        }
        roles
    }
}
