//! An explanation as a dynamic fault tree, and that tree in the formats of other tools.
//!
//! The tree is the OR of the causes. A safety analysis has a tree of its own, which is `factored`.

mod dot;
pub(crate) mod factored;
mod figures;
mod galileo;
mod identifiers;
mod layers;
mod mef;
mod order;
mod svg;

use wherefore_system::explanation::{Absent, Cause, Explanation};

pub use dot::dot;
pub use galileo::galileo;
pub use mef::mef;
pub(crate) use order::order_diagram;
pub use svg::svg;
pub(crate) use svg::{STYLE, tree_sheets};

use crate::text::plain;
use identifiers::Identifiers;

/// A cause with more steps than this is one undeveloped event.
const MAX_STEPS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Gate {
    And,
    /// Its inputs are complete in their order.
    PriorityAnd,
}

#[derive(Clone, Debug)]
enum Node<'a> {
    /// The cause needs no event.
    Always,
    Basic(Run<'a>),
    Gate(Gate, Vec<Node<'a>>),
    Undeveloped(usize),
}

/// Occurrences of one event that follow each other with nothing ordered in between.
#[derive(Clone, Debug)]
struct Run<'a> {
    name: &'a str,
    /// Counted from 1.
    first: usize,
    count: usize,
    /// The occurrences of its name in the whole cause.
    total: usize,
    /// The runs right before it.
    earlier: Vec<usize>,
}

impl Run<'_> {
    fn label(&self) -> String {
        match (self.first, self.count) {
            _ if self.total == 1 => self.name.to_owned(),
            (first, 1) => format!("{} #{first}", self.name),
            (1, count) => format!("{} ×{count}", self.name),
            (first, count) => format!("{} #{first}-{}", self.name, first + count - 1),
        }
    }
}

/// The runs of a cause, and for each of its events the run that it is in. A run ends where one of
/// the absences starts or ends.
fn runs<'a>(cause: &'a Cause, absent: &[Absent]) -> (Vec<Run<'a>>, Vec<usize>) {
    let (mut before, mut successors) =
        (vec![Vec::new(); cause.events.len()], vec![0; cause.events.len()]);
    for &[first, second] in &cause.order {
        before[second].push(first);
        successors[first] += 1;
    }
    let (mut runs, mut places) = (Vec::<Run>::new(), Vec::<usize>::new());
    for (position, name) in cause.events.iter().enumerate() {
        let ends_interval =
            |at| absent.iter().any(|it| it.after == Some(at) || it.before == Some(at));
        if let [only] = before[position][..]
            && cause.events[only] == *name
            && successors[only] == 1
            && !ends_interval(only)
        {
            runs[places[only]].count += 1;
            places.push(places[only]);
            continue;
        }
        let (first, total) = occurrence(cause, position);
        runs.push(Run {
            name,
            first,
            count: 1,
            total,
            earlier: before[position].iter().map(|&it| places[it]).collect(),
        });
        places.push(runs.len() - 1);
    }
    (runs, places)
}

/// Which occurrence of its name a position is, and how many there are.
fn occurrence(cause: &Cause, position: usize) -> (usize, usize) {
    let count =
        |events: &[String]| events.iter().filter(|name| **name == cause.events[position]).count();
    (count(&cause.events[..=position]), count(&cause.events))
}

/// The gates over a cause's events. An event that several others wait for appears again under each.
fn gates(cause: &Cause) -> Node<'_> {
    fn completed<'a>(runs: &[Run<'a>], last: &[usize], is_drawn: &mut [bool]) -> Vec<Node<'a>> {
        let mut chains: Vec<Vec<Node>> = Vec::new();
        for &run in last {
            let is_new = !std::mem::replace(&mut is_drawn[run], true);
            let mut chain =
                if is_new { completed(runs, &runs[run].earlier, is_drawn) } else { Vec::new() };
            chain.push(Node::Basic(runs[run].clone()));
            chains.push(chain);
        }
        match chains.len() {
            0 | 1 => chains.concat(),
            _ => vec![Node::Gate(Gate::And, chains.into_iter().map(in_order).collect())],
        }
    }
    fn in_order(mut chain: Vec<Node>) -> Node {
        if chain.len() > 1 {
            Node::Gate(Gate::PriorityAnd, chain)
        } else {
            chain.pop().unwrap_or(Node::Always)
        }
    }
    let runs = runs(cause, &[]).0;
    if runs.len() > MAX_STEPS {
        return Node::Undeveloped(cause.events.len());
    }
    let last: Vec<usize> = (0..runs.len())
        .filter(|run| runs.iter().all(|other| !other.earlier.contains(run)))
        .collect();
    in_order(completed(&runs, &last, &mut vec![false; runs.len()]))
}

/// With the number of its occurrence, if it has several.
pub(crate) fn event_text(cause: &Cause, position: usize) -> String {
    match occurrence(cause, position) {
        (_, 1) => cause.events[position].clone(),
        (number, _) => format!("{} #{number}", cause.events[position]),
    }
}

pub(crate) fn absence_text(cause: &Cause, absent: &Absent) -> String {
    let name = |position: usize| event_text(cause, position);
    let when = match (absent.after.map(name), absent.before.map(name)) {
        (Some(after), Some(before)) => format!("between {after} and {before}"),
        (Some(after), None) => format!("after {after}"),
        (None, Some(before)) => format!("before {before}"),
        (None, None) => "until then".into(),
    };
    format!(
        "no {}{} {when}",
        if cause.events.contains(&absent.event) { "other " } else { "" },
        absent.event
    )
}

/// What every export has to say besides what its format loses.
fn caveat(explanation: &Explanation) -> &'static str {
    let is_refuted = explanation.unexplained.as_ref().is_some_and(|rest| rest.example.is_some());
    match (explanation.all_minimal_found, explanation.complete) {
        (false, _) => "The analysis was partial: causes may be missing.",
        (true, false) if is_refuted => "Some runs into the hazard match none of these causes.",
        (true, false) => "Whether these causes explain every run was not checked.",
        (true, true) => "Every run into the hazard matches one of these causes.",
    }
}

/// The caveat, and a sentence for each assumption.
fn notes(explanation: &Explanation) -> Vec<String> {
    let assumed = explanation.assumptions.iter().map(|it| format!("Assumed: {}.", plain(it)));
    std::iter::once(caveat(explanation).to_owned()).chain(assumed).collect()
}
