//! Finds out which strings and enums may be null or read from the input, whatever the order of the
//! statements, and checks the places that were lowered as if they were not.

use wherefore_program::{Action, Expr, ExprId, Program, Terminator, Type, VarId};

use crate::syntax::tree::{NodeId, Unit};
use crate::{Result, unsupported};

const NULL: u8 = 1;
const READ: u8 = 2;
/// It starts or ends with white space.
const PADDED: u8 = 4;

#[derive(Default)]
pub(crate) struct Notes {
    /// Values that were taken not to be null.
    pub receivers: Vec<(NodeId, ExprId)>,
    /// Strings compared with `==`, which looks at the object and not at the text.
    pub identities: Vec<(NodeId, ExprId, ExprId)>,
    /// Two variables compared with `equals`.
    pub equalities: Vec<(NodeId, ExprId, ExprId)>,
    pub trimmed: Vec<(NodeId, ExprId)>,
    /// Fields that keep their default value for a while.
    pub unset: Vec<VarId>,
    /// Whether that goes for a cell of an array or an object.
    pub has_unset_cells: bool,
}

/// One set of flags for each variable, then each procedure's result, then all cells together.
struct Flags<'a> {
    program: &'a Program,
    flags: Vec<u8>,
}

/// Returns the receivers that need a test for null.
pub(crate) fn check(unit: &Unit<'_>, program: &Program, notes: &Notes) -> Result<Vec<NodeId>> {
    let flags = Flags::solve(program, notes);
    let refuse = |node: NodeId, what| Err(unsupported(unit.node(node).span, what));
    for &(node, left, right) in &notes.identities {
        if (flags.of(left) | flags.of(right)) & READ != 0 {
            return refuse(node, "`==` on a string from the input, which `equals` should compare");
        }
    }
    for &(node, left, right) in &notes.equalities {
        if flags.of(left) & flags.of(right) & READ != 0 {
            return refuse(node, "a comparison of two strings that both come from the input");
        }
    }
    if let Some(&(node, _)) = notes.trimmed.iter().find(|note| flags.of(note.1) & PADDED != 0) {
        return refuse(node, "`trim` on a string of the program that has white space around it");
    }
    let nullable = notes.receivers.iter().filter(|note| flags.of(note.1) & NULL != 0);
    Ok(nullable.map(|note| note.0).collect())
}

impl<'a> Flags<'a> {
    fn solve(program: &'a Program, notes: &Notes) -> Self {
        let results = program.variables.len();
        let mut this = Self { program, flags: vec![0; results + program.procedures.len() + 1] };
        let cells = this.flags.len() - 1;
        notes.unset.iter().for_each(|variable| this.flags[variable.index()] = NULL);
        this.flags[cells] = if notes.has_unset_cells { NULL } else { 0 };
        let mut followers = vec![Vec::new(); cells + 1];
        for (id, procedure) in program.procedures.iter() {
            for block in procedure.blocks.values() {
                for statement in &block.statements {
                    this.connect(&statement.action, &mut followers);
                }
                if let Terminator::Return(Some(value)) = block.terminator {
                    this.flow(value, results + id.index(), &mut followers);
                }
            }
        }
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

    fn connect(&mut self, action: &Action, followers: &mut [Vec<usize>]) {
        match action {
            Action::Assign { target, value } => self.flow(*value, self.slot(*target), followers),
            Action::Input { target, .. } => {
                let slot = self.slot(*target);
                self.flags[slot] |= READ;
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
            _ if self.program.exprs.ty(value) != Type::Symbol => {}
            Expr::Const(_) => self.flags[to] |= self.of(value),
            Expr::Select { then, otherwise, .. } => {
                self.flow(then, to, followers);
                self.flow(otherwise, to, followers);
            }
            _ => followers[self.slot(value)].push(to),
        }
    }

    fn of(&self, value: ExprId) -> u8 {
        match self.program.exprs[value] {
            Expr::Const(0) => NULL,
            Expr::Const(symbol) => {
                let text = self.program.symbols.text(symbol);
                if text.trim() == text { 0 } else { PADDED }
            }
            Expr::Select { then, otherwise, .. } => self.of(then) | self.of(otherwise),
            _ => self.flags[self.slot(value)],
        }
    }
}
