//! What CBMC's dialect says about memory.

use wherefore_program::{CompareOp, Type};
use wherefore_source::preprocess::Punct;

use super::{Call, Model};
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;
use crate::scope::Entity;
use crate::types::CType;

const ACCESS_TESTS: [&str; 3] = ["__CPROVER_r_ok", "__CPROVER_w_ok", "__CPROVER_rw_ok"];

/// How far an assertion that is just a test of access has been read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum AssertedAccess {
    #[default]
    None,
    /// The condition starts with the test.
    Expected,
    /// The test was made as an access, so `bounds` stands for the assertion.
    Probed,
}

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "__CPROVER_havoc_slice" => |this, call| {
            let [start, size] = call.exactly()?;
            this.havoc(start, size, call)
        },
        "__CPROVER_havoc_object" => |this, call| {
            let [start] = call.exactly()?;
            let Some((0, size)) = this.room_at(start) else {
                return Ok(this.refuse(call, " of anything but the start of a variable"));
            };
            let ty = this.types.size_type();
            let size =
                Operand::value(this.constant(size as i64, ty), CType::integer(ty), call.span);
            this.havoc(start, size, call)
        },
        _ if ACCESS_TESTS.contains(&name) => |this, call| this.test_access(call),
        _ => return None,
    })
}

impl Lowerer<'_> {
    fn havoc(&mut self, start: Operand, size: Operand, call: &Call) -> Result<Operand> {
        let element = Some(self.element_of(start, size));
        let element =
            element.filter(|&it| self.types.integer(it).is_some_and(|it| it != Type::Bool));
        self.expand_with(
            "havoc",
            element.unwrap_or(CType::integer(Type::U8)),
            &[start, size],
            call.span,
        )
    }

    /// For a pointer that the text shows to lead to the start of a variable in scope: 0, and its size.
    fn room_at(&mut self, pointer: Operand) -> Option<(u64, u64)> {
        let Kind::Address(place, _) = pointer.kind else { return None };
        let (id, offset) = (place.home()?, place.constant_offset(&self.program.exprs)?);
        let name = self.preprocessor.names.intern(&self.program.variables[id].name);
        let ty = match self.scopes.ordinary.get(name)? {
            Entity::Local(variable, ty) if variable == id => ty,
            Entity::Global(index) if self.globals[index].variable == Some(id) => {
                self.globals[index].ty
            }
            _ => return None,
        };
        Some((offset, self.types.layout(ty)?.size))
    }

    /// At the first argument of a call.
    pub(crate) fn expect_access_test(&mut self, callee: Operand) {
        if let Kind::Function(id) = callee.kind
            && ACCESS_TESTS.contains(&self.text(self.token.name))
            && super::errors::is_assertion(&self.functions.all[id].name)
            && self.functions.all[id].definition.is_none()
        {
            self.body.asserted_access = AssertedAccess::Expected;
        }
    }

    fn test_access(&mut self, call: &Call) -> Result<Operand> {
        let ([start, size], span) = (call.exactly()?, call.span);
        let is_asserted = std::mem::take(&mut self.body.asserted_access)
            == AssertedAccess::Expected
            && (self.token.is(Punct::Comma) || self.token.is(Punct::CloseParen));
        let writes = call.name != ACCESS_TESTS[0];
        let is_const = self.types.pointee(start.ty).is_some_and(|it| it.is_const);
        if let Some((0, room)) = self.room_at(start).filter(|_| !writes || !is_const) {
            let size = self.size_argument(size)?;
            let room = self.constant(room as i64, self.type_of(size));
            return Ok(Operand::value(
                self.compare(CompareOp::LessEqual, size, room),
                CType::INT,
                span,
            ));
        }
        if !is_asserted || self.options.sv_comp {
            return Ok(self.refuse(call, " on this pointer, unless it is all of an assertion"));
        }
        self.body.asserted_access = AssertedAccess::Probed;
        self.expand(if writes { "probe_writing" } else { "probe_reading" }, &[start, size], span)
    }
}
