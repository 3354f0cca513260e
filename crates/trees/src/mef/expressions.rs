//! Reads expressions, with their parameters.

use wherefore_source::Diagnostic;

use super::names::Names;
use super::xml::Tag;
use crate::law::{Expressions, Function};
use crate::tree::number;

/// Of expressions with their parameters written out.
const MAX_DEPTH: usize = 2000;

#[derive(Clone, Copy)]
enum Parameter {
    Unread,
    BeingRead,
    Read(usize),
}

pub(super) struct ExpressionReader<'a> {
    pub expressions: Expressions,
    names: &'a Names<'a>,
    parameters: Vec<Parameter>,
    depth: usize,
}

impl<'a> ExpressionReader<'a> {
    /// Reads all parameters, also those that nothing uses.
    pub(super) fn new(names: &'a Names<'a>) -> Result<Self, Diagnostic> {
        let parameters = vec![Parameter::Unread; names.all.len()];
        let mut reader = Self { expressions: Expressions::default(), names, parameters, depth: 0 };
        (0..names.all.len()).try_for_each(|index| reader.parameter(index).map(drop))?;
        Ok(reader)
    }

    fn parameter(&mut self, index: usize) -> Result<usize, Diagnostic> {
        let definition = &self.names.all[index];
        let expression = match std::mem::replace(&mut self.parameters[index], Parameter::BeingRead)
        {
            Parameter::Read(expression) => expression,
            Parameter::BeingRead => {
                return Err(definition.tag.error("this parameter is defined by itself"));
            }
            Parameter::Unread => self.read(definition.tag.only()?, &definition.scope)?,
        };
        self.parameters[index] = Parameter::Read(expression);
        Ok(expression)
    }

    pub(super) fn read(&mut self, tag: &Tag, scope: &str) -> Result<usize, Diagnostic> {
        if self.depth == MAX_DEPTH {
            return Err(tag.error(format!("expressions are nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let expression = match tag.name.as_str() {
            "float" | "int" => {
                self.expressions.constant(number(tag.attribute("value")?, tag.span)?, tag.span)
            }
            "bool" => self.expressions.constant(f64::from(truth(tag)?), tag.span),
            "pi" => self.expressions.constant(std::f64::consts::PI, tag.span),
            "system-mission-time" => self.expressions.time(tag.span),
            "parameter" => self.parameter(self.names.find(tag, scope)?)?,
            _ => self.operation(tag, scope)?,
        };
        self.depth -= 1;
        Ok(expression)
    }

    fn operation(&mut self, tag: &Tag, scope: &str) -> Result<usize, Diagnostic> {
        let (function, counts) = Function::named(&tag.name).ok_or_else(|| tag.unsupported())?;
        let mut operands = Vec::new();
        for child in tag.content() {
            let is_pair =
                [("switch", "case"), ("histogram", "bin")].contains(&(&tag.name, &child.name));
            if is_pair && child.content().count() != 2 {
                return Err(child.error("this takes two expressions"));
            }
            for operand in if is_pair { child.content().collect() } else { vec![child] } {
                operands.push(self.read(operand, scope)?);
            }
        }
        if !counts.contains(&operands.len()) {
            return Err(tag.error(format!(
                "`{}` cannot have {} operands",
                tag.name,
                operands.len()
            )));
        }
        self.expressions.apply(function, operands, tag.span)
    }
}

pub(super) fn truth(tag: &Tag) -> Result<bool, Diagnostic> {
    match tag.attribute("value")? {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(tag.error("the value is `true` or `false`")),
    }
}
