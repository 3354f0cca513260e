//! Which rules compete, so that it matters which of them stands first.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Code, End, Guard, GuardId, Op, Pc, RuleId, Slot};
use crate::RuleSystem;

/// What a rule does first when it fires.
pub(crate) enum Inside<'a> {
    Acts,
    /// A call, whose result a further test needs.
    Hidden,
    /// A branch that only leads to further tests, as a `case` often does, does not act by itself.
    Tests {
        rules: &'a [RuleId],
        acts_otherwise: bool,
    },
}

impl RuleSystem {
    pub(crate) fn inside(&self, id: RuleId) -> Inside<'_> {
        let (code, rule) = (&self.code, self.code.rules[id as usize]);
        let body = rule.then..rule.otherwise;
        let prepares = |pc: &Pc| match code.ops[*pc as usize] {
            Op::Assign { slot, .. } => !self.state.is_live(slot),
            op => matches!(op, Op::Call(_) | Op::Forget { .. }),
        };
        let first = body.clone().find(|pc| !prepares(pc));
        let Some(Op::Test(inner)) = first.map(|pc| code.ops[pc as usize]) else {
            return Inside::Acts;
        };
        if first != Some(rule.then) {
            return Inside::Hidden;
        }
        let chain = &code.chains[code.rules[inner as usize].chain as usize];
        let rules = code.chain_from(inner);
        let rules = &rules[..rules.partition_point(|&it| code.rules[it as usize].at < body.end)];
        let is_flag = |pc: &Pc| matches!(code.ops[*pc as usize], Op::Assign { .. }) && prepares(pc);
        let next = (chain.exit..body.end).find(|pc| !is_flag(pc)).map(|pc| code.ops[pc as usize]);
        let does_nothing =
            matches!(next, None | Some(Op::Return | Op::Turn | Op::Test(_) | Op::Jump(_)));
        Inside::Tests { rules, acts_otherwise: chain.exit > rule.then && !does_nothing }
    }

    /// The rules that may be the one to act once this one has fired.
    pub(crate) fn actors(&self, id: RuleId) -> Vec<RuleId> {
        match self.inside(id) {
            Inside::Acts => vec![id],
            Inside::Hidden => Vec::new(),
            Inside::Tests { rules, acts_otherwise } => {
                let nested = rules.iter().flat_map(|&it| self.actors(it));
                nested.chain(acts_otherwise.then_some(id)).collect()
            }
        }
    }

    /// The row of a table that a branch stands for.
    pub(crate) fn row_of(&self, id: RuleId) -> Option<usize> {
        self.reactor.tables.tests.get(&self.code.origins[id as usize]?).copied()
    }

    /// Whether their conditions plainly exclude each other.
    pub(crate) fn are_disjoint(&self, first: RuleId, second: RuleId) -> bool {
        let [a, b] = [first, second].map(|id| {
            let (code, guard) = (&self.code, self.code.rules[id as usize].guard);
            match code.guards[guard as usize] {
                // The last alternative of a row says when it matches.
                Guard::Junction { all: false, first, count } if self.row_of(id).is_some() => {
                    code.demands(code.members(first, count)[count as usize - 1])
                }
                _ => code.demands(guard),
            }
        });
        let excludes = |&(slot, lo, hi, inside): &Demand, other: &Demand| {
            let is_apart = other.2 < lo || hi < other.1;
            slot == other.0
                && other.3
                && if inside { is_apart } else { lo <= other.1 && other.2 <= hi }
        };
        a.iter().any(|a| b.iter().any(|b| excludes(a, b) || excludes(b, a)))
    }
}

/// As in [`Guard::Within`].
type Demand = (Slot, i64, i64, bool);

impl Code {
    /// This rule, and those that are tried while it and they fail.
    pub(crate) fn chain_from(&self, id: RuleId) -> &[RuleId] {
        let members = self.chains[self.rules[id as usize].chain as usize].members();
        &members[members.partition_point(|&it| it < id)..]
    }

