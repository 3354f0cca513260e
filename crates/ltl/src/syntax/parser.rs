//! Tokens to a formula, by precedence climbing.

use wherefore_source::{Diagnostic, Sources, Span};

use super::atom;
use super::lexer::{Kind, Token, is_operator_run, keyword, kind_at, tokenize};
use super::shared_signs::{Sort, Sorts, check_negation, is_bitwise, mark_members};
use super::timed::{Operator, mark_timed};
use crate::builder::{Builder, MAX_DEPTH, too_large};
use crate::formula::{Binary, Bounds, Node, Timed, Unary};
use crate::{Atom, Form, Formula};

/// Reads the formula under `span`. From the tightest to the loosest, the operators are the unary
/// ones; `U`, `W`, `R` and `S`; `&`; `|`; `->`; `<->`. All binary ones group to the right.
pub fn parse(sources: &Sources, span: Span) -> Result<Formula, Diagnostic> {
    refuse_timed(sources, span)?;
    parse_typed(sources, span, &|_| Sort::Foreign)
}

/// For a language without steps: fails if the text is a formula with bounded or past operators.
pub fn refuse_timed(sources: &Sources, span: Span) -> Result<(), Diagnostic> {
    if parse_typed(sources, span, &|_| Sort::Foreign).is_ok_and(|it| it.is_timed()) {
        let message = "bounded and past operators count steps, which only a controller has";
        return Err(Diagnostic::error(span, message));
    }
    Ok(())
}

/// As [`parse`], for a formula about a controller. It may be timed, and the program's own operators
/// may share a sign with LTL's.
pub fn parse_typed(sources: &Sources, span: Span, sorts: Sorts) -> Result<Formula, Diagnostic> {
    parse_text(sources.text(span), span, sorts)
}

/// Whether an atom can be printed without quotes.
pub(crate) fn reads_as_atom(text: &str) -> bool {
    parse_text(text, Span::NONE, &|_| Sort::Foreign)
        .is_ok_and(|formula| formula.nodes == [Node::Atom(0)] && formula.atoms()[0].text == text)
}

fn parse_text(text: &str, span: Span, sorts: Sorts) -> Result<Formula, Diagnostic> {
    let mut tokens = mark_timed(&tokenize(text, span)?, sorts)?;
    let group_ends = atom::group_ends(&tokens)?;
    mark_members(&mut tokens, &group_ends, sorts)?;
    let (builder, objections) = Default::default();
    let mut parser = Parser { tokens, group_ends, at: 0, builder, sorts, objections };
    let root = parser.binary(0, 0)?;
    parser.expect(Kind::End, "an operator")?;
    if let Some(objection) = parser.objections.into_iter().next() {
        return Err(objection);
    }
    let mut formula = parser.builder.finish(root).part(root, false);
    if formula.nodes.iter().any(|node| matches!(node, Node::Yesterday(_))) {
        for atom in &mut formula.atoms {
            atom.is_letter = atom.form == Form::Quoted
                || matches!(sorts(&atom.text), Sort::Foreign | Sort::Constant(_));
        }
    }
    Ok(formula)
}

/// `None` if it is no binary operator.
fn precedence(kind: Kind) -> Option<u8> {
    Some(match kind {
        Kind::Binary(Binary::Equivalent) => 0,
        Kind::Binary(Binary::Implies) => 1,
        Kind::Binary(Binary::Or) => 2,
        Kind::Binary(Binary::And) => 3,
        Kind::Binary(_) | Kind::Timed(Operator::Binary(_), _) => 4,
        _ => return None,
    })
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    group_ends: Vec<usize>,
    at: usize,
    builder: Builder,
    sorts: Sorts<'a>,
    /// What is wrong with operands, unless they turn out to be parts of a bit test.
    objections: Vec<Diagnostic>,
}

