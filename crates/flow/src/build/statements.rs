//! What each statement does to the edge under construction.

use std::collections::BTreeSet;

use wherefore_program::interpret::Fault;
use wherefore_program::{Action, Expr, ExprId, InputSource, Piece, Shape, Site, Type};
use wherefore_smt::{Range, Term};

use super::access::Offset;
use super::{Builder, Value};
use crate::operators::range_of;
use crate::{Input, Origin, Unbuilt};

impl Builder<'_> {
    pub(super) fn perform(&mut self, action: &Action) -> Result<(), Unbuilt> {
        let program = self.subject.program;
        match *action {
            Action::Assign { target, value } => {
                let value = self.value(value);
                self.assign(target, value);
            }
            Action::Input { target, ref source } => self.input(target, source),
            Action::Declare { variable, ref lengths, zeroed } => {
                let lengths: Vec<_> = lengths.iter().map(|&it| self.natural(it)).collect();
                let object = self.objects(Site::Variable(variable)).remove(0);
                self.set_lengths(&object, &program.variables[variable].shape, &lengths);
                self.blank(&object, zeroed, true);
            }
            Action::Allocate { target, ref element, count, zeroed } => {
                self.allocate(target, element, count, zeroed);
            }
            Action::Retire { variable } => self.retire(variable),
            Action::Free { pointer } => self.free(pointer),
            Action::Clobber { pointer } => self.clobber(pointer),
            Action::Call { callee, ref arguments, result } => {
                let arguments: Vec<_> = arguments.iter().map(|&it| self.value(it)).collect();
                self.call(callee, &arguments, result)?;
            }
            Action::Assume { condition } => {
                let condition = self.test(condition);
                self.condition(condition, None);
            }
            Action::Print { ref pieces, .. } => pieces.iter().for_each(|piece| match *piece {
                Piece::String(pointer) => self.read_string(pointer),
                Piece::Value(id) | Piece::Formatted(id, _) | Piece::Character(id) => {
                    _ = self.value(id)
                }
                Piece::Text(_) | Piece::Unrendered => {}
            }),
            Action::FindLeaks { locals_count } => self.find_leaks(locals_count),
            Action::Reject => {}
        }
        Ok(())
    }

    fn assign(&mut self, target: ExprId, value: Value) {
        let cells = self.place(target);
        if matches!(self.subject.program.exprs[target], Expr::Deref(_)) {
            self.require_writable(&cells);
        }
        self.store(&cells, self.subject.program.exprs.ty(target), value);
    }

    fn input(&mut self, target: ExprId, source: &InputSource) {
        let ty = self.subject.program.exprs.ty(target);
        if ty == Type::Pointer {
            return self.insist(Term::FALSE, "a pointer from outside the program");
        }
        let is_byte =
            *source == InputSource::StdinByte && range_of(ty).includes(&range_of(Type::U8));
        let range: Range = range_of(if is_byte { Type::U8 } else { ty });
        let variable = self.flow.terms.declare("$input", range, 0);
        self.draft.inputs.push(Input { variables: vec![variable], origin: Origin::Statement });
        self.assign(target, Value::integer(variable));
    }

    fn natural(&mut self, id: ExprId) -> Term {
        let length = self.value(id).number;
        let is_natural = self.flow.terms.at_most(Term::ZERO, length);
        self.require(is_natural, Fault::Bounds);
        length
    }

    fn allocate(&mut self, target: ExprId, element: &Shape, count: ExprId, zeroed: bool) {
        let (site, length) = (Site::Heap(self.procedure, count, target), self.natural(count));
        let shape = Shape::Array(element.clone().into(), None);
        let types = |layout: &crate::Layout| {
            Vec::from_iter(layout.columns.iter().map(|it| (it.ty, it.count)))
        };
        let wanted = crate::Layout::of(&shape, true).as_ref().map(types);
        let mut objects = self.objects(site);
        objects.retain(|object| object.layout.as_deref().map(types) == wanted);
        let (size, made) = (self.pool_size(site), self.allocations.entry(site).or_default());
        let (last, others) =
            objects[*made * size % objects.len()..][..size].split_last().expect("a pool");
        *made += 1;
        // The statement has changed nothing so far, so `length` means the same after each fork.
        let end = self.node();
        for object in others.iter().chain([last]) {
            let [then, otherwise] = [self.node(), self.node()];
            let is_it =
                if object.number == last.number { Term::TRUE } else { self.is_vacant(object) };
            self.branch(is_it, then, otherwise);
            self.from = then;
            self.bring_to_life(
                object,
                "many objects from one allocation, as in a linked structure",
            );
            self.set_lengths(object, &shape, &[length]);
            self.blank(object, zeroed, true);
            self.assign(target, Value { number: Term::ZERO, object: object.number });
            self.jump(end);
            self.from = otherwise;
        }
        self.from = end;
    }

    fn free(&mut self, pointer: ExprId) {
        let value = self.operand(pointer);
        let mut objects = self.pointees(pointer, value);
        objects.retain(|(object, _)| matches!(object.site, Site::Heap(..)));
        let terms = &mut self.flow.terms;
        let is_null = terms.is_zero(value.object);
        let both =
            [terms.or(objects.iter().map(|it| it.1).chain([is_null])), terms.is_zero(value.number)];
        let valid = terms.and(both);
        self.require(valid, Fault::Bounds);
        objects.iter().for_each(|(object, when)| self.bury(object, *when, false));
    }

    /// What may be reached only through other pointers loses its value in any case.
    fn clobber(&mut self, pointer: ExprId) {
        let value = self.operand(pointer);
        let (direct, mut further) = (self.pointers.targets(pointer), BTreeSet::new());
        while let more = self.pointers.held_by(&direct | &further)
            && more != further
        {
            further = more;
        }
        let (mut objects, end) = (self.pointees(pointer, value), self.node());
        objects.retain(|(object, _)| !self.is_read_only(object.site));
        further.retain(|&site| !self.is_read_only(site));
        for site in further {
            self.objects(site).iter().for_each(|object| self.blank(object, false, false));
        }
        // The conditions are about the state before this edge, so they go into a variable.
        let chosen = self.scratch(Range::new(0, i32::MAX));
        let number = objects.iter().fold(Term::ZERO, |rest, (object, when)| {
            self.flow.terms.choose(*when, object.number, rest)
        });
        self.set(chosen, number);
        for (object, _) in objects {
            let is_it = self.flow.terms.equal(self.draft.get(chosen), object.number);
            let [then, otherwise] = [self.node(), self.node()];
            self.branch(is_it, then, otherwise);
            self.from = then;
            self.blank(&object, false, true);
            self.jump(end);
            self.from = otherwise;
        }
        self.jump(end);
        self.from = end;
    }

    /// Printing a string reads it up to its first zero, which can fault.
    fn read_string(&mut self, pointer: ExprId) {
        let start = self.operand(pointer);
        let cursor = Value {
            number: self.scratch(self.index_range()),
            object: self.scratch(Range::new(i32::MIN, i32::MAX)),
        };
        self.set(cursor.number, start.number);
        self.set(cursor.object, start.object);
        let [head, more, end] = [self.node(), self.node(), self.node()];
        self.jump(head);
        self.from = head;
        let objects = self.pointees(pointer, cursor);
        let cells = self.cells(&objects, &Offset::plain(cursor.number), Type::U8);
        let byte = self.load(&cells, Type::U8).number;
        let is_last = self.flow.terms.is_zero(byte);
        self.branch(is_last, end, more);
        self.from = more;
        let next = self.flow.terms.offset(cursor.number, 1);
        self.set(cursor.number, next);
        self.jump(head);
        self.from = end;
    }
}
