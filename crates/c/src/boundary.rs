//! Describes what the program shares with its platform and with functions that have no body.

use wherefore_program::{
    Action, ExprId, Handover, InputSource, Pointee, Prototype, Store, VarId, Variable,
};

use crate::Result;
use crate::expression::{Kind, Place};
use crate::functions::{Convention, FunctionId};
use crate::library::Call;
use crate::lowerer::Lowerer;
use crate::types::{CType, Length};

/// A larger struct that a function without a body returns just has no values.
const MAX_RETURNED_CELLS: u64 = 256;
/// How many pointers deep the platform supplies structs.
const MAX_LINKS: usize = 2;

impl Lowerer<'_> {
    pub(crate) fn note_function(&mut self, id: FunctionId, ty: CType) {
        let Some(signature) = self.types.signature(ty) else { return };
        let function = &mut self.functions.all[id];
        if self.options.platform.observed.contains(&function.name) {
            self.program.boundary.observed.insert(function.name.clone());
        }
        if signature.open && self.function_types.contains_key(&id) {
            return;
        }
        self.function_types.insert(id, ty);
        let parameters = signature.parameters.iter().map(|&it| self.types.scalar(it));
        let result = self.types.scalar(signature.result);
        if let Some(parameters) = parameters.collect::<Option<_>>().filter(|_| !signature.open) {
            function.declared_convention = Some(Convention { parameters, result });
        }
    }

    /// For a function that the code uses and does not define.
    pub(crate) fn note_prototype(&mut self, id: FunctionId) {
        let function = &self.functions.all[id];
        if self.program.boundary.prototypes.contains_key(&function.name) {
            return;
        }
        let Some(signature) = self.function_types.get(&id).and_then(|&it| self.types.signature(it))
        else {
            return;
        };
        let prototype = Prototype {
            parameters: signature.parameters.iter().map(|&it| self.types.spelling(it)).collect(),
            result: self.types.spelling(signature.result),
            never_returns: function.noreturn,
        };
        self.program.boundary.prototypes.insert(function.name.clone(), prototype);
    }

    pub(crate) fn note_addressed_functions(&mut self) {
        self.program.boundary.functions =
            self.functions.all.iter().map(|it| it.name.clone()).collect();
        for id in 0..self.functions.all.len() {
            let function = &self.functions.all[id];
            if function.address_taken && function.definer.is_none() && !function.is_standard {
                self.note_prototype(id);
            }
        }
    }

    /// `outer` are the types of the objects that lead to this one.
    fn supplied(&self, name: String, like: VarId, ty: CType, outer: &[CType]) -> Option<Pointee> {
        let shape = self.types.shape(ty).filter(|it| it.cells().is_some())?;
        let mut object = Variable::new(name, self.program.variables[like].span, shape, None);
        self.types.describe(&mut object, ty);
        let (record, way) =
            (self.types.record(ty).filter(|it| !it.is_union), [outer, &[ty]].concat());
        let members = record.iter().flat_map(|it| &it.members).filter(|_| outer.len() < MAX_LINKS);
        let inner = members.filter_map(|member| {
            let target = self.types.pointee(member.ty).filter(|&it| self.types.is_record(it))?;
            let name = format!("*{}", object.cell_name(member.cell));
            let is_new = way.iter().all(|it| !it.is(target));
            Some((member.cell, is_new.then(|| self.supplied(name, like, target, &way))??))
        });
        let (inner, spelling) = (inner.collect(), self.types.spelling(self.types.innermost(ty)));
        Some(Pointee { object, spelling, copy: None, inner })
    }

    /// `length` is that of the array as which the parameter is declared.
    pub(crate) fn note_pointer_parameter(&mut self, id: VarId, ty: CType, length: Option<Length>) {
        let Some(element) = self.types.pointee(ty) else { return };
        let name = self.program.variables[id].name.clone();
        let (name, ty) = match length {
            Some(length @ Length::Fixed(_)) => (name, self.types.array_of(element, length)),
            Some(_) => return,
            None if self.types.array(element).is_some() => return,
            None => (format!("*{name}"), element),
        };
        let pointee = self.supplied(name, id, ty, &[]);
        self.program.boundary.pointees.extend(pointee.map(|it| (id, it)));
    }

    pub(crate) fn note_record_parameter(&mut self, address: VarId, copy: VarId, ty: CType) {
        let pointee = self.supplied(self.program.variables[copy].name.clone(), copy, ty, &[]);
        let pointee = pointee.map(|it| (address, Pointee { copy: Some(copy), ..it }));
        self.program.boundary.pointees.extend(pointee);
    }

    pub(crate) fn note_handover(&mut self, call: &Call, argument: usize, pointer: ExprId) {
        let ty = self.types.decayed(call.arguments[argument].ty);
        let element = self.types.pointee(ty).map(|it| self.types.innermost(it));
        let handover = Handover {
            call: self.call_text(call, true),
            argument,
            element: element.and_then(|it| self.types.shape(it)),
            is_exact: matches!(call.arguments[argument].kind, Kind::Address(..)),
            spelling: element.and_then(|it| self.types.spelling(it)),
        };
        self.program.boundary.handovers.insert((call.span, pointer), handover);
    }

    /// The struct that a function without a body returns. Its numbers are inputs.
    pub(crate) fn returned_record(&mut self, call: &Call) -> Result<Place> {
        let place = self.fresh_record(call.result, call.span)?;
        let Some(id) = place.home().filter(|&it| !self.options.sv_comp && !self.is_bytes(it))
        else {
            return Ok(place);
        };
        self.types.describe(&mut self.program.variables[id], call.result.unqualified());
        let variable = self.program.variables[id].clone();
        let cells = variable.shape.cells().filter(|&cells| cells <= MAX_RETURNED_CELLS);
        for offset in 0..cells.unwrap_or(0) {
            let ty = variable.shape.cell_type(offset);
            let is_code = variable.traits_at(offset).is_some_and(|it| it.is_function_pointer);
            if ty.is_arithmetic() && !is_code {
                let store = Store {
                    call: self.call_text(call, true),
                    argument: None,
                    path: variable.shape.cell_path(offset),
                    spelling: self.types.spelling(call.result),
                };
                let (target, source) =
                    (self.program.place_in(id, offset), InputSource::Stored(store.into()));
                self.code.push(Action::Input { target, source }, call.span);
            }
        }
        Ok(place)
    }
}
