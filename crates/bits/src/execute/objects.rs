//! The objects of variables and allocations, and their births and deaths.

use wherefore_circuit::{Binary, Node};
use wherefore_program::interpret::Fault;
use wherefore_program::{ExprId, Initial, Shape, Type, VarId};

use super::Executor;
use crate::memory::{BLANK, IS_DEAD, IS_EXPOSED, Object, ObjectId};
use crate::witness::Exchange;
use crate::words::Base;

impl Executor<'_> {
    fn create(
        &mut self,
        variable: Option<VarId>,
        shape: Shape,
        length: Node,
        zeroed: bool,
    ) -> ObjectId {
        let (id, declared) = (
            ObjectId(self.memory.objects.len() as u32),
            variable.map(|it| &self.program.variables[it]),
        );
        let (blank, birth) = (self.memory.blank(zeroed, &mut self.words), self.here());
        self.memory.objects.push(Object {
            variable,
            is_bytes: shape.is_bytes(),
            is_scratch: matches!(shape, Shape::Scalar(_))
                && declared
                    .is_some_and(|it| it.is_temporary() && it.owner.is_some() && !it.address_taken),
            shape,
            length,
            is_read_only: declared.is_some_and(|it| it.read_only),
            birth,
            has_ended: false,
            blank,
            initial: Default::default(),
        });
        if declared.is_none_or(|it| it.address_taken) {
            let alignment =
                declared.map_or(self.program.data_model.heap_alignment(), |it| it.alignment);
            let size = self.words.range(length, true).low.max(0) as u64;
            self.words.place(id, size, alignment);
        }
        if let Some(frame) =
            self.frames.last_mut().filter(|_| declared.is_some_and(|it| it.owner.is_some()))
        {
            frame.objects.push(id);
        }
        id
    }

    /// For a variable that is renewed, this object holds a pointer to the current one.
    fn home(&mut self, id: VarId) -> ObjectId {
        let variable = &self.program.variables[id];
        let frame = self.frames.last().filter(|_| variable.owner.is_some());
        if let Some(&known) = frame.map_or(&self.globals, |it| &it.homes).get(&id) {
            return known;
        }
        let is_renewed = self.renewed.contains(&id);
        let shape = if is_renewed { Shape::Scalar(Type::Pointer) } else { variable.shape.clone() };
        let length = self.words.index(shape.cells().unwrap_or(0).min(i64::MAX as u64));
        let zeroed = is_renewed
            || (variable.owner.is_none() && matches!(variable.initial, Initial::Cells(_)));
        let object = self.create(Some(id), shape, length, zeroed);
        self.memory[object].is_scratch &= !is_renewed;
        if !zeroed {
            self.exchanges
                .push((self.words.yes, Exchange::QuietBlank(id, self.memory[object].blank)));
        }
        match (self.frames.last_mut().filter(|_| variable.owner.is_some()), &variable.initial) {
            (Some(frame), _) => _ = frame.homes.insert(id, object),
            (None, initial) => {
                self.globals.insert(id, object);
                if let Initial::Cells(cells) = initial {
                    self.initialise(object, cells);
                }
            }
        }
        object
    }

    fn initialise(&mut self, object: ObjectId, cells: &[(u64, ExprId)]) {
        for &(offset, value) in cells {
            let value = self.only_if(self.words.no, |this| this.value(value));
            let parts =
                if self.memory[object].is_bytes { self.words.split(value) } else { vec![value] };
            self.memory[object].initial.extend((offset..).zip(parts));
        }
    }

    /// The object of a variable, if that is the same in every run.
    #[inline]
    pub(super) fn fixed_home(&mut self, id: VarId) -> Option<ObjectId> {
        (!self.renewed.contains(&id)).then(|| self.home(id))
    }

    pub(super) fn address_of(&mut self, id: VarId) -> Node {
        let home = self.home(id);
        if !self.renewed.contains(&id) {
            return self.start_of(home);
        }
        let current = self.cell(home, 0);
        let is_null = self.is_null(current);
        let is_null = self.decided(is_null);
        let shape = self.program.variables[id].shape.clone();
        let Some(cells) = shape.cells().filter(|_| is_null != self.words.no) else {
            return current;
        };
        // A jump has passed the declaration.
        let length = self.words.index(cells);
        let object = self.create(Some(id), shape, length, false);
        self.exchange(Exchange::QuietBlank(id, self.memory[object].blank));
        let (start, is_new) = (self.start_of(object), self.words.and(self.context, is_null));
        let current = self.words.choose(is_new, start, current);
        self.state.cells.insert((home, 0), current);
        current
    }

    fn start_of(&mut self, object: ObjectId) -> Node {
        let zero = self.words.index(0);
        self.words.pointer(Base::Object(object, None), zero)
    }

    #[inline]
    pub(super) fn cell(&mut self, object: ObjectId, offset: u64) -> Node {
        let value = self.memory.get(&self.state.cells, object, offset, &mut self.words);
        self.state.guard.narrowed(value, &self.words)
    }

    pub(super) fn set_cell(&mut self, when: Node, object: ObjectId, offset: u64, mut value: Node) {
        if when != self.words.yes {
            let old = self.cell(object, offset);
            value = self.words.choose(when, value, old);
        }
        self.state.cells.insert((object, offset), value);
    }

    pub(super) fn is_gone(&mut self, object: ObjectId) -> Node {
        if self.memory[object].has_ended { self.words.yes } else { self.cell(object, IS_DEAD) }
    }

    /// Gives all cells the value 0, or else takes their values away.
    pub(super) fn make_blank(&mut self, when: Node, object: ObjectId, zeroed: bool) -> Node {
        let (blank, mut renewed) = (self.memory.blank(zeroed, &mut self.words), self.state.clone());
        self.memory[object].is_scratch = false;
        renewed.forget(object, IS_EXPOSED - 1);
        renewed.cells.insert((object, BLANK), blank);
        if when == self.words.yes {
            self.state = renewed;
            return blank;
        }
        let written = Vec::from_iter(
            self.state.cells.range((object, 0)..(object, IS_EXPOSED)).map(|it| it.0.1),
        );
        for offset in written.into_iter().chain([BLANK]) {
            let value = self.memory.get(&renewed.cells, object, offset, &mut self.words);
            self.set_cell(when, object, offset, value);
        }
        blank
    }

    pub(super) fn natural(&mut self, id: ExprId) -> Node {
        let (zero, length) = (self.words.index(0), self.value(id));
        let is_natural = self.words.at_most(zero, length);
        self.require(is_natural, Fault::Bounds);
        length
    }

    pub(super) fn declare(&mut self, id: VarId, lengths: &[ExprId], zeroed: bool) {
        let (home, shape) = (self.home(id), &self.program.variables[id].shape);
        let blank = if self.renewed.contains(&id) {
            let current = self.cell(home, 0);
            if lengths.is_empty() && self.words.is_address(current) {
                // Passing the declaration again keeps the object.
                let current = self.address_of(id);
                let objects = self.objects_of(current);
                return objects.into_iter().for_each(|(when, it)| self.renew(when, it, zeroed));
            }
            let length = self.length_of(shape, lengths);
            let object = self.create(Some(id), shape.clone(), length, zeroed);
            let start = self.start_of(object);
            self.state.cells.insert((home, 0), start);
            self.memory[object].blank
        } else {
            self.make_blank(self.words.yes, home, zeroed)
        };
        if !zeroed {
            self.exchange(Exchange::Blank(Some(id), blank));
        }
    }

    pub(super) fn renew(&mut self, when: Node, object: ObjectId, zeroed: bool) {
        let blank = self.make_blank(when, object, zeroed);
        if !zeroed {
            let exchange = Exchange::Blank(self.memory[object].variable, blank);
            self.only_if(when, |this| this.exchange(exchange));
        }
    }

    fn length_of(&mut self, shape: &Shape, lengths: &[ExprId]) -> Node {
        let (Shape::Array(element, known), [first, others @ ..]) = (shape, lengths) else {
            return self.words.index(shape.cells().unwrap_or(0).min(i64::MAX as u64));
        };
        let (count, rest) = match *known {
            Some(count) => (self.words.index(count), lengths),
            None => (self.natural(*first), others),
        };
        let size = self.length_of(element, rest);
        self.saturating(Binary::Mul, count, size)
    }

    pub(super) fn retire(&mut self, id: VarId) {
        let home = self.home(id);
        let current = self.cell(home, 0);
        self.objects_of(current).into_iter().for_each(|(when, object)| self.bury(when, object));
        self.state.cells.remove(&(home, 0));
    }

    fn bury(&mut self, when: Node, object: ObjectId) {
        self.set_cell(when, object, IS_DEAD, self.words.yes);
    }

    pub(super) fn allocate(
        &mut self,
        target: ExprId,
        element: &Shape,
        count: ExprId,
        zeroed: bool,
    ) -> Node {
        let (count, size) = (self.natural(count), self.words.index(element.cells().unwrap_or(0)));
        let length = self.saturating(Binary::Mul, count, size);
        let shape = Shape::Array(element.clone().into(), None);
        let object = self.create(None, shape, length, zeroed);
        if !self.program.automatic_allocations.contains(&(target, self.span)) {
            self.allocations.push(object);
        }
        if !zeroed {
            self.exchange(Exchange::Blank(None, self.memory[object].blank));
        }
        self.start_of(object)
    }

    pub(super) fn free(&mut self, pointer: Node) {
        for target in self.targets(pointer) {
            let mut is_valid = self.words.is(target.offset, 0);
            if let Base::Object(object, _) = target.base {
                let is_gone = if self.memory[object].variable.is_some() {
                    self.words.yes
                } else {
                    self.is_gone(object)
                };
                let is_there = self.words.not(is_gone);
                is_valid = self.words.and(is_valid, is_there);
                self.bury(target.when, object);
            }
            self.only_if(target.when, |this| this.require(is_valid, Fault::Bounds));
        }
    }
}
