//! Cells and their values as people would write them.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::memory::Alias;
use super::{Address, Memory, Object};
use crate::{Language, Program, Shape, Type};

/// The most pointers that a name goes through.
const MAX_LINKS: usize = 8;

/// What selects a cell of an object from a pointer to its start.
fn selector(program: &Program, object: &Object, offset: u64) -> String {
    let path = object.shape.cell_path(offset);
    let is_alone = matches!(object.shape, Shape::Array(_, Some(1)));
    match path.strip_prefix("[0].").filter(|_| is_alone) {
        Some(member) if program.language == Language::Java => format!(".{member}"),
        Some(member) => format!("->{member}"),
        None => path,
    }
}

impl Memory {
    /// The cell as source text. An object without a name goes by the pointers that lead to it.
    pub fn name(&self, program: &Program, address: Address) -> String {
        let Some(object) = self.object(address.object) else { return "<invalid>".into() };
        self.reachable_name(program, address).unwrap_or_else(|| {
            let path = selector(program, object, address.offset.max(0) as u64);
            format!("(allocation {}){path}", address.object)
        })
    }

    /// `None` if no variable leads to the cell.
    pub fn reachable_name(&self, program: &Program, address: Address) -> Option<String> {
        let (object, offset) = (self.object(address.object)?, address.offset.max(0) as u64);
        match object.variable.map(|id| &program.variables[id]).filter(|it| !it.name.is_empty()) {
            Some(variable) => Some(variable.cell_name(offset)),
            None => {
                Some(self.holder_of(program, address.object)? + &selector(program, object, offset))
            }
        }
    }

    /// A pointer to the object. Older variables come first, since they tend to stay as they are.
    fn holder_of(&self, program: &Program, number: u32) -> Option<String> {
        let variable_of = |object: &Object| {
            object.variable.map(|id| &program.variables[id]).filter(|it| !it.name.is_empty())
        };
        let mut seen = FxHashSet::default();
        for (_, root) in self.objects() {
            let Some(variable) = variable_of(root).filter(|it| !it.is_temporary()) else {
                continue;
            };
            let held = root.pointers().map(|(at, pointer)| (variable.cell_name(at), pointer, 1));
            let mut pending = VecDeque::from_iter(held);
            while let Some((name, pointer, links)) = pending.pop_front() {
                let Address { object, offset: 0 } = Address::from_pointer(pointer) else {
                    continue;
                };
                if object == number {
                    return Some(name);
                }
                let next = self.object(object).filter(|it| variable_of(it).is_none());
                if let Some(next) = next.filter(|_| links < MAX_LINKS && seen.insert(object)) {
                    pending.extend(next.pointers().map(|(at, pointer)| {
                        (name.clone() + &selector(program, next, at), pointer, links + 1)
                    }));
                }
            }
        }
        None
    }

    pub(super) fn why_absent(&self, program: &Program, address: Address) -> String {
        let Some(object) = self.object(address.object) else {
            let what = if address.object == 0 { "is null" } else { "is dangling" };
            return format!("the pointer {what}");
        };
        let name = object.variable.map(|id| program.variables[id].name.clone());
        let name = name.filter(|it| !it.is_empty());
        let name = name.or_else(|| self.holder_of(program, address.object));
        let name = name.as_deref().unwrap_or("an object");
        let unit = if object.is_bytes { "byte" } else { "cell" };
        format!("{unit} {} of {name}, which has {}", address.offset, object.length)
    }

    /// A value of this cell as people would write it.
    pub fn show(&self, program: &Program, address: Address, value: i64) -> String {
        let Some(object) = self.object(address.object) else { return value.to_string() };
        let offset = address.offset.max(0) as u64;
        let enumeration =
            object.variable.and_then(|id| program.variables[id].enumeration_at(offset));
        let constants = enumeration.iter().flat_map(|enumeration| &enumeration.constants);
        if let Some((name, _)) = constants.into_iter().find(|constant| constant.1 == value) {
            return name.clone();
        }
        let traits = object.variable.and_then(|id| program.variables[id].traits_at(offset));
        if traits.is_some_and(|it| it.is_function_pointer) {
            let function = program.boundary.functions.get((value as usize).wrapping_sub(1));
            return function
                .cloned()
                .unwrap_or_else(|| if value == 0 { "null".into() } else { value.to_string() });
        }
        self.show_value(program, object.shape.cell_type(offset), value)
    }

    pub fn show_value(&self, program: &Program, ty: Type, value: i64) -> String {
        let target = self.resolved(Address::from_pointer(value));
        match ty {
            Type::Byte if self.pointer_in(value).is_some() => "part of a pointer".into(),
            Type::Pointer if value == 0 => "null".into(),
            Type::Pointer if target.object == 0 => target.offset.to_string(),
            Type::Pointer if let Some(Alias::Number(base)) = self.aliases.get(&target.object) => {
                format!("{:#x}", base.wrapping_add_signed(target.offset))
            }
            Type::Pointer
                if let Some(object) = self.object(target.object).filter(|it| it.is_bytes) =>
            {
                let variable = object.variable.map(|id| format!("&{}", program.variables[id].name));
                let start = variable.unwrap_or_else(|| format!("(allocation {})", target.object));
                match target.offset {
                    0 => start,
                    bytes => format!("{start} + {bytes} bytes"),
                }
            }
            Type::Pointer if target == Address::UNSET => "unset".into(),
            Type::Pointer if program.language == Language::Java => self.reference(program, target),
            Type::Pointer => format!("&{}", self.name(program, target)),
            ty => program.show(ty, value),
        }
    }

    /// An object of a class hierarchy goes by its class, after which its first cell is named.
    fn reference(&self, program: &Program, target: Address) -> String {
        let first = self.object(target.object).and_then(|it| it.shape.member_at(0));
        match first.and_then(|it| it.0.strip_prefix('$')) {
            Some(class) => class.to_owned(),
            None => self.holder_of(program, target.object).unwrap_or_else(|| "an object".into()),
        }
    }
}
