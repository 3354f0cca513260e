//! The properties of a rule system.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use wherefore_ltl::Formula;
use wherefore_program::interpret::Fault;
use wherefore_system::Entry;

use crate::RuleSystem;
use crate::code::{End, Node, Op, Part};

#[derive(Clone, Debug)]
pub struct Property {
    /// Its id and description, without an answer.
    pub entry: Entry,
    pub requirement: Requirement,
}

#[derive(Clone, Debug)]
pub enum Requirement {
    /// No run ends in the error or fault that has the property's id.
    Unreachable,
    Formula(Formula),
}

impl RuleSystem {
    /// One property for each error label, and for each fault that some operation could raise.
    pub fn error_properties(&self) -> Vec<Property> {
        let mut errors = BTreeMap::new();
        for (error, site) in self.program.errors.iter() {
            let id = self.error_id(error);
            let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
            let order = (stem.to_owned(), id[stem.len()..].parse::<u64>().ok(), id.clone());
            errors
                .entry(order)
                .or_insert_with(|| Entry { location: self.location(site.span), ..Entry::new(id) });
        }
        let faults = [Fault::Bounds, Fault::Division, Fault::Shift]
            .into_iter()
            .filter(|&fault| self.may_raise(fault))
            .chain(self.trapping.as_ref().map(|_| Fault::Overflow));
        let faults = faults.map(|fault| Entry {
            description: Some(format!("no {fault}")),
            ..Entry::new(fault.property_id())
        });
        errors
            .into_values()
            .chain(faults)
            .map(|entry| Property { entry, requirement: Requirement::Unreachable })
            .collect()
    }

    /// Once a graph is closed: whether the property is an assertion that no run evaluates, if the
    /// steps that were taken tell.
    pub(crate) fn is_never_tested(&self, id: &str, is_abstract: bool) -> Option<bool> {
        let sites = self.guarded_assertions.get(id);
        let Some(sites) = sites.filter(|it| !it.iter().any(|it| self.start.tested.contains(it)))
        else {
            return Some(false);
        };
        let [by_run, by_box] = [0, 1].map(|kind| {
            sites.iter().any(|it| self.code.reached[it.index()][kind].load(Ordering::Relaxed))
        });
        match by_run {
            // Steps are taken before the assumptions cut them.
            true => self.assumptions.is_empty().then_some(false),
            false => (!(is_abstract && by_box)).then_some(true),
        }
    }

    pub(crate) fn may_raise(&self, fault: Fault) -> bool {
        let code = &self.code;
        let goes_through_pointer = || {
            code.ops.iter().any(|op| matches!(op, Op::Store { .. }))
                || code
                    .prints
                    .iter()
                    .flatten()
                    .any(|part| matches!(part, Part::String(_) | Part::Logged(_)))
        };
        (0..code.terms.len() as u32).any(|id| code.fault_at(Node::Term(id)) == Some(fault))
            || code.ops.iter().any(|op| matches!(op, Op::Stop(End::Fault(it, _)) if *it == fault))
            || (fault == Fault::Bounds && goes_through_pointer())
    }
}
