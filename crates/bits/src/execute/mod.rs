//! Symbolic execution with merged states.
//!
//! A state's guard has only the branches that lead to it. That no run has ended so far is one
//! condition for all states, `is_running`, since each run passes the statements in the order in
//! which they are executed here.

mod access;
mod arithmetic;
mod cases;
mod control;
mod expressions;
mod leaks;
mod objects;
mod pointers;
mod statements;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_circuit::Node;
use wherefore_program::interpret::Fault;
use wherefore_program::{Action, FloatOp, ProcId, Procedure, Program, VarId};
use wherefore_source::Span;
use wherefore_system::{Budget, Stop};

use crate::guard::Guard;
use crate::memory::{Cells, Memory, ObjectId, State};
use crate::oracle::Oracle;
use crate::schedule::Schedule;
use crate::tuning::{BYTES_PER_NODE, NODE_WORK, STATEMENT_WORK};
use crate::witness::Exchange;
use crate::words::Words;
use crate::{Case, Ending, Limits};
pub(crate) use cases::Pin;

/// A call in progress.
struct Frame {
    procedure: ProcId,
    homes: FxHashMap<VarId, ObjectId>,
    objects: Vec<ObjectId>,
}

pub(crate) struct Executor<'a> {
    program: &'a Program,
    case: Case,
    limits: Limits,
    budget: &'a Budget,
    pub(crate) words: Words,
    pub(crate) memory: Memory,
    pub(crate) oracle: Oracle<'a>,
    /// With the condition for each. No run meets two.
    pub(crate) endings: Vec<(Ending, Node)>,
    pub(crate) exchanges: Vec<(Node, Exchange)>,
    pub(crate) cases: Vec<Case>,
    /// Those of statements.
    inputs: Vec<Node>,
    /// Of the functions that have no circuit.
    results: FxHashMap<(FloatOp, Node, Node), Node>,
    /// The offsets for which a split has been tried.
    tangled: FxHashSet<Node>,

    state: State,
    /// Whether no run is in the state any more.
    is_dead: bool,
    is_running: Node,
    /// When the expression at hand is evaluated.
    context: Node,
    span: Span,
    /// The conditions under which runs have been ended.
    excluded: FxHashSet<Node>,
    /// No other state has a word that is newer than this one.
    last_fork: Node,
    /// A limit that was met inside an expression.
    stop: Option<Stop>,

    frames: Vec<Frame>,
    globals: FxHashMap<VarId, ObjectId>,
    allocations: Vec<ObjectId>,
    /// The locals that get a new object each time that they are declared.
    renewed: FxHashSet<VarId>,
    schedules: FxHashMap<ProcId, Rc<Schedule>>,
    statements: u64,
    counted_nodes: usize,
}

impl<'a> Executor<'a> {
    pub(crate) fn new(
        program: &'a Program,
        case: Case,
        limits: Limits,
        budget: &'a Budget,
    ) -> Self {
        let words = Words::new(program.data_model);
        let actions = program.procedures.values().iter().flat_map(Procedure::actions);
        let renewed = actions.filter_map(|action| match action {
            Action::Retire { variable } => Some(*variable),
            Action::Declare { variable, lengths, .. } if !lengths.is_empty() => Some(*variable),
            _ => None,
        });
        Self {
            program,
            case,
            limits,
            budget,
            memory: Memory::default(),
            oracle: Oracle::new(budget),
            endings: Vec::new(),
            exchanges: Vec::new(),
            cases: Vec::new(),
            inputs: Vec::new(),
            results: FxHashMap::default(),
            tangled: FxHashSet::default(),
            state: State { guard: Guard::always(&words), cells: Cells::default() },
            is_dead: false,
            is_running: words.yes,
            context: words.yes,
            span: Span::NONE,
            excluded: FxHashSet::default(),
            last_fork: words.yes,
            stop: None,
            frames: Vec::new(),
            globals: FxHashMap::default(),
            allocations: Vec::new(),
            renewed: renewed.collect(),
            schedules: FxHashMap::default(),
            statements: 0,
            counted_nodes: 0,
            words,
        }
    }

    pub(crate) fn run(&mut self, entry: ProcId) -> Result<(), Stop> {
        self.call(entry, &[])?;
        let (statements, nodes, endings) =
            (self.statements, self.words.graph.len(), self.endings.len());
        tracing::debug!(statements, nodes, endings, "unrolled");
        self.stop.map_or(Ok(()), Err)
    }

    /// Counts the work on so many statements.
    fn poll(&mut self, statements: usize) -> Result<(), Stop> {
        let (before, nodes) = (self.counted_nodes, self.words.graph.len());
        (self.counted_nodes, self.statements) = (nodes, self.statements + statements as u64);
        if nodes.ilog2() > before.max(1).ilog2() {
            self.budget.reserve(2 * nodes * BYTES_PER_NODE)?;
        }
        self.stop.map_or(Ok(()), Err)?;
        self.budget.spend(STATEMENT_WORK * statements as u64 + NODE_WORK * (nodes - before) as u64)
    }

    /// When the expression at hand is reached, unless the run has ended before.
    fn here(&mut self) -> Node {
        self.words.and(self.state.guard.all(), self.context)
    }

    fn is_reached(&mut self) -> Node {
        let here = self.here();
        self.words.and(self.is_running, here)
    }

    /// A constant if the guard decides it.
    fn decided(&mut self, condition: Node) -> Node {
        let verdict = self.state.guard.decides(condition, &self.words);
        verdict.map_or(condition, |it| self.words.graph.truth(it))
    }

    /// Ends the runs that meet a condition here. Without an ending, they end quietly.
    fn end_if(&mut self, condition: Node, ending: Option<Ending>) {
        let condition = self.decided(condition);
        if condition == self.words.no || self.is_dead {
            return;
        }
        self.is_dead = condition == self.words.yes && self.context == self.words.yes;
        let here = self.here();
        let ends = self.words.and(here, condition);
        if ends != self.words.no && self.excluded.insert(ends) {
            let (is_first, goes_on) = (self.words.and(self.is_running, ends), self.words.not(ends));
            self.endings.extend(ending.map(|it| (it, is_first)));
            self.is_running = self.words.and(self.is_running, goes_on);
        }
    }

    fn end(&mut self, ending: Option<Ending>) {
        self.end_if(self.words.yes, ending);
    }

    fn require(&mut self, condition: Node, fault: Fault) {
        let fails = self.words.not(condition);
        self.end_if(fails, Some(Ending::Fault(fault)));
    }

    fn unsupported_if(&mut self, condition: Node) {
        self.end_if(condition, Some(Ending::Unsupported));
    }

    fn lose_if(&mut self, condition: Node, reason: &'static str) {
        self.end_if(condition, Some(Ending::Lost(reason, self.span)));
    }

    /// Evaluates what is evaluated only under a condition.
    fn only_if<T>(&mut self, condition: Node, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        self.context = self.words.and(outer, condition);
        let result = evaluate(self);
        self.context = outer;
        result
    }

    fn exchange(&mut self, exchange: Exchange) {
        let here = self.here();
        self.exchanges.push((here, exchange));
    }
}
