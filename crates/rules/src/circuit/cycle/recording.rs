//! The statements by which a step records what formulas see of it.

use wherefore_flow::Unbuilt;
use wherefore_program::{
    Action, BinaryOp, Block, CompareOp, Expr, ExprId, Piece, Shape, Statement, Stream, Type, VarId,
    Variable,
};
use wherefore_source::Span;

use super::{Record, Writer, placeless, unsigned};
use crate::RuleSystem;
use crate::circuit::lines::{is_printing, lines_of};
use crate::circuit::observed;
use crate::prepare::gives_up;
use crate::tuning::{FEWEST_LINES, MOST_LINES};

impl Writer<'_> {
    /// Makes steps record conditions and lines.
    pub(super) fn watch(&mut self, line_count: usize) {
        let system = self.system;
        self.conditions =
            system.atoms.conditions.iter().map(|it| (it.holds, self.copy_of(it.holds))).collect();
        self.shadows =
            system.code.watched.iter().map(|&(it, slot)| (it, slot, self.copy_of(it))).collect();
        if line_count > 0 {
            let last = line_count.clamp(FEWEST_LINES, MOST_LINES) as u64 + 1;
            let cell = Shape::Scalar(unsigned(system.atoms.letters.len() as u32));
            let array = Variable::new(
                "$lines",
                Span::NONE,
                Shape::Array(cell.into(), Some(last + 1)),
                None,
            );
            self.lines = Some((self.program.variables.push(array), last as i64));
        }
    }

    /// Makes steps record whether they have changed the state.
    pub(super) fn keep_state(&mut self) -> Result<(), Unbuilt> {
        let (RuleSystem { code, start, state, .. }, mut kept) = (self.system, Vec::new());
        for cell in state.slots[1..].iter().map(|&slot| code.layout.cells[slot as usize]) {
            let home = cell
                .address
                .and_then(|it| Some((start.variable_of(&self.program, it.object)?, it.offset)));
            let (variable, offset) = home
                .ok_or(Unbuilt::Inexpressible("a rejection of inputs beside allocated memory"))?;
            let place = match self.program.variables[variable].shape {
                _ if matches!(cell.ty, Type::Opaque | Type::Gap) => continue,
                Shape::Scalar(_) => Expr::Var(variable),
                _ => Expr::Cell(variable, self.program.exprs.constant(offset, Type::Index)),
            };
            let place = self.program.exprs.add(place, cell.ty);
            kept.push((place, self.copy_of(place)));
        }
        self.kept = Some(kept);
        Ok(())
    }

    pub(super) fn line(&mut self, array: VarId, index: ExprId) -> ExprId {
        let ty = self.program.variables[array].shape.cell_type(0);
        self.program.exprs.add(Expr::Cell(array, index), ty)
    }

    /// A block that also records what it does.
    pub(super) fn recording(&mut self, block: &Block) -> Block {
        let mut statements = Vec::new();
        for statement in &block.statements {
            let added = match &statement.action {
                Action::Print { stream: Stream::Output, pieces } => self.record_print(pieces),
                Action::Print { .. } | Action::Reject => {
                    vec![self.set(self.record.is_rejecting, 1)]
                }
                _ => Vec::new(),
            };
            statements.push(statement.clone());
            statements
                .extend(added.into_iter().map(|action| Statement { action, span: statement.span }));
        }
        if gives_up(block) {
            statements.push(placeless(self.set(self.record.gives_up, 1)));
            statements.extend(self.record_change().into_iter().map(placeless));
        }
        Block { statements, terminator: block.terminator.clone(), span: block.span }
    }

    fn record_print(&mut self, pieces: &[Piece]) -> Vec<Action> {
        let Record { has_turned, has_printed, has_printed_late, lines: count, .. } = self.record;
        if is_printing(&self.program, pieces) == Some(false) {
            return Vec::new();
        }
        let mut actions = vec![
            self.set(has_printed, 1),
            Action::Assign { target: has_printed_late, value: has_turned },
        ];
        let Some((array, last)) = self.lines else { return actions };
        for line in lines_of(self.system, pieces).expect("lines are watched only if all are known")
        {
            let index = self.program.exprs.add(Expr::Cast(count), Type::Index);
            let target = self.line(array, index);
            let ty = self.program.exprs.ty(target);
            let mut value = self.program.exprs.constant(line.letters as i64, ty);
            if let Some(Ok(template)) = self.system.names.observed.template(pieces) {
                value = observed::letters(self.system, &mut self.program, &template, ty);
            }
            for case in line.cases {
                let condition = self.compare(CompareOp::Equal, case.number, case.value);
                let then = self.program.exprs.constant(case.letters as i64, ty);
                value =
                    self.program.exprs.add(Expr::Select { condition, then, otherwise: value }, ty);
            }
            let has_room = self.compare(CompareOp::Less, count, last);
            let more = self.program.exprs.add(Expr::Cast(has_room), Type::U8);
            let next = self.program.exprs.add(Expr::Binary(BinaryOp::Add, count, more), Type::U8);
            actions.extend([
                Action::Assign { target, value },
                Action::Assign { target: count, value: next },
            ]);
        }
        actions
    }

    pub(super) fn record_change(&mut self) -> Vec<Action> {
        let (Some(kept), target) = (self.kept.clone(), self.record.is_unchanged) else {
            return Vec::new();
        };
        let mut actions = vec![self.set(target, 1)];
        for (place, copy) in kept {
            let is_same =
                self.program.exprs.add(Expr::Compare(CompareOp::Equal, place, copy), Type::Bool);
            let value = self.program.exprs.add(Expr::And(target, is_same), Type::Bool);
            actions.push(Action::Assign { target, value });
        }
        actions
    }
}
