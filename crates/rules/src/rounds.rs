//! The engines that build graphs, as a portfolio. Each turn gives a better graph, and a question
//! examines them until it is settled.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wherefore_checker::{Portfolio, Share, Symbolic};
use wherefore_system::{Budget, Failure};

use crate::RuleSystem;
use crate::abstraction::{Abstraction, Attempt, Doubt};
use crate::graph::Graph;
use crate::search::Search;
use crate::step::Steppers;
use crate::tuning::{
    COMBINATION_DELAY, COUNT_DELAY, DIRECTED_WEIGHT, FIRST_TURN, GRAPH_WEIGHT,
    HOPELESS_COMBINATIONS, MAX_LISTING_DELAY, STEP_WORK, TURN_GROWTH, WIDE_ABSTRACTION_DELAY,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Breadth-first search of all concrete states.
    Search,
    /// Concrete search that keeps only novel states. It finds violations and seldom proves.
    Directed,
    Abstraction,
    /// One that works on the step as a circuit.
    Symbolic(Symbolic),
}

impl Engine {
    pub fn all() -> impl Iterator<Item = Self> {
        let listing = [Self::Search, Self::Directed, Self::Abstraction];
        listing.into_iter().chain(Symbolic::FOR_CONTROLLERS.map(Self::Symbolic))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Directed => "directed",
            Self::Abstraction => "abstraction",
            Self::Symbolic(engine) => engine.name(),
        }
    }
}

pub(crate) struct Rounds<'a, 'p> {
    steppers: &'a Steppers<'a>,
    /// Others may join it, and answer without a graph.
    pub(crate) portfolio: Portfolio<'p>,
    shared: Arc<Mutex<Shared<'a>>>,
}

/// What passes between the engines and the question.
struct Shared<'a> {
    /// Of the last turn.
    graph: Option<Arc<Graph>>,
    abstraction: Option<Abstraction<'a>>,
    /// Whether the question wants more graphs.
    is_wanted: bool,
}

/// A graph, which dereferences to the runs that the assumptions allow.
pub(crate) struct Round {
    /// Before assumptions have cut it.
    pub(crate) whole: Arc<Graph>,
    allowed: Option<Graph>,
}

impl Deref for Round {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.allowed.as_ref().unwrap_or(&self.whole)
    }
}

impl<'a: 'p, 'p> Rounds<'a, 'p> {
    pub(crate) fn new(steppers: &'a Steppers<'a>, engines: &[Engine]) -> Self {
        let shared =
            Arc::new(Mutex::new(Shared { graph: None, abstraction: None, is_wanted: true }));
        let mut portfolio = Portfolio::new(steppers.budget);
        let wait = listing_delay(steppers.system) / GRAPH_WEIGHT;
        let is_hopeless = steppers.system.input_combinations() > HOPELESS_COMBINATIONS;
        let (graph_weight, directed_weight) =
            if is_hopeless { (1, 1) } else { (GRAPH_WEIGHT, DIRECTED_WEIGHT) };
        for &engine in engines {
            let (search, weight) = match engine {
                Engine::Search => (Search::exhaustive(steppers), graph_weight),
                Engine::Directed => (Search::directed(steppers), directed_weight),
                Engine::Abstraction => {
                    lock(&shared).abstraction = Some(Abstraction::new(steppers));
                    let refining = Refining { shared: shared.clone(), counted: 0 };
                    let is_wide = steppers.system.state.has_several_inputs;
                    let delay =
                        wait + if is_wide { WIDE_ABSTRACTION_DELAY / GRAPH_WEIGHT } else { 0 };
                    portfolio.add(refining, Share { weight: graph_weight, delay });
                    continue;
                }
                Engine::Symbolic(_) => continue,
            };
            let edges = if engine == Engine::Search { 0 } else { FIRST_TURN };
            let share = Share { weight, delay: wait + edges as u64 * STEP_WORK / weight };
            portfolio.add(
                Searching { engine, search, shared: shared.clone(), lent: None, edges },
                share,
            );
        }
        Self { steppers, portfolio, shared }
    }

    /// Takes in the doubts about the last graph.
    pub(crate) fn note(&mut self, doubts: &[Doubt]) {
        if let Some(abstraction) = &mut lock(&self.shared).abstraction {
            doubts.iter().for_each(|doubt| abstraction.note(doubt));
        }
    }

    /// Ends the engines that build graphs.
    pub(crate) fn retire(&mut self) {
        lock(&self.shared).is_wanted = false;
    }

    /// Whether one of them can do more.
    pub(crate) fn has_more(&self) -> bool {
        lock(&self.shared).is_wanted && Arc::strong_count(&self.shared) > 1
    }

    /// Gives one engine a turn. False if none is left.
    pub(crate) fn turn(&mut self, is_open: impl Fn(usize) -> bool) -> Result<bool, Failure> {
        if let Some(abstraction) = &mut lock(&self.shared).abstraction {
            abstraction.forget_settled(is_open);
        }
        self.portfolio.step()
    }

    /// The graph of the last turn, if that has made one.
    pub(crate) fn take(&mut self) -> Result<Option<Round>, Failure> {
        let Steppers { system, budget, .. } = *self.steppers;
        let Some(whole) = lock(&self.shared).graph.take() else { return Ok(None) };
        let allowed = (!system.assumptions.is_empty()).then(|| whole.assuming(system, budget));
        Ok(Some(Round { allowed: allowed.transpose()?, whole }))
    }

    /// `None` if no engine can do any more.
    pub(crate) fn next(
        &mut self,
        is_open: impl Fn(usize) -> bool,
    ) -> Result<Option<Round>, Failure> {
        while self.turn(&is_open)? {
            if let Some(round) = self.take()? {
                return Ok(Some(round));
            }
        }
        self.portfolio.lack().map_or(Ok(None), |lack| Err(lack.into()))
    }
}

