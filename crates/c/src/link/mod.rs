//! Joins translation units. One pass reads them all, the main one last. Each has its own macros,
//! scopes and types; functions and variables that are not `static` are shared by name.

mod unused;

use rustc_hash::FxHashMap;
use wherefore_program::Type;
use wherefore_source::preprocess::{Name, Settings, Token};
use wherefore_source::{Diagnostic, FileId, Span};
use wherefore_system::Location;

use crate::Result;
use crate::entry::EntryParameter;
use crate::functions::FunctionId;
use crate::lowerer::Lowerer;
use crate::types::{CType, Length, Types};
pub(crate) use unused::{DroppedGlobals, Symbol};

/// Of several definitions of a name, the strongest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Inline,
    Weak,
    /// A variable without an initialiser, or an `extern inline` function.
    Tentative,
    Strong,
}

/// Where a name is defined.
#[derive(Clone, Copy)]
pub(crate) struct Definer {
    pub(crate) unit: usize,
    pub(crate) strength: Strength,
    pub(crate) span: Span,
    pub(crate) is_in_main_unit: bool,
}

impl Definer {
    /// Among equals a linker takes the first, and the main unit is the first that it is given.
    pub(crate) fn overrides(self, old: Self) -> bool {
        (self.strength, self.is_in_main_unit) > (old.strength, old.is_in_main_unit)
    }
}

#[derive(Default)]
pub(crate) struct Linker {
    /// The number of the unit that is being read.
    pub(crate) unit: usize,
    /// The file of the main unit, once that is being read.
    pub(crate) main_file: Option<FileId>,
    pub(crate) may_be_foreign: bool,
    /// How many units that may be foreign have a `main`.
    pub(crate) foreign_mains: usize,
    /// The variables with linkage that this unit has declared.
    pub(crate) globals: FxHashMap<Name, usize>,
    /// The function or variable whose definition is being read.
    pub(crate) current: Option<Symbol>,
    /// What each definition names. Other text counts as that of `None`.
    mentions: FxHashMap<Option<Symbol>, Vec<Symbol>>,
    /// The first use of each function with each of its declared types.
    uses: FxHashMap<(FunctionId, CType), (Span, usize)>,
    /// The type with which each body is defined.
    pub(crate) defined_types: FxHashMap<FunctionId, CType>,
    /// Those of the function at which runs start, if it is not `main`.
    pub(crate) entry_parameters: Vec<EntryParameter>,
}

impl Linker {
    #[inline]
    pub(crate) fn mention(&mut self, symbol: Symbol) {
        if self.unit > 0 || self.main_file.is_none() {
            self.mentions.entry(self.current).or_default().push(symbol);
        }
    }
}

/// Whether two units may declare one variable with these types.
fn can_link(types: &Types, a: CType, b: CType) -> bool {
    if let (Some((a, m)), Some((b, n))) = (types.array(a), types.array(b)) {
        return (m == n || m == Length::Unknown || n == Length::Unknown) && can_link(types, a, b);
    }
    let size = |ty| types.layout(ty).map(|layout| layout.size);
    match (types.shape(a), types.shape(b)) {
        (Some(x), Some(y)) => x == y && size(a) == size(b),
        _ => types.is_record(a) && types.is_record(b),
    }
}

/// Whether a value that is passed as one of the types arrives as the other.
fn can_pass(types: &Types, a: CType, b: CType) -> bool {
    let is_alike = |(a, b): (Type, Type)| a.can_access(b);
    match types.scalar(a).zip(types.scalar(b)) {
        Some(cells) => is_alike(cells),
        None => a.is(b) || can_link(types, a, b),
    }
}

impl<'a> Lowerer<'a> {
    pub(crate) fn start_unit(&mut self, file: FileId, settings: Settings<'a>) {
        self.preprocessor.start_unit(file, settings);
        self.scopes.close_unit();
        self.functions.in_unit.clear();
        self.realigned.clear();
        self.linker.globals.clear();
        self.linker.unit += 1;
    }

    pub(crate) fn definer(&self, name: Token, strength: Strength) -> Definer {
        let is_in_main_unit = self.linker.main_file.is_some();
        Definer { unit: self.linker.unit, strength, span: name.span, is_in_main_unit }
    }

    fn conflict(&self, span: Span, message: String, other: Span) -> Diagnostic {
        let error = Diagnostic::error(span, message);
        match Location::of(other, self.preprocessor.sources()) {
            Some(place) => error.with_help(format!("the other one is at {place}")),
            None => error,
        }
    }

    pub(crate) fn defined_twice<T>(&self, name: Token, other: Definer) -> Result<T> {
        if other.unit == self.linker.unit {
            return self.redefined(name);
        }
        let message = format!("`{}` is defined in two files", self.text(name.name));
        Err(self.conflict(name.span, message, other.span))
    }

    /// At the end of a unit, when its types are complete: holds them against those of the others.
    pub(crate) fn link_globals(&mut self) -> Result {
        let mut indices = Vec::from_iter(self.linker.globals.values().copied());
        indices.sort_unstable();
        for index in indices {
            let (global, unit) = (&self.globals[index], Some(self.linker.unit));
            let is_touched = global.touched_in == unit;
            let Some(known) = global.linked_type else {
                self.globals[index].linked_type = is_touched.then_some(global.ty);
                continue;
            };
            if is_touched && !can_link(&self.types, known, global.ty) {
                let (name, here) = (self.text(global.name.name), global.name.span);
                let message = format!("`{name}` has another type in another file");
                return Err(self.conflict(here, message, global.linked_at));
            }
            let says_more = match global.definer {
                Some(definer) => Some(definer.unit) == unit,
                None => is_touched && self.types.shape(known).is_none(),
            };
            let ty = if says_more { global.ty } else { known };
            (self.globals[index].ty, self.globals[index].linked_type) = (ty, Some(ty));
        }
        for &index in self.linker.globals.values() {
            let global = &mut self.globals[index];
            if global.touched_in == Some(self.linker.unit) {
                global.linked_at = global.name.span;
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn note_use(&mut self, id: FunctionId, ty: CType, span: Span) {
        self.linker.mention(Symbol::Function(id));
        self.linker.uses.entry((id, ty)).or_insert((span, self.linker.unit));
    }

    /// Refuses a function that is used with a prototype which another unit's definition belies.
    pub(crate) fn check_uses(&self) -> Result {
        let mut uses = Vec::from_iter(&self.linker.uses);
        uses.sort_unstable_by_key(|it| it.1);
        for (&(id, ty), &(span, unit)) in uses {
            let function = &self.functions.all[id];
            let defined =
                self.linker.defined_types.get(&id).and_then(|&it| self.types.signature(it));
            let (Some(definer), Some(defined), Some(used)) =
                (function.definer.filter(|it| it.unit != unit), defined, self.types.signature(ty))
            else {
                continue;
            };
            let has_prototypes =
                [&defined, &used].iter().all(|it| !it.open || !it.parameters.is_empty());
            let mut pairs = defined.parameters.iter().zip(&used.parameters);
            let parameters_agree = (defined.open, defined.parameters.len())
                == (used.open, used.parameters.len())
                && pairs.all(|(&a, &b)| can_pass(&self.types, a, b));
            let results_agree = used.result.is(CType::VOID)
                && !self.types.is_record(defined.result)
                || can_pass(&self.types, defined.result, used.result);
            if !results_agree || (has_prototypes && !parameters_agree) {
                let message = format!("`{}` is defined with another type", function.name);
                return Err(self.conflict(span, message, definer.span));
            }
        }
        Ok(())
    }
}
