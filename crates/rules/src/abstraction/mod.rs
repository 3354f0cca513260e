//! One abstraction that starts coarse and is refined where it misleads.
//!
//! A node is a box of states. States share a box if every input takes the same branches from them
//! and they agree on the positions that refinement has found to matter there. Counters are left
//! out of the boxes at first, and come back a few at a time in products with the graph.

mod counters;
mod expand;
mod fixpoint;
mod precision;
mod refine;
mod widen;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wherefore_system::Stop;

use crate::graph::Graph;
use crate::step::Steppers;
use counters::Product;
use fixpoint::Fixpoint;
use precision::{Level, MAX_LEVEL, Precision};
use refine::Refiner;

use crate::tuning::{
    EDGES_PER_STEP, FIRST_MAX_NODES, LIMIT_GROWTH, MAX_SHARPENINGS, PRODUCT_NODES_PER_NODE,
};

/// A path of an abstract graph that the program does not follow.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    /// Whatever the path was to show.
    pub(crate) goal: usize,
    /// The origins of its uncertain edges.
    pub(crate) edges: Vec<u32>,
    /// How many of those the program came to, the one that it left included.
    pub(crate) reached: usize,
}

pub(crate) enum Attempt {
    Graph(Arc<Graph>),
    /// The next attempt has a higher limit.
    TooLarge,
    /// There is nothing left to refine.
    Exhausted,
}

/// Counters with the level at which each is cut.
type Plan = BTreeMap<u32, Level>;

pub(crate) struct Abstraction<'a> {
    steppers: Steppers<'a>,
    precision: Precision,
    base: Option<Fixpoint>,
    max_nodes: usize,
    /// For each goal, the product that is to decide it.
    plans: BTreeMap<usize, Plan>,
    /// Counters that may decide goals by themselves, each with those goals.
    suspects: BTreeMap<u32, BTreeSet<usize>>,
    current: Plan,
    built: BTreeSet<Plan>,
    /// The plans that passed the limit on nodes.
    postponed: BTreeSet<Plan>,
    /// For each goal, the edges that no product can rule out.
    misleading: BTreeMap<usize, Vec<u32>>,
    /// About the number of steps taken.
    pub(crate) work: usize,
}

impl<'a> Abstraction<'a> {
    pub(crate) fn new(steppers: &Steppers<'a>) -> Self {
        let (precision, base, max_nodes) =
            (Precision::coarsest(steppers.system), None, FIRST_MAX_NODES);
        let (plans, suspects, current, built, postponed, misleading) = Default::default();
        Self {
            steppers: steppers.speculative(),
            precision,
            base,
            max_nodes,
            plans,
            suspects,
            current,
            built,
            postponed,
            misleading,
            work: 0,
        }
    }

    /// Takes in a doubt about the last graph.
    pub(crate) fn note(&mut self, doubt: &Doubt) {
        let Some(base) = &self.base else { return };
        let counters = |edges: &[u32]| -> Vec<u32> {
            let outcomes = edges.iter().map(|&id| &base.outcomes[id as usize]);
            let involved = outcomes.flat_map(|outcome| {
                let moved = self.current.keys().filter(|&&at| outcome.change(at).is_some());
                moved.chain(&outcome.blamed)
            });
            involved.copied().filter(|position| self.precision.ignored.contains(position)).collect()
        };
        for counter in counters(&doubt.edges) {
            self.suspects.entry(counter).or_default().insert(doubt.goal);
        }
        let plan = self.plans.entry(doubt.goal).or_default();
        if !plan.is_empty() && *plan != self.current {
            return;
        }
        let reached = &doubt.edges[..doubt.reached];
        let last = counters(&reached[reached.len().saturating_sub(1)..]);
        let is_open = |counter: &&u32| plan.get(counter).is_none_or(|&level| level < MAX_LEVEL);
        let culprits = if last.is_empty() { counters(reached) } else { last.clone() };
        let fresh = culprits.iter().rev().find(|counter| !plan.contains_key(counter));
        let mut blamed = reached.iter().flat_map(|&id| &base.outcomes[id as usize].blamed);
        let is_only_counters = blamed.all(|position| self.precision.ignored.contains(position));
        match fresh.or_else(|| culprits.iter().rev().find(is_open)) {
            Some(&counter) if !last.is_empty() || is_only_counters => {
                *plan.entry(counter).or_insert(0) += 1
            }
            _ => _ = self.misleading.insert(doubt.goal, reached.to_vec()),
        }
    }

    pub(crate) fn forget_settled(&mut self, is_open: impl Fn(usize) -> bool) {
        // A plan that no doubt has changed since it was built has done what it can.
        let is_spent =
            |goal, plan: &Plan| *plan == self.current && !self.misleading.contains_key(&goal);
        self.plans.retain(|&goal, plan| is_open(goal) && !is_spent(goal, plan));
        self.misleading.retain(|&goal, _| is_open(goal));
        self.suspects.retain(|_, goals| goals.iter().any(|&goal| is_open(goal)));
    }

