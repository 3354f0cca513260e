//! The grammar of files, classes and their members.

use wherefore_source::Span;

use super::lexer::early_escape;
use super::parser::{Modifiers, Parser};
use super::token::Kind;
use super::tree::{
    Class, ClassId, Declaration, EnumConstant, Field, Method, MethodId, Name, Path, Role,
    Statement, StatementKind, TypeName, Unit,
};
use crate::{Result, unsupported};

pub(crate) fn parse<'s>(text: &'s str, span: Span, conditions: &'s [String]) -> Result<Unit<'s>> {
    if let Some(escape) = early_escape(text, span) {
        return Err(unsupported(
            escape,
            "a Unicode escape for a character that can end a comment or a string",
        )
        .with_help("write the character itself, or a short escape such as `\\n`"));
    }
    let mut parser = Parser::new(text, span);
    while !parser.at(Kind::End) || parser.unit.classes.is_empty() {
        if parser.eat(Kind::Import) {
            parser.eat(Kind::Static);
            let (first, mut last) = (parser.token, parser.token);
            while matches!(parser.token.kind, Kind::Name | Kind::Dot | Kind::Operator(_)) {
                last = parser.advance();
            }
            if first.kind == Kind::Name && last.kind == Kind::Name {
                let (span, first, last) = (parser.since(first.span), first.name(), last.name());
                parser.unit.paths.push(Path { first, last, span, is_import: true });
            }
            parser.expect(Kind::Semicolon, "`;`")?;
        } else if !parser.eat(Kind::Semicolon) {
            parser.modifiers()?;
            parser.class(None)?;
        }
    }
    for condition in conditions {
        let parsed = parser.outside_condition(condition);
        parser.unit.conditions.push(parsed);
    }
    Ok(parser.unit)
}

impl Parser<'_> {
    fn class(&mut self, outer: Option<ClassId>) -> Result<()> {
        if self.at_word("record") {
            return Err(unsupported(self.token.span, "records"));
        }
        let is_enum = self.eat(Kind::Enum);
        if !is_enum {
            self.expect(Kind::Class, "a class")?;
        }
        let (span, name) = (self.token.span, self.name()?);
        self.nesting.enter(span)?;
        self.refuse_generics()?;
        let parent = self.eat(Kind::Extends).then(|| self.class_name()).transpose()?;
        if self.eat(Kind::Implements) {
            self.separated(Kind::Comma, Self::class_name)?;
        }
        self.expect(Kind::OpenBrace, "`{`")?;
        let class = self.unit.classes.len() as ClassId;
        let [static_initialiser, instance_initialiser] = [true, false]
            .map(|is_static| self.begin_method(name, span, class, Role::Initialiser, is_static));
        self.method = static_initialiser;
        let constants = is_enum.then(|| self.enum_constants(name)).transpose()?;
        let declared = Class {
            name,
            span,
            outer,
            parent,
            constants,
            static_initialiser,
            instance_initialiser,
        };
        self.unit.classes.push(declared);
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

    fn enum_constants(&mut self, class: Name) -> Result<Vec<EnumConstant>> {
        let mut constants = Vec::new();
        self.unit.creations.push(self.site(class));
        while matches!(self.token.kind, Kind::Name | Kind::At) {
            self.modifiers()?;
            let (span, name) = (self.token.span, self.name()?);
            let arguments =
                if self.at(Kind::Open) { self.arguments() } else { self.list(|_| Ok(None)) };
            constants.push(EnumConstant { name, span, arguments: arguments? });
            if self.at(Kind::OpenBrace) {
                return Err(unsupported(span, "enum constants with a body"));
            } else if !self.eat(Kind::Comma) {
                break;
            }
        }
        if !self.at(Kind::CloseBrace) {
            self.expect(Kind::Semicolon, "`,`, `;` or `}`")?;
        }
        Ok(constants)
    }

    fn member(&mut self, class: ClassId) -> Result<()> {
        let modifiers = self.modifiers()?;
        self.refuse_generics()?;
        let Class { name: class_name, static_initialiser, instance_initialiser, .. } =
            *self.unit.class(class);
        self.method = if modifiers.is_static { static_initialiser } else { instance_initialiser };
        let first = self.token;
        match first.kind {
            Kind::Semicolon => drop(self.advance()),
            Kind::Class | Kind::Enum => self.class(Some(class))?,
            Kind::Name if self.at_word("record") => self.class(Some(class))?,
            Kind::OpenBrace => {
                let block = self.statement()?;
                self.unit.methods[self.method].body.push(block);
            }
            Kind::Name if first.name() == class_name && self.ahead()() == Kind::Open => {
                self.method(class, Role::Constructor, false)?;
            }
            Kind::Name | Kind::Primitive => {
                let ty = self.type_name()?;
                if self.ahead()() == Kind::Open {
                    self.method(class, Role::Method(ty), modifiers.is_static)?;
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
            let Modifiers { is_static, is_volatile, .. } = modifiers;
            self.unit.fields.push(Field { class, is_static, is_volatile, declaration });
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
        let (parameters, body) = Default::default();
        self.unit.methods.push(Method { name, span, class, role, is_static, parameters, body });
        self.unit.methods.len() - 1
    }

    fn method(&mut self, class: ClassId, role: Role, is_static: bool) -> Result<()> {
        let (span, name) = (self.token.span, self.name()?);
        self.method = self.begin_method(name, span, class, role, is_static);
        self.expect(Kind::Open, "`(`")?;
        if !self.at(Kind::Close) {
            self.unit.methods[self.method].parameters =
                self.separated(Kind::Comma, Self::variable)?;
        }
        self.expect(Kind::Close, "`,` or `)`")?;
        if self.eat(Kind::Throws) {
            self.separated(Kind::Comma, Self::class_name)?;
        }
        if self.at(Kind::Semicolon) {
            return Err(unsupported(span, "methods without a body"));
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
