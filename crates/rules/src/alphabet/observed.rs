//! The atoms that name observed calls and values: `set_pin(3,ON)`, `set_pin(3,_)`, `set_pin` for any
//! call of it, and `"valve=1"`.

use std::collections::BTreeSet;

use wherefore_program::{Action, ExprId, Piece, Program, Stream, Type};

use super::names::HOLE;

#[derive(Debug)]
pub(crate) struct Observed {
    /// The functions and the cells.
    heads: BTreeSet<String>,
    pub(crate) patterns: Vec<Pattern>,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) atom: String,
    head: String,
    /// As they are printed, with `None` for any one. A bare name has no list, and fits all calls.
    values: Option<Vec<Option<String>>>,
}

/// The function or the cell of a line, and the values in it.
fn parts(line: &str) -> Option<(&str, Vec<&str>)> {
    let (head, rest) = line.split_at(line.find(['(', '='])?);
    let list = rest.strip_prefix('=').or_else(|| rest.strip_prefix('(')?.strip_suffix(')'))?;
    let values = list.split(',').filter(|_| !list.trim().is_empty());
    Some((head.trim(), values.map(|it| it.trim_matches([' ', '{', '}'])).collect()))
}

/// What a statement prints for an observed call or value.
pub(crate) struct Template {
    head: String,
    /// Each is a text, or else computed.
    values: Vec<Result<String, ExprId>>,
}

impl Template {
    /// `Err` for a statement of the program that only looks like one, and formats its numbers.
    fn of(heads: &BTreeSet<String>, pieces: &[Piece]) -> Option<Result<Self, ()>> {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.to_string(),
            _ => HOLE.to_string(),
        };
        let text = String::from_iter(pieces.iter().map(text).filter(|_| !heads.is_empty()));
        let is_observed = |line: &str| parts(line.trim()).is_some_and(|it| heads.contains(it.0));
        if !text.lines().any(is_observed) {
            return None;
        }
        let mut open = pieces.iter().filter(|it| !matches!(it, Piece::Text(_)));
        let value = |text: &str| match text.contains(HOLE).then(|| open.next()) {
            None => Some(Ok(text.to_owned())),
            Some(Some(&Piece::Value(id))) if text.len() == 1 => Some(Err(id)),
            Some(Some(Piece::Unrendered)) => Some(Ok("?".to_owned())),
            Some(_) => None,
        };
        let is_one_line = text.ends_with('\n') && !text.trim().contains('\n');
        let template = parts(text.trim()).filter(|_| is_one_line).and_then(|(head, values)| {
            Some(Self {
                head: head.into(),
                values: values.into_iter().map(value).collect::<Option<_>>()?,
            })
        });
        Some(template.ok_or(()))
    }

    /// Whether it has so many values, and no floating-point one, which `1` would never fit.
    fn takes_integers(&self, program: &Program, count: usize) -> bool {
        let is_float = |value: &Result<String, ExprId>| match value {
            Ok(text) => text.parse::<i128>().is_err() && text.parse::<f64>().is_ok(),
            Err(id) => program.exprs.ty(*id).is_float(),
        };
        self.values.len() == count && !self.values.iter().any(is_float)
    }

    /// The values that expressions must have for the line to fit. `None` if it never does.
    pub(crate) fn demands(
        &self,
        program: &Program,
        pattern: &Pattern,
    ) -> Option<Vec<(ExprId, i64)>> {
        let Some(wanted) = &pattern.values else {
            return (self.head == pattern.head).then(Vec::new);
        };
        if self.head != pattern.head || wanted.len() != self.values.len() {
            return None;
        }
        let mut demands = Vec::new();
        for (own, wanted) in self.values.iter().zip(wanted) {
            match (own, wanted) {
                (_, None) => {}
                (Ok(text), Some(wanted)) => (text == wanted).then_some(())?,
                (&Err(id), Some(wanted)) => {
                    let ty = program.exprs.ty(id);
                    let value = if wanted == "null" { Some(0) } else { program.read(ty, wanted) };
                    demands.push((id, value.filter(|&it| program.show(ty, it) == *wanted)?));
                }
            }
        }
        Some(demands)
    }
}

