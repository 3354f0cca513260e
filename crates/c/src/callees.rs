//! Which functions a call through a pointer tests for. It may leave some out: a run that calls one
//! of those is not followed.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::functions::FunctionId;
use crate::lowerer::Lowerer;
use crate::types::CType;

/// With more functions whose address is taken, a call tests only for those of its own type.
/// Otherwise the code would grow with the product of calls and functions.
const MAX_UNSORTED: usize = 16;

/// Stands for a function type in every unit and pass. Others may share it.
pub(crate) type TypeKey = u64;

#[derive(Default)]
pub(crate) struct Callees {
    addressed: Option<Rc<[FunctionId]>>,
    by_type: FxHashMap<TypeKey, Rc<[FunctionId]>>,
    /// The types whose pointers are converted to other types.
    converted: FxHashSet<TypeKey>,
}

impl Lowerer<'_> {
    pub(crate) fn type_key(&self, function: CType) -> TypeKey {
        let part = |&ty: &CType| {
            let target = self.types.pointee(ty).filter(|&it| self.types.is_record(it));
            (
                self.types.scalar(ty).map(|it| it.bits()),
                target.and_then(|it| self.types.spelling(it)),
            )
        };
        let signature = self.types.signature(self.types.pointee(function).unwrap_or(function));
        FxBuildHasher.hash_one(signature.map(|it| Vec::from_iter(it.parameters.iter().map(part))))
    }

    pub(crate) fn note_function_cast(&mut self, from: CType, to: CType) {
        if !self.functions.informed && !from.is(to) && self.type_key(from) != self.type_key(to) {
            self.callees.converted.insert(self.type_key(from));
        }
    }

    /// At the end of a pass.
    pub(crate) fn mark_converted_functions(&mut self) {
        for function in &mut self.functions.all {
            function
                .address_types
                .take_if(|all| all.iter().any(|it| self.callees.converted.contains(it)));
        }
    }

    pub(crate) fn callees_of(&mut self, pointer: CType) -> Rc<[FunctionId]> {
        let (key, functions) = (self.type_key(pointer), &mut self.functions);
        let all = self.callees.addressed.get_or_insert_with(|| functions.addressed().into());
        if all.len() <= MAX_UNSORTED {
            return all.clone();
        }
        let fits = |id: &FunctionId| {
            functions.all[*id].address_types.as_ref().is_none_or(|it| it.contains(&key))
        };
        self.callees
            .by_type
            .entry(key)
            .or_insert_with(|| all.iter().copied().filter(fits).collect())
            .clone()
    }

    pub(crate) fn note_address(&mut self, id: FunctionId, ty: CType) {
        if !self.functions.informed {
            let key = self.type_key(ty);
            let known = self.functions.all[id].address_types.get_or_insert_default();
            known.extend((!known.contains(&key)).then_some(key));
        }
        self.functions.all[id].address_taken = true;
    }
}
