//! Bodies, calls and the start of a run.

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Halt;
use wherefore_program::{BlockId, Initial, ProcId, Procedure, Site, Terminator, VarId};
use wherefore_smt::Term;

use super::access::Offset;
use super::{Builder, Value};
use crate::Unbuilt;
use crate::tuning::MAX_NODES;
use crate::tuning::STATEMENT_WORK;
use crate::{Call, Edge, NOWHERE, NodeId, Routine};

impl Builder<'_> {
    pub(super) fn program(&mut self) -> Result<(), Unbuilt> {
        let (entry, ready) = (self.node(), self.node());
        self.flow.routines.push(Routine { entry, exit: NOWHERE, ..Routine::default() });
        self.from = ready;
        self.call(self.subject.entry, &[], None)?;
        self.stop(self.goal(&Halt::Finished));
        let mut done = 0;
        while let Some(&id) = self.summarised.get(done) {
            done += 1;
            let Routine { entry, exit, .. } = self.flow.routines[done];
            self.from = entry;
            self.cut();
            self.body(id)?;
            self.jump(exit);
        }
        for &probe in self.cycle.into_iter().flat_map(|cycle| &cycle.probes) {
            if self.has_float_arithmetic(probe) {
                return Err(Unbuilt::Inexpressible("floating-point arithmetic in a condition"));
            }
            let value = self.value(probe).number;
            self.flow.probes.push(value);
        }
        // A probe cannot fail, so the conditions of reading it say nothing.
        self.draft.conditions.clear();
        self.from = entry;
        self.initialise_globals();
        for life in self.lives.clone() {
            self.set(life, Term::ZERO);
        }
        self.jump(ready);
        self.describe_routines();
        Ok(())
    }

    /// Only the globals that the code mentions, and those that their initialisers mention.
    fn initialise_globals(&mut self) {
        let variables = &self.subject.program.variables;
        let mut left: Vec<_> = variables.iter().filter(|it| it.1.owner.is_none()).collect();
        while let Some(at) =
            left.iter().rposition(|it| self.objects.contains_key(&Site::Variable(it.0)))
        {
            let (id, variable) = left.remove(at);
            let object = self.objects(Site::Variable(id)).remove(0);
            self.span = variable.span;
            self.set_lengths(&object, &variable.shape, &[]);
            self.blank(&object, matches!(variable.initial, Initial::Cells(_)), true);
            let Initial::Cells(cells) = &variable.initial else { continue };
            for &(offset, value) in cells {
                let (ty, value) = (self.subject.program.exprs.ty(value), self.value(value));
                let offset = Offset::plain(self.flow.terms.number(i128::from(offset)));
                let cells = self.cells(&[(object.clone(), Term::TRUE)], &offset, ty);
                self.store(&cells, ty, value);
            }
        }
    }

    /// Finds what each routine changes, and lets it keep the old values for its summary.
    fn describe_routines(&mut self) {
        let written = self.flow.gather(|edge| edge.updates.iter().map(|update| update.0).collect());
        for (at, mut changes) in written.into_iter().enumerate().skip(1) {
            let id = self.summarised[at - 1];
            let mut originals = [self.parameters(id), changes.clone()].concat();
            originals.retain(|&it| self.flow.terms.variable(it).is_some());
            changes.extend(
                self.scalar(Site::Result(id)).parts().into_iter().filter(|&it| it != Term::ZERO),
            );
            let copy = |original: Term| {
                let variable = self.flow.terms.variable(original).expect("a variable").clone();
                let name = format!("\\old({})", variable.name);
                (self.flow.terms.declare(name, variable.range, variable.dimensions), original)
            };
            originals.sort_unstable();
            originals.dedup();
            let copies: Vec<_> = originals.into_iter().map(copy).collect();
            self.flow.framed.extend(copies.iter().map(|it| it.0));
            let routine = &mut self.flow.routines[at];
            self.flow.nodes[routine.entry].edges[0].updates.clone_from(&copies);
            (routine.changes, routine.copies) = (changes, copies);
        }
    }

    fn scalar(&mut self, site: Site) -> Value {
        self.objects(site)[0].columns.first().copied().unwrap_or(Value::integer(Term::ZERO))
    }

    fn parameters(&mut self, id: ProcId) -> Vec<Term> {
        let parameters = &self.subject.program.procedures[id].parameters;
        parameters.iter().flat_map(|&it| self.scalar(Site::Variable(it)).parts()).collect()
    }

    fn copy(&mut self, target: Value, value: Value) {
        self.set(target.number, value.number);
        self.set(target.object, value.object);
    }

    pub(super) fn call(
        &mut self,
        id: ProcId,
        arguments: &[Value],
        result: Option<VarId>,
    ) -> Result<(), Unbuilt> {
        let values = arguments.iter().flat_map(|argument| argument.parts());
        let mut arguments: Vec<_> = self.parameters(id).into_iter().zip(values).collect();
        arguments.retain(|argument| argument.0 != Term::ZERO);
        if self.plan.is_summarised[id] {
            let routine = self.routine(id);
            self.cut();
            let to = self.node();
            let call = Some(Call { routine, arguments });
            self.flow.nodes[self.from].edges.push(Edge { to, call, ..Edge::default() });
            self.from = to;
        } else {
            arguments.into_iter().for_each(|(parameter, value)| self.set(parameter, value));
            let caller = (self.procedure, self.span);
            self.body(id)?;
            (self.procedure, self.span) = caller;
        }
        if let Some(result) = result {
            let (target, returned) =
                (self.scalar(Site::Variable(result)), self.scalar(Site::Result(id)));
            self.copy(target, returned);
        }
        Ok(())
    }

    fn routine(&mut self, id: ProcId) -> usize {
        if !self.summarised.contains(&id) {
            self.summarised.push(id);
            let [entry, exit] = [self.node(), self.node()];
            for node in [entry, exit] {
                let node = &mut self.flow.nodes[node];
                (node.procedure, node.span) = (id, self.subject.program.procedures[id].span);
            }
            self.flow.routines.push(Routine { entry, exit, ..Routine::default() });
        }
        1 + self.summarised.iter().position(|&known| known == id).expect("just added")
    }

    /// Adds a copy of a body after the draft, and leaves an empty draft after its return.
    fn body(&mut self, id: ProcId) -> Result<(), Unbuilt> {
        let (program, procedure) = (self.subject.program, &self.subject.program.procedures[id]);
        (self.procedure, self.span) = (id, procedure.span);
        let owned = procedure.parameters.iter().chain(&procedure.locals);
        let objects: Vec<_> =
            owned.map(|&it| (it, self.objects(Site::Variable(it)).remove(0))).collect();
        for (position, (variable, object)) in objects.iter().enumerate() {
            self.bring_to_life(
                object,
                "the address of a local variable in recursion or in a lasting array",
            );
            if position >= procedure.parameters.len() {
                self.set_lengths(object, &program.variables[*variable].shape, &[]);
                self.blank(object, false, false);
            }
        }
        let (first, end) = (self.node(), self.node());
        self.jump(first);
        let mut blocks = Blocks {
            nodes: FxHashMap::from_iter([(Procedure::ENTRY, first)]),
            open: vec![Procedure::ENTRY],
        };
        while let Some(block) = blocks.open.pop() {
            self.from = blocks.nodes[&block];
            self.block(block, &mut blocks, end)?;
        }
        self.from = end;
        objects.iter().for_each(|(_, object)| self.bury(object, Term::TRUE, true));
        self.cut();
        Ok(())
    }

    fn block(&mut self, id: BlockId, blocks: &mut Blocks, end: NodeId) -> Result<(), Unbuilt> {
        let block = &self.subject.program.procedures[self.procedure].blocks[id];
        let first_span = block.statements.first().map_or(block.span, |statement| statement.span);
        self.flow.nodes[self.from].span = first_span;
        self.flow.nodes[self.from].block = Some(id);
        for statement in &block.statements {
            self.budget.spend(STATEMENT_WORK)?;
            self.span = statement.span;
            statement.action.for_each_operand(|it| self.prepare_floats(it));
            statement.action.target().into_iter().for_each(|it| self.prepare_floats(it));
            self.perform(&statement.action)?;
            self.cut();
        }
        if self.flow.nodes.len() > MAX_NODES {
            return Err(Unbuilt::TooLarge);
        }
        self.span = if block.span.is_none() { self.span } else { block.span };
        block.terminator.operand().into_iter().for_each(|it| self.prepare_floats(it));
        match block.terminator {
            Terminator::Goto(target) => {
                let target = blocks.node(target, self);
                self.jump(target);
            }
            Terminator::Branch { condition, then, otherwise } => {
                let (then, otherwise) = (blocks.node(then, self), blocks.node(otherwise, self));
                let condition = self.test(condition);
                self.branch(condition, then, otherwise);
            }
            Terminator::Return(value) => {
                let result = self.objects(Site::Result(self.procedure)).remove(0);
                match value.map(|value| self.value(value)) {
                    Some(value) => self.copy(result.columns[0], value),
                    None => self.blank(&result, false, false),
                }
                self.jump(end);
            }
            Terminator::Fail(error) => self.stop(self.goal(&Halt::Error(error))),
            Terminator::Fault(fault, _) => self.stop(self.goal(&Halt::Fault(fault))),
            Terminator::Exit => self.stop(self.goal(&Halt::Finished)),
            Terminator::Unsupported(ref construct) => {
                self.insist(Term::FALSE, construct);
                self.jump(NOWHERE);
            }
        }
        Ok(())
    }
}

/// The blocks of one copy of a body.
struct Blocks {
    nodes: FxHashMap<BlockId, NodeId>,
    open: Vec<BlockId>,
}

impl Blocks {
    fn node(&mut self, block: BlockId, builder: &mut Builder<'_>) -> NodeId {
        *self.nodes.entry(block).or_insert_with(|| {
            self.open.push(block);
            builder.node()
        })
    }
}