/// A value of an atom as a line would have it.
fn printed(program: &Program, text: &str) -> String {
    let name = text.rsplit('.').next().unwrap_or(text);
    let constants = program.exprs.names().filter(|it| it.1 == name).map(|it| it.0);
    let shown = constants.filter_map(|id| {
        let ty = Some(program.exprs.ty(id)).filter(|&ty| ty != Type::Bool).unwrap_or(Type::U8);
        Some(program.show(ty, program.exprs.as_constant(id)?))
    });
    let (shown, hexadecimal) = (BTreeSet::from_iter(shown), text.strip_prefix("0x"));
    match (text, hexadecimal.and_then(|it| u64::from_str_radix(it, 16).ok())) {
        (_, Some(number)) => number.to_string(),
        ("true", _) => "1".into(),
        ("false" | "NULL", _) => "0".into(),
        _ if shown.len() == 1 => shown.into_iter().collect(),
        _ => text.to_owned(),
    }
}

impl Observed {
    /// An atom that can fit no statement has no pattern.
    pub(super) fn new(program: &Program, atoms: &[String]) -> Self {
        let mut this = Self { heads: program.boundary.observed.clone(), patterns: Vec::new() };
        if this.heads.is_empty() {
            return this;
        }
        let actions = program.procedures.values().iter().flat_map(|it| it.actions());
        let templates = actions.filter_map(|action| match action {
            Action::Print { stream: Stream::Output, pieces } => this.template(pieces)?.ok(),
            _ => None,
        });
        let templates = Vec::from_iter(templates);
        for atom in atoms {
            let value = |text: &str| (text != "_").then(|| printed(program, text));
            let (head, values) = match parts(atom) {
                Some((head, values)) => (head, Some(Vec::from_iter(values.into_iter().map(value)))),
                None => (atom.as_str(), None),
            };
            let pattern = Pattern { atom: atom.clone(), head: head.into(), values };
            // A function that nothing calls with these numbers is no mistake in the formula.
            let is_number = |it: &String| it.parse::<i128>().is_ok();
            let is_plain = |values: &Vec<Option<String>>| {
                let mut own = templates.iter().filter(|it| it.head == head).peekable();
                values.iter().flatten().all(is_number)
                    && (own.peek().is_none()
                        || own.any(|it| it.takes_integers(program, values.len())))
            };
            if this.heads.contains(head)
                && (pattern.values.as_ref().is_none_or(is_plain)
                    || templates.iter().any(|it| it.demands(program, &pattern).is_some()))
            {
                this.patterns.push(pattern);
            }
        }
        this
    }

    pub(crate) fn template(&self, pieces: &[Piece]) -> Option<Result<Template, ()>> {
        Template::of(&self.heads, pieces)
    }

    /// The function or the cell, if the line shows one.
    pub(crate) fn head_of<'a>(&self, line: &'a str) -> Option<&'a str> {
        Some(parts(line).map_or(line, |it| it.0)).filter(|head| self.heads.contains(*head))
    }

    /// Whether an atom can fit a line. `None` if it does not speak of what is observed.
    pub(super) fn knows(&self, atom: &str) -> Option<bool> {
        self.head_of(atom).map(|_| self.patterns.iter().any(|it| it.atom == atom))
    }

    /// The atoms that fit a line, whatever its unknown numbers are.
    pub(super) fn names_of(&self, line: &str) -> Vec<String> {
        let Some((head, own)) = parts(line).filter(|_| !self.patterns.is_empty()) else {
            return Vec::new();
        };
        let fits = |wanted: &Vec<Option<String>>| {
            wanted.len() == own.len()
                && wanted.iter().zip(&own).all(|(it, own)| it.as_ref().is_none_or(|it| it == own))
        };
        let fitting = self
            .patterns
            .iter()
            .filter(|it| it.head == head && it.values.as_ref().is_none_or(fits));
        fitting.map(|it| it.atom.clone()).collect()
    }

    /// The line with its unknown numbers filled in, in each way that atoms tell apart.
    pub(super) fn completions(&self, line: &str) -> Vec<String> {
        let Some((head, own)) = parts(line) else { return Vec::new() };
        let lists = self.patterns.iter().filter(|it| it.head == head).flat_map(|it| &it.values);
        let lists = Vec::from_iter(lists.filter(|it| it.len() == own.len()));
        let mut filled = vec![Vec::new()];
        for (at, &value) in own.iter().enumerate() {
            let wanted =
                lists.iter().filter_map(|it| it[at].as_deref()).filter(|_| value.contains(HOLE));
            let choices = BTreeSet::from_iter(wanted.chain([value]));
            let longer = filled.iter().flat_map(|start: &Vec<&str>| {
                choices.iter().map(move |&it| [&start[..], &[it]].concat())
            });
            filled = longer.collect();
        }
        let is_call = line.ends_with(')');
        let text = |values: Vec<&str>| match is_call {
            true => format!("{head}({})", values.join(",")),
            false => format!("{head}={}", values.join(",")),
        };
        filled.into_iter().filter(|it| *it != own).map(text).collect()
    }
}
