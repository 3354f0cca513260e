//! From a Program to its flow, one edge for each block at first.

mod access;
mod bytes;
mod calls;
mod expressions;
mod floats;
mod leaks;
mod objects;
mod procedures;
mod statements;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::interpret::{Fault, Halt};
use wherefore_program::{Action, ExprId, Pointers, ProcId, Site, VarId};
use wherefore_smt::{Range, Term};
use wherefore_source::Span;
use wherefore_system::Budget;

use super::{Condition, Edge, Flow, Goal, Input, NOWHERE, Node, NodeId};
use crate::{Cycle, Obstacle, Subject, Unbuilt};
use calls::CallPlan;
use objects::Object;
pub(crate) use objects::WORD_INDEX_BITS;

/// An integer, or a pointer's offset with the number of its object.
#[derive(Clone, Copy, Debug)]
struct Value {
    number: Term,
    object: Term,
}

impl Value {
    fn integer(number: Term) -> Self {
        Self { number, object: Term::ZERO }
    }

    fn parts(self) -> [Term; 2] {
        [self.number, self.object]
    }
}

/// The edge under construction.
#[derive(Default)]
struct Draft {
    conditions: Vec<Condition>,
    values: BTreeMap<Term, Term>,
    inputs: Vec<Input>,
}

impl Draft {
    fn get(&self, variable: Term) -> Term {
        self.values.get(&variable).copied().unwrap_or(variable)
    }
}

struct Builder<'a> {
    subject: Subject<'a>,
    cycle: Option<&'a Cycle>,
    budget: &'a Budget,
    plan: CallPlan,
    pointers: Pointers<'a>,
    flow: Flow,
    objects: FxHashMap<Site, Vec<Arc<Object>>>,
    object_count: i64,
    /// How many allocation statements of each site are in the flow so far.
    allocations: FxHashMap<Site, usize>,
    lives: Vec<Term>,
    /// The locals that die before their procedure returns.
    retired: FxHashSet<VarId>,
    /// The procedure of each routine but the first.
    summarised: Vec<ProcId>,
    /// The variable that has the result of each floating-point operation of the statement at hand.
    floats: FxHashMap<ExprId, Term>,
    /// Where the draft starts.
    from: NodeId,
    draft: Draft,
    /// When the expression at hand is evaluated.
    context: Term,
    procedure: ProcId,
    span: Span,
}

pub(super) fn build<'a>(
    subject: Subject<'a>,
    cycle: Option<&'a Cycle>,
    budget: &'a Budget,
) -> Result<Flow, Unbuilt> {
    let plan = CallPlan::new(subject.program, subject.entry, cycle.is_some());
    let actions = plan.used.iter().flat_map(|&id| subject.program.procedures[id].actions());
    let retired = actions
        .filter_map(|it| if let Action::Retire { variable } = *it { Some(variable) } else { None })
        .collect();
    let mut builder = Builder {
        subject,
        cycle,
        budget,
        pointers: Pointers::new(subject.program, &plan.used),
        plan,
        flow: Flow::new(),
        objects: FxHashMap::default(),
        object_count: 0,
        allocations: FxHashMap::default(),
        lives: Vec::new(),
        retired,
        summarised: Vec::new(),
        floats: FxHashMap::default(),
        from: NOWHERE,
        draft: Draft::default(),
        context: Term::TRUE,
        procedure: subject.entry,
        span: Span::NONE,
    };
    builder.program()?;
    builder.flow.unique =
        builder.plan.copies.iter().filter(|it| *it.1 == 1).map(|it| it.0).collect();
    Ok(builder.flow)
}

impl Builder<'_> {
    fn node(&mut self) -> NodeId {
        self.flow.nodes.push(Node {
            procedure: self.procedure,
            span: self.span,
            ..Node::default()
        });
        self.flow.nodes.len() - 1
    }

    fn scratch(&mut self, range: Range) -> Term {
        let variable = self.flow.terms.declare("$scratch", range, 0);
        self.flow.framed.insert(variable);
        variable
    }

    /// Constants stand where a column needs no variable, and are left alone.
    fn set(&mut self, variable: Term, value: Term) {
        if self.flow.terms.variable(variable).is_some() {
            self.draft.values.insert(variable, value);
        }
    }

    fn condition(&mut self, holds: Term, otherwise: Option<Goal>) {
        let holds = self.flow.terms.implies(self.context, holds);
        self.draft
            .conditions
            .extend((holds != Term::TRUE).then_some(Condition { holds, otherwise }));
    }

    fn require(&mut self, holds: Term, fault: Fault) {
        self.condition(holds, self.goal(&Halt::Fault(fault)));
    }

    fn goal(&self, halt: &Halt) -> Option<Goal> {
        (self.subject.property_of)(halt).map(Goal::Property)
    }

    /// Nothing is known of a run on which this does not hold.
    fn insist(&mut self, holds: Term, construct: &str) {
        if holds != Term::TRUE {
            self.flow.obstacles.push(Obstacle { construct: construct.into(), span: self.span });
            self.condition(holds, Some(Goal::Obstacle(self.flow.obstacles.len() - 1)));
        }
    }

    /// Ends the draft.
    fn jump(&mut self, to: NodeId) {
        let Draft { conditions, values, inputs } = std::mem::take(&mut self.draft);
        let mut edge =
            Edge { to, conditions, updates: values.into_iter().collect(), inputs, call: None };
        edge.tidy();
        self.flow.nodes[self.from].edges.push(edge);
    }

    fn stop(&mut self, goal: Option<Goal>) {
        self.condition(Term::FALSE, goal);
        self.jump(NOWHERE);
    }

    /// Ends the draft with a fork. If the draft changes what the condition speaks of, the outcome
    /// goes through a variable.
    fn branch(&mut self, mut condition: Term, then: NodeId, otherwise: NodeId) {
        if condition == Term::TRUE || condition == Term::FALSE {
            return self.jump(if condition == Term::TRUE { then } else { otherwise });
        }
        if !self.draft.values.is_empty() {
            let outcome = self.scratch(Range::new(0, 1));
            let flag = self.flow.terms.choose(condition, Term::ONE, Term::ZERO);
            self.set(outcome, flag);
            condition = self.flow.terms.equal(outcome, Term::ONE);
        }
        let fork = self.node();
        self.jump(fork);
        self.from = fork;
        for (holds, to) in [(condition, then), (self.flow.terms.not(condition), otherwise)] {
            self.condition(holds, None);
            self.jump(to);
        }
    }

    /// Ends the draft and starts the next.
    fn cut(&mut self) {
        let next = self.node();
        self.jump(next);
        self.from = next;
    }
}
