//! The procedure that runs the static initialisers and then `main`. Without a `main`, it constructs
//! the class that the platform calls, and is the program's initialiser.

use wherefore_program::{Action, CompareOp, ProcId, Procedure, Shape, Terminator, Type};
use wherefore_source::Span;
use wherefore_system::Assumption;

use super::faults::Ending;
use super::jumps::Frame;
use super::types::{Base, INT, JavaType};
use super::{Body, Lowering};
use crate::Result;
use crate::survey::Watchers;
use crate::syntax::tree::{ClassId, Method, NodeKind};

impl Lowering<'_> {
    pub(super) fn start(&mut self) -> Result<()> {
        let unit = self.unit;
        self.body = Body { method: unit.methods.len(), ..Body::default() };
        let uncaught = self.body.blocks.new_block();
        self.body.frames.push(Frame::Handler(uncaught));
        for initialiser in self.initialisation_order() {
            let class = unit.methods[initialiser].class;
            if self.survey.is_loaded_first(unit, class) {
                self.call_method(initialiser, None, &[], Span::NONE)?;
                continue;
            }
            let [failed, next] = [(); 2].map(|()| self.body.blocks.new_block());
            self.body.frames.push(Frame::Handler(failed));
            self.call_method(initialiser, None, &[], Span::NONE)?;
            self.body.frames.pop();
            self.body.blocks.goto(next);
            self.body.blocks.enter(failed);
            self.give_up(
                "a class whose initialisation fails at its first use",
                unit.class(class).span,
            );
            self.body.blocks.enter(next);
        }
        match self.survey.main {
            Some(main) => {
                let ty = JavaType { base: Base::Text, dimensions: 1 };
                let (method, name) = (&unit.methods[main], unit.methods[main].parameters[0].name);
                let end = method.body.last().map_or(method.span, |last| last.span).end;
                if unit.nodes.iter().any(|node| {
                    matches!(node.kind, NodeKind::Name(it) if it == name)
                        && (method.span.start..end).contains(&node.span.start)
                }) {
                    self.program.assumptions.insert(Assumption::EmptyCommandLine);
                }
                let none = self.constant(0, Type::Index).expr;
                let arguments = self.allocate(ty, Shape::Scalar(Type::Symbol), none, Span::NONE);
                self.call_method(main, None, &[arguments], Span::NONE)?;
            }
            None => self.construct_unused_classes()?,
        }
        let span = self.survey.main.map_or(Span::NONE, |main| unit.methods[main].span);
        self.body.blocks.terminate(Terminator::Return(None), span);
        self.body.blocks.enter(uncaught);
        self.end_in_exception();
        let start =
            self.finish_procedure(Procedure { name: "$start".into(), ..Procedure::default() });
        match self.survey.main {
            Some(_) => self.program.entry = Some(start),
            None => self.program.initialiser = Some(start),
        }
        self.end_uncaught();
        Ok(())
    }

    /// The errors stand in a procedure of their own, so that the start only hands over to `main`.
    pub(super) fn end_in_exception(&mut self) {
        let (callee, arguments) = (ProcId::from(self.unit.methods.len() + 1), Box::default());
        self.body.blocks.push(Action::Call { callee, arguments, result: None }, Span::NONE);
        self.body.blocks.terminate(Terminator::Exit, Span::NONE);
    }

    /// The body of a method that the platform calls, so that nothing catches what it throws.
    pub(super) fn outermost_body(&mut self, method: &Method) -> Result<()> {
        let uncaught = self.body.blocks.new_block();
        self.body.frames.push(Frame::Handler(uncaught));
        self.block(&method.body)?;
        self.body.blocks.terminate(Terminator::Return(None), Span::NONE);
        self.body.blocks.enter(uncaught);
        match self.body.watchers != Watchers::default() {
            true => self.give_up("an exception that leaves this method", method.span),
            false => self.end_in_exception(),
        }
        Ok(())
    }

    fn end_uncaught(&mut self) {
        self.body = Body { method: self.unit.methods.len() + 1, ..Body::default() };
        // A number that stayed in the global would count as an effect of the step.
        let thrown = self.temporary(INT).1.expr;
        self.take_thrown(thrown);
        for (number, ending, span) in std::mem::take(&mut self.escapes) {
            if !matches!(ending, Ending::Rejection(None)) {
                let is_this = self.compare_with(CompareOp::Equal, thrown, number);
                self.in_case(is_this, |this| this.end_run(ending, span));
            }
        }
        self.end_run(Ending::Rejection(None), Span::NONE);
        self.finish_procedure(Procedure { name: "$uncaught".into(), ..Procedure::default() });
    }

    fn construct_unused_classes(&mut self) -> Result<()> {
        let unit = self.unit;
        for (id, class) in (0 as ClassId..).zip(&unit.classes) {
            let constructors = &self.survey.methods[&(id, class.name)];
            let plain = constructors.iter().find(|&&it| unit.methods[it].parameters.is_empty());
            if !self.survey.is_made_by_platform(unit, id) || !self.is_sole(id) {
                continue;
            } else if let Some(&constructor) = plain {
                self.call_method(constructor, None, &[], Span::NONE)?;
            } else if self.instance_fields(id).next().is_some() || class.parent.is_some() {
                let what = "a class without `main` whose constructors all take arguments";
                return Err(crate::unsupported(class.span, what));
            }
        }
        Ok(())
    }
}
