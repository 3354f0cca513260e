//! What the world outside sees of the program: the calls that are observed, and its classes.

use wherefore_program::{Piece, Stream, Type};
use wherefore_source::Span;

use super::Lowering;
use super::types::{Base, Value};
use crate::syntax::tree::{ClassId, MethodId, Role};

impl<'u> Lowering<'u> {
    /// The name under which the method is observed, with or without its class.
    fn observed_as(&self, class: ClassId, id: MethodId) -> Option<&'u String> {
        let (unit, survey, method) = (self.unit, self.survey, &self.unit.methods[id]);
        let mut given =
            survey.platform.observed.iter().filter(|_| matches!(method.role, Role::Method(_)));
        given.find(|given| match given.rsplit_once('.') {
            // In a hierarchy, only a run would tell the class.
            Some((owner, name)) => {
                name == &unit.names[method.name]
                    && owner == &unit.names[unit.class(class).name]
                    && !survey.hierarchy.is_related[class as usize]
            }
            None => **given == unit.names[method.name],
        })
    }

    /// Prints a line such as `setPin(3,1)`.
    pub(super) fn observe_call(
        &mut self,
        class: ClassId,
        id: MethodId,
        values: &[Value],
        span: Span,
    ) {
        let Some(name) = self.observed_as(class, id) else { return };
        let mut pieces = vec![Piece::Text(format!("\n{name}(").into())];
        for (index, value) in values.iter().enumerate() {
            pieces.extend((index > 0).then(|| Piece::Text(",".into())));
            pieces.push(match (value.ty.base, value.ty.stored()) {
                _ if value.ty.dimensions > 0 => Piece::Unrendered,
                (Base::Primitive(_) | Base::Boxed(_), Type::Bool) => {
                    Piece::Value(self.cast(value.expr, Type::U8))
                }
                (Base::Primitive(_) | Base::Boxed(_) | Base::Text | Base::Enum(_), _) => {
                    Piece::Value(value.expr)
                }
                _ => Piece::Unrendered,
            });
        }
        pieces.push(Piece::Text(")\n".into()));
        self.emit_print(Stream::Output, pieces, span);
    }

    pub(super) fn describe_boundary(&mut self) {
        let unit = self.unit;
        for (id, method) in unit.methods.iter().enumerate() {
            let name = self.observed_as(method.class, id).cloned();
            self.program.boundary.observed.extend(name);
        }
        let binary_name = |id: ClassId| {
            let mut nest =
                Vec::from_iter(unit.enclosing(id).map(|it| &unit.names[unit.class(it).name]));
            nest.reverse();
            let package = unit.package_of(id).iter().map(|&it| format!("{}.", &unit.names[it]));
            String::from_iter(package) + &nest.join("$")
        };
        let first = self.survey.first_class(unit);
        let others = (0..unit.classes.len() as ClassId).filter(|&it| Some(it) != first);
        self.program.boundary.classes = first.into_iter().chain(others).map(binary_name).collect();
    }
}