    fn demands(&self, guard: GuardId) -> Vec<Demand> {
        match self.guards[guard as usize] {
            Guard::Within { slot, lo, hi, inside } => vec![(slot, lo, hi, inside)],
            Guard::Junction { all: true, first, count } => {
                self.members(first, count).iter().flat_map(|&it| self.demands(it)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Where control always goes on after the rule has acted, unless it fails.
    fn sequel(&self, id: RuleId) -> Option<Pc> {
        let rule = self.rules[id as usize];
        let (body, mut last) = (rule.then..rule.otherwise, rule.then);
        for pc in body.clone() {
            let next = match self.ops[pc as usize] {
                Op::Jump(target) => [target; 2],
                Op::Test(it) => [self.rules[it as usize].then, self.rules[it as usize].otherwise],
                Op::Return | Op::Stop(End::Finished) => return None,
                Op::Stop(_) => continue,
                _ => [pc + 1; 2],
            };
            for target in
                next.map(|it| self.landing(it)).into_iter().filter(|it| !body.contains(it))
            {
                last = last.max(Some(target).filter(|&it| it > rule.at)?);
            }
        }
        Some(last)
    }
}

/// What is written: a slot, or through a pointer the cell at an offset, if that is fixed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Slot(Slot),
    Pointee(Option<i64>),
}

pub(crate) struct Rivals<'a> {
    system: &'a RuleSystem,
    /// By the first operation of a procedure.
    of_calls: FxHashMap<Pc, BTreeSet<Target>>,
    of_rules: FxHashMap<RuleId, (Option<Pc>, BTreeSet<Target>)>,
}

impl<'a> Rivals<'a> {
    pub(crate) fn new(system: &'a RuleSystem) -> Self {
        let mut this = Self { system, of_calls: Default::default(), of_rules: Default::default() };
        for routine in &system.code.routines {
            let writes = this.writes(routine.clone(), None);
            this.of_calls.insert(routine.start, writes);
        }
        this
    }

    /// `second` is a later rule of the first one's chain, or stands inside one. If its test is made
    /// even after the first has acted, it is a further stage, unless it is an `if` and both write
    /// the same variable.
    pub(crate) fn compete(&mut self, first: RuleId, second: RuleId) -> bool {
        let (system, code) = (self.system, &self.system.code);
        if code.rules[first as usize].is_case
            || system.row_of(first).is_some() != system.row_of(second).is_some()
        {
            return false;
        }
        for id in [first, second] {
            if !self.of_rules.contains_key(&id) {
                let rule = code.rules[id as usize];
                let writes = self.writes(rule.then..rule.otherwise, Some(id));
                self.of_rules.insert(id, (code.sequel(id), writes));
            }
        }
        let ((sequel, own), (_, other)) = (&self.of_rules[&first], &self.of_rules[&second]);
        let is_tested_anyway = sequel.is_some_and(|pc| match code.ops[pc as usize] {
            Op::Test(next) => code.chain_from(first).binary_search(&next).is_ok() && next <= second,
            _ => false,
        });
        let chain = code.chain_from(first);
        let later = chain[chain.partition_point(|&it| it <= second).max(1) - 1];
        !is_tested_anyway || !(code.rules[later as usize].is_case || own.is_disjoint(other))
    }

    /// The locals count only of the procedure that has this rule.
    fn writes(&self, ops: std::ops::Range<Pc>, rule: Option<RuleId>) -> BTreeSet<Target> {
        let RuleSystem { code, start, program, .. } = self.system;
        let procedure = rule.and_then(|it| code.origins[it as usize]).map(|it| it.0);
        let counts = |&slot: &Slot| {
            let cell = code.layout.cells[slot as usize];
            let variable = cell.address.and_then(|it| start.variable_of(program, it.object));
            let owner = variable.and_then(|it| program.variables[it].owner);
            !cell.is_temporary && (cell.persists || owner == procedure)
        };
        let mut found = BTreeSet::new();
        for pc in ops {
            match code.ops[pc as usize] {
                Op::Assign { slot, .. } if counts(&slot) => _ = found.insert(Target::Slot(slot)),
                Op::Store { place, .. } => match code.slots_of(place) {
                    Some(slots) => found.extend(slots.filter(counts).map(Target::Slot)),
                    None => _ = found.insert(Target::Pointee(code.constant(place.offset))),
                },
                Op::Call(callee) => found.extend(self.of_calls.get(&callee).into_iter().flatten()),
                _ => {}
            }
        }
        found
    }
}
