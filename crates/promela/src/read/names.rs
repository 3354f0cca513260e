//! References to variables, their elements and fields.

use wherefore_source::{Diagnostic, Span, nearest_name};

use super::{Class, Parsed, Reader, Token};
use crate::program::{Cell, Expr, Index, Meaning, Member, Place, Slot, Type};

/// A variable or a part of it, which may be a whole structure.
pub(super) struct Reference {
    place: Place,
    pub of_type: Type,
    pub span: Span,
}

pub(super) fn unknown<'a>(
    kind: &str,
    name: &Token,
    known: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    let error = Diagnostic::error(name.span, format!("there is no {kind} `{}`", name.text));
    match nearest_name(&name.text, known) {
        Some(nearest) => error.with_help(format!("the nearest name is `{nearest}`")),
        None => error,
    }
}

impl Reference {
    pub(super) fn scalar(self) -> Parsed<Place> {
        match self.of_type {
            Type::Scalar(..) => Ok(self.place),
            Type::Structure(_) => {
                Err(Diagnostic::error(self.span, "this is a structure: name one of its fields"))
            }
        }
    }

    pub(super) fn channel(self) -> Parsed<Expr> {
        match self.of_type {
            Type::Scalar(_, Meaning::Channel) => Ok(self.place.read()),
            _ => Err(Diagnostic::error(self.span, "this is not a channel")),
        }
    }
}

impl Reader {
    pub(super) fn mtype_value(&self, name: &str) -> Option<i32> {
        let mut sets = self.program.mtypes.iter();
        sets.find_map(|(_, names)| names.iter().position(|known| known == name))
            .map(|at| at as i32 + 1)
    }

    pub(super) fn proctype_named(&self, name: &str) -> Option<u32> {
        self.program.proctypes.iter().position(|known| known.name == name).map(|index| index as u32)
    }

    pub(super) fn variable_named(&self, name: &str) -> Option<u32> {
        let mut scopes =
            self.body.iter().flat_map(|body| body.scopes.iter().rev()).chain([&self.globals]);
        // Before Spin 6 a block was no scope, and old models rely on that.
        let out_of_scope = || self.body.as_ref()?.locals.get(name).copied().flatten();
        scopes.find_map(|scope| scope.get(name).copied()).or_else(out_of_scope)
    }

    pub(super) fn reference(&mut self) -> Parsed<Reference> {
        let is_arithmetic = |text: &str| matches!(text, "+" | "-" | "*" | "/" | "%" | "++" | "--");
        let is_operand = self
            .behind
            .last()
            .is_some_and(|last| last.text.len() == 1 && is_arithmetic(&last.text));
        let name = self.name()?;
        let Some(variable) = self.variable_named(&name.text) else {
            if self.body.as_ref().is_some_and(|body| body.locals.contains_key(&*name.text)) {
                let message =
                    format!("several blocks have a variable `{}`, and none is open", name.text);
                return Err(Diagnostic::error(name.span, message));
            }
            let owner = self.body.as_ref().map(|body| body.proctype);
            let visible = self
                .program
                .variables
                .iter()
                .filter(|known| known.owner.is_none_or(|own| Some(own) == owner));
            let mtypes = self.program.mtypes.iter().flat_map(|set| &set.1);
            return Err(unknown(
                "variable",
                &name,
                visible.map(|known| &known.member.name).chain(mtypes).map(String::as_str),
            ));
        };
        let reference = self.selection(variable, name.span)?;
        let is_operand =
            is_operand || is_arithmetic(&self.peek(0).text) && !self.peek(0).starts_line;
        if is_operand && matches!(self.checked_type(&reference), Type::Scalar(_, Meaning::Channel))
        {
            return Err(Diagnostic::error(reference.span, "there is no arithmetic on channels"));
        }
        Ok(reference)
    }

    /// Spin checks the types of whole variables and their elements, but not of fields.
    fn checked_type(&self, reference: &Reference) -> Type {
        self.program.variables[reference.place.slot.variable as usize].member.of_type
    }

    /// Refuses the value that comes next if it plainly has another type than `target`.
    pub(super) fn check_value_for(&self, target: &Reference) -> Parsed<()> {
        let (token, mtypes) = (self.peek(0), &self.program.mtypes);
        let own = mtypes.iter().position(|set| set.1.iter().any(|name| **name == *token.text));
        let is_wrong = match self.checked_type(target) {
            Type::Scalar(_, Meaning::Channel) => token.class == Class::Number || own.is_some(),
            Type::Scalar(_, Meaning::Mtype(set)) => {
                own.is_some_and(|own| own != set as usize && !mtypes[set as usize].0.is_empty())
            }
            _ => false,
        };
        if is_wrong {
            return Err(Diagnostic::error(
                token.span,
                "this value does not have the variable's type",
            ));
        }
        Ok(())
    }

    /// Reads the indices and fields after a variable's name.
    pub(super) fn selection(&mut self, variable: u32, start: Span) -> Parsed<Reference> {
        let declared = &self.program.variables[variable as usize];
        let slot =
            Slot { variable, offset: 0, is_local: declared.owner.is_some(), cell: Cell::BYTE };
        let (mut place, mut member) =
            (Place { slot, indices: Vec::new() }, declared.member.clone());
        loop {
            place.slot.offset += member.offset;
            self.index(&member, &mut place)?;
            match member.of_type {
                Type::Structure(structure) if self.accept(".") => {
                    let (name, fields) = (self.name()?, &self.program.structures[structure].fields);
                    let missing =
                        || unknown("field", &name, fields.iter().map(|field| field.name.as_str()));
                    member = fields
                        .iter()
                        .find(|field| field.name == *name.text)
                        .ok_or_else(missing)?
                        .clone();
                }
                of_type => {
                    if let Type::Scalar(cell, _) = of_type {
                        place.slot.cell = cell;
                    }
                    return Ok(Reference { place, of_type, span: start.to(self.last_span()) });
                }
            }
        }
    }

    fn index(&mut self, member: &Member, place: &mut Place) -> Parsed<()> {
        if !self.is_at("[") || &*self.peek(1).text == "]" {
            if member.length > Some(1) {
                return Err(Diagnostic::error(self.last_span(), "this array needs an index"));
            }
            return Ok(());
        }
        let (name, value) = (self.last_span(), self.between("[", "]", Self::expression)?);
        let (length, stride) = (member.length.unwrap_or(1), self.program.size_of(member.of_type));
        match value.constant() {
            Some(index) if (index as u32) < length => place.slot.offset += index as u32 * stride,
            _ if member.length.is_none() => {
                return Err(Diagnostic::error(name, "this is not an array"));
            }
            _ => place.indices.push(Index { value, length, stride }),
        }
        Ok(())
    }

    /// The places of all numbers in what is referred to.
    pub(super) fn places(&self, reference: &Reference) -> Vec<Place> {
        let Place { slot, indices } = &reference.place;
        let leaves = self.program.leaves_of(reference.of_type).into_iter();
        let slots =
            leaves.map(|leaf| Slot { offset: slot.offset + leaf.offset, cell: leaf.cell, ..*slot });
        slots.map(|slot| Place { slot, indices: indices.clone() }).collect()
    }
}
