//! Property files, and the operators that only properties have.

use wherefore_source::{Diagnostic, Sources, Span, space};

use super::expressions::{ADDITION, comparison};
use super::lexer::Class;
use super::parser::{Parsed, Parser};
use super::{
    Expression, Filter, Form, Horizon, Interval, Measured, Property, PropertyFile, Reduction,
    Structure, Subject,
};
use crate::{Operator, Type};

pub fn parse_properties(sources: &Sources, span: Span) -> Result<PropertyFile, Diagnostic> {
    let (mut parser, mut file) = (Parser::new(sources, span, true)?, PropertyFile::default());
    while !parser.is_at_end() {
        if parser.accept(";") || parser.definition(&mut file.definitions)? {
            continue;
        }
        let description = comment_above(parser.peek(0).gap, parser.at == 0);
        let name = if parser.peek(1).text == ":" { parser.quoted() } else { None };
        parser.at += usize::from(name.is_some());
        let start = parser.at;
        let expression = parser.expression().or_else(|error| {
            (parser.at, parser.in_bound) = (start, false);
            parser.unsupported_property().ok_or(error)
        })?;
        file.properties.push(Property { name, description, expression });
        if !parser.is_at_end() && !parser.peek(0).gap.contains(['\n', '\r']) {
            parser.expect(";")?;
        }
    }
    Ok(file)
}

/// Reads a condition on states.
pub(crate) fn parse_expression(sources: &Sources, span: Span) -> Result<Expression, Diagnostic> {
    let mut parser = Parser::new(sources, span, false)?;
    let expression = parser.expression()?;
    if parser.is_at_end() { Ok(expression) } else { Err(parser.expected("an operator")) }
}

/// The last block of comment lines, unless a blank line follows it.
fn comment_above(gap: &str, starts_file: bool) -> Option<String> {
    let own_lines: Vec<&str> =
        space::lines(gap).map(|line| line.1).skip(usize::from(!starts_file)).collect();
    let comments = own_lines.iter().rev().skip(1).map_while(|line| line.trim().strip_prefix("//"));
    let mut lines: Vec<&str> = comments.map(str::trim).collect();
    lines.reverse();
    Some(lines.join(" ")).filter(|text| !text.trim().is_empty())
}

