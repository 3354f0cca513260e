//! The declared type of a variable that is kept as bytes, by which its parts are named.

use std::sync::Arc;

use crate::Type;

#[derive(Clone, Debug)]
pub enum Overlay {
    Scalar(Type),
    /// With the size of an element.
    Array(Arc<Overlay>, u64),
    /// Each member's name, which may be empty, and its bytes.
    Record(Vec<(String, std::ops::Range<u64>, Overlay)>),
}

impl Overlay {
    /// The source text that selects a value of this type at this byte, if there is one.
    pub fn path(&self, offset: u64, ty: Type) -> Option<String> {
        match self {
            Self::Scalar(own) => {
                let is_byte = ty == Type::Byte && own.bits() == 8;
                (offset == 0 && (is_byte || ty.can_access(*own))).then(String::new)
            }
            Self::Array(element, size) => {
                let inner = element.path(offset.checked_rem(*size)?, ty)?;
                Some(format!("[{}]{inner}", offset / size))
            }
            Self::Record(members) => members.iter().find_map(|(name, bytes, member)| {
                let inner = bytes.contains(&offset).then(|| member.path(offset - bytes.start, ty));
                Some(format!("{}{name}{}", if name.is_empty() { "" } else { "." }, inner??))
            }),
        }
    }
}
