//! What each pointer may point to, regardless of the order of statements (Andersen's analysis).

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Action, Expr, ExprId, Initial, ProcId, Program, Terminator, Type, VarId};

/// Where objects come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    Variable(VarId),
    /// The allocations in a procedure, by their count and target expressions.
    Heap(ProcId, ExprId, ExprId),
    Result(ProcId),
}

pub struct Pointers<'a> {
    program: &'a Program,
    /// The sites that the pointers stored in each site's objects may lead to.
    held: FxHashMap<Site, BTreeSet<Site>>,
    changed: bool,
}

impl<'a> Pointers<'a> {
    pub fn new(program: &'a Program, used: &[ProcId]) -> Self {
        let mut this = Self { program, held: FxHashMap::default(), changed: true };
        for (id, variable) in program.variables.iter() {
            if let Initial::Cells(cells) = &variable.initial {
                cells.iter().for_each(|cell| this.copy(Site::Variable(id), cell.1));
            }
        }
        this.changed = true;
        while std::mem::take(&mut this.changed) {
            for &id in used {
                program.procedures[id].actions().for_each(|action| this.apply(id, action));
                for block in program.procedures[id].blocks.values() {
                    if let Terminator::Return(Some(value)) = block.terminator {
                        this.copy(Site::Result(id), value);
                    }
                }
            }
        }
        this
    }

    fn apply(&mut self, procedure: ProcId, action: &Action) {
        match *action {
            Action::Assign { target, value } if self.program.exprs.ty(value) == Type::Pointer => {
                self.places(target).into_iter().for_each(|holder| self.copy(holder, value));
            }
            Action::Allocate { target, count, .. } => {
                let site = BTreeSet::from([Site::Heap(procedure, count, target)]);
                self.places(target).into_iter().for_each(|holder| self.add(holder, site.clone()));
            }
            Action::Call { callee, ref arguments, result } => {
                for (&parameter, &argument) in
                    self.program.procedures[callee].parameters.iter().zip(arguments)
                {
                    self.copy(Site::Variable(parameter), argument);
                }
                if let Some(result) = result {
                    self.add(Site::Variable(result), self.held_by([Site::Result(callee)]));
                }
            }
            _ => {}
        }
    }

    fn copy(&mut self, holder: Site, value: ExprId) {
        if self.program.exprs.ty(value) == Type::Pointer {
            self.add(holder, self.targets(value));
        }
    }

    fn add(&mut self, holder: Site, targets: BTreeSet<Site>) {
        let held = self.held.entry(holder).or_default();
        targets.into_iter().for_each(|target| self.changed |= held.insert(target));
    }

    pub fn held_by(&self, holders: impl IntoIterator<Item = Site>) -> BTreeSet<Site> {
        holders.into_iter().filter_map(|holder| self.held.get(&holder)).flatten().copied().collect()
    }

    pub fn holders_of(&self, site: Site) -> BTreeSet<Site> {
        self.held.iter().filter(|entry| entry.1.contains(&site)).map(|entry| *entry.0).collect()
    }

    /// The sites in whose objects a place may lie.
    pub fn places(&self, place: ExprId) -> BTreeSet<Site> {
        match self.program.exprs[place] {
            Expr::Var(variable) | Expr::Cell(variable, _) => [Site::Variable(variable)].into(),
            Expr::Deref(pointer) => self.targets(pointer),
            _ => BTreeSet::new(),
        }
    }

    pub fn targets(&self, pointer: ExprId) -> BTreeSet<Site> {
        match self.program.exprs[pointer] {
            Expr::Address(variable) => [Site::Variable(variable)].into(),
            Expr::Offset(base, _) => self.targets(base),
            Expr::Select { then, otherwise, .. } => &self.targets(then) | &self.targets(otherwise),
            _ => self.held_by(self.places(pointer)),
        }
    }
}
