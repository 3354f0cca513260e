//! Operands whose order of evaluation C leaves open. They are made in the order of the text, and
//! rearranged in a later pass if `review` finds that the order matters.

use wherefore_program::{BlockId, Effect, Expr, ExprId, ProcId, VarId};
use wherefore_source::Span;

use super::{Kind, Operand, Pending};
use crate::Result;
use crate::lowerer::Lowerer;
use crate::review::{Answer, Group, Key, Member, Question, Topic};

/// Code with more blocks is not copied for each order.
const MAX_COPIED_BLOCKS: usize = 200;
const OPEN_ORDER: &str = "operands whose order of evaluation is open and matters";

/// Where an operand starts.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    position: u32,
    pub(super) effects: u32,
}

/// One of several operands. All but the last are settled.
#[derive(Clone, Copy)]
pub(crate) struct Unsequenced {
    start: Start,
    pub(super) operand: Operand,
    /// Whether only its address is evaluated.
    is_location: bool,
}

impl Unsequenced {
    #[inline]
    pub(crate) fn value(start: Start, operand: Operand) -> Self {
        Self { start, operand, is_location: false }
    }

    #[inline]
    pub(super) fn location(start: Start, operand: Operand) -> Self {
        Self { start, operand, is_location: true }
    }
}

impl Lowerer<'_> {
    #[inline]
    pub(crate) fn journal_length(&self) -> usize {
        self.code.journal.as_ref().map_or(0, Vec::len)
    }

    #[inline]
    pub(crate) fn shorten_journal(&mut self, length: usize) {
        if let Some(journal) = &mut self.code.journal {
            journal.truncate(length.max(self.body.journal_in_use));
            self.body.sequence_point = self.body.sequence_point.min(journal.len());
        }
    }

    pub(crate) fn keep_journal(&mut self, procedure: ProcId) {
        if let Some(journal) = self.code.journal.take().filter(|_| self.body.journal_in_use > 0) {
            self.journals.insert(procedure, journal);
        }
    }

    #[inline]
    pub(crate) fn start(&mut self) -> Start {
        if self.facts.answers.is_some() {
            self.mark_start();
        }
        Start { position: self.position, effects: self.journal_length() as u32 }
    }

    #[cold]
    fn mark_start(&mut self) {
        let mark = self.code.mark();
        self.body.marks.entry(self.position).or_insert(mark);
    }

    /// Whether anything but the computing of values has happened since the start, or is to happen.
    #[inline]
    pub(super) fn has_effects_since(&self, start: Start) -> bool {
        self.journal_length() > start.effects as usize || self.pending.is_some()
    }

    /// Lets the operands that were just read run in every order that matters. If it says yes, it
    /// has moved their code, and they keep their values whatever follows. `initialised` is the
    /// variable whose initialisers they are.
    pub(crate) fn order(
        &mut self,
        parts: &mut [Unsequenced],
        initialised: Option<VarId>,
    ) -> Result<bool> {
        let ([first, _, ..], Some(procedure)) = (&*parts, self.body.procedure) else {
            return Ok(false);
        };
        let key = Key { topic: Topic::Order, start: first.start.position, end: self.position };
        if let Some(answer) = self.answer(key).cloned() {
            return self.rearrange(parts, &answer).map(|()| true);
        }
        if self.code.journal.is_none() || self.facts.answers.is_some() || self.body.bypassed {
            return Ok(false);
        }
        let length = self.journal_length();
        let mut members = Vec::with_capacity(parts.len());
        for (index, part) in parts.iter().enumerate() {
            let end = parts.get(index + 1).map_or(length, |next| next.start.effects as usize);
            members.push(Member {
                journal: part.start.effects as usize..end,
                last: self.last_effects(*part),
            });
        }
        if members
            .iter()
            .filter(|it| !it.journal.is_empty() || !it.last.is_empty())
            .nth(1)
            .is_some()
        {
            self.body.journal_in_use = length.max(1);
            self.ask(key, Question::Order(Group { procedure, members, initialised }));
        }
        Ok(false)
    }

    /// Whether [`Self::order`] will move the operands that were read since the start.
    pub(super) fn is_rearranged(&self, start: Start) -> bool {
        self.answer(Key { topic: Topic::Order, start: start.position, end: self.position })
            .is_some()
    }

    /// What an operand has yet to do.
    fn last_effects(&mut self, part: Unsequenced) -> Vec<Effect> {
        let mut effects = match (part.operand.kind, &self.pending) {
            (Kind::Value(value), _) => vec![Effect::Read(value)],
            (Kind::Place(place), _) if !part.is_location => {
                vec![Effect::Read(self.cell(place, part.operand.ty))]
            }
            (Kind::Place(place) | Kind::Address(place, _), _) => {
                place.address_parts().map(Effect::Read).collect()
            }
            (
                Kind::Pending,
                Some(Pending::Assign { target, value } | Pending::Increment { target, value }),
            ) => {
                vec![Effect::Read(*value), Effect::Write(*target)]
            }
            (Kind::Pending, Some(Pending::Call { callee, arguments, .. })) => {
                arguments.iter().copied().map(Effect::Read).chain([Effect::Call(*callee)]).collect()
            }
            (Kind::Pending, Some(Pending::Allocate { count, size, .. })) => {
                vec![Effect::Read(*count), Effect::Read(*size)]
            }
            _ => Vec::new(),
        };
        effects.retain(
            |effect| !matches!(*effect, Effect::Read(it) if self.as_constant(it).is_some()),
        );
        effects
    }

    fn rearrange(&mut self, parts: &mut [Unsequenced], answer: &Answer) -> Result {
        let span = self.since(parts[0].operand.span);
        let mut regions = Vec::with_capacity(parts.len());
        for part in parts.iter_mut().rev() {
            part.operand = match part.operand.kind {
                Kind::Place(place) if part.is_location => Operand {
                    kind: Kind::Place(self.pinned(place, part.operand.ty, span)),
                    ..part.operand
                },
                _ => self.fixed(part.operand)?,
            };
            let mark = self.body.marks[&part.start.position];
            regions.push(self.code.cut(mark));
        }
        regions.reverse();
        let size = || regions.iter().map(|&region| self.code.region(region).len()).sum::<usize>();
        match answer {
            Answer::Orders(orders) if orders.len() == 1 => {
                orders[0].iter().for_each(|&index| self.run(regions[index]));
                return Ok(());
            }
            Answer::Orders(orders) if size() <= MAX_COPIED_BLOCKS => {
                self.run_in_any_order(&regions, orders, span);
                return Ok(());
            }
            Answer::Undefined(what) => self.unsupported(what.as_str(), span),
            // The order of the text is still one in which a violation may be found.
            _ => {
                let keeps_to_text = self.choose("order of evaluation", span);
                self.insist(keeps_to_text, OPEN_ORDER, span);
            }
        }
        regions.into_iter().for_each(|region| self.run(region));
        Ok(())
    }

    fn run_in_any_order(
        &mut self,
        regions: &[(BlockId, BlockId)],
        orders: &[Vec<usize>],
        span: Span,
    ) {
        let after = self.code.new_block();
        for (number, order) in orders.iter().enumerate() {
            let is_chosen = match number + 1 == orders.len() {
                true => self.constant(1, wherefore_program::Type::Bool),
                false => self.choose("order of evaluation", span),
            };
            let (chosen, others) = self.branch(is_chosen, Span::NONE);
            self.code.enter(chosen);
            for &index in order {
                let copy = self.code.copy(regions[index]);
                self.run(copy);
            }
            self.code.goto(after);
            self.code.enter(others);
        }
        self.code.enter(after);
    }

    fn run(&mut self, (first, last): (BlockId, BlockId)) {
        self.code.goto(first);
        self.code.enter(last);
    }

    /// Evaluates an operand now, and gives one that keeps this value.
    pub(crate) fn fixed(&mut self, operand: Operand) -> Result<Operand> {
        let operand = self.settle(operand)?;
        let Operand { ty, span, .. } = operand;
        let kind = match operand.kind {
            Kind::Value(value) => Kind::Value(self.saved(value, span)),
            Kind::Address(place, _) => {
                let address = self.address(place);
                Kind::Value(self.saved(address, span))
            }
            Kind::Place(place) => {
                let copy = self.fresh_record(ty, span)?;
                Kind::Place(self.copy(copy, place, ty, span))
            }
            other => other,
        };
        Ok(Operand { kind, ..operand })
    }

    fn is_same(&self, a: ExprId, b: ExprId) -> bool {
        let exprs = &self.program.exprs;
        let is_alike = match (exprs[a], exprs[b]) {
            (Expr::Cell(a, _), Expr::Cell(b, _)) => a == b,
            (Expr::Binary(a, ..), Expr::Binary(b, ..)) => a == b,
            (Expr::Deref(_), Expr::Deref(_))
            | (Expr::Offset(..), Expr::Offset(..))
            | (Expr::Cast(_), Expr::Cast(_))
            | (Expr::RowMajor { .. }, Expr::RowMajor { .. }) => true,
            _ => false,
        };
        a == b
            || (is_alike
                && exprs[a].operands().zip(exprs[b].operands()).all(|(a, b)| self.is_same(a, b)))
    }

    /// Whether the right side of an assignment changes the place that is assigned, with no
    /// sequence point between the two.
    pub(super) fn changes_target(&self, place: ExprId, right: Start) -> bool {
        let is_it = |target| self.is_same(target, place);
        let since = self.body.sequence_point.max(right.effects as usize);
        let Some(effects) = self.code.journal.as_ref().and_then(|it| it.get(since..)) else {
            return false;
        };
        effects.iter().any(|effect| matches!(*effect, Effect::Write(target) if is_it(target)))
            || matches!(self.pending, Some(Pending::Assign { target, .. } | Pending::Increment { target, .. }) if is_it(target))
    }
}
