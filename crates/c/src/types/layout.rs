//! Where types put their parts: in cells for the Program form, and in bytes as on x86 for `sizeof`.

use std::rc::Rc;
use std::sync::Arc;

use wherefore_program::{Shape, Type};
use wherefore_source::preprocess::{Name, Names};

use super::{CType, Length, Member, Reach, Record, TypeKind, Types};

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) size: u64,
    pub(crate) align: u64,
}

pub(crate) struct MemberDeclaration {
    pub(crate) name: Name,
    pub(crate) ty: CType,
    pub(crate) width: Option<u8>,
    pub(crate) is_packed: bool,
    /// The least alignment, or 0.
    pub(crate) align: u64,
    /// Whether it is an array that gaps keep apart from its neighbours.
    pub(crate) has_gaps: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct RecordStyle {
    pub(crate) is_union: bool,
    pub(crate) is_packed: bool,
    /// The least alignment, or 0.
    pub(crate) align: u64,
    /// The greatest alignment of a member.
    pub(crate) pack: Option<u64>,
    /// Whether the alignments of the members' types are known.
    pub(crate) is_known: bool,
}

impl RecordStyle {
    /// The bit at which a member starts if the others end at `end`, and the member's alignment.
    fn place(self, member: &MemberDeclaration, natural: Layout, end: u128) -> (u128, u64) {
        let is_packed = self.is_packed || member.is_packed;
        let limited = |align: u64| align.min(self.pack.unwrap_or(u64::MAX));
        let own = if is_packed && (member.width.is_none() || self.pack.is_none()) {
            1
        } else {
            natural.align
        };
        let align = limited(own.max(member.align));
        let rounded = |align: u64| end.next_multiple_of(u128::from(align * 8).max(1));
        let start = match member.width {
            _ if self.is_union => 0,
            None => rounded(align),
            Some(0) => rounded(natural.align),
            // Unless it is packed, a bit-field stays within one unit of its type.
            Some(width) => {
                let start = rounded(limited(member.align));
                let end = start % u128::from(natural.align * 8) + u128::from(width);
                let fits = is_packed || self.pack.is_some() || end <= u128::from(natural.size) * 8;
                if fits { start } else { start.next_multiple_of(u128::from(natural.align * 8)) }
            }
        };
        (start, align)
    }
}

impl Types {
    /// `None` for a type that no object can have.
    pub(crate) fn shape(&self, ty: CType) -> Option<Shape> {
        match self.kind(ty) {
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(length) => Some(length),
                    Length::Variable(_) | Length::Deferred(_) => None,
                    Length::Unknown => return None,
                };
                Some(Shape::Array(Arc::new(self.shape(element)?), length))
            }
            TypeKind::Record(_) => Some(self.record(ty)?.shape.clone()),
            _ => self.scalar(ty).map(Shape::Scalar),
        }
    }

    /// The number of cells, if it is fixed.
    pub(crate) fn cells(&self, ty: CType) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Array(element, Length::Fixed(n)) => self.cells(element)?.checked_mul(n),
            TypeKind::Record(_) => Some(self.record(ty)?.cells),
            _ => self.scalar(ty).map(|_| 1),
        }
    }

    /// The number of cells or of bytes, if it is fixed.
    pub(crate) fn extent(&self, ty: CType, in_bytes: bool) -> Option<u64> {
        if in_bytes { self.layout(ty).map(|it| it.size) } else { self.cells(ty) }
    }

    pub(crate) fn layout(&self, ty: CType) -> Option<Layout> {
        let word = u64::from(self.size_type().bits() / 8);
        let size = match self.kind(ty) {
            TypeKind::Array(element, Length::Fixed(length)) => {
                let element = self.layout(element)?;
                return Some(Layout { size: element.size.checked_mul(length)?, ..element });
            }
            TypeKind::Array(..) => return None,
            TypeKind::Record(_) => return self.record(ty)?.layout,
            TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Float(float) => (float.bits() / 8).into(),
            TypeKind::Opaque(size) => size,
            TypeKind::Pointer(_) => word,
            TypeKind::Integer(_) | TypeKind::Enum(_) => self.integer(ty)?.bits().div_ceil(8).into(),
        };
        Some(Layout {
            size,
            align: (1 << size.trailing_zeros()).min(if word < 8 { word } else { 16 }),
        })
    }

    /// Completes a struct or union. All members have a fixed number of cells.
    pub(crate) fn define_record(
        &mut self,
        ty: CType,
        declarations: &[MemberDeclaration],
        style: RecordStyle,
        names: &Names,
    ) {
        let (mut members, mut fields, mut cells) = (Vec::new(), Vec::new(), 0u64);
        let (mut end_bit, mut align, mut known) = (0u128, style.align.max(1), style.is_known);
        let is_union = style.is_union;
        // The cells of an element, which is how far a pointer that runs off the array gets at first.
        let gap_of = |member: Option<&MemberDeclaration>| {
            let array =
                member.filter(|it| it.has_gaps && !is_union).and_then(|it| self.array(it.ty));
            array.and_then(|(element, _)| self.cells(element)).unwrap_or(0)
        };
        for (index, declaration) in declarations.iter().enumerate() {
            let MemberDeclaration { name, ty, width, .. } = *declaration;
            let layout = self.layout(ty);
            known &= layout.is_some();
            let layout = layout.unwrap_or(Layout { size: 1, align: 1 });
            let (start, own_align) = style.place(declaration, layout, end_bit);
            end_bit = end_bit.max(start + width.map_or(u128::from(layout.size) * 8, u128::from));
            if name == Name::EMPTY && width.is_some() {
                continue;
            }
            align = align.max(own_align);
            let (cell, byte) = (if is_union { 0 } else { cells }, (start / 8) as u64);
            members.push(Member {
                name,
                ty,
                cell,
                byte,
                first_bit: (start % 8) as u8,
                bits: width.unwrap_or(0),
            });
            cells = cell.saturating_add(self.cells(ty).unwrap_or(0));
            match self.shape(ty) {
                Some(Shape::Record(inner)) if name == Name::EMPTY => {
                    fields.extend_from_slice(&inner)
                }
                shape => fields.extend(shape.map(|shape| (names.text(name).to_owned(), shape))),
            }
            // In an array of structs, the first member follows the last.
            let next = declarations.get(index + 1).or(declarations.first());
            if let gap @ 1.. = gap_of(Some(declaration)).max(gap_of(next)) {
                fields.push((
                    "$end".to_owned(),
                    Shape::Array(Shape::Scalar(Type::Gap).into(), Some(gap)),
                ));
                cells = cells.saturating_add(gap);
            }
        }
        let alike = |pair: &[Member]| pair[0].ty.is(pair[1].ty) && pair[0].bits == pair[1].bits;
        let modelled = !is_union || members.windows(2).all(alike);
        if !modelled {
            (fields, cells) = (vec![("$union".to_owned(), Shape::Scalar(Type::Opaque))], 1);
        } else if is_union && !members.is_empty() {
            fields.truncate(fields.len() / members.len());
        }
        let size = u64::try_from(end_bit.div_ceil(8).next_multiple_of(align.into())).ok();
        let layout = size.filter(|_| known).map(|size| Layout { size, align });
        let shape = Shape::Record(fields.into());
        let depth = declarations.iter().map(|member| self.depth(member.ty)).max().unwrap_or(0);
        self.kinds[ty.id as usize].1 = depth + 1;
        if let TypeKind::Record(index) = self.kind(ty) {
            let has_volatile_part = members.iter().any(|member| self.has_volatile_part(member.ty));
            let reaches = || members.iter().map(|member| self.reach(member.ty));
            let pointers = reaches().any(|reach| reach.pointers);
            let reach = Reach { pointers, functions: reaches().any(|reach| reach.functions) };
            let within = |it: &Member| self.record(self.innermost(it.ty)).map(|it| it.all_members);
            let all_members = members.iter().map(|it| 1 + within(it).unwrap_or(0)).sum();
            let member_traits = self.member_traits(&members, names);
            let record = Record {
                member_traits,
                all_members,
                is_union,
                members,
                shape,
                cells,
                layout,
                modelled,
                has_volatile_part,
                reach,
            };
            self.records[index] = Some(Rc::new(record));
        }
    }
}
