//! Shares the work between the engines, and hands out ever better graphs until a question is
//! settled. Turns go by work done, never by time, so answers do not depend on the machine.

use std::ops::Deref;
use std::sync::Arc;

use wherefore_system::Stop;

use crate::abstraction::{Abstraction, Attempt, Doubt};
use crate::graph::Graph;
use crate::search::Search;
use crate::step::Steppers;

/// A search's first turn lasts for this many edges, and each turn this many times the one before.
const FIRST_TURN: usize = 1 << 14;
const TURN_GROWTH: usize = 3;
/// A search gets this many edges for each step of the abstraction.
const DIRECTED_SHARE: usize = 2;
const EXHAUSTIVE_SHARE: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Breadth-first search of all concrete states.
    Search,
    /// Concrete search that keeps only novel states. It finds violations and seldom proves.
    Directed,
    Abstraction,
}

pub(crate) struct Rounds<'a> {
    steppers: &'a Steppers<'a>,
    abstraction: Option<Abstraction<'a>>,
    /// The exhaustive one first.
    searches: Vec<Turns<'a>>,
    has_started: bool,
}

struct Turns<'a> {
    search: Search<'a>,
    share: usize,
    /// The number of edges at which its next turn ends. `None` once it has nothing more to show.
    next: Option<usize>,
}

/// A graph, which dereferences to the runs that the assumptions allow.
pub(crate) struct Round<'r> {
    whole: Whole<'r>,
    allowed: Option<Graph>,
}

enum Whole<'r> {
    Borrowed(&'r Graph),
    Shared(Arc<Graph>),
}

impl Round<'_> {
    /// The graph before assumptions have cut it.
    pub(crate) fn whole(&self) -> &Graph {
        match &self.whole {
            Whole::Borrowed(graph) => graph,
            Whole::Shared(graph) => graph,
        }
    }
}

impl Deref for Round<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.allowed.as_ref().unwrap_or_else(|| self.whole())
    }
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(steppers: &'a Steppers<'a>, engines: &[Engine]) -> Self {
        let turns = |search, share| Turns { search, share, next: Some(FIRST_TURN) };
        let uses = |engine| engines.contains(&engine);
        let exhaustive =
            uses(Engine::Search).then(|| turns(Search::exhaustive(steppers), EXHAUSTIVE_SHARE));
        let directed =
            uses(Engine::Directed).then(|| turns(Search::directed(steppers), DIRECTED_SHARE));
        let abstraction = uses(Engine::Abstraction).then(|| Abstraction::new(steppers));
        let searches = exhaustive.into_iter().chain(directed).collect();
        Self { steppers, abstraction, searches, has_started: !uses(Engine::Search) }
    }

    /// Takes in the doubts about the last graph.
    pub(crate) fn note(&mut self, doubts: &[Doubt]) {
        if let Some(abstraction) = &mut self.abstraction {
            doubts.iter().for_each(|doubt| abstraction.note(doubt));
        }
    }

    /// `None` if no engine can do any more.
    pub(crate) fn next(
        &mut self,
        is_open: impl Fn(usize) -> bool,
    ) -> Result<Option<Round<'_>>, Stop> {
        let Steppers { system, budget, .. } = *self.steppers;
        let Some(whole) = self.next_whole(is_open)? else { return Ok(None) };
        let mut round = Round { whole, allowed: None };
        if !system.assumptions.is_empty() {
            round.allowed = Some(round.assuming(system, budget)?);
        }
        Ok(Some(round))
    }

    fn next_whole(&mut self, is_open: impl Fn(usize) -> bool) -> Result<Option<Whole<'_>>, Stop> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.searches[0].search.run_while_varied()?;
            if self.searches[0].search.graph.is_closed {
                self.searches[0].next = None;
                return Ok(Some(Whole::Borrowed(&self.searches[0].search.graph)));
            }
        }
        loop {
            let due = self
                .searches
                .iter()
                .enumerate()
                .filter_map(|(index, turns)| Some((turns.next? / turns.share, index)));
            let work = self.abstraction.as_ref().map_or(usize::MAX, |abstraction| abstraction.work);
            if let Some((_, index)) = due.min().filter(|&(cost, _)| cost <= work) {
                return self.searches[index].take().map(|graph| Some(Whole::Borrowed(graph)));
            }
            match self
                .abstraction
                .as_mut()
                .map(|abstraction| abstraction.next(&is_open))
                .transpose()?
            {
                Some(Attempt::Graph(graph)) => return Ok(Some(Whole::Shared(graph))),
                Some(Attempt::TooLarge) => {}
                Some(Attempt::Exhausted) => self.abstraction = None,
                None => return Ok(None),
            }
        }
    }
}

impl Turns<'_> {
    fn take(&mut self) -> Result<&Graph, Stop> {
        let edges = self.next.unwrap_or(0);
        self.search.run_up_to(edges)?;
        self.next = (!self.search.is_finished()).then_some(edges * TURN_GROWTH);
        Ok(&self.search.graph)
    }
}
