//! What each statement does to the state.

use wherefore_circuit::{Binary, Node, Op};
use wherefore_program::{Action, Expr, ExprId, InputSource, Piece, Type, VarId};
use wherefore_system::Stop;

use super::Executor;
use crate::Ending;
use crate::memory::width_of;
use crate::tuning::{GUARD_DEPTH, MAX_OFFSETS};
use crate::witness::Exchange;

impl Executor<'_> {
    pub(super) fn perform(&mut self, action: &Action) -> Result<(), Stop> {
        match *action {
            Action::Assign { target, value } => {
                let value = self.value(value);
                self.assign(target, value);
            }
            Action::Input { target, ref source } => self.input(target, source),
            Action::Declare { variable, ref lengths, zeroed } => {
                self.declare(variable, lengths, zeroed)
            }
            Action::Retire { variable } => self.retire(variable),
            Action::Allocate { target, ref element, count, zeroed } => {
                let pointer = self.allocate(target, element, count, zeroed);
                self.assign(target, pointer);
            }
            Action::Free { pointer } => {
                let pointer = self.operand(pointer);
                self.free(pointer);
            }
            Action::Clobber { pointer } => {
                let pointer = self.operand(pointer);
                self.clobber(pointer);
            }
            Action::FindLeaks { locals_count } => self.find_leaks(locals_count),
            Action::Call { callee, ref arguments, result } => {
                let arguments = Vec::from_iter(arguments.iter().map(|&it| self.value(it)));
                if let (Some(value), Some(result)) = (self.call(callee, &arguments)?, result) {
                    self.set_variable(result, value);
                }
            }
            Action::Assume { condition } => {
                let condition = self.test(condition);
                let fails = self.words.not(condition);
                self.end_if(fails, None);
                self.learn(condition, true, GUARD_DEPTH);
            }
            Action::Print { ref pieces, .. } => pieces.iter().for_each(|piece| match *piece {
                Piece::String(pointer) => self.read_string(pointer),
                _ => _ = piece.operand().map(|it| self.value(it)),
            }),
            Action::Reject => {}
        }
        Ok(())
    }

    pub(super) fn set_variable(&mut self, variable: VarId, value: Node) {
        match self.fixed_home(variable) {
            Some(object) if !self.memory[object].is_bytes => {
                _ = self.state.cells.insert((object, 0), value)
            }
            _ => {
                let (pointer, ty) = (
                    self.address_of(variable),
                    self.program.variables[variable].shape.cell_type(0),
                );
                let targets = self.targets(pointer);
                let spots = self.locate(&targets, ty);
                self.store(&spots, value);
            }
        }
    }

    fn assign(&mut self, target: ExprId, value: Node) {
        if let Expr::Var(variable) = self.program.exprs[target]
            && self.program.variables[variable].scalar_type().is_some()
        {
            return self.set_variable(variable, value);
        }
        let spots = self.place(target);
        if matches!(self.program.exprs[target], Expr::Deref(_)) {
            self.require_writable(&spots);
        }
        self.store(&spots, value);
    }

    fn input(&mut self, target: ExprId, source: &InputSource) {
        let ty = self.program.exprs.ty(target);
        if ty == Type::Pointer {
            return self.lose_if(self.words.yes, "a pointer from outside the program");
        }
        let width = width_of(ty, &self.words);
        let bits = if *source == InputSource::StdinByte { width.min(8) } else { width };
        let input = match self.pinned_input() {
            Some(value) => self.words.number(bits, value),
            None => self.words.input(bits),
        };
        self.inputs.push(input);
        let value = self.words.graph.zero_extend(input, width);
        self.exchange(Exchange::Input(value));
        self.assign(target, value);
    }

    /// Narrows the interval of an input by an assumption, if no other state can see that input.
    fn learn(&mut self, condition: Node, holds: bool, depth: u32) {
        match (self.words.graph.op(condition), holds) {
            (Op::Not(inner), _) => self.learn(inner, !holds, depth),
            (Op::Binary(Binary::And, a, b), true) | (Op::Binary(Binary::Or, a, b), false)
                if depth > 0 =>
            {
                self.learn(a, holds, depth - 1);
                self.learn(b, holds, depth - 1);
            }
            (Op::Binary(op @ (Binary::Ult | Binary::Slt), left, right), _) => {
                let (is_signed, gap) = (op == Binary::Slt, i128::from(holds));
                let (lesser, greater) = if holds { (left, right) } else { (right, left) };
                let [a, b] = [lesser, greater].map(|it| self.words.range(it, is_signed));
                self.narrow_input(lesser, is_signed, a.low, b.high - gap);
                self.narrow_input(greater, is_signed, a.low + gap, b.high);
            }
            _ => {}
        }
    }

    fn narrow_input(&mut self, word: Node, is_signed: bool, low: i128, high: i128) {
        let (input, is_signed) = match self.words.graph.op(word) {
            Op::ZeroExtend(inner) => (inner, false),
            Op::SignExtend(inner) if is_signed => (inner, true),
            _ => (word, is_signed),
        };
        let is_private =
            input > self.last_fork && self.inputs.iter().rev().take(256).any(|&it| it == input);
        if let Some(range) =
            self.words.range(input, is_signed).between(low, high).filter(|_| is_private)
        {
            self.words.learn(input, range);
            self.words.learn(word, range);
        }
    }

    /// Printing a string reads it up to its first zero, which can fault.
    fn read_string(&mut self, pointer: ExprId) {
        let pointer = self.operand(pointer);
        let (mut targets, mut goes_on) = (self.targets(pointer), self.words.yes);
        for _ in 0..MAX_OFFSETS {
            let spots = self.only_if(goes_on, |this| this.locate(&targets, Type::U8));
            let byte = self.load(&spots, Type::U8);
            let is_last = self.words.is(byte, 0);
            let is_more = self.words.not(is_last);
            goes_on = self.words.and(goes_on, is_more);
            if goes_on == self.words.no || self.is_dead {
                return;
            }
            targets.iter_mut().for_each(|it| it.offset = self.words.plus(it.offset, 1));
        }
        self.end_if(goes_on, Some(Ending::Lost("a very long string", self.span)));
    }
}
