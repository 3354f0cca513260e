//! What others need to know of a type, beyond its cells.

use std::sync::Arc;

use wherefore_program::{Overlay, Traits, Type, Variable};
use wherefore_source::preprocess::{Name, Names};

use super::{CType, Member, TypeKind, Types};

impl Types {
    fn traits(&self, ty: CType, bits: u8) -> Traits {
        let element = self.innermost(ty);
        Traits {
            is_volatile: ty.is_volatile,
            is_function_pointer: self.pointee(element).is_some_and(|to| self.is_function(to)),
            bits,
            enumeration: self.enumeration(ty),
            members: self.record(element).map(|it| it.member_traits.clone()).unwrap_or_default(),
        }
    }

    /// Those of an anonymous member's members stand in its place, as its fields do in a shape.
    pub(super) fn member_traits(&self, all: &[Member], names: &Names) -> Arc<[(String, Traits)]> {
        let mut found = Vec::new();
        for member in all {
            let own = self.traits(member.ty, member.bits);
            if member.name != Name::EMPTY {
                found.push((names.text(member.name).to_owned(), own));
                continue;
            }
            for (name, inner) in own.members.iter().cloned() {
                let is_volatile = inner.is_volatile || own.is_volatile;
                found.push((name, Traits { is_volatile, ..inner }));
            }
        }
        found.into()
    }

    /// Tells a variable all that its type says, apart from the shape.
    pub(crate) fn describe(&self, variable: &mut Variable, ty: CType) {
        let traits = self.traits(ty, 0);
        let says_more =
            traits.is_volatile || traits.is_function_pointer || !traits.members.is_empty();
        (variable.enumeration, variable.read_only) = (traits.enumeration.clone(), ty.is_const);
        variable.traits = says_more.then(|| traits.into());
    }

    pub(crate) fn overlay_of(&self, ty: CType, names: &Names) -> Overlay {
        let size = |ty| self.layout(ty).map_or(0, |it| it.size);
        if let Some((element, _)) = self.array(ty) {
            return Overlay::Array(self.overlay_of(element, names).into(), size(element));
        }
        let Some(record) = self.record(ty) else {
            return Overlay::Scalar(self.scalar(ty).unwrap_or(Type::Opaque));
        };
        let part = |it: &Member| {
            let bytes = it.byte..it.byte + size(it.ty);
            (names.text(it.name).to_owned(), bytes, self.overlay_of(it.ty, names))
        };
        Overlay::Record(record.members.iter().filter(|it| it.bits == 0).map(part).collect())
    }

    pub(crate) fn name_record(&mut self, ty: CType, name: impl FnOnce() -> String) {
        if self.is_record(ty) {
            self.record_names.entry(ty.id).or_insert_with(name);
        }
    }

    /// A type that is passed and stored as this one is, as the end of the file can write it.
    pub(crate) fn spelling(&self, ty: CType) -> Option<String> {
        Some(match self.kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Pointer(_) => "void *".into(),
            TypeKind::Record(_) => self.record_names.get(&ty.id)?.clone(),
            _ => self.arithmetic(ty)?.in_c().into(),
        })
    }
}
