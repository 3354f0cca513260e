//! Reads a formula, in Unicode or ASCII.

use wherefore_source::{Diagnostic, Nesting, Sources, Span};

use super::{Eol, Name, is_name_character};

const MAX_DEPTH: usize = 100;
const MAX_COUNT: u32 = 10_000;
const ORDER_SIGNS: [&str; 5] = ["◁", "⩑", "⊲", "∧.", "."];

struct Parser<'a> {
    span: Span,
    rest: &'a str,
    depth: Nesting<MAX_DEPTH>,
}

type Parsed<T = Eol> = Result<T, Diagnostic>;

impl Eol {
    pub fn parse(sources: &Sources, span: Span) -> Parsed {
        let mut parser = Parser { span, rest: sources.text(span), depth: Nesting::default() };
        let formula = parser.disjunction()?;
        if parser.rest.trim().is_empty() {
            Ok(formula)
        } else {
            Err(parser.error("expected an operator"))
        }
    }
}

impl Parser<'_> {
    fn disjunction(&mut self) -> Parsed {
        let mut all = vec![self.conjunction()?];
        while self.eat(&["∨", "||", "|"]) {
            all.push(self.conjunction()?);
        }
        Ok(if all.len() == 1 { all.remove(0) } else { Eol::Or(all) })
    }

    fn conjunction(&mut self) -> Parsed {
        let mut all = vec![self.sequence()?];
        while self.eat(&["∧", "&&", "&"]) {
            all.push(self.sequence()?);
        }
        if let Some(lists) = all
            .iter()
            .map(|it| if let Eol::Never(names) = it { Some(names.clone()) } else { None })
            .collect::<Option<Vec<_>>>()
        {
            return Ok(Eol::Never(lists.concat()));
        }
        Ok(if all.len() == 1 { all.remove(0) } else { Eol::And(all) })
    }

    /// The order and interval operators bind tightest, from the left.
    fn sequence(&mut self) -> Parsed {
        let (start, depth) = (self.here(), self.depth);
        let mut left = self.operand()?;
        while let Some(kind) = self.order_sign() {
            if kind.is_some() {
                self.descend()?;
            }
            left = match (kind, left) {
                (None, Eol::Order(mut all)) => {
                    all.push(self.operand()?);
                    Eol::Order(all)
                }
                (None, first) => Eol::Order(vec![first, self.operand()?]),
                (Some(']'), Eol::Never(absent)) => {
                    Eol::Interval { after: None, absent, before: Some(self.operand()?.into()) }
                }
                (Some(']'), _) => return Err(only_absences(start)),
                (Some('['), after) => Eol::Interval {
                    after: Some(after.into()),
                    absent: self.absences()?,
                    before: None,
                },
                (Some('<'), after) => {
                    let absent = self.absences()?;
                    if self.order_sign() != Some(Some('>')) {
                        return Err(self.error("expected `.>` and the end of the interval"));
                    }
                    Eol::Interval {
                        after: Some(after.into()),
                        absent,
                        before: Some(self.operand()?.into()),
                    }
                }
                _ => return Err(self.error("an interval starts with `.<`")),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    /// The bracket that follows the sign, if there is one. A bare `<` is plain order too.
    fn order_sign(&mut self) -> Option<Option<char>> {
        if !self.eat(&ORDER_SIGNS) {
            return self.eat(&["<"]).then_some(None);
        }
        let bracket = self.rest.chars().next().filter(|next| "[]<>".contains(*next));
        self.rest = &self.rest[usize::from(bracket.is_some())..];
        Some(bracket)
    }

    fn absences(&mut self) -> Parsed<Vec<Name>> {
        let start = self.here();
        if let Eol::Never(names) = self.operand()? { Ok(names) } else { Err(only_absences(start)) }
    }

    fn operand(&mut self) -> Parsed {
        if self.eat(&["("]) {
            self.descend()?;
            let inner = self.disjunction()?;
            self.depth.leave();
            return if self.eat(&[")"]) { Ok(inner) } else { Err(self.error("expected `)`")) };
        } else if self.eat(&["¬", "!", "~"]) {
            return Ok(Eol::Never(vec![self.name()?]));
        }
        let is_quoted = self.rest.starts_with(['"', '“']);
        let event = self.name()?;
        let (first, last) = if event.text == "true" && !is_quoted {
            return Ok(Eol::True);
        } else if self.eat(&["×", "*"]) {
            (1, self.count(1)?)
        } else if self.eat(&["#"]) {
            let first = self.count(1)?;
            (first, if self.eat(&["-"]) { self.count(first)? } else { first })
        } else {
            (1, 1)
        };
        Ok(Eol::Occurs { event, first, last })
    }

    fn name(&mut self) -> Parsed<Name> {
        let (start, mut text) = (self.here().start, String::new());
        if self.eat(&["\"", "“"]) {
            let mut characters = self.rest.chars();
            loop {
                match characters.next() {
                    Some('"' | '”') => break,
                    Some('\\') => text.extend(characters.next()),
                    Some(character) => text.push(character),
                    None => return Err(self.error("this name has no closing quote")),
                }
            }
            self.rest = characters.as_str();
        } else {
            let length = self.rest.find(|next| !is_name_character(next)).unwrap_or(self.rest.len());
            if length == 0 {
                return Err(self
                    .error("expected an event")
                    .with_help("a name with signs in it goes in double quotes"));
            }
            (text, self.rest) = (self.rest[..length].to_owned(), &self.rest[length..]);
        }
        Ok(Name { text, span: Span { start, end: self.span.end - self.rest.len() as u32 } })
    }

    fn count(&mut self, least: u32) -> Parsed<u32> {
        let error = self.error(&format!("expected a number from {least} to {MAX_COUNT}"));
        let digits = self.rest.find(|next: char| !next.is_ascii_digit()).unwrap_or(self.rest.len());
        let count =
            self.rest[..digits].parse().ok().filter(|count| (least..=MAX_COUNT).contains(count));
        self.rest = &self.rest[digits..];
        count.ok_or(error)
    }

    fn descend(&mut self) -> Parsed<()> {
        let here = self.here();
        self.depth.enter(here)
    }

    fn eat(&mut self, spellings: &[&str]) -> bool {
        self.rest = self.rest.trim_start();
        spellings
            .iter()
            .find_map(|spelling| self.rest.strip_prefix(spelling))
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// The next character.
    fn here(&mut self) -> Span {
        self.rest = self.rest.trim_start();
        let start = self.span.end - self.rest.len() as u32;
        Span { start, end: start + self.rest.chars().next().map_or(0, char::len_utf8) as u32 }
    }

    fn error(&mut self, message: &str) -> Diagnostic {
        Diagnostic::error(self.here(), message)
    }
}

fn only_absences(span: Span) -> Diagnostic {
    Diagnostic::error(span, "an interval holds only absences, such as `!a` or `(!a & !b)`")
}