impl Parser<'_> {
    fn kind(&self, at: usize) -> Kind {
        kind_at(&self.tokens, at)
    }

    fn expect(&mut self, kind: Kind, expected: &str) -> Result<(), Diagnostic> {
        let token = self.tokens[self.at];
        self.at += 1;
        if token.kind == kind { Ok(()) } else { Err(token.unexpected(expected)) }
    }

    fn binary(&mut self, loosest: u8, depth: usize) -> Result<usize, Diagnostic> {
        let (start, objections) = (self.at, self.objections.len());
        let mut left = self.unary(depth)?;
        while let Some(level) = precedence(self.kind(self.at)).filter(|&level| level >= loosest) {
            let (sign, span) = (self.at, self.tokens[self.at].span);
            self.at += 1;
            let right = self.binary(level, depth + 1)?;
            let whole = &self.tokens[start..self.at];
            left = if is_bitwise(whole, sign - start, self.sorts)? {
                self.objections.truncate(objections);
                self.named_atom(Atom { form: Form::BitTest, ..atom::from_tokens(whole)? }, start)?
            } else {
                let node = match self.kind(sign) {
                    Kind::Binary(operator) => Node::Binary(operator, left, right),
                    Kind::Timed(Operator::Binary(it), bounds) => {
                        Node::Timed(it, bounds, left, right)
                    }
                    _ => unreachable!("only these have a precedence"),
                };
                self.builder.add(node, span)?
            };
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<usize, Diagnostic> {
        let token = self.tokens[self.at];
        if depth > MAX_DEPTH {
            return Err(too_large(token.span, MAX_DEPTH, "levels of nesting"));
        }
        match self.kind(self.at) {
            Kind::Unary(operator) => {
                let start = self.at;
                self.at += 1;
                let mut operand = self.unary(depth + 1)?;
                let negation = check_negation(&self.tokens[start..self.at], self.sorts);
                self.objections.extend(negation.err());
                if is_operator_run(token.text) {
                    for at in (1..token.text.len()).rev() {
                        if let Some(Kind::Unary(inner)) = keyword(&token.text[at..=at]) {
                            operand = self.builder.add(Node::Unary(inner, operand), token.span)?;
                        }
                    }
                }
                self.builder.add(Node::Unary(operator, operand), token.span)
            }
            Kind::Timed(Operator::Unary(operator), bounds) => self.timed(operator, bounds, depth),
            Kind::Timed(Operator::Yesterday, _) => {
                self.at += 1;
                let operand = self.unary(depth + 1)?;
                self.builder.add(Node::Yesterday(operand), token.span)
            }
            Kind::Constant(value) => {
                self.at += 1;
                self.builder.add(Node::Constant(value), token.span)
            }
            Kind::Open
                if !atom::joins_operands(self.tokens[self.group_ends[self.at]].kind)
                    && !atom::is_cast(&self.tokens, &self.group_ends, self.at) =>
            {
                self.at += 1;
                let inner = self.binary(0, depth + 1)?;
                self.expect(Kind::Close, "an operator or `)`")?;
                Ok(inner)
            }
            Kind::Word | Kind::Number | Kind::Quoted | Kind::Minus | Kind::Open => self.atom(),
            Kind::Arithmetic if token.text == "*" => self.atom(),
            _ => Err(self.missing_operand()),
        }
    }

    fn timed(
        &mut self,
        operator: Timed,
        bounds: Option<Bounds>,
        depth: usize,
    ) -> Result<usize, Diagnostic> {
        let span = self.tokens[self.at].span;
        self.at += 1;
        let operand = self.unary(depth + 1)?;
        let left = self.builder.add(Node::Constant(operator.is_existential()), span)?;
        self.builder.add(Node::Timed(operator, bounds, left, operand), span)
    }

    fn missing_operand(&self) -> Diagnostic {
        let error = self.tokens[self.at].unexpected("a formula");
        let nearby = &self.tokens[self.at.saturating_sub(1)..=self.at];
        match nearby.iter().rfind(|token| token.kind == Kind::Word) {
            Some(Token { text, .. }) => error
                .with_help(format!("`{text}` is an operator; an atom of that name is \"{text}\"")),
            None => error,
        }
    }

    fn atom(&mut self) -> Result<usize, Diagnostic> {
        let start = self.at;
        let first = self.tokens[start];
        if let [b'A' | b'E', b'X' | b'F' | b'G'] = first.text.as_bytes()
            && matches!(self.kind(start + 1), Kind::Open | Kind::Word | Kind::Unary(_))
        {
            let message = format!("`{}` is an operator of CTL, not of LTL", first.text);
            return Err(Diagnostic::error(first.span, message));
        }
        let (end, compound) = atom::scan(&self.tokens, &self.group_ends, start)?;
        let atom = atom::from_tokens(&self.tokens[start..end])?;
        // C negates the first operand here, and logic texts the whole comparison.
        if compound && start > 0 && self.tokens[start - 1].kind == Kind::Unary(Unary::Not) {
            return Err(Diagnostic::error(atom.span, "it is unclear how far the negation reaches")
                .with_help(format!("write `!({})` to negate all of it", atom.text)));
        }
        self.at = end;
        self.named_atom(atom, start)
    }

    /// Adds the atom that the tokens from `start` up to here spell.
    fn named_atom(&mut self, atom: Atom, start: usize) -> Result<usize, Diagnostic> {
        let has_name = self.tokens[start..self.at].iter().any(|token| token.kind == Kind::Word);
        if atom.form != Form::Quoted && !has_name {
            let error = Diagnostic::error(atom.span, "an atom must mention a name");
            self.objections.push(error.with_help("quote a number that names an input or output"));
        }
        self.builder.atom(atom)
    }
}
