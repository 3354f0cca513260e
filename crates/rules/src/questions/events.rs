//! Names the steps of a graph, so that causes can be told in terms of rules and inputs.

use std::collections::BTreeMap;

use wherefore_source::Span;
use wherefore_system::{Event, SILENT};

use crate::RuleSystem;
use crate::code::{End, RuleId};
use crate::graph::Graph;
use crate::range::Range;
use crate::step::{Input, Label};

/// Tells by its text whether an input is a fault. A step's event then always names it.
pub(super) type IsFault<'a> = &'a dyn Fn(&str) -> bool;

/// Steps that are alike for a hazard.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    rule: Option<RuleId>,
    /// The sites and values of the inputs that have a name of their own, or that formulas name.
    named: Vec<(u32, i64)>,
    /// The sites and ranges of the inputs that are faults.
    faults: Vec<(u32, Range)>,
    conditions: [u128; 3],
}

impl Kind {
    fn of(
        system: &RuleSystem,
        label: &Label,
        is_fine: bool,
        is_fault: Option<IsFault>,
    ) -> Option<Self> {
        let is_alone = |input: &Input| {
            !system.state.has_several_inputs && system.names.channel(input.site).is_none()
        };
        let shown = label.inputs.iter().filter(|input| system.is_shown(input));
        let is_fault = |input: &&Input| is_fault.is_some_and(|it| it(&system.input_text(**input)));
        let faults = shown.clone().filter(is_fault).map(|it| (it.site, it.range));
        let named = shown.filter_map(|input| {
            let value = input.range.value()?;
            let aliases = system.names.input_aliases(&system.program, input.site, value);
            let is_atom = system.atoms.letters.iter().any(|atom| aliases.contains(&atom.text));
            ((is_fine && is_atom) || is_alone(input) || system.status(input).is_some())
                .then_some((input.site, value))
        });
        let is_step = !matches!(label.end, End::Rejected | End::Retry);
        is_step.then(|| Self {
            rule: system.main_rule(label),
            named: named.collect(),
            faults: faults.collect(),
            conditions: if is_fine { label.conditions } else { [0; 3] },
        })
    }
}

/// The two events that a step can be.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    /// Its rule, with the inputs that the rule needs.
    pub(super) coarse: u32,
    /// Also with those that make a difference to the hazard's atoms.
    pub(super) fine: u32,
}

/// The events, and each label's.
pub(super) fn events(
    system: &RuleSystem,
    graph: &Graph,
    is_fault: Option<IsFault>,
) -> (Vec<Event>, Vec<Numbers>) {
    let (mut events, mut by_name) = (Vec::new(), BTreeMap::new());
    let [coarse, fine] = [false, true].map(|is_fine| {
        let mut hulls = BTreeMap::<Kind, BTreeMap<u32, Range>>::new();
        for label in &graph.labels {
            let Some(kind) = Kind::of(system, label, is_fine, is_fault) else { continue };
            let hull = hulls.entry(kind).or_default();
            for input in label.inputs.iter().filter(|input| system.is_shown(input)) {
                hull.entry(input.site)
                    .and_modify(|known| *known = known.join(input.range))
                    .or_insert(input.range);
            }
        }
        let mut numbers = BTreeMap::new();
        for (kind, mut hull) in hulls {
            hull.extend(kind.faults.iter().copied());
            let event = event(system, kind.rule, &hull);
            let number = *by_name.entry((kind.rule, event.name.clone())).or_insert_with(|| {
                events.push(event);
                events.len() as u32 - 1
            });
            numbers.insert(kind, number);
        }
        let number = |label| {
            Kind::of(system, label, is_fine, is_fault).map_or(SILENT, |kind| numbers[&kind])
        };
        graph.labels.iter().map(number).collect::<Vec<_>>()
    });
    (events, coarse.into_iter().zip(fine).map(|(coarse, fine)| Numbers { coarse, fine }).collect())
}

fn event(system: &RuleSystem, rule: Option<RuleId>, hull: &BTreeMap<u32, Range>) -> Event {
    let needed = hull
        .iter()
        .filter(|(site, range)| range.is_single() || **range != system.alphabet.hull(**site));
    let inputs: Vec<String> =
        needed.map(|(&site, &range)| system.input_text(Input { site, range })).collect();
    let span = rule
        .map_or(Span::NONE, |rule| system.code.spans[system.code.rules[rule as usize].at as usize]);
    let line = system.location(span).map(|place| format!("@{}", place.line)).unwrap_or_default();
    let what = if inputs.is_empty() { "step".into() } else { inputs.join(",") };
    Event { name: format!("{what}{line}"), actor: String::new(), span }
}
