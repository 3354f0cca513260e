//! The procedure that runs the static initialisers and then `main`. Without a `main`, it constructs
//! each class that nothing else instantiates, and is the program's initialiser.

use wherefore_program::{CompareOp, Procedure, Shape, Terminator, Type};
use wherefore_source::Span;

use super::jumps::Frame;
use super::types::{Base, JavaType};
use super::{Body, Lowering};
use crate::Result;
use crate::syntax::tree::ClassId;

impl Lowering<'_> {
    pub(super) fn start(&mut self) -> Result<()> {
        let unit = self.unit;
        self.body = Body { method: unit.methods.len(), ..Body::default() };
        let uncaught = self.body.blocks.new_block();
        self.body.frames.push(Frame::Handler(uncaught));
        for initialiser in self.initialisation_order() {
            self.call_method(initialiser, None, &[], Span::NONE)?;
        }
        match self.survey.main {
            Some(main) => {
                let ty = JavaType { base: Base::Text, dimensions: 1 };
                let none = self.constant(0, Type::Index).expr;
                let arguments = self.allocate(ty, Shape::Scalar(Type::Symbol), none, Span::NONE);
                self.call_method(main, None, &[arguments], Span::NONE)?;
            }
            None => self.construct_unused_classes()?,
        }
        self.body.blocks.terminate(Terminator::Return(None), Span::NONE);
        self.body.blocks.enter(uncaught);
        for (number, error) in std::mem::take(&mut self.escapes) {
            let is_this = self.compare_with(CompareOp::Equal, self.thrown, number);
            let otherwise = self.when(is_this, Span::NONE);
            self.body.blocks.terminate(Terminator::Fail(error), self.program.errors[error].span);
            self.body.blocks.enter(otherwise);
        }
        self.mark_rejection(Span::NONE);
        self.body.blocks.terminate(Terminator::Exit, Span::NONE);
        let start =
            self.finish_procedure(Procedure { name: "$start".into(), ..Procedure::default() });
        match self.survey.main {
            Some(_) => self.program.entry = Some(start),
            None => self.program.initialiser = Some(start),
        }
        Ok(())
    }

    fn construct_unused_classes(&mut self) -> Result<()> {
        let unit = self.unit;
        for (id, class) in (0 as ClassId..).zip(&unit.classes) {
            let constructors = &self.survey.methods[&(id, class.name)];
            let plain = constructors.iter().find(|&&it| unit.methods[it].parameters.is_empty());
            let is_unused = !self.survey.uses.contains_key(&class.name);
            if !is_unused || !self.class_type(id).is(Base::Single(id)) {
                continue;
            } else if let Some(&constructor) = plain {
                self.call_method(constructor, None, &[], Span::NONE)?;
            } else if self.instance_fields(id).next().is_some() {
                let what = "a class without `main` whose constructors all take arguments";
                return Err(crate::unsupported(class.span, what));
            }
        }
        Ok(())
    }
}
