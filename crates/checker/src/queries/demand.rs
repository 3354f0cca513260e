//! Which engines are still worth their turns.
//!
//! Open questions keep an engine going that can answer them. The model's size, doubts and invalid
//! states are worth only some patience, since the symbolic engines need never end.

use wherefore_system::Count;

use super::facts::Facts;
use super::targets::{ANY_STATE, INVALID};
use crate::tuning::{LONG_PATIENCE, SHORT_PATIENCE};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Listed {
    /// It has not been chosen, or has given up.
    #[default]
    NotAtAll,
    Partly,
    Wholly,
}

#[derive(Default)]
pub(super) struct Demand {
    pub listing: Listed,
    /// The number of reachable states, once the diagrams have it.
    pub states: Option<Count>,
    /// The work at which the engines give up on what is not essential.
    deadline: Option<u64>,
}

impl Facts<'_> {
    pub(super) fn needs_listing(&self) -> bool {
        self.is_listing_essential() || self.lacks_size() && self.has_patience()
    }

    pub(super) fn needs_diagrams(&self) -> bool {
        self.needs_symbolic(self.open_asks().any(|asked| asked.is_qualitative))
    }

    pub(super) fn needs_solver(&self) -> bool {
        let is_undecided =
            |goal: usize| [goal, INVALID, ANY_STATE].into_iter().any(|it| self.is_open(it));
        let mut goals = self
            .open_asks()
            .filter(|it| it.is_qualitative)
            .filter_map(|it| it.reachability.as_ref());
        (0..self.targets.goal_count()).any(|goal| self.is_open(goal))
            && self.needs_symbolic(goals.any(|it| is_undecided(it.0)))
    }

    fn needs_symbolic(&self, is_essential: bool) -> bool {
        let listing = self.demand().listing;
        match listing {
            Listed::Wholly => false,
            Listed::Partly if self.is_listing_essential() => true,
            _ => is_essential || self.has_patience(),
        }
    }

    fn is_listing_essential(&self) -> bool {
        self.has_open_ask() || self.wants_size() && self.lacks_size()
    }

    fn wants_size(&self) -> bool {
        self.targets.asks.iter().any(|asked| asked.ask.question.is_none())
    }

    pub(super) fn lacks_size(&self) -> bool {
        let demand = self.demand();
        demand.states.is_none() && demand.listing != Listed::Wholly
    }

    fn has_patience(&self) -> bool {
        let work = self.publisher.budget.work();
        let extra =
            if self.has_open_ask() || self.wants_size() { LONG_PATIENCE } else { SHORT_PATIENCE };
        work < *self.demand().deadline.get_or_insert(2 * work + extra)
    }
}
