//! What a run may come to, and how that is put into words.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use wherefore_source::Span;
use wherefore_system::Location;

use crate::RuleSystem;
use crate::code::{End, Guard, Op, Pc, Rivals, RuleId};
use crate::step::{Label, Mark};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    Dead,
    Overlaps,
    Stuck,
    Termination,
}

impl Question {
    pub(super) const ALL: [Self; 4] = [Self::Dead, Self::Overlaps, Self::Stuck, Self::Termination];

    /// Its id, and what it requires.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Dead => ("dead-rules", "every rule can fire"),
            Self::Overlaps => ("overlaps", "no two rules are enabled together"),
            Self::Stuck => ("stuck-states", "every reachable state accepts some input"),
            Self::Termination => ("termination", "every step ends"),
        }
    }
}

/// Rules go by their place, since inlining copies them. One macro may spell several rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) span: Span,
    pub(super) row: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Fires(Place),
    Overlap(Place, Place),
    /// After a step whose last rule is here.
    Stuck(Option<Place>),
    Diverges(Place),
}

impl Event {
    pub(super) fn question(self) -> Question {
        match self {
            Self::Fires(_) => Question::Dead,
            Self::Overlap(..) => Question::Overlaps,
            Self::Stuck(_) => Question::Stuck,
            Self::Diverges(_) => Question::Termination,
        }
    }

    /// The start of the id of its finding, the places, and the description. That a rule fires is
    /// a finding if it never does.
    pub(super) fn words(self, rules: &Rules) -> (&'static str, Vec<Place>, String) {
        let at = |place: Place| rules.at(place);
        match self {
            Self::Fires(place) => {
                ("dead", vec![place], format!("{} can never fire", rules.name(place)))
            }
            Self::Overlap(first, second) => {
                let both = match first.row {
                    Some(_) => format!("{} and {}", rules.name(first), rules.name(second)),
                    None => format!("the rules at {} and {}", at(first), at(second)),
                };
                let text = format!("{both} are enabled together; the first wins by its place");
                ("overlap", vec![first, second], text)
            }
            Self::Stuck(rule) => {
                let after = rule.map_or(String::new(), |it| format!(" after {}", rules.name(it)));
                ("stuck", Vec::from_iter(rule), format!("no input has any effect{after}"))
            }
            Self::Diverges(place) => {
                ("diverges", vec![place], format!("the loop at {} may never end", at(place)))
            }
        }
    }
}

pub(super) struct Rules<'a> {
    pub(super) system: &'a RuleSystem,
    /// For each branch of the code, its place if it counts as a rule.
    pub(super) places: Vec<Option<Place>>,
    rivals: Mutex<Rivals<'a>>,
}

impl<'a> Rules<'a> {
    pub(super) fn new(system: &'a RuleSystem) -> Self {
        let places = (0..system.code.rules.len() as RuleId).map(|rule| place_of(system, rule));
        Self { system, places: places.collect(), rivals: Rivals::new(system).into() }
    }

    /// The file, as seen from the main one's directory, and the line.
    fn at(&self, place: Place) -> String {
        let Some(Location { file, line }) = self.system.location(place.span) else {
            return self.system.place(place.span);
        };
        let main = self.system.main_file.map(|it| &self.system.sources.file(it).path);
        let near = main.and_then(|it| Path::new(&file).strip_prefix(it.parent()?).ok());
        format!("{}:{line}", near.unwrap_or(file.as_ref()).display())
    }

    /// In the main file, the line is enough.
    pub(super) fn id_of(&self, place: Place) -> String {
        let RuleSystem { main_file, sources, .. } = self.system;
        match self.system.location(place.span) {
            Some(_) if main_file.is_some_and(|it| sources.id_at(place.span) != Some(it)) => {
                self.at(place)
            }
            at => at.map_or(0, |at| at.line).to_string(),
        }
    }

    pub(super) fn name(&self, place: Place) -> String {
        let at = self.at(place);
        match place.row {
            Some(row) => format!("the row `{}` at {at}", self.system.reactor.tables.rows[row].name),
            None => format!("the rule at {at}"),
        }
    }

    pub(super) fn overlap(&self, first: RuleId, second: RuleId) -> Option<Event> {
        let event = Event::Overlap(self.places[first as usize]?, self.places[second as usize]?);
        let rivals = &mut self.rivals.lock().unwrap_or_else(PoisonError::into_inner);
        rivals.compete(first, second).then_some(event)
    }

    pub(super) fn events(&self, label: &Label) -> Vec<Event> {
        let marks = label.marks.iter().filter_map(|&mark| match mark {
            Mark::Fired(rule) => self.places[rule as usize].map(Event::Fires),
            Mark::Overlap(first, second) => self.overlap(first, second),
        });
        let endless = match label.end {
            End::Diverges(pc) => Some(self.system.code.spans[pc as usize]),
            _ => None,
        };
        marks.chain(endless.map(|span| Event::Diverges(Place { span, row: None }))).collect()
    }

    /// That no input has any effect after this step.
    pub(super) fn stuck_after(&self, label: Option<&Label>) -> Event {
        let row = label.into_iter().flat_map(|it| &it.marks).find_map(|&mark| match mark {
            Mark::Fired(rule) => self.places[rule as usize].filter(|it| it.row.is_some()),
            Mark::Overlap(..) => None,
        });
        Event::Stuck(row.or_else(|| self.places[self.system.main_rule(label?)? as usize]))
    }
}

/// A branch that only leads to an error, a rejection or the exit guards the rules; it is not one.
fn place_of(system: &RuleSystem, id: RuleId) -> Option<Place> {
    let (code, rule) = (&system.code, system.code.rules[id as usize]);
    let span = code.spans[rule.at as usize];
    if let Some(row) = system.row_of(id) {
        return system.reactor.tables.rows[row].is_rule.then_some(Place { span, row: Some(row) });
    }
    let aborts = |start: Pc| {
        let run = std::iter::successors(Some(start), |&pc| match code.ops[pc as usize] {
            Op::Assign { .. } | Op::Store { .. } | Op::Forget { .. } | Op::Print(_) => {
                Some(code.landing(pc + 1))
            }
            _ => None,
        });
        run.last().is_some_and(|pc| matches!(code.ops[pc as usize], Op::Stop(_) | Op::Reject))
    };
    let is_assumption =
        matches!(code.ops[rule.otherwise as usize], Op::Stop(End::Rejected | End::Error(_)));
    let is_fixed = matches!(code.guards[rule.guard as usize], Guard::Const(true));
    (rule.is_written && !aborts(rule.then) && !is_assumption && !is_fixed && !span.is_none())
        .then_some(Place { span, row: None })
}
