//! Property files: the layouts of the RERS challenges, and plain lists with one formula a line.

use rustc_hash::FxHashSet;
use wherefore_source::{Diagnostic, FileId, Sources, Span, space};

use super::lexer::keyword;
use crate::{Formula, Sorts, parse_typed};

#[derive(Clone, Debug, Default)]
pub struct PropertyFile {
    /// As `#inputs [..]` lists them, if the file has that line.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug)]
pub struct Property {
    /// From `#N:`, or else its position from 0.
    pub number: u32,
    pub description: Option<String>,
    pub formula: Formula,
    /// Of the formula.
    pub span: Span,
}

/// A `#N: description` line that waits for its formula.
struct Heading<'a> {
    number: u32,
    description: &'a str,
    span: Span,
}

pub fn read_properties(
    sources: &Sources,
    file: FileId,
    sorts: Sorts,
) -> Result<PropertyFile, Diagnostic> {
    let source = sources.file(file);
    let mut lines = source.lines().map(trimmed).peekable();
    let mut result = PropertyFile::default();
    let mut numbers = FxHashSet::default();
    let (mut heading, mut comment_above, mut formula_above) = (None, "", false);
    while let Some((line, span)) = lines.next() {
        let comment = std::mem::take(&mut comment_above);
        let follows_formula = std::mem::take(&mut formula_above);
        let ends_entry = lines.peek().is_some_and(|(next, _)| is_rule(next));
        if let Some(names) = alphabet(line, "inputs", span)? {
            result.inputs.extend(names);
        } else if let Some(names) = alphabet(line, "outputs", span)? {
            result.outputs.extend(names);
        } else if let Some(next) = read_heading(line, span)? {
            expect_no_heading(heading.replace(next))?;
        } else if let Some(text) = line.strip_prefix('#').or(line.strip_prefix("//")) {
            comment_above = text.trim_start_matches(['#', '/']).trim();
        } else if let Some(last) = result.properties.last_mut()
            && (follows_formula && ends_entry && is_prose(line))
        {
            last.description = Some(line.to_owned());
        } else if !line.is_empty() && !is_rule(line) {
            let unnumbered = Heading { number: numbers.len() as u32, description: "", span };
            let Heading { number, description, span: place } = heading.take().unwrap_or(unnumbered);
            let formula = parse_typed(sources, span, sorts)?;
            if !numbers.insert(number) {
                let message = format!("an earlier property also has the number {number}");
                return Err(Diagnostic::error(place, message));
            }
            let description = [description, comment].into_iter().find(|text| !text.is_empty());
            let description = description.map(str::to_owned);
            result.properties.push(Property { number, description, formula, span });
            formula_above = true;
        }
    }
    expect_no_heading(heading)?;
    if result.properties.is_empty() {
        return Err(Diagnostic::error(source.span().slice(0, 0), "this file holds no property")
            .with_help("write one formula a line, such as `G (request -> F grant)`"));
    }
    Ok(result)
}

fn trimmed((line, span): (&str, Span)) -> (&str, Span) {
    let (start, text) = (line.len() - space::trim_start(line).len(), space::trim(line));
    (text, span.slice(start, start + text.len()))
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.bytes().all(|byte| byte == b'-')
}

/// Whether a line is a sentence and not a formula, be it a broken one. The challenges' sentences
/// start like "output U", where the letter is not the operator.
fn is_prose(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let (Some(first), Some(second)) = (words.next(), words.next()) else { return false };
    line.chars().all(|c| c.is_alphanumeric() || c.is_whitespace() || ",.;:'_-".contains(c))
        && (matches!(first, "input" | "output") || keyword(first).or(keyword(second)).is_none())
}

fn alphabet(line: &str, name: &str, span: Span) -> Result<Option<Vec<String>>, Diagnostic> {
    let list = line.strip_prefix('#').and_then(|rest| rest.trim_start().strip_prefix(name));
    let Some(list) = list.map(str::trim).filter(|list| list.starts_with('[')) else {
        return Ok(None);
    };
    if !list.ends_with(']') {
        return Err(Diagnostic::error(span, format!("the list of {name} does not end with `]`")));
    }
    let names = list.split(['[', ']', ',']).map(space::trim).filter(|name| !name.is_empty());
    Ok(Some(names.map(str::to_owned).collect()))
}

fn read_heading(line: &str, span: Span) -> Result<Option<Heading<'_>>, Diagnostic> {
    let Some((digits, description)) = line.strip_prefix('#').and_then(|rest| rest.split_once(':'))
    else {
        return Ok(None);
    };
    let digits = digits.trim();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(None);
    }
    let number = digits.parse().map_err(|_| Diagnostic::error(span, "this number is too large"))?;
    Ok(Some(Heading { number, description: description.trim(), span }))
}

fn expect_no_heading(heading: Option<Heading<'_>>) -> Result<(), Diagnostic> {
    heading.map_or(Ok(()), |Heading { number, span, .. }| {
        Err(Diagnostic::error(span, format!("property {number} has no formula"))
            .with_help("the formula goes on the line after its number and description"))
    })
}
