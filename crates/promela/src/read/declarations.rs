//! Types and variables.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use wherefore_source::{Diagnostic, Span};

use super::{Parsed, Reader};
use crate::program::{
    Action, Area, Cell, Channel, ChannelKind, Expr, Initial, Meaning, Member, Place, Slot,
    Structure, Type, Variable,
};

/// The most bytes in the globals, a frame or a structure.
const MAX_AREA: u64 = 1 << 20;
const MAX_MTYPES: usize = 255;
const MAX_TYPEDEFS: usize = 4000;

pub(super) fn allocate(size: &mut u32, bytes: u64, span: Span) -> Parsed<u32> {
    if u64::from(*size) + bytes > MAX_AREA {
        return Err(Diagnostic::error(
            span,
            format!("with this, a state has more than {MAX_AREA} bytes"),
        ));
    }
    *size += bytes as u32;
    Ok(*size - bytes as u32)
}

pub(super) fn declared_twice(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("`{name}` is declared twice"))
}

impl Reader {
    pub(super) fn is_at_declaration(&self) -> bool {
        let (word, next) = (&*self.peek(0).text, self.peek(1));
        match word {
            "bit" | "bool" | "byte" | "short" | "int" | "unsigned" | "mtype" | "chan"
            | "hidden" => true,
            "pid" => next.is_name() && !next.starts_line,
            "show" | "local" => next.class == super::Class::Word && !next.starts_line,
            _ => self.program.structures.iter().any(|known| known.name == word) && next.is_name(),
        }
    }

    fn type_name(&mut self) -> Parsed<Type> {
        let scalar = |cell| Type::Scalar(cell, Meaning::Number);
        let of_type = match &*self.peek(0).text {
            "bit" => scalar(Cell::Unsigned(1)),
            "bool" => Type::Scalar(Cell::Unsigned(1), Meaning::Truth),
            "byte" | "pid" => scalar(Cell::BYTE),
            "short" => scalar(Cell::Short),
            "int" => scalar(Cell::Int),
            "unsigned" => scalar(Cell::Unsigned(0)),
            "chan" => Type::Scalar(Cell::BYTE, Meaning::Channel),
            "mtype" => return Ok(Type::Scalar(Cell::BYTE, Meaning::Mtype(self.mtype_name()?))),
            word => {
                let structure = self.program.structures.iter().position(|known| known.name == word);
                Type::Structure(structure.ok_or_else(|| self.expected("a type"))?)
            }
        };
        self.next();
        Ok(of_type)
    }

    fn mtype_name(&mut self) -> Parsed<u32> {
        self.expect("mtype")?;
        let name = if self.accept(":") { self.name()?.text.to_string() } else { String::new() };
        let mtypes = &mut self.program.mtypes;
        let index = mtypes.iter().position(|known| known.0 == name).unwrap_or(mtypes.len());
        mtypes.extend((index == mtypes.len()).then(|| (name, Vec::new())));
        Ok(index as u32)
    }

    pub(super) fn is_at_mtype_constants(&self) -> bool {
        let after = if &*self.peek(1).text == ":" { 3 } else { 1 };
        self.is_at("mtype") && matches!(&*self.peek(after).text, "=" | "{")
    }

    /// Each declaration numbers its constants from the last to the first.
    pub(super) fn mtype_constants(&mut self) -> Parsed<()> {
        let set = self.mtype_name()? as usize;
        self.accept("=");
        self.expect("{")?;
        let mut names = Vec::new();
        while !self.accept("}") {
            names.push(self.name()?);
            self.accept(",");
        }
        for name in names.into_iter().rev() {
            if self.mtype_value(&name.text).is_some() || self.globals.contains_key(&*name.text) {
                return Err(declared_twice(&name.text, name.span));
            } else if self.program.mtypes[set].1.len() == MAX_MTYPES {
                return Err(Diagnostic::error(
                    name.span,
                    format!("an mtype has at most {MAX_MTYPES} constants"),
                ));
            }
            self.program.mtypes[set].1.push(name.text.to_string());
        }
        Ok(())
    }

    pub(super) fn typedef(&mut self) -> Parsed<()> {
        if self.program.structures.len() == MAX_TYPEDEFS {
            let message = format!("the model has more than {MAX_TYPEDEFS} typedefs");
            return Err(Diagnostic::error(self.last_span(), message));
        }
        let name = self.name()?;
        if self.program.structures.iter().any(|known| known.name == *name.text) {
            return Err(declared_twice(&name.text, name.span));
        }
        let mut structure = Structure { name: name.text.to_string(), fields: vec![], size: 0 };
        let mut names = FxHashSet::default();
        self.expect("{")?;
        while structure.fields.is_empty() || !self.accept("}") {
            let of_type = self.declared_type()?;
            for mut field in self.list(|reader| reader.member(of_type))? {
                if !names.insert(field.name.clone()) {
                    return Err(declared_twice(&field.name, field.span));
                }
                field.offset = allocate(&mut structure.size, self.bytes_of(&field), field.span)?;
                structure.fields.push(field);
            }
            while self.accept(";") {}
        }
        self.program.structures.push(structure);
        Ok(())
    }

