//! The conditions of a formula as a test can compute them: from the cells that it can get at.

use wherefore_ltl::Formula;
use wherefore_program::interpret::Address;
use wherefore_program::{
    BinaryOp, CompareOp, Expr, ExprId, Language, Shape, Type, UnaryOp, VarId, Variable,
};

use super::number;
use crate::RuleSystem;
use crate::code::Slot;

pub(super) struct Checks {
    pub(super) all: Vec<Check>,
    pub(super) unseen: Vec<String>,
}

pub(super) struct Check {
    pub(super) text: String,
    pub(super) subject: Subject,
}

pub(super) enum Subject {
    Condition(ExprId),
    Cell(Address),
}

/// Whether a test can name the variable.
pub(super) fn is_visible(system: &RuleSystem, id: VarId) -> bool {
    let (program, Variable { owner, name, shape, .. }) =
        (&system.program, &system.program.variables[id]);
    match program.language {
        // A field of an enum is a table.
        Language::Java => owner.is_none() && (name.is_empty() || matches!(shape, Shape::Scalar(_))),
        Language::C => {
            let mut supplies = system.scans.iter().flat_map(|it| it.supplies());
            program.boundary.declarations.contains_key(&id)
                || (owner.is_none() && supplies.any(|it| it.variable == id))
        }
    }
}

/// Whether the test sees what is observed under this name as it happens.
pub(super) fn sees_calls(system: &RuleSystem, function: &str) -> bool {
    system.program.boundary.prototypes.get(function).is_some_and(|prototype| {
        let is_integer = |it: &String| INTEGERS.iter().any(|ty| ty.in_c() == it);
        prototype.parameters.iter().all(|it| it.as_ref().is_some_and(is_integer))
    })
}

pub(super) const INTEGERS: [Type; 9] = {
    use Type::{Bool, I8, I16, I32, I64, U8, U16, U32, U64};
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64]
};

impl Checks {
    pub(super) fn of(system: &RuleSystem, formula: &Formula) -> Self {
        let mut this = Self { all: Vec::new(), unseen: Vec::new() };
        for atom in formula.atoms() {
            if let Some(bit) = system.atoms.bit_of(&atom.text) {
                this.add_condition(system, &atom.text, system.atoms.conditions[bit].holds);
            } else if let Some(head) = system.names.observed.head_of(&atom.text)
                && !sees_calls(system, head)
            {
                let cells = system.code.layout.cells.iter().filter_map(|it| it.address);
                let is_it = |&cell: &Address| system.start.name(&system.program, cell) == head;
                match cells.into_iter().find(is_it) {
                    Some(cell) => this.add_cell(system, cell),
                    None => this.unseen.push(head.to_owned()),
                }
            }
        }
        this
    }

    /// A condition that also looks at what the test cannot get at is checked by its other cells.
    /// The inputs among those need no check, since the test supplies them.
    fn add_condition(&mut self, system: &RuleSystem, text: &str, holds: ExprId) {
        let (code, mut slots) = (&system.code, Vec::<Slot>::new());
        system.program.exprs.walk(holds, &mut |id, _| {
            slots.extend(code.watched.iter().filter(|it| it.0 == id).map(|it| it.1));
        });
        let is_fed = |slot: &Slot| code.sites.iter().any(|site| site.slot == *slot);
        let can_compute =
            expression(system, holds, &|cell| can_see(system, cell).then(String::new));
        if can_compute.is_some() && !slots.iter().all(is_fed) {
            self.all.push(Check { text: text.to_owned(), subject: Subject::Condition(holds) });
        } else {
            let cells = slots.into_iter().filter(|slot| !is_fed(slot));
            let cells = cells.filter_map(|slot| code.layout.cells[slot as usize].address);
            cells.for_each(|cell| self.add_cell(system, cell));
        }
    }

    fn add_cell(&mut self, system: &RuleSystem, cell: Address) {
        let text = system.start.name(&system.program, cell);
        if can_see(system, cell) && !self.all.iter().any(|it| it.text == text) {
            self.all.push(Check { text, subject: Subject::Cell(cell) });
        } else if !can_see(system, cell) && !text.starts_with('$') && !self.unseen.contains(&text) {
            self.unseen.push(text);
        }
    }
}

