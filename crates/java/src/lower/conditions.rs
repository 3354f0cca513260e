//! Conditions from outside the program. They stand in no class, so a plain name may be that of any
//! field or enum constant, as long as just one has it.

use wherefore_program::{Condition, ConditionRequest, Mistake, Type, VarId};
use wherefore_source::{Diagnostic, Span};

use super::fields::Storage;
use super::names::Local;
use super::{Body, Lowering, Value};
use crate::syntax::tree::{ClassId, Name, NodeKind, OutsideCondition};

impl Lowering<'_> {
    pub(super) fn compile_conditions(&mut self, request: ConditionRequest) {
        if request.texts.is_empty() {
            return;
        }
        let (unit, locals) = (self.unit, (request.locals)(&self.program));
        let visible = self.declared.iter().filter(|local| locals.contains(&local.0));
        let visible: Vec<(VarId, Local)> = visible.copied().collect();
        let fields = unit.fields.iter().map(|field| field.declaration.name);
        let constants = (0..unit.classes.len() as ClassId).flat_map(|class| self.constants(class));
        let names = fields
            .chain(constants.map(|constant| constant.name))
            .chain(visible.iter().map(|local| local.1.name));
        self.program.conditions.names = names.map(|name| unit.names[name].to_owned()).collect();
        for (text, parsed) in request.texts.iter().zip(&unit.conditions) {
            let condition = match parsed {
                Ok(parsed) => self.outside_condition(parsed, &visible),
                Err(error) => Err(other(error.clone())),
            };
            self.program.conditions.by_text.insert(text.clone(), condition);
        }
    }

    fn outside_condition(
        &mut self,
        parsed: &OutsideCondition,
        visible: &[(VarId, Local)],
    ) -> Result<Condition, Mistake> {
        let unit = self.unit;
        self.body = Body { method: unit.methods.len(), is_outside: true, ..Body::default() };
        self.nesting = Default::default();
        if let Some(class) = self.survey.first_class(unit).filter(|&it| self.is_sole(it)) {
            (self.body.class, self.body.this) =
                (class, Some(self.sole_instance(class).map_err(other)?));
        }
        for node in parsed.nodes.clone() {
            if let NodeKind::Name(name) = unit.node(node).kind {
                self.bring_into_scope(name, visible)?;
            }
        }
        let start = self.body.blocks.mark();
        let value = self.value(parsed.root).map_err(other)?;
        if !self.body.blocks.is_at(start) {
            return Err(Mistake::HasEffects);
        } else if self.body.uses_null {
            return Err(Mistake::Other(
                "this uses a member of an enum value that may be null".into(),
            ));
        }
        let value = match self.program.exprs.ty(value.expr) {
            _ if value.ty.primitive().is_some() => value.expr,
            // An enum constant alone names an input or an output.
            Type::Symbol if self.constant_of(value).is_some() => value.expr,
            _ => return Err(Mistake::Other("this is not a number or a truth value".into())),
        };
        Ok(Condition { value, volatile_cells: Vec::new() })
    }

    fn bring_into_scope(&mut self, name: Name, visible: &[(VarId, Local)]) -> Result<(), Mistake> {
        let (unit, text) = (self.unit, &self.unit.names[name]);
        let locals = visible.iter().filter(|local| local.1.name == name);
        let mut meanings: Vec<Value> = locals.map(|local| local.1.value).collect();
        for class in 0..unit.classes.len() as ClassId {
            meanings.extend(self.enum_constant(class, name));
            if let Some(&field) = self.survey.fields.get(&(class, name))
                && let Storage::Direct(_) = self.storage(field).map_err(other)?
            {
                meanings.push(self.field(field, None, Span::NONE).map_err(other)?);
            }
        }
        // The constants of two enums are one symbol if they have one name.
        meanings.dedup_by_key(|value| value.expr);
        let is_class = self.survey.classes.contains_key(&name)
            || ["Math", "Integer", "Long", "Short", "Byte", "Boolean", "Character"].contains(&text);
        match meanings[..] {
            [value] => self.body.scope.push(Local { name, value, message: None }),
            [] if is_class => {}
            [] => return Err(Mistake::UnknownName(text.to_owned())),
            _ => return Err(Mistake::AmbiguousName(text.to_owned())),
        }
        Ok(())
    }
}

fn other(error: Diagnostic) -> Mistake {
    Mistake::Other(error.message().to_owned())
}
