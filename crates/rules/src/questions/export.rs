//! The behaviour of a rule system as a whole.

use wherefore_source::Diagnostic;
use wherefore_system::{Budget, Failure};

use super::Inquiry;
use crate::RuleSystem;
use crate::abstraction::Doubt;
use crate::graph::{Graph, to_dot};
use crate::rounds::{Engine, Rounds};
use crate::step::Recording;

/// After this many closed graphs that are not exact, the first of them has to do.
const MAX_INEXACT_GRAPHS: usize = 12;

/// A graph whose paths are exactly the runs if one is found, or else one that has more.
pub(super) fn closest_graph<'a>(inquiry: &'a Inquiry<'a>) -> Result<Option<Graph>, Failure> {
    let mut rounds = Rounds::new(&inquiry.steppers, &[Engine::Search, Engine::Abstraction]);
    let (mut first, mut count) = (None, 0);
    while count < MAX_INEXACT_GRAPHS {
        let Some(round) = rounds.next(|_| true)? else { break };
        if round.is_exact() {
            return Ok(Some(round.clone()));
        } else if round.is_closed {
            count += 1;
            first.get_or_insert_with(|| round.clone());
        }
        let edges: Vec<u32> =
            round.uncertain_edges().iter().map(|&id| round.origins[id as usize]).collect();
        drop(round);
        rounds.note(
            Some(Doubt { goal: 0, reached: edges.len(), edges })
                .filter(|doubt| doubt.reached > 0)
                .as_slice(),
        );
    }
    Ok(first)
}

/// The minimal Mealy machine in DOT, and whether it is exact. If it is not, it has all the runs of
/// the system and some more.
pub fn mealy_machine(system: &RuleSystem, budget: &Budget) -> Result<(String, bool), Failure> {
    let graph = closest_graph(&Inquiry::new(
        system,
        Recording { every_input: true, ..Recording::default() },
        budget,
    )?)?;
    let graph = graph
        .ok_or_else(|| Diagnostic::general("no finite graph of this rule system was found"))?;
    Ok((to_dot(system, &graph, budget)?, graph.is_exact()))
}
