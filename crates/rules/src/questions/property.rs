//! The properties of a rule system.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_ltl::Formula;
use wherefore_program::interpret::Fault;
use wherefore_system::{Finding, Warning};

use crate::RuleSystem;
use crate::code::{End, Node, Op, Part};

const OUTSIDE_STEPS: &str = "no step leads to this statement, and a rule system's input never ends; \
                             to check code after the main loop, use --as program";

#[derive(Clone, Debug)]
pub struct Property {
    /// Its id and description, without an answer.
    pub finding: Finding,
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
            errors.entry(order).or_insert_with(|| Finding {
                location: self.location(site.span),
                ..Finding::new(id)
            });
        }
        let stops = self.code.ops.iter().filter_map(|op| {
            if let Op::Stop(End::Error(error)) = *op { Some(error) } else { None }
        });
        let in_steps: BTreeSet<String> = stops.map(|error| self.error_id(error)).collect();
        for finding in errors.values_mut().filter(|finding| !in_steps.contains(&finding.id)) {
            finding.warnings.push(Warning::new(OUTSIDE_STEPS));
        }
        let faults = [Fault::Bounds, Fault::Division, Fault::Shift]
            .into_iter()
            .filter(|&fault| self.may_raise(fault));
        let faults = faults.map(|fault| Finding {
            description: Some(format!("no {fault}")),
            ..Finding::new(fault.property_id())
        });
        errors
            .into_values()
            .chain(faults)
            .map(|finding| Property { finding, requirement: Requirement::Unreachable })
            .collect()
    }

    fn may_raise(&self, fault: Fault) -> bool {
        let code = &self.code;
        let goes_through_pointer = || {
            code.ops.iter().any(|op| matches!(op, Op::Store { .. }))
                || code.prints.iter().flatten().any(|part| matches!(part, Part::String(_)))
        };
        (0..code.terms.len() as u32).any(|id| code.fault_at(Node::Term(id)) == Some(fault))
            || code.ops.iter().any(|op| matches!(op, Op::Stop(End::Fault(it, _)) if *it == fault))
            || (fault == Fault::Bounds && goes_through_pointer())
    }
}
