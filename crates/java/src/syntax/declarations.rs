//! The grammar of files, classes and their members.

use wherefore_source::Span;

use super::lexer::early_escape;
use super::parser::{Modifiers, Parser};
use super::token::Kind;
use super::tree::{
    Access, Class, ClassId, Declaration, EnumConstant, Field, File, Import, Method, MethodId, Name,
    NodeId, Operator, Path, Role, Statement, StatementKind, TypeName, Unit,
};
use crate::{Result, unsupported};

/// Each file comes with its place.
pub(crate) fn parse<'s>(files: &[(&'s str, Span)], conditions: &'s [String]) -> Result<Unit<'s>> {
    let mut parser = Parser::new();
    for &(text, span) in files {
        parser.source_file(text, span)?;
    }
    for condition in conditions {
        let parsed = parser.outside_condition(condition);
        parser.unit.conditions.push(parsed);
    }
    Ok(parser.unit)
}

impl<'s> Parser<'s> {
    fn source_file(&mut self, text: &'s str, span: Span) -> Result<()> {
        if let Some(escape) = early_escape(text, span) {
            return Err(unsupported(
                escape,
                "a Unicode escape for a character that can end a comment or a string",
            )
            .with_help("write the character itself, or a short escape such as `\\n`"));
        }
        self.open(text, span);
        self.unit.files.push(File::default());
        let (file, first_node, classes) =
            (self.file(), self.unit.nodes.len(), self.unit.classes.len());
        while !self.at(Kind::End) || self.unit.classes.len() == classes {
            if self.at(Kind::Import) {
                self.import()?;
            } else if !self.eat(Kind::Semicolon) {
                let modifiers = self.modifiers()?;
                self.class(None, modifiers)?;
            }
        }
        self.unit.files[file].nodes = first_node as NodeId..self.unit.nodes.len() as NodeId;
        Ok(())
    }

    /// Or the declaration of the package.
    fn import(&mut self) -> Result<()> {
        let (keyword, file) = (self.advance().name(), self.file());
        let (is_static, start) = (self.eat(Kind::Static), self.token.span);
        let (mut parts, mut is_wildcard) = (vec![self.name()?], false);
        while !is_wildcard && self.eat(Kind::Dot) {
            is_wildcard = self.eat(Kind::Operator(Operator::Multiply));
            if !is_wildcard {
                parts.push(self.name()?);
            }
        }
        if &self.unit.names[keyword] == "package" {
            self.unit.files[file].package = parts;
        } else {
            let (span, first, last) = (self.since(start), parts[0], parts[parts.len() - 1]);
            let path = Path { first, last, span, is_import: true, file };
            self.unit.paths.extend((!is_wildcard).then_some(path));
            self.unit.files[file].imports.push(Import { parts, is_static, is_wildcard });
        }
        self.expect(Kind::Semicolon, "`;`").map(drop)
    }

    fn class(&mut self, outer: Option<ClassId>, modifiers: Modifiers) -> Result<()> {
        if self.at_word("record") {
            return Err(unsupported(self.token.span, "records"));
        }
        let is_enum = self.eat(Kind::Enum);
        let is_interface = !is_enum && self.eat(Kind::Interface);
        if !is_enum && !is_interface {
            self.expect(Kind::Class, "a class")?;
        }
        let (span, name) = (self.token.span, self.name()?);
        self.nesting.enter(span)?;
        self.refuse_generics()?;
        let has_parent = !is_interface && self.eat(Kind::Extends);
        let parent = has_parent.then(|| self.class_name()).transpose()?;
        let interfaces = match self.eat(if is_interface { Kind::Extends } else { Kind::Implements })
        {
            true => self.separated(Kind::Comma, Self::class_name)?,
            false => Vec::new(),
        };
        self.expect(Kind::OpenBrace, "`{`")?;
        let class = self.unit.classes.len() as ClassId;
        let [static_initialiser, instance_initialiser] = [true, false]
            .map(|is_static| self.begin_method(name, span, class, Role::Initialiser, is_static));
        self.method = static_initialiser;
        let constants = is_enum.then(Vec::new);
        let declared = Class {
            name,
            span,
            outer,
            file: self.file(),
            parent,
            interfaces,
            is_interface,
            is_abstract: is_interface || modifiers.is_abstract,
            constants,
            static_initialiser,
            instance_initialiser,
        };
        self.unit.classes.push(declared);
        if is_enum {
            self.unit.classes[class as usize].constants = Some(self.enum_constants(class)?);
        }
        let first_method = self.unit.methods.len();
        while !self.eat(Kind::CloseBrace) {
            self.member(class)?;
        }
        let constructs = |m: &Method| m.class == class && matches!(m.role, Role::Constructor);
        if !self.unit.methods[first_method..].iter().any(constructs) {
            self.begin_method(name, span, class, Role::Constructor, false);
        }
        self.nesting.leave();
        Ok(())
    }

    /// Its methods count as the enum's.
    fn constant_body(&mut self, class: ClassId, constant: Name) -> Result<()> {
        let outside = self.method;
        while !self.eat(Kind::CloseBrace) {
            let (modifiers, span) = (self.modifiers()?, self.token.span);
            let is_typed =
                matches!(self.token.kind, Kind::Name | Kind::Primitive) && !modifiers.is_static;
            let result = is_typed.then(|| self.type_name()).transpose()?;
            let Some(result) = result.filter(|_| self.ahead()() == Kind::Open) else {
                return Err(unsupported(
                    span,
                    "anything but methods in the body of an enum constant",
                ));
            };
            self.method(class, Role::Method(result), modifiers)?;
            self.unit.methods[self.method].constant = Some(constant);
        }
        self.method = outside;
        Ok(())
    }