    /// `hidden` only saves Spin memory, and `show` and `local` are hints.
    fn declared_type(&mut self) -> Parsed<Type> {
        while self.accept("hidden") || self.accept("show") || self.accept("local") {}
        self.type_name()
    }

    fn bytes_of(&self, member: &Member) -> u64 {
        u64::from(self.program.size_of(member.of_type)) * u64::from(member.length.unwrap_or(1))
    }

    pub(super) fn constant_in(
        &mut self,
        range: std::ops::RangeInclusive<i32>,
        what: &str,
    ) -> Parsed<u32> {
        let (start, value) = (self.peek(0).span, self.expression()?.constant());
        value.filter(|value| range.contains(value)).map(|value| value as u32).ok_or_else(|| {
            let message =
                format!("{what} must be a constant from {} to {}", range.start(), range.end());
            Diagnostic::error(start.to(self.last_span()), message)
        })
    }

    fn member(&mut self, mut of_type: Type) -> Parsed<Member> {
        let (name, mut length) = (self.name()?, None);
        if of_type == Type::Scalar(Cell::Unsigned(0), Meaning::Number) {
            self.expect(":")?;
            of_type = Type::Scalar(
                Cell::Unsigned(self.constant_in(1..=31, "a width")? as u8),
                Meaning::Number,
            );
        } else if self.is_at("[") {
            length =
                Some(self.between("[", "]", |reader| {
                    reader.constant_in(1..=MAX_AREA as i32, "a length")
                })?);
            // Spin keeps an array of bits as bytes, and cuts no value to fit a bit.
            if let Type::Scalar(Cell::Unsigned(1), meaning) = of_type {
                of_type = Type::Scalar(Cell::BYTE, meaning);
            }
        }
        let initial = if !self.accept("=") {
            Initial::Zero
        } else if matches!(of_type, Type::Structure(_)) {
            self.expression()?;
            self.warn(name.span, "as in Spin, a structure has the initial values of its typedef");
            Initial::Zero
        } else if self.is_at("[") && of_type == Type::Scalar(Cell::BYTE, Meaning::Channel) {
            Initial::Channel(self.channel_kind()?)
        } else if self.is_at("{") {
            Initial::List(self.between("{", "}", |reader| reader.list(Self::expression))?)
        } else {
            Initial::Each(self.expression()?)
        };
        Ok(Member {
            name: name.text.to_string(),
            span: name.span,
            of_type,
            length,
            offset: 0,
            initial,
        })
    }

    fn channel_kind(&mut self) -> Parsed<u32> {
        let capacity =
            self.between("[", "]", |reader| reader.constant_in(0..=32767, "a capacity"))?;
        self.expect("of")?;
        let types = self.between("{", "}", |reader| reader.list(Self::type_name))?;
        let leaves: Vec<_> =
            types.iter().flat_map(|&of_type| self.program.leaves_of(of_type)).collect();
        let length = if capacity > 255 { Cell::Short } else { Cell::BYTE };
        let mut kind = ChannelKind { capacity, length, fields: Vec::new(), message_size: 0 };
        for leaf in &leaves {
            let cell = match leaf.cell {
                Cell::Unsigned(0) => {
                    return Err(Diagnostic::error(
                        self.last_span(),
                        "a message cannot have an `unsigned` field",
                    ));
                }
                // Spin keeps a lone bit as a byte.
                Cell::Unsigned(1) if leaves.len() == 1 => Cell::BYTE,
                cell => cell,
            };
            let offset = allocate(&mut kind.message_size, cell.size().into(), self.last_span())?;
            kind.fields.push((offset, cell, leaf.meaning));
        }
        self.program.channel_kinds.push(kind);
        Ok(self.program.channel_kinds.len() as u32 - 1)
    }

