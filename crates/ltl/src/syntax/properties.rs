//! Property files: the layouts of the RERS challenges, and lists of formulas, which may have names.

use rustc_hash::FxHashSet;
use wherefore_source::{Diagnostic, FileId, Sources, Span, space};

use super::lexer::keyword;
use super::lines::formula_lines;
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
    /// The name from `#NAME:`. Or else `ltl_N`, with the number from `#N:` or its position from 0.
    pub id: String,
    pub description: Option<String>,
    pub formula: Formula,
    /// The formula as it is written, on one line.
    pub text: String,
    /// Of the formula.
    pub span: Span,
    /// Of the line that gives it its id.
    pub heading: Span,
}

/// A `#N: description` or `#NAME: description` line that waits for its formula.
struct Heading<'a> {
    key: Key<'a>,
    description: &'a str,
    span: Span,
}

#[derive(Clone, Copy)]
enum Key<'a> {
    Number(u32),
    Name(&'a str),
}

/// What starts an ordinary comment, and so is no name.
const COMMENT_WORDS: [&str; 12] = [
    "author",
    "comment",
    "date",
    "description",
    "example",
    "fixme",
    "nb",
    "note",
    "see",
    "todo",
    "warning",
    "xxx",
];

pub fn read_properties(
    sources: &Sources,
    file: FileId,
    sorts: Sorts,
) -> Result<PropertyFile, Diagnostic> {
    let source = sources.file(file);
    let lines = Vec::from_iter(source.lines().map(trimmed));
    let (mut result, mut ids) = (PropertyFile::default(), FxHashSet::default());
    let (mut heading, mut comment_above, mut formula_above) = (None, "", false);
    let mut at = 0;
    while let Some(&(line, span)) = lines.get(at) {
        let comment = std::mem::take(&mut comment_above);
        let follows_formula = std::mem::take(&mut formula_above);
        at += 1;
        let next = lines.get(at).map_or("", |it| it.0);
        if let Some(names) = alphabet(line, "inputs", span)? {
            result.inputs.extend(names);
        } else if let Some(names) = alphabet(line, "outputs", span)? {
            result.outputs.extend(names);
        } else if let Some(found) = read_heading((line, span), heading.as_ref(), next)? {
            expect_no_heading(heading.replace(found))?;
        } else if let Some(text) = comment_text(line) {
            comment_above = text;
        } else if let Some(last) = result.properties.last_mut()
            && (follows_formula && is_rule(next) && is_prose(line))
        {
            last.description = Some(line.to_owned());
        } else if !line.is_empty() && !is_rule(line) {
            let key = Key::Number(result.properties.len() as u32);
            let heading = heading.take().unwrap_or(Heading { key, description: "", span });
            let is_stop = |(line, span): &(&str, Span)| {
                is_rule(line) || !matches!(read_heading((line, *span), None, ""), Ok(None))
            };
            let (count, text) = formula_lines(&lines[at - 1..], is_stop);
            at += count - 1;
            let span = span.to(lines[at - 1].1);
            let formula = parse_typed(sources, span, sorts)?;
            let id = heading.claim_id(&mut ids)?;
            let description = [heading.description, comment].into_iter().find(|it| !it.is_empty());
            let (description, heading) = (description.map(str::to_owned), heading.span);
            result.properties.push(Property { id, description, formula, text, span, heading });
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

impl Heading<'_> {
    fn claim_id(&self, taken: &mut FxHashSet<String>) -> Result<String, Diagnostic> {
        let (id, what) = match self.key {
            Key::Number(number) => (format!("ltl_{number}"), format!("number {number}")),
            Key::Name(name) => (name.to_owned(), format!("name `{name}`")),
        };
        if !taken.insert(id.clone()) {
            let message = format!("an earlier property also has the {what}");
            return Err(Diagnostic::error(self.span, message));
        }
        Ok(id)
    }
}

fn comment_text(line: &str) -> Option<&str> {
    let text = line.strip_prefix('#').or(line.strip_prefix("//"))?;
    Some(text.trim_start_matches(['#', '/']).trim())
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

/// `waiting` is a heading that has no formula yet, and `next` the line below.
fn read_heading<'a>(
    (line, span): (&'a str, Span),
    waiting: Option<&Heading<'_>>,
    next: &str,
) -> Result<Option<Heading<'a>>, Diagnostic> {
    let Some((name, rest)) = line.strip_prefix('#').and_then(|rest| rest.split_once(':')) else {
        return Ok(None);
    };
    let heading = |key| Ok(Some(Heading { key, description: rest.trim(), span }));
    let digits = name.trim();
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let too_large = |_| Diagnostic::error(span, "this number is too large");
        return heading(Key::Number(digits.parse().map_err(too_large)?));
    }
    let name = name.trim_end();
    let is_name = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    // One like `REQ-7` must have a formula. Any other may as well start a comment.
    let is_sure = name.starts_with(char::is_uppercase) && name.contains(|c: char| c.is_numeric());
    let is_meant = match waiting.map(|it| it.key) {
        Some(Key::Number(_)) => false,
        Some(Key::Name(_)) => is_sure,
        None => {
            is_sure
                || !(next.is_empty()
                    || comment_text(next).is_some()
                    || rest.starts_with("//")
                    || COMMENT_WORDS.contains(&&*name.to_lowercase()))
        }
    };
    if is_name && is_meant { heading(Key::Name(name)) } else { Ok(None) }
}

fn expect_no_heading(heading: Option<Heading<'_>>) -> Result<(), Diagnostic> {
    let Some(Heading { key, span, .. }) = heading else { return Ok(()) };
    let (key, help) = match key {
        Key::Number(number) => {
            (number.to_string(), "the formula goes on the line after its number and description")
        }
        Key::Name(name) => {
            (name.to_owned(), "the formula goes on the next line; a comment has a space after `#`")
        }
    };
    Err(Diagnostic::error(span, format!("property {key} has no formula")).with_help(help))
}
