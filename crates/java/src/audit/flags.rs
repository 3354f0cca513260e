//! What each reference may be, whatever the order of the statements.

use rustc_hash::FxHashSet;
use wherefore_program::{Action, Expr, ExprId, Program, Statement, Terminator, Type, VarId};

use super::guards::is_only_tested;
use super::{Notes, is_padded, is_token};

pub(super) const NULL: u8 = 1;
/// A text as it was read.
pub(super) const READ: u8 = 2;
/// A result of `trim`.
pub(super) const TRIMMED: u8 = 4;
/// A text of the program that `trim` would change.
pub(super) const PADDED: u8 = 8;
/// A text of the program that not every read can give.
pub(super) const ODD: u8 = 16;

/// One set of flags for each variable, then each procedure's result, then all cells together.
pub(super) struct Flags<'a> {
    program: &'a Program,
    notes: &'a Notes,
    flags: Vec<u8>,
    /// Whether the code in hand may find any field without its value.
    pub is_early: bool,
    /// The places that are read into.
    pub inputs: FxHashSet<ExprId>,
}

impl<'a> Flags<'a> {
    pub(super) fn solve(program: &'a Program, notes: &'a Notes) -> Self {
        let results = program.variables.len();
        let flags = vec![0; results + program.procedures.len() + 1];
        let mut this =
            Self { program, notes, flags, is_early: false, inputs: FxHashSet::default() };
        let cells = this.flags.len() - 1;
        notes.unset.iter().for_each(|variable| this.flags[variable.index()] = NULL);
        notes.supplied.iter().for_each(|variable| this.flags[variable.index()] |= READ);
        this.flags[cells] = if notes.has_unset_cells { NULL } else { 0 };
        let mut followers = vec![Vec::new(); cells + 1];
        for (id, procedure) in program.procedures.iter() {
            this.is_early = notes.is_early(id.index());
            for (at, block) in procedure.blocks.iter() {
                let is_harmless = notes.ends.contains(&(id.index(), at))
                    && is_only_tested(program, procedure, at);
                for statement in
                    &block.statements[..block.statements.len() - usize::from(is_harmless)]
                {
                    this.connect(statement, &mut followers);
                }
                if let Terminator::Return(Some(value)) = block.terminator {
                    this.flow(value, results + id.index(), &mut followers);
                }
            }
        }
        this.is_early = false;
        let mut changed: Vec<usize> = (0..=cells).collect();
        while let Some(from) = changed.pop() {
            for &to in &followers[from] {
                if this.flags[from] & !this.flags[to] != 0 {
                    this.flags[to] |= this.flags[from];
                    changed.push(to);
                }
            }
        }
        this
    }

    fn connect(&mut self, statement: &Statement, followers: &mut [Vec<usize>]) {
        match &statement.action {
            Action::Assign { target, value } => self.flow(*value, self.slot(*target), followers),
            Action::Input { target, .. } if self.program.exprs.ty(*target) == Type::Symbol => {
                let slot = self.slot(*target);
                let is_trimmed = self.notes.trimmed_reads.contains(&statement.span);
                self.flags[slot] |= if is_trimmed { TRIMMED } else { READ };
                self.inputs.insert(*target);
            }
            Action::Call { callee, arguments, result } => {
                let parameters = &self.program.procedures[*callee].parameters;
                for (parameter, &argument) in parameters.iter().zip(arguments) {
                    self.flow(argument, parameter.index(), followers);
                }
                let returned = self.program.variables.len() + callee.index();
                followers[returned].extend(result.map(VarId::index));
            }
            _ => {}
        }
    }

    fn slot(&self, place: ExprId) -> usize {
        match self.program.exprs[place] {
            Expr::Var(variable) | Expr::Cell(variable, _) => variable.index(),
            _ => self.flags.len() - 1,
        }
    }

    fn flow(&mut self, value: ExprId, to: usize, followers: &mut [Vec<usize>]) {
        match self.program.exprs[value] {
            _ if !matches!(self.program.exprs.ty(value), Type::Symbol | Type::Pointer) => {}
            Expr::Const(_) | Expr::Address(_) | Expr::Cast(_) => self.flags[to] |= self.of(value),
            Expr::Select { then, otherwise, .. } => {
                self.flow(then, to, followers);
                self.flow(otherwise, to, followers);
            }
            _ => {
                self.flags[to] |= self.early(value);
                followers[self.slot(value)].push(to);
            }
        }
    }

    pub(super) fn of(&self, value: ExprId) -> u8 {
        match self.program.exprs[value] {
            Expr::Const(0) => NULL,
            Expr::Const(symbol) => {
                let text = self.program.symbols.text(symbol);
                u8::from(is_padded(text)) * PADDED
                    + u8::from(is_padded(text) || !is_token(text)) * ODD
            }
            Expr::Select { then, otherwise, .. } => self.of(then) | self.of(otherwise),
            Expr::Cast(_) => TRIMMED,
            Expr::Address(_) | Expr::Offset(..) => 0,
            _ => self.flags[self.slot(value)] | self.early(value),
        }
    }

    fn early(&self, place: ExprId) -> u8 {
        let is_local = matches!(self.program.exprs[place], Expr::Var(variable)
        if self.program.variables[variable].owner.is_some());
        if self.is_early && !is_local { NULL } else { 0 }
    }
}
