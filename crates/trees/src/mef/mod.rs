//! The Open-PSA Model Exchange Format, for static fault trees.

mod expressions;
mod groups;
mod names;
mod xml;

use wherefore_source::{Diagnostic, SourceFile};

use crate::law::Law;
use crate::tree::{Element, Event, FaultTree, Kind};
use expressions::{ExpressionReader, truth};
use names::{Definitions, Names};
use xml::Tag;

/// The files are one model.
pub fn read_mef(files: &[&SourceFile]) -> Result<FaultTree, Diagnostic> {
    let roots = files.iter().map(|file| xml::parse(file)).collect::<Result<Vec<_>, _>>()?;
    let mut definitions = Definitions::default();
    for root in &roots {
        (root.name == "opsa-mef")
            .then_some(())
            .ok_or_else(|| root.error("the root of an Open-PSA file is `opsa-mef`"))?;
        definitions.collect(root, "", false)?;
    }
    let names = &definitions.events;
    let mut builder = Builder {
        names,
        elements: Vec::new(),
        reader: ExpressionReader::new(&definitions.parameters)?,
    };
    for definition in &names.all {
        let element = builder.add(Kind::Or, Vec::new(), definition.tag);
        builder.elements[element].name = Some(definition.name.clone());
        builder.elements[element].label = definition.tag.label();
    }
    (0..names.all.len()).try_for_each(|element| builder.define(element))?;
    definitions.groups.all.iter().try_for_each(|group| builder.group(group))?;
    let mut is_top = Vec::from_iter(names.all.iter().map(|it| it.tag.name == "define-gate"));
    for &input in
        builder.elements.iter().flat_map(|it| &it.inputs).filter(|&&it| it < names.all.len())
    {
        is_top[input] = false;
    }
    if !names.all.iter().any(|it| it.tag.name == "define-gate") {
        return Err(roots[0]
            .error("there is no gate")
            .with_help("give the file with the tree first, and the others with --link"));
    }
    FaultTree::new(
        builder.elements,
        (0..is_top.len()).filter(|&it| is_top[it]).collect(),
        builder.reader.expressions,
    )
}

/// The first elements are those of the definitions.
struct Builder<'a> {
    names: &'a Names<'a>,
    elements: Vec<Element>,
    reader: ExpressionReader<'a>,
}

impl Builder<'_> {
    fn add(&mut self, kind: Kind, inputs: Vec<usize>, tag: &Tag) -> usize {
        self.elements.push(Element { name: None, label: None, span: tag.span, kind, inputs });
        self.elements.len() - 1
    }

    fn define(&mut self, element: usize) -> Result<(), Diagnostic> {
        let (tag, scope) = (self.names.all[element].tag, &self.names.all[element].scope);
        let (kind, inputs) = match (tag.name.as_str(), tag.at_most_one()?) {
            ("define-gate", _) => self.formula(tag.only()?, scope)?,
            ("define-house-event", Some(value)) if value.name == "constant" => {
                self.formula(value, scope)?
            }
            ("define-basic-event", given) => {
                let expression = given.map(|it| self.reader.read(it, scope)).transpose()?;
                (
                    Kind::Event(Event::Law(
                        expression.map(|expression| Law { factor: None, expression }),
                    )),
                    Vec::new(),
                )
            }
            (_, Some(other)) => return Err(other.unsupported()),
            // A house event is false unless it is set, and a member of a group gets its causes later.
            (_, None) => (Kind::Or, Vec::new()),
        };
        (self.elements[element].kind, self.elements[element].inputs) = (kind, inputs);
        Ok(())
    }

    /// What a reference names, if the tag is one.
    fn reference(&self, tag: &Tag, scope: &str) -> Result<Option<usize>, Diagnostic> {
        let wanted = match tag.name.as_str() {
            "event" => tag.optional("type"),
            "gate" | "basic-event" | "house-event" => Some(tag.name.as_str()),
            _ => return Ok(None),
        };
        let element = self.names.find(tag, scope)?;
        let found = self.names.all[element].tag.name.trim_start_matches("define-");
        match wanted {
            Some(wanted) if wanted != found => {
                Err(tag.error(format!("this is defined as a `{found}`, not as a `{wanted}`")))
            }
            _ => Ok(Some(element)),
        }
    }

    fn formula(&mut self, tag: &Tag, scope: &str) -> Result<(Kind, Vec<usize>), Diagnostic> {
        if let Some(element) = self.reference(tag, scope)? {
            return Ok((Kind::Or, vec![element]));
        }
        let mut inputs = indexmap::IndexSet::<usize>::new();
        for child in tag.content() {
            let input = match self.reference(child, scope)? {
                Some(element) => element,
                None => self
                    .formula(child, scope)
                    .map(|(kind, inputs)| self.add(kind, inputs, child))?,
            };
            if !inputs.insert(input) && !["and", "or", "nand", "nor"].contains(&tag.name.as_str()) {
                return Err(child.error("this input is given twice"));
            }
        }
        let inputs = Vec::from_iter(inputs);
        let count = |key: &str, least: usize| {
            let given =
                tag.attribute(key)?.parse().ok().filter(|it| (least..=inputs.len()).contains(it));
            given.ok_or_else(|| {
                tag.error(format!(
                    "`{key}` must be a whole number from {least} to {}",
                    inputs.len()
                ))
            })
        };
        Ok(match (tag.name.as_str(), &inputs[..]) {
            ("constant", []) => (if truth(tag)? { Kind::And } else { Kind::Or }, inputs),
            ("and", [_, ..]) => (Kind::And, inputs),
            ("or", [_, ..]) => (Kind::Or, inputs),
            ("xor", [_, _, ..]) => (Kind::Xor, inputs),
            ("not", [_]) => (Kind::Not, inputs),
            ("atleast", _) => (Kind::Vote(count("min", 1)?), inputs),
            ("nand", [_, ..]) => (Kind::Not, vec![self.add(Kind::And, inputs, tag)]),
            ("nor", [_, ..]) => (Kind::Not, vec![self.add(Kind::Or, inputs, tag)]),
            ("iff", [_, _]) => (Kind::Not, vec![self.add(Kind::Xor, inputs, tag)]),
            ("imply", &[first, second]) => {
                (Kind::Or, vec![self.add(Kind::Not, vec![first], tag), second])
            }
            ("cardinality", _) => {
                let least = count("min", 0)?;
                let more = self.add(Kind::Vote(count("max", least)? + 1), inputs.clone(), tag);
                (
                    Kind::And,
                    vec![
                        self.add(Kind::Vote(least), inputs, tag),
                        self.add(Kind::Not, vec![more], tag),
                    ],
                )
            }
            ("constant" | "and" | "or" | "xor" | "not" | "nand" | "nor" | "iff" | "imply", _) => {
                return Err(tag.error(format!(
                    "`{}` cannot have {} inputs",
                    tag.name,
                    inputs.len()
                )));
            }
            _ => return Err(tag.unsupported()),
        })
    }
}
