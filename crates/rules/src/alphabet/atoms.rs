//! Tells the atoms of formulas apart: conditions, which the front end has compiled, and letters.

use wherefore_ltl::{Atom, Form, Logic, Sort};
use wherefore_program::{
    Action, BinaryOp, CompareOp, Expr, ExprId, FloatOp, Initial, Mistake, Program, Type, VarId,
};
use wherefore_source::{Diagnostic, Span, nearest_name};

use super::Vocabulary;

/// A label has one bit for each.
const MAX_CONDITIONS: usize = 128;

#[derive(Debug)]
pub(crate) struct Condition {
    pub(crate) text: String,
    pub(crate) holds: ExprId,
    pub(crate) span: Span,
    pub(crate) volatile_cells: Vec<ExprId>,
}

#[derive(Debug, Default)]
pub(crate) struct Atoms {
    /// In the order of their bits.
    pub(crate) conditions: Vec<Condition>,
    /// Those that can only name an input or an output.
    pub(crate) letters: Vec<Atom>,
    /// Whether some formula counts steps.
    pub(crate) are_timed: bool,
    /// The largest sum of bounds that a formula has.
    pub(crate) steps: usize,
}

impl Atoms {
    pub(crate) fn add(
        &mut self,
        program: &mut Program,
        vocabulary: &Vocabulary,
        atom: &Atom,
    ) -> Result<(), Diagnostic> {
        let Atom { text, span, form, .. } = atom;
        let (is_quoted, is_literal) = (*form == Form::Quoted, vocabulary.has_line(text));
        let condition = match program.conditions.by_text.get(text) {
            _ if is_quoted && (is_literal || vocabulary.spells(text)) => None,
            Some(Err(mistake @ Mistake::AmbiguousName(_))) => {
                return Err(refusal(program, atom, mistake));
            }
            Some(Ok(it)) if program.exprs.as_constant(it.value).is_some() && is_word(text) => None,
            Some(Ok(_)) if is_literal => {
                let message =
                    format!("`{text}` is a variable, and also a text that is read or printed");
                let help =
                    format!("write `\"{text}\"` for the text, and a comparison for the variable");
                return Err(Diagnostic::error(*span, message).with_help(help));
            }
            Some(Ok(condition)) => Some(condition.clone()),
            _ => None,
        };
        match condition {
            None if self.letters.iter().any(|known| known.text == *text) => Ok(()),
            None => {
                self.letters.push(atom.clone());
                Ok(())
            }
            Some(_) if self.bit_of(text).is_some() => Ok(()),
            Some(wherefore_program::Condition { value, volatile_cells }) => {
                let holds = truth(program, value);
                self.add_condition(Condition {
                    text: text.clone(),
                    holds,
                    span: *span,
                    volatile_cells,
                })
                .map(drop)
            }
        }
    }

    /// Gives its bit.
    pub(crate) fn add_condition(&mut self, condition: Condition) -> Result<usize, Diagnostic> {
        if self.conditions.len() == MAX_CONDITIONS {
            let message = format!("there are more than {MAX_CONDITIONS} conditions on variables");
            return Err(Diagnostic::error(condition.span, message)
                .with_help("check fewer properties at a time"));
        }
        self.conditions.push(condition);
        Ok(self.conditions.len() - 1)
    }

    pub(crate) fn bit_of(&self, text: &str) -> Option<usize> {
        self.conditions.iter().position(|known| known.text == text)
    }
}

pub(crate) fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.' || c == '$')
}

/// Why the front end has not taken an atom for a condition.
pub(crate) fn refusal(program: &Program, atom: &Atom, mistake: &Mistake) -> Diagnostic {
    let error = Diagnostic::error(atom.span, format!("in `{}`: {mistake}", atom.text));
    let names = program.conditions.names.iter().map(String::as_str);
    match mistake {
        Mistake::UnknownName(name) if let Some(nearest) = nearest_name(name, names) => {
            error.with_help(format!("the nearest name is `{nearest}`"))
        }
        _ => error,
    }
}

