//! Bounded checking. The bound doubles until a violation is found or no run exceeds it. Rounds that
//! every run takes alike do not count, so a loop of fixed length needs no bound at all.

use wherefore_flow::{Component, NodeId};
use wherefore_smt::{Answer, Term};

use crate::Argument;
use crate::oracle::Oracle;
use crate::run::confirm;
use crate::symbolic::{Executor, Frontier, State, Stock};
use crate::tuning::{BOUNDED_PATIENCE, EDGES_PER_UNIT, SMALL_INPUTS_PATIENCE};
use crate::worker::{GiveUp, Worker};

const MAX_CALL_DEPTH: usize = 4000;

struct Unroller<'a> {
    executor: Executor<'a>,
    worker: &'a Worker<'a>,
    bound: usize,
    fuel: usize,
    /// When a run goes beyond the unrolling.
    cuts: Vec<Term>,
    /// The guards of the calls in progress.
    calls: Vec<Term>,
}

pub(super) fn run(worker: &Worker<'_>) -> Result<(), GiveUp> {
    let (board, flow) = (worker.board, worker.board.flow(worker)?);
    let (mut terms, mut stock, mut bound) = (flow.terms.clone(), Stock::default(), 1);
    let mut oracle = Oracle::new(worker, BOUNDED_PATIENCE);
    oracle.is_incremental = true;
    loop {
        worker.progress(format_args!("up to {bound} rounds of each loop"));
        let mut executor = Executor::new(flow, &mut terms);
        executor.stock = stock.rewound();
        let fuel = bound * EDGES_PER_UNIT + 2 * flow.nodes.len();
        let mut unroller =
            Unroller { executor, worker, bound, fuel, cuts: Vec::new(), calls: Vec::new() };
        unroller.routine(0, State::default())?;
        let is_settled = unroller.refute(&mut oracle)?;
        let Unroller { executor, cuts, .. } = unroller;
        stock = executor.stock;
        if !is_settled {
            oracle.patience *= 3;
            bound += usize::from(!cuts.is_empty());
            continue;
        }
        if let Some(argument) = Argument::by_unrolling(&mut oracle, &mut terms, cuts)? {
            return board.holds(&argument);
        }
        if board.obstacle().is_some() && bound >= 16 {
            return board.check_provable();
        }
        bound *= 2;
    }
}

impl Unroller<'_> {
    /// Reports the open goals that the unrolling reaches. False if Z3 could not tell.
    fn refute(&mut self, oracle: &mut Oracle<'_>) -> Result<bool, GiveUp> {
        let board = self.worker.board;
        loop {
            self.executor.hits.retain(|hit| board.is_open(hit.0));
            let any = self.executor.terms.or(self.executor.hits.iter().map(|hit| hit.1));
            let mut model = match oracle.solve(self.executor.terms, any)? {
                Answer::Satisfiable(model) => self.with_small_inputs(oracle, any)?.unwrap_or(model),
                answer => return Ok(matches!(answer, Answer::Unsatisfiable)),
            };
            let is_news = confirm(self.worker, self.executor.script(&mut model))?;
            let mut reached =
                self.executor.hits.iter().filter(|hit| model.holds(self.executor.terms, hit.1));
            if !is_news && let Some(&(goal, _)) = reached.find(|hit| board.is_open(hit.0)) {
                return Err(GiveUp::unconfirmed(self.executor.flow, goal));
            }
        }
    }

    /// Small inputs make small arrays, and traces that people can follow.
    fn with_small_inputs(
        &mut self,
        oracle: &mut Oracle<'_>,
        event: Term,
    ) -> Result<Option<wherefore_smt::Model>, GiveUp> {
        let inputs: Vec<_> = self.executor.input_variables().collect();
        let (terms, small) = (&mut *self.executor.terms, wherefore_smt::Range::new(-100, 100));
        let scalars: Vec<_> =
            inputs.into_iter().filter(|&it| !terms.is_array(it)).take(200).collect();
        let limits: Vec<_> = scalars
            .into_iter()
            .map(|it| wherefore_flow::operators::in_range(terms, it, &small))
            .collect();
        let formula = terms.and(limits.into_iter().chain([event]));
        let patience = std::mem::replace(&mut oracle.patience, SMALL_INPUTS_PATIENCE);
        let answer = oracle.solve(terms, formula)?;
        oracle.patience = patience;
        Ok(if let Answer::Satisfiable(model) = answer { Some(model) } else { None })
    }

    fn routine(&mut self, at: usize, state: State) -> Result<Option<State>, GiveUp> {
        let routine = &self.executor.flow.routines[at];
        let mut frontier = Frontier::from([(routine.entry, state)]);
        self.sequence(&routine.order, &mut frontier)?;
        Ok(frontier.remove(&routine.exit))
    }

    fn sequence(
        &mut self,
        components: &[Component],
        frontier: &mut Frontier,
    ) -> Result<(), GiveUp> {
        components.iter().try_for_each(|component| match component {
            Component::Node(node) => self.node(*node, frontier),
            Component::Loop(head, body) => self.unroll(*head, body, frontier),
        })
    }

    fn unroll(
        &mut self,
        head: NodeId,
        body: &[Component],
        frontier: &mut Frontier,
    ) -> Result<(), GiveUp> {
        let mut rounds = 0;
        loop {
            // A round counts if some run leaves the loop in it, or ends at a goal.
            let outside = |this: &Self, frontier: &Frontier| {
                let others =
                    frontier.iter().filter(|it| *it.0 != head).map(|it| this.executor.guard(it.1));
                (others.collect::<Vec<_>>(), this.executor.hits.len(), this.cuts.len())
            };
            let before = outside(self, frontier);
            self.node(head, frontier)?;
            self.sequence(body, frontier)?;
            let after = outside(self, frontier);
            let Some(again) = frontier.get(&head) else { return Ok(()) };
            let is_open_ended = after.0 != before.0 || after.2 != before.2;
            rounds += if is_open_ended { 4 } else { usize::from(after.1 != before.1) };
            if rounds > 4 * self.bound || self.fuel == 0 {
                self.cuts.push(self.executor.guard(again));
                frontier.remove(&head);
                return Ok(());
            }
        }
    }

    fn node(&mut self, node: NodeId, frontier: &mut Frontier) -> Result<(), GiveUp> {
        let place = &self.executor.flow.nodes[node];
        if place.point == Some(crate::Point::Return) {
            return Ok(());
        }
        let Some(state) = frontier.remove(&node) else { return Ok(()) };
        self.worker.poll_with(self.executor.terms)?;
        self.fuel = self.fuel.saturating_sub(1);
        for edge in &place.edges {
            let next = match &edge.call {
                None => self.executor.step(node, &state, edge),
                Some(call) => {
                    self.calls.push(self.executor.guard(&state));
                    let forks = self.calls.chunk_by(|a, b| a == b).count();
                    let end = if forks > self.bound + 1
                        || self.fuel == 0
                        || self.calls.len() > MAX_CALL_DEPTH
                    {
                        self.cuts.push(self.executor.guard(&state));
                        None
                    } else {
                        let callee = self.executor.enter(&state, call);
                        self.routine(call.routine, callee)?
                    };
                    self.calls.pop();
                    end.map(|end| self.executor.resume(state.clone(), call, &end))
                }
            };
            next.into_iter().for_each(|next| self.executor.arrive(frontier, edge.to, next));
        }
        Ok(())
    }
}
