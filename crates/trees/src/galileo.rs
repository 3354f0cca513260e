//! The Galileo format for dynamic fault trees.

use std::collections::HashSet;

use indexmap::IndexMap;
use wherefore_source::space::{self, NOT_UTF_8, UNDECODABLE};
use wherefore_source::{Diagnostic, SourceFile, Span};

use crate::law::Expressions;
use crate::tree::{Element, Event, FaultTree, Kind, Rates, number, with_nearest};

const MAX_PHASES: f64 = 1000.0;

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    span: Span,
    is_quoted: bool,
}

impl Word<'_> {
    fn is(&self, text: &str) -> bool {
        !self.is_quoted && self.text.eq_ignore_ascii_case(text)
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }
}

fn words(file: &SourceFile) -> Result<Vec<Word<'_>>, Diagnostic> {
    let (mut words, mut rest) = (Vec::new(), space::trim_start(&file.text));
    let is_quote = |it: char| "\"“”„".contains(it);
    while let Some(first) = rest.chars().next() {
        let start = file.text.len() - rest.len();
        let span = |length: usize| file.span().slice(start, start + length);
        let unclosed = |what| {
            Diagnostic::error(span(first.len_utf8()), format!("this {what} is never closed"))
        };
        let (length, text) = if rest.starts_with("//") {
            (space::first_line(rest).len(), None)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (comment.find("*/").ok_or_else(|| unclosed("comment"))? + 4, None)
        } else if is_quote(first) {
            let inner = space::first_line(&rest[first.len_utf8()..]);
            let (end, quote) =
                inner.match_indices(is_quote).next().ok_or_else(|| unclosed("quote"))?;
            (first.len_utf8() + end + quote.len(), Some(&inner[..end]))
        } else {
            let is_end = |(at, it): &(usize, char)| {
                space::is_space(*it)
                    || is_quote(*it)
                    || ";=".contains(*it)
                    || ["//", "/*"].iter().any(|it| rest[*at..].starts_with(it))
            };
            let length = rest.char_indices().find(is_end).map_or(rest.len(), |it| it.0.max(1));
            (length, Some(&rest[..length]))
        };
        if text.is_some_and(|text| text.contains(UNDECODABLE)) {
            return Err(Diagnostic::error(span(length), NOT_UTF_8));
        }
        words.extend(text.map(|text| Word {
            text,
            span: span(length),
            is_quoted: is_quote(first),
        }));
        rest = space::trim_start(&rest[length..]);
    }
    Ok(words)
}

pub fn read_galileo(file: &SourceFile) -> Result<FaultTree, Diagnostic> {
    let (words, mut top, mut definitions) = (words(file)?, None, IndexMap::new());
    if let Some(last) = words.last().filter(|last| !last.is(";")) {
        return Err(last.error("expected `;` after this"));
    }
    let statements = words.split(|word| word.is(";"));
    let parameters = HashSet::from_iter(statements.clone().filter_map(|it| match it {
        [keyword, name] if keyword.is("param") => Some(name.text),
        _ => None,
    }));
    for statement in statements {
        match statement {
            [] => {}
            [keyword, name] if keyword.is("toplevel") && top.is_none() => top = Some(*name),
            [keyword, ..] if keyword.is("toplevel") => {
                return Err(keyword.error("a tree has one `toplevel`, with one name"));
            }
            [keyword, _] if keyword.is("param") => {}
            [name, rest @ ..] => {
                if definitions
                    .insert(name.text, (name, definition(name, rest, &parameters)?))
                    .is_some()
                {
                    return Err(name.error(format!("`{}` is defined twice", name.text)));
                }
            }
        }
    }
    let find = |word: &Word| {
        let error = || {
            with_nearest(
                word.error(format!("`{}` is not defined", word.text)),
                word.text,
                definitions.keys().copied(),
            )
        };
        definitions.get_index_of(word.text).ok_or_else(error)
    };
    let is_constraint = |index: usize| definitions[index].1.0.is_constraint();
    let mut elements = Vec::new();
    for (name, (kind, words)) in definitions.values() {
        let mut inputs = indexmap::IndexSet::<usize>::new();
        for word in *words {
            match (find(word)?, kind) {
                (
                    input,
                    Kind::And
                    | Kind::Or
                    | Kind::PriorityAnd
                    | Kind::PriorityOr
                    | Kind::Spare
                    | Kind::Vote(_),
                ) if is_constraint(input) => {}
                (input, _) if is_constraint(input) => {
                    return Err(word.error("this never fails, so it cannot be an input here"));
                }
                (input, _) if !inputs.insert(input) => {
                    return Err(word.error("this input is given twice"));
                }
                _ => {}
            }
        }
        let least = match kind {
            Kind::Event(_) => 0,
            Kind::Vote(count) => *count,
            Kind::Dependency(_) => 2,
            _ => 1,
        };
        if inputs.len() < least {
            return Err(name.error(format!("this needs at least {least} inputs that can fail")));
        }
        let (span, inputs) = (name.span, inputs.into_iter().collect());
        elements.push(Element {
            name: Some(name.text.into()),
            label: None,
            span,
            kind: kind.clone(),
            inputs,
        });
    }
    let top =
        top.ok_or_else(|| Diagnostic::error(file.span().slice(0, 0), "there is no `toplevel`"))?;
    if is_constraint(find(&top)?) {
        return Err(top.error("this never fails, so it cannot be the top event"));
    }
    if elements.iter().any(|it| it.kind == Kind::Event(Event::Law(None))) {
        elements.iter_mut().try_for_each(forget_rates)?;
    }
    FaultTree::new(elements, vec![find(&top)?], Expressions::default())
}