fn truth(program: &mut Program, value: ExprId) -> ExprId {
    let exprs = &mut program.exprs;
    match exprs.ty(value) {
        Type::Bool => value,
        ty if ty.is_float() => {
            let zero = exprs.constant(0, ty);
            let is_zero = Expr::Binary(BinaryOp::Float(FloatOp::Equal(ty)), value, zero);
            let is_zero = exprs.add_folded(is_zero, Type::Bool);
            exprs.add_folded(Expr::Not(is_zero), Type::Bool)
        }
        ty => {
            let zero = exprs.constant(0, ty);
            exprs.add(Expr::Compare(CompareOp::NotEqual, value, zero), Type::Bool)
        }
    }
}

/// Builds the expression for a formula whose atoms are all conditions.
pub(crate) struct Conjoiner<'a> {
    pub(crate) program: &'a mut Program,
    pub(crate) atoms: &'a Atoms,
}

impl Logic<ExprId> for Conjoiner<'_> {
    fn constant(&mut self, value: bool) -> ExprId {
        self.program.exprs.constant(value.into(), Type::Bool)
    }

    fn atom(&mut self, atom: &Atom) -> ExprId {
        let bit = self.atoms.bit_of(&atom.text).expect("the atom is a condition");
        self.atoms.conditions[bit].holds
    }

    fn not(&mut self, operand: ExprId) -> ExprId {
        self.program.exprs.add(Expr::Not(operand), Type::Bool)
    }

    fn and(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.program.exprs.add(Expr::And(left, right), Type::Bool)
    }

    fn equivalent(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.program.exprs.add(Expr::Compare(CompareOp::Equal, left, right), Type::Bool)
    }
}

/// What a text is in the program. `None` if its front end was not asked.
pub fn sort_of(program: &Program, text: &str) -> Option<Sort> {
    Some(match program.conditions.by_text.get(text)? {
        // A member that has members or elements of its own.
        Err(Mistake::NotAValue) if text.contains("->") => Sort::Number,
        Err(_) => Sort::Foreign,
        Ok(it) if program.exprs.ty(it.value) == Type::Bool => Sort::Truth,
        Ok(it) if program.exprs.ty(it.value).is_float() => Sort::Number,
        Ok(it) if let Some(value) = program.exprs.as_constant(it.value) => Sort::Constant(value),
        Ok(it) => match program.exprs[it.value] {
            Expr::Var(variable) if it.volatile_cells.is_empty() && is_flag(program, variable) => {
                Sort::Truth
            }
            _ if is_bit(program, it.value) => Sort::Truth,
            _ => Sort::Number,
        },
    })
}

/// Whether the code gives a global no values but 0 and 1. Then `&` means the same either way.
fn is_flag(program: &Program, id: VarId) -> bool {
    let variable = &program.variables[id];
    let is_own = |place: ExprId| program.exprs[place] == Expr::Var(id);
    let actions = program.procedures.values().iter().flat_map(|procedure| procedure.actions());
    let writes = actions.filter(|action| match **action {
        Action::Call { result, .. } => result == Some(id),
        _ => action.target().is_some_and(is_own),
    });
    let writes: Vec<&Action> = writes.collect();
    let starts_as_bit = matches!(&variable.initial, Initial::Cells(cells) if cells.iter().all(|cell| is_bit(program, cell.1)));
    variable.owner.is_none()
        && !variable.address_taken
        && !writes.is_empty()
        && starts_as_bit
        && writes
            .into_iter()
            .all(|action| matches!(*action, Action::Assign { value, .. } if is_bit(program, value)))
}

fn is_bit(program: &Program, id: ExprId) -> bool {
    match program.exprs[id] {
        Expr::Const(value) => value == 0 || value == 1,
        Expr::Cast(operand) => is_bit(program, operand),
        Expr::Select { then, otherwise, .. } => is_bit(program, then) && is_bit(program, otherwise),
        _ => program.exprs.ty(id) == Type::Bool,
    }
}