fn can_see(system: &RuleSystem, cell: Address) -> bool {
    let (program, start) = (&system.program, &system.start);
    let ty = start.shape_of(program, cell.object).map(|it| it.cell_type(cell.offset as u64));
    ty.is_some_and(|ty| ty.is_integer() || ty == Type::Symbol)
        && start
            .variable_of(program, cell.object)
            .map_or(program.language == Language::Java, |id| {
                is_visible(system, id) && !program.variables[id].is_temporary()
            })
}

impl Check {
    /// `cell` gives the code for the value of a cell.
    pub(super) fn code(&self, system: &RuleSystem, cell: &dyn Fn(Address) -> String) -> String {
        match self.subject {
            Subject::Cell(address) => cell(address),
            Subject::Condition(holds) => {
                expression(system, holds, &|it| Some(cell(it))).expect("it was tried before")
            }
        }
    }
}

/// On integers of 64 bits, as C and Java both read it. A truth value is 0 or 1.
fn expression(
    system: &RuleSystem,
    id: ExprId,
    cell: &dyn Fn(Address) -> Option<String>,
) -> Option<String> {
    let (exprs, code) = (&system.program.exprs, &system.code);
    let (ty, of) = (exprs.ty(id), |operand| expression(system, operand, cell));
    let wrapped =
        |text: String| format!("wf_wrap({text}, {}, {})", ty.bits(), u8::from(ty.is_signed()));
    Some(match exprs[id] {
        _ if ty == Type::Pointer => return None,
        Expr::Const(value) => number(value),
        Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_) => {
            let slot = code.watched.iter().find(|it| it.0 == id)?.1;
            let stored = code.layout.cells[slot as usize];
            let value = cell(stored.address?)?;
            if stored.ty == ty { value } else { wrapped(value) }
        }
        Expr::Cast(operand) if ty.includes(exprs.ty(operand)) => of(operand)?,
        Expr::Cast(operand) => wrapped(of(operand)?),
        Expr::Unary(UnaryOp::Negate, operand) => wrapped(format!("0 - {}", of(operand)?)),
        Expr::Unary(UnaryOp::Complement, operand) => wrapped(format!("~{}", of(operand)?)),
        Expr::Binary(op, left, right) => {
            let sign = match op {
                BinaryOp::Divide | BinaryOp::Remainder | BinaryOp::ShiftRight
                    if ty == Type::U64 =>
                {
                    return None;
                }
                BinaryOp::Float(_) => return None,
                BinaryOp::Add => "+",
                BinaryOp::Subtract => "-",
                BinaryOp::Multiply => "*",
                BinaryOp::Divide => "/",
                BinaryOp::Remainder => "%",
                BinaryOp::BitAnd => "&",
                BinaryOp::BitOr => "|",
                BinaryOp::BitXor => "^",
                BinaryOp::ShiftLeft => "<<",
                BinaryOp::ShiftRight => ">>",
            };
            let (left, right) = (format!("wf_wrap({}, 64, 1)", of(left)?), of(right)?);
            match op {
                BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                    wrapped(format!("{left} {sign} ({right} & {})", ty.bits() - 1))
                }
                _ => wrapped(format!("{left} {sign} {right}")),
            }
        }
        Expr::Compare(op, left, right) => {
            let sign = match op {
                CompareOp::Equal => "==",
                CompareOp::NotEqual => "!=",
                CompareOp::Less => "<",
                CompareOp::LessEqual => "<=",
                CompareOp::Greater => ">",
                CompareOp::GreaterEqual => ">=",
            };
            let side = |it| match exprs.ty(it) {
                Type::U64 => Some(format!("({} ^ {})", of(it)?, number(i64::MIN))),
                _ => of(it),
            };
            format!("({} {sign} {} ? 1 : 0)", side(left)?, side(right)?)
        }
        Expr::Not(operand) => format!("(1 - {})", of(operand)?),
        Expr::And(left, right) => format!("({} & {})", of(left)?, of(right)?),
        Expr::Or(left, right) => format!("({} | {})", of(left)?, of(right)?),
        Expr::Select { condition, then, otherwise } => {
            format!("({} != 0 ? {} : {})", of(condition)?, of(then)?, of(otherwise)?)
        }
        _ => return None,
    })
}
