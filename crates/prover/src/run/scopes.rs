//! Names the scopes of a trace's variables, so that no two live variables share a scope and a name.

use rustc_hash::FxHashMap;
use wherefore_program::{ProcId, VarId};
use wherefore_source::Span;

use crate::Task;

/// A call in progress.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) procedure: ProcId,
    /// How many calls of the same procedure enclose it.
    pub(super) recursion: u32,
}

/// What a cell belongs to.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Local(VarId, Call),
    Static(VarId),
    /// An allocated object, by its position among those that were written.
    Heap(usize),
}

struct Open {
    name: String,
    call: Call,
    /// The variable, if the scope is just its block.
    block_of: Option<VarId>,
}

pub(super) struct Scopes<'a> {
    task: Task<'a>,
    namesakes: FxHashMap<&'a str, Vec<VarId>>,
    open: Vec<Open>,
}

impl<'a> Scopes<'a> {
    pub(super) fn new(task: Task<'a>) -> Self {
        let mut namesakes = FxHashMap::<_, Vec<_>>::default();
        for (id, variable) in task.program.variables.iter().filter(|it| !it.1.is_temporary()) {
            namesakes.entry(variable.name.as_str()).or_default().push(id);
        }
        Self { task, namesakes, open: Vec::new() }
    }

    pub(super) fn name(&mut self, owner: Owner) -> Option<String> {
        let program = self.task.program;
        let (id, call) = match owner {
            Owner::Heap(position) => return Some(format!("allocation {}", position + 1)),
            Owner::Static(id) if program.variables[id].scope_end.is_none() => return None,
            Owner::Static(id) => return Some(format!("static{}", self.place(id))),
            Owner::Local(id, call) => (id, call),
        };
        let mut name = program.procedures[call.procedure].name.clone();
        if call.recursion > 0 {
            name += &format!(" #{}", call.recursion + 1);
        }
        let block_of = self.hides_another(id).then_some(id);
        name.extend(block_of.map(|id| self.place(id)));
        if self.open.iter().all(|open| open.name != name) {
            self.open.push(Open { name: name.clone(), call, block_of });
        }
        Some(name)
    }

    fn hides_another(&self, id: VarId) -> bool {
        let variables = &self.task.program.variables;
        let own = &variables[id];
        self.namesakes[own.name.as_str()].iter().any(|&other| {
            let outer = &variables[other];
            other < id
                && outer.owner.is_none_or(|it| Some(it) == own.owner)
                && outer.is_in_scope_at(own.span)
        })
    }

    /// Where a variable is declared, with the column if a namesake is declared in the same line.
    fn place(&self, id: VarId) -> String {
        let (variables, sources) = (&self.task.program.variables, self.task.sources);
        let Some(own) = sources.position(variables[id].span) else { return String::new() };
        let in_line = |other: &&VarId| {
            sources.position(variables[**other].span).is_some_and(|it| it.line == own.line)
        };
        match self.namesakes[variables[id].name.as_str()].iter().filter(in_line).nth(1) {
            Some(_) => format!(", line {}:{}", own.line, own.column),
            None => format!(", line {}", own.line),
        }
    }

    /// Ends the scopes of calls that have returned, and of blocks that a step of `call` is outside.
    pub(super) fn end(&mut self, returned: &[Call], call: Call, step: Span) -> Vec<String> {
        let variables = &self.task.program.variables;
        let has_left =
            |id: VarId| !variables[id].is_in_scope_at(Span::new(step.end.max(1) - 1, step.end));
        let has_ended = |open: &mut Open| {
            returned.contains(&open.call)
                || (open.call == call && open.block_of.is_some_and(has_left))
        };
        self.open.extract_if(.., has_ended).map(|open| open.name).collect()
    }

    pub(super) fn end_all(&mut self) -> Vec<String> {
        self.open.drain(..).map(|open| open.name).collect()
    }
}
