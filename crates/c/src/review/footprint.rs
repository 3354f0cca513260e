//! Which cells an effect may read and write, with all that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{Action, Effect, Expr, ExprId, ProcId, Procedure, Site, Type, VarId};

use super::Reviewer;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Read,
    Write,
    /// A write of any value. The order of two does not matter.
    Havoc,
}

/// An access to some cells of a site. What is `None` may be anything.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    mode: Mode,
    ty: Option<Type>,
    /// The index of the member's name.
    member: Option<usize>,
    offset: Option<i64>,
}

impl Access {
    fn whole(mode: Mode) -> Self {
        Self { mode, ty: None, member: None, offset: None }
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.mode != other.mode || self.mode == Mode::Write)
            && self.ty.zip(other.ty).is_none_or(|(a, b)| a.can_access(b))
            && self.member.zip(other.member).is_none_or(|(a, b)| a == b)
            && self.offset.zip(other.offset).is_none_or(|(a, b)| a == b)
    }
}

#[derive(Default)]
pub(super) struct Footprint {
    accesses: BTreeMap<Site, BTreeSet<Access>>,
    prints: bool,
    /// Whether it meets an interrupt handler, which may run between it and another.
    races: bool,
    pub(super) fails: bool,
    pub(super) exits: bool,
}

impl Footprint {
    pub(super) fn add(&mut self, other: &Self) {
        for (site, accesses) in &other.accesses {
            self.accesses.entry(*site).or_default().extend(accesses);
        }
        self.prints |= other.prints;
        self.races |= other.races;
        self.fails |= other.fails;
        self.exits |= other.exits;
    }

    /// Whether the order of the two can change a value. It is quickest if this one is the smaller.
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        (self.prints && other.prints)
            || (self.races && other.races)
            || self.accesses.iter().any(|(site, ours)| {
                let mut theirs = other.accesses.get(site).into_iter().flatten();
                theirs.any(|&theirs| ours.iter().any(|ours| ours.conflicts_with(theirs)))
            })
    }
}

#[derive(Default)]
pub(super) struct Cache {
    effects: FxHashMap<Effect, Rc<Footprint>>,
    /// What each procedure does by itself, and those that it calls.
    bodies: FxHashMap<ProcId, Rc<(Footprint, Vec<ProcId>)>>,
}

