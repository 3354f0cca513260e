//! Finds out which references may be null or read from the input, whatever the order of the
//! statements, and checks the places that were lowered as if they were not.

use wherefore_program::{Action, Expr, ExprId, Program, Terminator, Type, VarId};

use crate::syntax::tree::{ClassId, MethodId, NodeId, Unit};
use crate::{Result, unsupported};

const NULL: u8 = 1;
const READ: u8 = 2;
/// It starts or ends with white space.
const PADDED: u8 = 4;

#[derive(Default)]
pub(crate) struct Notes {
    /// Values that were taken not to be null.
    pub receivers: Vec<(NodeId, ExprId, MethodId)>,
    /// Strings compared with `==`, which looks at the object and not at the text.
    pub identities: Vec<(NodeId, ExprId, ExprId)>,
    /// Two variables compared with `equals`.
    pub equalities: Vec<(NodeId, ExprId, ExprId)>,
    pub trimmed: Vec<(NodeId, ExprId)>,
    /// Fields that keep their default value for a while.
    pub unset: Vec<VarId>,
    /// Whether that goes for a cell of an array or an object.
    pub has_unset_cells: bool,
    /// By method: whether a constructor or an initialiser may run it, and so before a field is set.
    pub runs_early: Vec<bool>,
    /// Strings that the platform supplies.
    pub supplied: Vec<VarId>,
    /// Enums whose `values()` are shared, although an array of their constants is changed.
    pub changed_constants: Vec<ClassId>,
}

impl Notes {
    fn is_early(&self, method: MethodId) -> bool {
        self.runs_early.get(method) == Some(&true)
    }
}

/// What the lowering must take care of.
#[derive(Default, PartialEq)]
pub(crate) struct Precautions {
    /// The receivers that need a test for null, sorted.
    pub nullable: Vec<NodeId>,
    /// The enums whose `values()` must be copies.
    pub copied: Vec<ClassId>,
}

/// One set of flags for each variable, then each procedure's result, then all cells together.
struct Flags<'a> {
    program: &'a Program,
    flags: Vec<u8>,
    /// Whether the code in hand may find any field without its value.
    is_early: bool,
}

pub(crate) fn check(unit: &Unit<'_>, program: &Program, notes: &Notes) -> Result<Precautions> {
    let mut flags = Flags::solve(program, notes);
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
    let mut nullable = Vec::new();
    for &(node, value, method) in &notes.receivers {
        flags.is_early = notes.is_early(method);
        nullable.extend((flags.of(value) & NULL != 0).then_some(node));
    }
    nullable.sort_unstable();
    Ok(Precautions { nullable, copied: notes.changed_constants.clone() })
}

impl<'a> Flags<'a> {
    fn solve(program: &'a Program, notes: &Notes) -> Self {
        let results = program.variables.len();
        let flags = vec![0; results + program.procedures.len() + 1];
        let mut this = Self { program, flags, is_early: false };
        let cells = this.flags.len() - 1;
        notes.unset.iter().for_each(|variable| this.flags[variable.index()] = NULL);
        notes.supplied.iter().for_each(|variable| this.flags[variable.index()] |= READ);
        this.flags[cells] = if notes.has_unset_cells { NULL } else { 0 };
        let mut followers = vec![Vec::new(); cells + 1];
        for (id, procedure) in program.procedures.iter() {
            this.is_early = notes.is_early(id.index());
            for block in procedure.blocks.values() {
                for statement in &block.statements {
                    this.connect(&statement.action, &mut followers);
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
            _ if !matches!(self.program.exprs.ty(value), Type::Symbol | Type::Pointer) => {}
            Expr::Const(_) | Expr::Address(_) => self.flags[to] |= self.of(value),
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

    fn of(&self, value: ExprId) -> u8 {
        match self.program.exprs[value] {
            Expr::Const(0) => NULL,
            Expr::Const(symbol) => {
                let text = self.program.symbols.text(symbol);
                if text.trim() == text { 0 } else { PADDED }
            }
            Expr::Select { then, otherwise, .. } => self.of(then) | self.of(otherwise),
            // A cast stands for `this` in the value of a final field.
            Expr::Address(_) | Expr::Cast(_) => 0,
            _ => self.flags[self.slot(value)] | self.early(value),
        }
    }

    fn early(&self, place: ExprId) -> u8 {
        let is_local = matches!(self.program.exprs[place], Expr::Var(variable)
        if self.program.variables[variable].owner.is_some());
        if self.is_early && !is_local { NULL } else { 0 }
    }
}