    /// Declares variables. After a body's first statement each declaration is a step, as in Spin.
    pub(super) fn declaration(&mut self) -> Parsed<Vec<(Action, String, Span)>> {
        let (of_type, mut steps) = (self.declared_type()?, Vec::new());
        self.list(|reader| {
            let start = reader.behind.len();
            let mut member = reader.member(of_type)?;
            let is_step = reader.body.as_ref().is_some_and(|body| body.has_begun);
            let value = match (&member.initial, member.of_type) {
                _ if !is_step => return reader.declare(member).map(drop),
                (Initial::Zero, Type::Scalar(..)) => Some(Expr::Constant(0)),
                (Initial::Each(value), Type::Scalar(..)) => Some(value.clone()),
                (Initial::List(values), _) if values.iter().any(|it| it.constant().is_none()) => {
                    let message = "after a body's first statement, a list can have only constants";
                    return Err(Diagnostic::error(member.span, message));
                }
                _ => None,
            };
            if value.is_some() {
                if member.length > Some(1) && matches!(member.initial, Initial::Each(_)) {
                    reader.warn(
                        member.span,
                        "after a body's first statement, this sets only element 0, as in Spin",
                    );
                }
                member.initial = Initial::Zero;
            }
            let (span, text) = (member.span, super::tokens::spelled(&reader.behind[start..]));
            let first = reader.declare(member)?.swap_remove(0);
            steps.push((
                value.map_or(Action::SKIP, |value| Action::Assign(first, value)),
                text,
                span,
            ));
            Ok(())
        })?;
        Ok(steps)
    }

    /// Reads the parameters of a proctype, and gives the places of all their numbers.
    pub(super) fn parameters(&mut self) -> Parsed<Vec<Place>> {
        let mut places = Vec::new();
        while !self.is_at(")") {
            let of_type = self.declared_type()?;
            loop {
                let member = self.member(of_type)?;
                if !matches!(member.initial, Initial::Zero) {
                    return Err(Diagnostic::error(member.span, "a parameter has no initial value"));
                }
                places.extend(self.declare(member)?);
                if !self.accept(",") || self.is_at_declaration() {
                    break;
                }
            }
            self.accept(";");
        }
        // The arguments take the place of a typedef's initial values and channels.
        let frame = self.area();
        frame.initial = Arc::default();
        frame.channels.clear();
        Ok(places)
    }

    pub(super) fn area(&mut self) -> &mut Area {
        match &self.body {
            Some(body) => &mut self.program.proctypes[body.proctype as usize].frame,
            None => &mut self.program.globals,
        }
    }

    /// Gives the places of all its numbers.
    pub(super) fn declare(&mut self, mut member: Member) -> Parsed<Vec<Place>> {
        let (variable, span, bytes) =
            (self.program.variables.len() as u32, member.span, self.bytes_of(&member));
        let is_mtype = self.mtype_value(&member.name).is_some();
        let scope = match &mut self.body {
            Some(body) => body.scopes.last_mut().expect("a body has a scope"),
            None => &mut self.globals,
        };
        if is_mtype || scope.insert(member.name.clone(), variable).is_some() {
            return Err(declared_twice(&member.name, span));
        } else if self.run.is_some() && self.body.as_ref().is_none_or(|body| !body.has_begun) {
            return Err(Diagnostic::error(span, "`run` cannot give a variable its initial value"));
        }
        if let Some(body) = &mut self.body {
            let known = body.locals.entry(member.name.clone());
            known.and_modify(|only| *only = None).or_insert(Some(variable));
        }
        member.offset = allocate(&mut self.area().size, bytes, span)?;
        let (mut leaves, mut places) = (Vec::new(), Vec::new());
        self.program.add_leaves(&member, "", 0, &mut leaves, &|| self.budget.check().is_err());
        for leaf in leaves {
            super::poll(&self.budget, span)?;
            let slot = Slot {
                variable,
                offset: leaf.offset,
                is_local: self.body.is_some(),
                cell: leaf.cell,
            };
            places.push(Place { slot, indices: Vec::new() });
            match leaf.initial.clone() {
                Initial::Each(value) => Arc::make_mut(&mut self.area().initial)
                    .push((Place { slot, indices: Vec::new() }, value)),
                Initial::Channel(kind) => {
                    let ChannelKind { capacity, length, message_size, .. } =
                        self.program.channel_kinds[kind as usize];
                    let bytes = u64::from(capacity) * u64::from(message_size)
                        + u64::from(length.size() * capacity.min(1));
                    let buffer = allocate(&mut self.area().size, bytes, span)?;
                    self.area().channels.push(Channel {
                        name: leaf.name.clone(),
                        kind,
                        variable: leaf.offset,
                        buffer,
                    });
                }
                _ => {}
            }
            Arc::make_mut(&mut self.area().leaves).push(leaf);
        }
        super::poll(&self.budget, span)?;
        self.program
            .variables
            .push(Variable { member, owner: self.body.as_ref().map(|body| body.proctype) });
        Ok(places)
    }
}