impl Reviewer<'_> {
    pub(super) fn footprint(&mut self, effect: Effect) -> Rc<Footprint> {
        if let Some(known) = self.footprints.effects.get(&effect) {
            return known.clone();
        }
        let mut footprint = Footprint::default();
        match effect {
            Effect::Call(callee) => footprint = self.call(callee),
            _ => self.trace(effect, &FxHashSet::default(), &mut footprint),
        }
        self.footprints.effects.entry(effect).or_insert(Rc::new(footprint)).clone()
    }

    fn call(&mut self, callee: ProcId) -> Footprint {
        let (mut all, mut called, mut open) =
            (Footprint::default(), FxHashSet::default(), vec![callee]);
        while let Some(id) = open.pop() {
            let body = self.body(id);
            all.add(&body.0);
            open.extend(body.1.iter().filter(|&&it| called.insert(it)));
        }
        // The locals of the call are its own, unless recursion has made older ones of their name.
        let is_recursive = !called.insert(callee);
        all.accesses.retain(|site, _| {
            let Site::Variable(id) = *site else { return true };
            let variable = &self.lowerer.program.variables[id];
            variable.owner.is_none_or(|owner| {
                !called.contains(&owner) || (is_recursive && variable.address_taken)
            })
        });
        all
    }

    fn body(&mut self, id: ProcId) -> Rc<(Footprint, Vec<ProcId>)> {
        if let Some(known) = self.footprints.bodies.get(&id) {
            return known.clone();
        }
        let procedure = &self.lowerer.program.procedures[id];
        let (mut own, mut callees, fresh) =
            (Footprint::default(), Vec::new(), self.fresh_pointers(procedure));
        let mut visit = |effect| match effect {
            Effect::Call(callee) => callees.push(callee),
            _ => self.trace(effect, &fresh, &mut own),
        };
        procedure.actions().for_each(|action| action.for_each_effect(&mut visit));
        procedure
            .blocks
            .values()
            .iter()
            .filter_map(|block| block.terminator.effect())
            .for_each(visit);
        self.footprints.bodies.entry(id).or_insert(Rc::new((own, callees))).clone()
    }

    /// The locals that point only to what the same call has allocated, which no other operand sees.
    fn fresh_pointers(&self, procedure: &Procedure) -> FxHashSet<VarId> {
        let exprs = &self.lowerer.program.exprs;
        let variable = |id: ExprId| if let Expr::Var(it) = exprs[id] { Some(it) } else { None };
        let is_candidate = |id: &VarId| {
            self.lowerer.is_private(*id)
                && self.lowerer.program.variables[*id].scalar_type() == Some(Type::Pointer)
        };
        let mut fresh: FxHashSet<_> =
            procedure.locals.iter().copied().filter(is_candidate).collect();
        let mut has_shrunk = !fresh.is_empty();
        while std::mem::take(&mut has_shrunk) {
            for action in procedure.actions() {
                let stale = match *action {
                    Action::Assign { target, value } => {
                        let is_fresh = variable(value).is_some_and(|it| fresh.contains(&it));
                        variable(target).filter(|_| !is_fresh && exprs.as_constant(value).is_none())
                    }
                    Action::Call { result, .. } => result,
                    _ => None,
                };
                has_shrunk |= stale.is_some_and(|it| fresh.remove(&it));
            }
        }
        fresh
    }

    fn trace(&self, effect: Effect, fresh: &FxHashSet<VarId>, into: &mut Footprint) {
        let exprs = &self.lowerer.program.exprs;
        into.races |= self.handled.meets(effect, &self.lowerer.program, &self.pointers);
        let mut touch_all = |sites: BTreeSet<Site>, mode| {
            for site in sites {
                into.accesses.entry(site).or_default().insert(Access::whole(mode));
            }
        };
        match effect {
            Effect::Read(value) => {
                into.fails |= self.lowerer.may_fault(value);
                exprs.walk(value, &mut |id, expr| {
                    if matches!(expr, Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_)) {
                        self.touch(id, Mode::Read, fresh, into);
                    }
                });
            }
            Effect::Write(place) | Effect::Havoc(place) => {
                exprs[place]
                    .operands()
                    .for_each(|part| self.trace(Effect::Read(part), fresh, into));
                into.fails |= self.lowerer.may_fault(place);
                let mode = if effect == Effect::Write(place) { Mode::Write } else { Mode::Havoc };
                self.touch(place, mode, fresh, into);
            }
            Effect::Result(id) if self.lowerer.program.variables[id].is_temporary() => {}
            Effect::Result(id) => touch_all([Site::Variable(id)].into(), Mode::Write),
            Effect::Clobber(pointer) => touch_all(self.reached(pointer), Mode::Havoc),
            Effect::Free(pointer) => touch_all(self.pointers.targets(pointer), Mode::Write),
            Effect::Output => into.prints |= self.lowerer.options.observes_output,
            Effect::Fail => into.fails = true,
            Effect::Exit | Effect::Jump => into.exits = true,
            Effect::Call(_) => {}
        }
    }

    fn touch(&self, place: ExprId, mode: Mode, fresh: &FxHashSet<VarId>, into: &mut Footprint) {
        let program = &self.lowerer.program;
        // A struct as a whole is opaque.
        let ty = Some(program.exprs.ty(place)).filter(|&ty| ty != Type::Opaque);
        let offset = match program.exprs[place] {
            Expr::Cell(_, offset) => ty.and(program.exprs.as_constant(offset)),
            Expr::Deref(mut pointer) => {
                while let Expr::Offset(base, _) | Expr::Pointer(_, base, _) = program.exprs[pointer]
                {
                    pointer = base;
                }
                if matches!(program.exprs[pointer], Expr::Var(it) if fresh.contains(&it)) {
                    return;
                }
                None
            }
            _ => None,
        };
        let member = self.lowerer.members.get(&place).map(|name| name.index());
        for site in self.pointers.places(place) {
            // Each operand has temporaries of its own.
            if !matches!(site, Site::Variable(id) if program.variables[id].is_temporary() && self.lowerer.is_private(id))
            {
                let access = match self.pointers.is_bytes(site) {
                    true => Access { member, ..Access::whole(mode) },
                    false => Access { mode, ty, member, offset },
                };
                into.accesses.entry(site).or_default().insert(access);
            }
        }
    }
}