/// A tree with a parameter has no probabilities, but a static one still has its cut sets.
fn forget_rates(element: &mut Element) -> Result<(), Diagnostic> {
    element.kind = match &element.kind {
        Kind::And | Kind::Or | Kind::Vote(_) => return Ok(()),
        Kind::Event(Event::Initial(0.0) | Event::Rated(Rates { failure: 0.0, .. })) => Kind::Or,
        Kind::Event(_) => Kind::Event(Event::Law(None)),
        _ => {
            let error = Diagnostic::error(element.span, "a tree with parameters must be static");
            return Err(error.with_help("give each parameter a value"));
        }
    };
    Ok(())
}

/// With the names of its inputs.
fn definition<'a>(
    name: &Word,
    words: &'a [Word<'a>],
    parameters: &HashSet<&str>,
) -> Result<(Kind, &'a [Word<'a>]), Diagnostic> {
    let (kind, inputs) = match words {
        [] => return Err(name.error("expected a gate or attributes after this name")),
        [gate, sign, value, inputs @ ..] if gate.is("pdep") && sign.is("=") => {
            (Kind::Dependency(probability(value)?), inputs)
        }
        [_, sign, ..] if sign.is("=") => {
            return Ok((Kind::Event(event(name, words, parameters)?), &[]));
        }
        [gate, inputs @ ..] => (gate_kind(gate, inputs.len())?, inputs),
    };
    match inputs.iter().find(|word| word.is("=")) {
        Some(sign) => {
            Err(sign.error("a gate has no attributes").with_help("is a `;` missing before this?"))
        }
        None => Ok((kind, inputs)),
    }
}

fn gate_kind(word: &Word, inputs: usize) -> Result<Kind, Diagnostic> {
    let text = word.text.to_ascii_lowercase();
    let count = |digits: &str| digits.parse::<usize>().ok().filter(|&count| count > 0);
    Ok(match text.as_str() {
        "and" => Kind::And,
        "or" => Kind::Or,
        "pand" | "pand-inc" | "pand-incl" => Kind::PriorityAnd,
        "por" | "por-inc" | "por-incl" => Kind::PriorityOr,
        "csp" | "wsp" | "hsp" | "spare" => Kind::Spare,
        "fdep" => Kind::Dependency(1.0),
        "seq" => Kind::Sequence,
        "mutex" => Kind::Exclusion,
        _ if let Some(needed) = text.strip_prefix("vot").and_then(count) => Kind::Vote(needed),
        _ if let Some((Some(needed), Some(all))) =
            text.split_once("of").map(|it| (count(it.0), count(it.1))) =>
        {
            (all == inputs)
                .then_some(Kind::Vote(needed))
                .ok_or_else(|| word.error(format!("this vote has {inputs} inputs")))?
        }
        _ => {
            let error = word.error(format!("the gate `{}` is not supported", word.text));
            return Err(error.with_help("the gates are and, or, KofN, votK, pand, por, csp, wsp, hsp, fdep, pdep=P, seq and mutex"));
        }
    })
}

fn probability(word: &Word) -> Result<f64, Diagnostic> {
    Some(number(word.text, word.span)?)
        .filter(|it| (0.0..=1.0).contains(it))
        .ok_or_else(|| word.error("this must be from 0 to 1"))
}

fn event(name: &Word, words: &[Word], parameters: &HashSet<&str>) -> Result<Event, Diagnostic> {
    let (mut rates, mut given, mut initial) =
        (Rates { failure: 0.0, dormancy: 1.0, phases: 1, repair: 0.0 }, Vec::new(), None);
    let mut is_parametric = false;
    for attribute in words.chunks(3) {
        let [key, _, value] = match attribute {
            [key, sign, value] if sign.is("=") => [key, sign, value],
            _ => {
                return Err(attribute[0]
                    .error("expected ATTRIBUTE=VALUE")
                    .with_help("is a `;` missing before this?"));
            }
        };
        let rate = || {
            let is_rate = |rate: &f64| *rate == 0.0 || (1e-100..1e100).contains(rate);
            Some(number(value.text, value.span)?)
                .filter(is_rate)
                .ok_or_else(|| value.error("a rate must be 0, or from 1e-100 to 1e100"))
        };
        let whole = || {
            let is_count = |count: &f64| count.fract() == 0.0 && (1.0..=MAX_PHASES).contains(count);
            let refusal =
                || value.error(format!("this must be a whole number from 1 to {MAX_PHASES}"));
            Some(number(value.text, value.span)?).filter(is_count).ok_or_else(refusal)
        };
        let text = key.text.to_ascii_lowercase();
        match text.as_str() {
            _ if given.contains(&text) => return Err(key.error("this attribute is given twice")),
            "lambda" if parameters.contains(value.text) => is_parametric = true,
            "lambda" => rates.failure = rate()?,
            "repair" => rates.repair = rate()?,
            "dorm" => rates.dormancy = probability(value)?,
            "prob" => initial = Some(probability(value)?),
            "phases" => rates.phases = whole()? as u32,
            // The phase from which an inspection sees the wear. Without those gates it has no effect.
            "interval" => _ = whole()?,
            _ => {
                let error = key.error(format!("the attribute `{}` is not supported", key.text));
                return Err(
                    error.with_help("the attributes are lambda, dorm, prob, phases and repair")
                );
            }
        }
        given.push(text);
    }
    let has = |key: &str| given.iter().any(|it| it == key);
    match initial {
        Some(_) if has("lambda") || has("repair") || has("phases") => {
            Err(name.error("with `prob`, an event has no rates or phases"))
        }
        Some(probability) => Ok(Event::Initial(probability)),
        None if is_parametric => Ok(Event::Law(None)),
        None if has("lambda") => Ok(Event::Rated(rates)),
        None => Err(name.error("a basic event needs `lambda` or `prob`")),
    }
}
