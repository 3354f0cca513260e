//! The grammar of expressions.

use wherefore_source::Span;

use super::parser::Parser;
use super::token::Kind;
use super::tree::{List, NodeId, NodeKind, Operator, Prefix, TypeName};
use crate::{Result, unsupported};

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Or => 1,
        Operator::And => 2,
        Operator::BitOr => 3,
        Operator::BitXor => 4,
        Operator::BitAnd => 5,
        Operator::Equal | Operator::NotEqual => 6,
        Operator::Less | Operator::LessEqual | Operator::Greater | Operator::GreaterEqual => 7,
        Operator::ShiftLeft | Operator::ShiftRight | Operator::UnsignedShiftRight => 8,
        Operator::Add | Operator::Subtract => 9,
        Operator::Multiply | Operator::Divide | Operator::Remainder => 10,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<NodeId> {
        let start = self.token.span;
        self.nesting.enter(start)?;
        let mut node = self.binary(0)?;
        if let Kind::Assign(operator) = self.token.kind {
            self.advance();
            let kind = NodeKind::Assign(operator, node, self.expression()?);
            node = self.node(kind, start);
        } else if self.eat(Kind::Question) {
            let then = self.expression()?;
            self.expect(Kind::Colon, "`:`")?;
            let kind = NodeKind::Conditional(node, then, self.expression()?);
            node = self.node(kind, start);
        }
        self.nesting.leave();
        Ok(node)
    }

    /// Takes the operators that bind more tightly than `outer`.
    fn binary(&mut self, outer: u8) -> Result<NodeId> {
        let start = self.token.span;
        let mut left = self.unary()?;
        loop {
            let kind = match self.token.kind {
                Kind::Operator(operator) if precedence(operator) > outer => {
                    self.advance();
                    NodeKind::Binary(operator, left, self.binary(precedence(operator))?)
                }
                Kind::InstanceOf if precedence(Operator::Less) > outer => self.type_test(left)?,
                _ => return Ok(left),
            };
            left = self.node(kind, start);
        }
    }

    fn type_test(&mut self, operand: NodeId) -> Result<NodeKind> {
        self.advance();
        let class = self.class_name()?;
        Ok(match self.at(Kind::Name) {
            true => NodeKind::Pattern(operand, class, self.name()?),
            false => NodeKind::InstanceOf(operand, class),
        })
    }

    fn unary(&mut self) -> Result<NodeId> {
        let start = self.token.span;
        let prefix = match self.token.kind {
            Kind::Open => return self.parentheses(),
            Kind::Not => Prefix::Not,
            Kind::Complement => Prefix::Complement,
            Kind::Operator(Operator::Add) => Prefix::Plus,
            Kind::Operator(Operator::Subtract) => Prefix::Minus,
            Kind::Step(operator) => {
                self.advance();
                return self.prefixed(start, |target| NodeKind::Step {
                    operator,
                    target,
                    is_postfix: false,
                });
            }
            _ => {
                let primary = self.primary()?;
                return self.postfix(primary, start);
            }
        };
        self.advance();
        self.prefixed(start, |operand| NodeKind::Prefix(prefix, operand))
    }

    fn prefixed(&mut self, start: Span, kind: impl FnOnce(NodeId) -> NodeKind) -> Result<NodeId> {
        self.nesting.enter(start)?;
        let operand = self.unary()?;
        self.nesting.leave();
        Ok(self.node(kind(operand), start))
    }

    fn parentheses(&mut self) -> Result<NodeId> {
        let start = self.advance().span;
        if self.at(Kind::Primitive) {
            let ty = self.type_name()?;
            self.expect(Kind::Close, "`)`")?;
            return self.prefixed(start, |operand| NodeKind::Cast(ty, operand));
        } else if self.at(Kind::Close) && self.ahead()() == Kind::Arrow {
            return Err(unsupported(start, "lambdas"));
        }
        let inner = self.expression()?;
        self.expect(Kind::Close, "`)`")?;
        if matches!(
            self.token.kind,
            Kind::Name | Kind::Open | Kind::Null | Kind::Text | Kind::Int | Kind::This | Kind::New
        ) && let NodeKind::Name(name) | NodeKind::Member(_, name) = self.unit.node(inner).kind
        {
            let (ty, file) = (TypeName { name, dimensions: 0 }, self.file());
            self.unit.files[file].types.insert(vec![name]);
            return self.prefixed(start, |operand| NodeKind::Cast(ty, operand));
        }
        self.postfix(inner, start)
    }

    fn primary(&mut self) -> Result<NodeId> {
        let token = self.token;
        let kind = match token.kind {
            Kind::Name => NodeKind::Name(token.name()),
            Kind::Int => NodeKind::Int(token.value as i32),
            Kind::Long => NodeKind::Long(token.value),
            Kind::Character => NodeKind::Character(token.value as u16),
            Kind::Text => NodeKind::Text(token.name()),
            Kind::True | Kind::False => NodeKind::Boolean(token.kind == Kind::True),
            Kind::Null => NodeKind::Null,
            Kind::This => NodeKind::This,
            Kind::Super => NodeKind::Super,
            Kind::New => return self.creation(),
            Kind::Switch => {
                let switch = self.switch(true)?;
                return Ok(self.node(NodeKind::Switch(switch), token.span));
            }
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(self.node(kind, token.span))
    }

    #[inline]
    fn postfix(&mut self, mut node: NodeId, start: Span) -> Result<NodeId> {
        loop {
            let kind = match self.token.kind {
                Kind::Dot => {
                    self.advance();
                    // `Outer.this` and `Interface.super` are members under the name of their keyword.
                    let is_keyword = matches!(self.token.kind, Kind::This | Kind::Super);
                    NodeKind::Member(
                        node,
                        if is_keyword { self.advance().name() } else { self.name()? },
                    )
                }
                Kind::OpenBracket => NodeKind::Index(node, self.index()?),
                Kind::Open => self.call(node)?,
                Kind::Step(operator) => {
                    self.advance();
                    NodeKind::Step { operator, target: node, is_postfix: true }
                }
                _ => return Ok(node),
            };
            node = self.node(kind, start);
        }
    }

    fn index(&mut self) -> Result<NodeId> {
        self.advance();
        let index = self.expression()?;
        self.expect(Kind::CloseBracket, "`]`")?;
        Ok(index)
    }

    fn call(&mut self, callee: NodeId) -> Result<NodeKind> {
        match self.unit.node(callee).kind {
            NodeKind::Name(name) | NodeKind::Member(_, name) => {
                self.unit.calls.push(self.site(name))
            }
            NodeKind::This | NodeKind::Super => {}
            _ => return Err(self.unexpected("an operator")),
        }
        Ok(NodeKind::Call(callee, self.arguments()?))
    }

    pub(super) fn arguments(&mut self) -> Result<List> {
        self.expect(Kind::Open, "`(`")?;
        self.items_before(Kind::Close, "`,` or `)`", Self::expression)
    }

    fn items_before(
        &mut self,
        end: Kind,
        expected: &str,
        item: fn(&mut Self) -> Result<NodeId>,
    ) -> Result<List> {
        self.list(|parser| {
            let node = (!parser.eat(end)).then(|| item(parser)).transpose()?;
            if node.is_some() && !parser.at(end) {
                parser.expect(Kind::Comma, expected)?;
            }
            Ok(node)
        })
    }

    /// An expression, or an array's elements in braces.
    pub(super) fn initial_value(&mut self) -> Result<NodeId> {
        let start = self.token.span;
        if !self.eat(Kind::OpenBrace) {
            return self.expression();
        }
        self.nesting.enter(start)?;
        let elements = self.items_before(Kind::CloseBrace, "`,` or `}`", Self::initial_value)?;
        self.nesting.leave();
        Ok(self.node(NodeKind::Elements(elements), start))
    }

    fn creation(&mut self) -> Result<NodeId> {
        let start = self.advance().span;
        let mut ty = self.element_type()?;
        if !self.at(Kind::OpenBracket) {
            self.unit.creations.push(self.site(ty.name));
            let kind = NodeKind::New(ty.name, self.arguments()?);
            if self.at(Kind::OpenBrace) {
                return Err(unsupported(self.since(start), "anonymous classes"));
            }
            return Ok(self.node(kind, start));
        }
        let lengths = self.list(|parser| {
            if !parser.at(Kind::OpenBracket) || parser.ahead()() == Kind::CloseBracket {
                return Ok(None);
            }
            ty = parser.array_of(ty)?;
            parser.index().map(Some)
        })?;
        let has_lengths = ty.dimensions > 0;
        let ty = self.dimensions(ty)?;
        let kind = match self.token.kind {
            _ if has_lengths => NodeKind::NewArray(ty, lengths),
            Kind::OpenBrace => NodeKind::Cast(ty, self.initial_value()?),
            _ => return Err(self.unexpected("the array's elements")),
        };
        Ok(self.node(kind, start))
    }
}