/// Where even a few states take long to list, the engines on a circuit go first.
pub(crate) fn listing_delay(system: &RuleSystem) -> u64 {
    let others = system.input_combinations() as u64 - 1;
    let by_inputs = others.saturating_mul(system.code.ops.len() as u64 * COMBINATION_DELAY);
    // The program mostly has a timer as long as a formula's, and a search meets their pairs.
    let by_bounds = (system.atoms.steps as u64).saturating_pow(2).saturating_mul(COUNT_DELAY);
    by_inputs.saturating_add(by_bounds).min(MAX_LISTING_DELAY)
}

fn lock<'s, 'a>(shared: &'s Mutex<Shared<'a>>) -> MutexGuard<'s, Shared<'a>> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Counts work, and asks for another turn.
fn pass(turn: &Budget, steps: usize) -> Result<(), Failure> {
    turn.count(steps as u64 * STEP_WORK);
    Err(wherefore_system::Stop::Turn.into())
}

/// Examining a graph costs as much as making it, so the turns of a search grow. Each is counted
/// before it is taken, or it would keep the others waiting.
struct Searching<'a> {
    engine: Engine,
    search: Search<'a>,
    shared: Arc<Mutex<Shared<'a>>>,
    /// Its graph, while the question has that.
    lent: Option<Arc<Graph>>,
    /// Where its next turn ends. With 0 it goes on for as long as nothing else would do better.
    edges: usize,
}

impl wherefore_checker::Engine for Searching<'_> {
    fn name(&self) -> &str {
        self.engine.name()
    }

    fn is_needed(&self) -> bool {
        lock(&self.shared).is_wanted
    }

    fn advance(&mut self, turn: &Budget) -> Result<(), Failure> {
        if let Some(graph) = self.lent.take() {
            self.search.graph = Arc::unwrap_or_clone(graph);
        }
        let outcome = match self.edges {
            0 => self.search.run_while_varied(),
            edges => self.search.run_up_to(edges),
        };
        turn.set_progress(self.search.progress());
        outcome?;
        let (done, next) = (self.edges, FIRST_TURN.max(self.edges * TURN_GROWTH));
        self.edges = next;
        if done > 0 || self.search.graph.is_closed {
            let is_finished = self.search.is_finished();
            self.lent = Some(Arc::new(std::mem::take(&mut self.search.graph)));
            lock(&self.shared).graph.clone_from(&self.lent);
            if is_finished {
                return Ok(());
            }
        }
        pass(turn, next - done)
    }
}

struct Refining<'a> {
    shared: Arc<Mutex<Shared<'a>>>,
    /// The steps that have been counted.
    counted: usize,
}

impl wherefore_checker::Engine for Refining<'_> {
    fn name(&self) -> &str {
        Engine::Abstraction.name()
    }

    fn is_needed(&self) -> bool {
        lock(&self.shared).is_wanted
    }

    fn advance(&mut self, turn: &Budget) -> Result<(), Failure> {
        let mut shared = lock(&self.shared);
        let Some(mut abstraction) = shared.abstraction.take() else { return Ok(()) };
        match abstraction.next()? {
            Attempt::Graph(graph) => {
                turn.set_progress(format!("{} boxes", graph.node_count));
                shared.graph = Some(graph);
            }
            Attempt::TooLarge => turn.set_progress("no closed graph of boxes yet".into()),
            Attempt::Exhausted => return Ok(()),
        }
        let steps =
            abstraction.work.saturating_sub(std::mem::replace(&mut self.counted, abstraction.work));
        shared.abstraction = Some(abstraction);
        pass(turn, steps)
    }
}