    fn enum_constants(&mut self, class: ClassId) -> Result<Vec<EnumConstant>> {
        let mut constants = Vec::new();
        self.unit.creations.push(self.site(self.unit.class(class).name));
        while matches!(self.token.kind, Kind::Name | Kind::At) {
            self.modifiers()?;
            let (span, name) = (self.token.span, self.name()?);
            let arguments =
                if self.at(Kind::Open) { self.arguments() } else { self.list(|_| Ok(None)) };
            constants.push(EnumConstant { name, span, arguments: arguments? });
            if self.eat(Kind::OpenBrace) {
                self.constant_body(class, name)?;
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        if !self.at(Kind::CloseBrace) {
            self.expect(Kind::Semicolon, "`,`, `;` or `}`")?;
        }
        Ok(constants)
    }

    fn member(&mut self, class: ClassId) -> Result<()> {
        let mut modifiers = self.modifiers()?;
        let is_in_interface = self.unit.class(class).is_interface;
        if is_in_interface && self.eat(Kind::Default) {
            self.modifiers()?;
        }
        if is_in_interface && modifiers.access != Access::Private {
            modifiers.access = Access::Public;
        }
        self.refuse_generics()?;
        let Class { name: class_name, static_initialiser, instance_initialiser, .. } =
            *self.unit.class(class);
        self.method = if modifiers.is_static { static_initialiser } else { instance_initialiser };
        let first = self.token;
        match first.kind {
            Kind::Semicolon => drop(self.advance()),
            Kind::Class | Kind::Enum | Kind::Interface => self.class(Some(class), modifiers)?,
            Kind::Name if self.at_word("record") => self.class(Some(class), modifiers)?,
            Kind::OpenBrace => {
                let block = self.statement()?;
                self.unit.methods[self.method].body.push(block);
            }
            Kind::Name if first.name() == class_name && self.ahead()() == Kind::Open => {
                self.method(class, Role::Constructor, modifiers)?;
            }
            Kind::Name | Kind::Primitive => {
                let ty = self.type_name()?;
                if self.ahead()() == Kind::Open {
                    self.method(class, Role::Method(ty), modifiers)?;
                } else if is_in_interface {
                    self.method = static_initialiser;
                    self.fields(
                        class,
                        ty,
                        Modifiers { is_static: true, is_final: true, ..modifiers },
                    )?;
                } else {
                    self.fields(class, ty, modifiers)?;
                }
            }
            _ => return Err(self.unexpected("a field, a method or `}`")),
        }
        Ok(())
    }

    fn fields(&mut self, class: ClassId, ty: TypeName, modifiers: Modifiers) -> Result<()> {
        for declaration in self.declarators(ty, modifiers)? {
            let kind = StatementKind::InitialiseField(self.unit.fields.len());
            if let Some(value) = declaration.value {
                let span = declaration.span.to(self.unit.node(value).span);
                self.unit.methods[self.method].body.push(Statement { kind, span });
            }
            let Modifiers { is_static, is_volatile, access, .. } = modifiers;
            self.unit.fields.push(Field { class, is_static, is_volatile, access, declaration });
        }
        self.expect(Kind::Semicolon, "`;`").map(drop)
    }

    fn begin_method(
        &mut self,
        name: Name,
        span: Span,
        class: ClassId,
        role: Role,
        is_static: bool,
    ) -> MethodId {
        let ((parameters, body, is_abstract), access) = (Default::default(), Access::Public);
        self.unit.methods.push(Method {
            name,
            span,
            class,
            role,
            is_static,
            is_abstract,
            access,
            constant: None,
            parameters,
            body,
        });
        self.unit.methods.len() - 1
    }

    fn method(&mut self, class: ClassId, role: Role, modifiers: Modifiers) -> Result<()> {
        let (span, name) = (self.token.span, self.name()?);
        self.method = self.begin_method(name, span, class, role, modifiers.is_static);
        self.unit.methods[self.method].access = modifiers.access;
        self.expect(Kind::Open, "`(`")?;
        if !self.at(Kind::Close) {
            self.unit.methods[self.method].parameters =
                self.separated(Kind::Comma, Self::variable)?;
        }
        self.expect(Kind::Close, "`,` or `)`")?;
        if self.eat(Kind::Throws) {
            self.separated(Kind::Comma, Self::class_name)?;
        }
        if self.eat(Kind::Semicolon) {
            self.unit.methods[self.method].is_abstract = true;
            let may_be_abstract = (modifiers.is_abstract || self.unit.class(class).is_interface)
                && !modifiers.is_static;
            return may_be_abstract
                .then_some(())
                .ok_or_else(|| unsupported(span, "methods without a body"));
        }
        self.unit.methods[self.method].body = self.block()?;
        Ok(())
    }

    /// One variable with its type.
    pub(super) fn variable(&mut self) -> Result<Declaration> {
        let (modifiers, ty) = (self.modifiers()?, self.type_name()?);
        self.declarator(ty, modifiers)
    }

    pub(super) fn declarators(
        &mut self,
        ty: TypeName,
        modifiers: Modifiers,
    ) -> Result<Vec<Declaration>> {
        self.separated(Kind::Comma, |parser| parser.declarator(ty, modifiers))
    }

    fn declarator(&mut self, ty: TypeName, modifiers: Modifiers) -> Result<Declaration> {
        let (span, name) = (self.token.span, self.name()?);
        let ty = self.dimensions(ty)?;
        let value = self.eat(Kind::Assign(None)).then(|| self.initial_value()).transpose()?;
        Ok(Declaration { name, span, ty, is_final: modifiers.is_final, value })
    }
}
