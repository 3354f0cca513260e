//! A struct that a function without a body may only read, but whose pointers let it write.

use wherefore_program::{CompareOp, Expr, ExprId, Type};
use wherefore_source::Span;

use super::{Kind, Operand};
use crate::Result;
use crate::lowerer::Lowerer;
use crate::types::CType;

impl Lowerer<'_> {
    /// Whether all that may be written through it is behind a member that is a plain pointer.
    pub(super) fn is_descriptor(&self, ty: CType) -> bool {
        let is_plain = |ty: CType| match self.types.pointee(ty) {
            Some(to) => !to.is_const || !self.types.reach(ty).pointers,
            None => !self.types.reach(ty).pointers || self.is_descriptor(ty),
        };
        let record =
            self.types.record(ty).filter(|it| !it.is_union && !self.types.has_volatile_part(ty));
        record.is_some_and(|it| it.members.iter().all(|member| is_plain(member.ty)))
    }

    /// The pointers in a descriptor of this type, which is given by value or by address.
    pub(super) fn pointers_in(
        &mut self,
        argument: Operand,
        ty: CType,
        span: Span,
    ) -> Result<Vec<ExprId>> {
        let (mut pointers, after) = (Vec::new(), self.code.new_block());
        let null = self.constant(0, Type::Pointer);
        let mut paths = Vec::new();
        self.pointer_paths(ty, &mut Vec::new(), &mut paths);
        for _ in &paths {
            pointers.push(self.temporary(Type::Pointer, span));
            self.assign(pointers[pointers.len() - 1], null, span);
        }
        let place = match argument.kind {
            Kind::Place(place) => place,
            Kind::Address(place, _) if place.whole_variable().is_some() => place,
            _ => {
                let pointer = self.scalar(argument)?.0;
                let pointer = self.saved(pointer, span);
                let is_set = self.cast(pointer, Type::Bool);
                let (set, unset) = self.branch(is_set, Span::NONE);
                self.code.enter(unset);
                self.code.goto(after);
                self.code.enter(set);
                let (length, own) = (
                    self.node(Expr::Length(pointer), Type::Index),
                    self.index(self.types.cells(ty).unwrap_or(0)),
                );
                let is_alone = self.compare(CompareOp::Equal, length, own);
                self.insist(
                    is_alone,
                    "what a function without a body does through an array of such structs",
                    span,
                );
                self.pointee(pointer, ty, span)
            }
        };
        for (path, &copy) in paths.into_iter().zip(&pointers) {
            let member = self.member_along(Operand::place(place, ty, span), path, span)?;
            let pointer = self.scalar(member)?.0;
            self.assign(copy, pointer, span);
        }
        self.code.enter(after);
        Ok(pointers)
    }

    /// The indices of the members that lead to each pointer to what may be written.
    fn pointer_paths(&self, ty: CType, way: &mut Vec<usize>, found: &mut Vec<Vec<usize>>) {
        if self.types.pointee(ty).is_some_and(|to| !to.is_const) {
            found.push(way.clone());
        }
        for (index, member) in
            self.types.record(ty).iter().flat_map(|it| it.members.iter().enumerate())
        {
            way.push(index);
            self.pointer_paths(member.ty, way, found);
            way.pop();
        }
    }
}
