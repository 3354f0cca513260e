//! Structs, unions and enums.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use wherefore_program::{Enumeration, Type};
use wherefore_source::preprocess::{Name, Punct};

use super::attributes::Attributes;
use super::declarator::{Context, Declarator};
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::tokens::Keyword;
use crate::types::{CType, Length, MemberDeclaration, RecordStyle, TypeKind};

impl Lowerer<'_> {
    pub(super) fn tagged_type(&mut self) -> Result<CType> {
        let keyword = self.keyword();
        let is_enum = keyword == Some(Keyword::Enum);
        let mut attributes = Attributes::default();
        self.advance()?;
        self.attributes(&mut attributes)?;
        let tag = if self.token.is(Punct::OpenBrace) { None } else { Some(self.identifier()?) };
        let declares = self.token.is(Punct::OpenBrace) || self.token.is(Punct::Semicolon);
        let tags = &self.scopes.tags;
        let known =
            tag.and_then(|it| if declares { tags.get_here(it.name) } else { tags.get(it.name) });
        let ty = match known {
            Some(ty) => ty,
            None if is_enum => self.types.new_enum(),
            None => self.types.new_record(),
        };
        if let Some(tag) = tag {
            let complete = self.types.record(ty).is_some() || self.types.enumeration(ty).is_some();
            if self.types.is_record(ty) == is_enum || (complete && self.token.is(Punct::OpenBrace))
            {
                return self.redefined(tag);
            }
            if known.is_none() {
                self.scopes.tags.bind(tag.name, ty);
            }
            if self.scopes.at_file_level() {
                let kind = if keyword == Some(Keyword::Union) { "union" } else { "struct" };
                let text = self.preprocessor.names.text(tag.name);
                self.types.name_record(ty, || format!("{kind} {text}"));
            }
        }
        if self.eat(Punct::OpenBrace)? {
            match self.types.kind(ty) {
                TypeKind::Enum(index) => self.enumerators(index, attributes)?,
                _ => self.members(ty, keyword == Some(Keyword::Union), attributes)?,
            }
        }
        Ok(ty)
    }

    fn enumerators(&mut self, index: usize, mut attributes: Attributes) -> Result {
        let (mut constants, mut next, mut range) = (Vec::new(), 0, (0, 0));
        let mut wide = Vec::new();
        let fitting = |types: &[Type], (low, high): (i128, i128)| {
            let fits = |ty: &&Type| ty.bounds().0 <= low && high <= ty.bounds().1;
            types.iter().find(fits).copied().unwrap_or(Type::I64)
        };
        while !self.token.is(Punct::CloseBrace) {
            let name = self.identifier()?;
            self.skip_attributes()?;
            let value = if self.eat(Punct::Assign)? { self.integer_constant()? } else { next };
            let int = self.types.int();
            let ty = fitting(&[int, Type::I32, Type::U32, Type::U64], (value, value));
            let constant = self.named_constant(name.name, value as i64, ty);
            self.bind_new(name, Entity::Constant(constant, CType::INT))?;
            if ty != int {
                self.scopes
                    .ordinary
                    .bind(name.name, Entity::Constant(constant, CType::integer(ty)));
                wide.push((name.name, value as i64));
            }
            constants.push((self.text(name.name).to_owned(), value as i64));
            (next, range) = (value + 1, (value.min(range.0), value.max(range.1)));
            if !self.eat(Punct::Comma)? {
                break;
            }
        }
        self.expect(Punct::CloseBrace)?;
        self.attributes(&mut attributes)?;
        let types = [Type::U8, Type::I8, Type::U16, Type::I16, Type::U32, Type::I32, Type::U64];
        let is_wide_enough =
            |ty: &Type| attributes.is_packed || ty.bits() >= self.types.int().bits();
        let ty = fitting(&Vec::from_iter(types.into_iter().filter(is_wide_enough)), range);
        // A constant that does not fit an `int` has the type of the whole enumeration.
        for (name, value) in wide {
            let constant = self.named_constant(name, value, ty);
            self.scopes.ordinary.bind(name, Entity::Constant(constant, CType::integer(ty)));
        }
        self.types.enums[index] = (ty, Some(Arc::new(Enumeration { constants })));
        Ok(())
    }

    fn members(&mut self, ty: CType, is_union: bool, mut attributes: Attributes) -> Result {
        let (mut members, mut seen) = (Vec::new(), FxHashSet::default());
        while !self.token.is(Punct::CloseBrace) {
            if self.eat(Punct::Semicolon)? || self.static_assertion()? {
                continue;
            }
            let is_definition = self.keyword().is_some();
            let specifiers = self.specifiers()?;
            loop {
                let mut declarator = self.declarator(&specifiers, Context::Ordinary)?;
                let member = self.member_declaration(&mut declarator)?;
                match declarator.name {
                    Some(name) if !seen.insert(name.name) => return self.redefined(name),
                    None if member.width.is_none() && !is_definition => {}
                    None if member.width.is_none() && !self.types.is_record(member.ty) => {}
                    _ => members.push(member),
                }
                if !self.eat(Punct::Comma)? {
                    break;
                }
            }
            if !self.token.is(Punct::CloseBrace) {
                self.expect(Punct::Semicolon)?;
            }
        }
        let pack = self.preprocessor.pragmas.pack;
        self.advance()?;
        if self.types.record(ty).is_some() {
            return fail(self.previous, "this type is defined within itself");
        }
        self.attributes(&mut attributes)?;
        let Attributes { is_packed, align, .. } = attributes;
        let is_known = members.iter().all(|member| self.align_of(member.ty).is_some());
        let style = RecordStyle { is_union, is_packed, align, pack, is_known };
        self.types.define_record(ty, &members, style, &self.preprocessor.names);
        self.check_type(ty)
    }

    fn member_declaration(&mut self, declarator: &mut Declarator) -> Result<MemberDeclaration> {
        let name = declarator.name.map_or(Name::EMPTY, |name| name.name);
        let ty = match self.types.array(declarator.ty) {
            Some((element, Length::Unknown)) => self.types.array_of(element, Length::Fixed(0)),
            _ => declarator.ty,
        };
        if self.types.cells(ty).is_none() {
            return fail(self.previous, "a member needs a complete type of fixed size");
        }
        let has_gaps =
            self.types.array(ty).is_some() && self.facts.pointed_members.contains(self.text(name));
        let declaration = |width, Attributes { is_packed, align, .. }| MemberDeclaration {
            name,
            ty,
            width,
            is_packed,
            align,
            has_gaps,
        };
        if !self.eat(Punct::Colon)? {
            return Ok(declaration(None, declarator.attributes));
        }
        let width = self.integer_constant()?;
        self.attributes(&mut declarator.attributes)?;
        let most = self.types.integer(ty).map_or(-1, |integer| i128::from(integer.bits()));
        if !(i128::from(name != Name::EMPTY)..=most).contains(&width) {
            return fail(self.previous, "this bit-field does not fit its type");
        }
        Ok(declaration(Some(width as u8), declarator.attributes))
    }
}