impl Parser<'_> {
    /// Reads a filter, or a `P`, `R`, `S`, `T`, `A` or `E` operator, if one comes next.
    pub(super) fn property_operator(&mut self) -> Parsed<Option<Form>> {
        let (word, next) = (self.peek(0), self.peek(1).text);
        if self.accept("filter") {
            return self.filter().map(Some);
        }
        let (letter, suffix) = word.text.split_at_checked(1).unwrap_or_default();
        if matches!(word.text, "A" | "E") && next == "[" {
            self.next();
            return self.quantified(word.text == "A", word.span).map(Some);
        }
        // Models often have constants with these names, so the rest must look like an operator.
        let is_query = next == "=" && self.peek(2).text == "?" || next == "{" && letter == "R";
        let is_operator = word.class == Class::Word
            && matches!(letter, "P" | "R" | "S" | "T")
            && matches!(suffix, "" | "min" | "max")
            && (is_query || comparison(next).is_some() && self.threshold_precedes_bracket());
        if !is_operator {
            return Ok(None);
        }
        self.next();
        let mut structure = if letter == "T" { Structure::Time } else { Structure::First };
        if self.accept("{") {
            structure = Structure::Chosen(self.expression()?);
            self.expect("}")?;
        }
        let is_apart = self.is_at("min") || self.is_at("max");
        let optimum = match if is_apart { self.next().text } else { suffix } {
            "" => None,
            "min" => Some(Operator::Min),
            _ => Some(Operator::Max),
        };
        let threshold = match comparison(self.peek(0).text) {
            Some(relation) => Some((relation, self.after_symbol()?)),
            None => self.expect("=").and_then(|()| self.expect("?")).map(|()| None)?,
        };
        self.expect("[")?;
        let subject = match letter {
            "P" => self.path()?,
            "S" => Subject::LongRun(self.expression()?),
            _ => Subject::Reward(structure, self.horizon()?),
        };
        self.expect("]")?;
        let measured = Measured { subject, optimum, threshold, is_over_all_paths: false };
        Ok(Some(Form::Measure(Box::new(measured))))
    }

    fn threshold_precedes_bracket(&mut self) -> bool {
        let (start, in_bound) = (self.at, self.in_bound);
        (self.at, self.in_property) = (start + 1, false);
        let does = self.after_symbol().is_ok() && self.is_at("[");
        (self.at, self.in_property, self.in_bound) = (start, true, in_bound);
        does
    }

    /// Skips a comparison's symbol, and reads the number after it.
    fn after_symbol(&mut self) -> Parsed<Expression> {
        self.next();
        self.in_bound = true;
        let bound = self.tighter_than(ADDITION - 1);
        self.in_bound = false;
        bound
    }

    /// `E` over a path with a finite witness, and `A` over one with a finite counterexample, say
    /// the same as a probability above 0 and a probability of 1.
    fn quantified(&mut self, is_universal: bool, span: Span) -> Parsed<Form> {
        self.expect("[")?;
        let subject = self.path()?;
        self.expect("]")?;
        let is_safety = matches!(subject, Subject::WeakUntil(..) | Subject::Release(..));
        let is_over_all_paths = is_universal != is_safety && !matches!(subject, Subject::Next(_));
        let relation = if is_universal { Operator::GreaterEqual } else { Operator::Greater };
        let bound = Expression::new(Form::Literal(Type::Int, f64::from(is_universal)), span);
        let threshold = Some((relation, bound));
        let optimum = Some(if is_universal { Operator::Min } else { Operator::Max });
        Ok(Form::Measure(Box::new(Measured { subject, optimum, threshold, is_over_all_paths })))
    }

    fn path(&mut self) -> Parsed<Subject> {
        if self.accept("X") {
            return Ok(Subject::Next(self.state_formula()?));
        } else if self.accept("F") {
            return Ok(Subject::Until(None, self.interval()?, self.state_formula()?));
        } else if self.accept("G") {
            let interval = self.interval()?;
            return Ok(Subject::WeakUntil(self.state_formula()?, interval, None));
        }
        let left = self.state_formula()?;
        if !matches!(self.peek(0).text, "U" | "W" | "R") {
            return Err(self.expected("`U`, `W` or `R`"));
        }
        let (operator, interval, right) =
            (self.next().text, self.interval()?, self.state_formula()?);
        Ok(match operator {
            "U" => Subject::Until(Some(left), interval, right),
            "W" => Subject::WeakUntil(left, interval, Some(right)),
            _ => Subject::Release(left, interval, right),
        })
    }

    fn state_formula(&mut self) -> Parsed<Expression> {
        let first = (0..).map(|ahead| self.peek(ahead)).find(|token| token.text != "(");
        if let Some(token) = first.filter(|token| matches!(token.text, "F" | "G" | "X")) {
            let message =
                "temporal operators cannot be nested: LTL is not supported in PRISM queries";
            return Err(Diagnostic::error(token.span, message));
        }
        self.expression()
    }

    fn interval(&mut self) -> Parsed<Interval> {
        let symbol = self.peek(0).text;
        let mut end =
            || Ok::<_, Diagnostic>(Some((self.after_symbol()?, matches!(symbol, "<" | ">"))));
        Ok(match symbol {
            "<" | "<=" => Interval { from: None, to: end()? },
            ">" | ">=" => Interval { from: end()?, to: None },
            "=" => end().map(|point| Interval { from: point.clone(), to: point })?,
            "[" => {
                let from = end()?;
                self.expect(",")?;
                let to = Some((self.expression()?, false));
                self.expect("]")?;
                Interval { from, to }
            }
            _ => Interval::default(),
        })
    }

    fn horizon(&mut self) -> Parsed<Horizon> {
        Ok(if self.accept("F") {
            Horizon::Until(self.state_formula()?)
        } else if self.accept("C") {
            Horizon::Cumulative(self.accept("<=").then(|| self.expression()).transpose()?)
        } else if self.accept("I") {
            self.expect("=")?;
            Horizon::Instant(self.expression()?)
        } else if self.accept("S") {
            Horizon::LongRun
        } else {
            return Err(self.expected("`F`, `C`, `I` or `S`"));
        })
    }

    fn filter(&mut self) -> Parsed<Form> {
        self.expect("(")?;
        let reduction = match self.peek(0).text {
            "min" => Reduction::Min,
            "max" => Reduction::Max,
            "count" => Reduction::Count,
            "sum" | "+" => Reduction::Sum,
            "avg" => Reduction::Average,
            "first" => Reduction::First,
            "forall" | "&" => Reduction::ForAll,
            "exists" | "|" => Reduction::Exists,
            "state" => Reduction::State,
            _ => {
                return Err(
                    self.expected("min, max, count, sum, avg, first, forall, exists or state")
                );
            }
        };
        self.next();
        self.expect(",")?;
        let operand = self.expression()?;
        let states = self.accept(",").then(|| self.expression()).transpose()?;
        self.expect(")")?;
        Ok(Form::Filter(Box::new(Filter { reduction, operand, states })))
    }
}