    /// A closed graph that is finer than the earlier ones in what matters to the open goals.
    pub(crate) fn next(&mut self) -> Result<Attempt, Stop> {
        if self.base.is_none() {
            let (attempt, earlier) = (self.sharpened()?, self.work);
            // The first graph is needed in any case, so it earns the searches no turn. Where it
            // joins several inputs it may never be good enough, so there it counts.
            let is_free = self.base.is_some() && !self.steppers.system.state.has_several_inputs;
            self.work = if is_free { 0 } else { earlier };
            return Ok(attempt);
        }
        if self.misleading.is_empty() {
            if let Some(plan) = self.next_plan() {
                return self.product(plan);
            } else if self.plans.values().any(|plan| self.postponed.contains(plan)) {
                self.postponed.clear();
                self.max_nodes *= LIMIT_GROWTH;
                return Ok(Attempt::TooLarge);
            }
        }
        if self.refine() { self.sharpened() } else { Ok(Attempt::Exhausted) }
    }

    /// Single counters first, then the smallest plan of a goal.
    fn next_plan(&self) -> Option<Plan> {
        let singles = self.suspects.keys().map(|&counter| Plan::from([(counter, 1)]));
        let candidates = singles.chain(self.plans.values().cloned());
        let is_due = |plan: &Plan| {
            !plan.is_empty() && !self.built.contains(plan) && !self.postponed.contains(plan)
        };
        let size = |plan: &Plan| plan.values().map(|&level| usize::from(level)).sum::<usize>();
        let again = || {
            self.plans
                .values()
                .find(|&plan| *plan != self.current && self.built.contains(plan))
                .cloned()
        };
        candidates.filter(is_due).min_by_key(size).or_else(again)
    }

    fn product(&mut self, plan: Plan) -> Result<Attempt, Stop> {
        let Some(base) = &self.base else { return Ok(Attempt::Exhausted) };
        let partition =
            |(&at, &level)| (at, self.precision.partition(self.steppers.system, at, level));
        let product = Product::new(&self.steppers, base, plan.iter().map(partition).collect());
        self.steppers.budget.set_progress(format!("following {} counters", plan.len()));
        let max_nodes = self.max_nodes * PRODUCT_NODES_PER_NODE;
        let Some(graph) = product.build(max_nodes)? else {
            self.work += max_nodes / 4;
            self.postponed.insert(plan);
            return Ok(Attempt::TooLarge);
        };
        self.work += graph.edges().len() / EDGES_PER_STEP + 1;
        self.built.insert(plan.clone());
        self.current = plan;
        Ok(Attempt::Graph(Arc::new(graph)))
    }

    fn refine(&mut self) -> bool {
        let Some(base) = &self.base else { return false };
        let edges: Vec<u32> = self.misleading.values().flatten().copied().collect();
        let mut has_promoted = false;
        for plan in self.misleading.keys().filter_map(|goal| self.plans.get(goal)) {
            let spent = plan.iter().filter(|entry| *entry.1 == MAX_LEVEL);
            spent.for_each(|(&counter, _)| has_promoted |= self.precision.promote(counter));
        }
        let mut refiner = Refiner::new(self.steppers.system, base, &mut self.precision);
        refiner.has_refined = has_promoted;
        refiner.rule_out(&edges);
        refiner.has_refined
    }

    fn sharpened(&mut self) -> Result<Attempt, Stop> {
        (self.plans, self.suspects, self.current) = Default::default();
        (self.built, self.postponed, self.misleading, self.base) = Default::default();
        for _ in 0..=MAX_SHARPENINGS {
            // Sharpening is a guess, so it may not cost much.
            let sharper =
                self.base.as_ref().map(|base| 1000 + LIMIT_GROWTH * base.graph.node_count);
            let (max_nodes, earlier) = (sharper.unwrap_or(self.max_nodes), self.precision.clone());
            if let Some(base) = &self.base {
                let mut refiner = Refiner::new(self.steppers.system, base, &mut self.precision);
                refiner.sharpen();
                if !refiner.has_refined {
                    break;
                }
            }
            // The limit on work lets the searches have a turn before a poor abstraction is finished.
            let allowance = (FIRST_MAX_NODES + self.steppers.system.code.ops.len())
                * (self.max_nodes / FIRST_MAX_NODES);
            match Fixpoint::compute(
                &self.steppers,
                &self.precision,
                (max_nodes, self.work + allowance),
                &mut self.work,
            )? {
                Some(base) => self.base = Some(base),
                None => {
                    self.precision = earlier;
                    break;
                }
            }
        }
        Ok(match &self.base {
            Some(base) => Attempt::Graph(base.graph.clone()),
            None => {
                self.max_nodes *= LIMIT_GROWTH;
                Attempt::TooLarge
            }
        })
    }
}
