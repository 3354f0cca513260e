//! The fault tree of a safety analysis: its drawing on sheets, and its exports.

mod dot;
mod galileo;
mod layout;
mod mef;
mod names;
mod rates;
mod sheets;
mod svg;
pub(crate) mod symbols;

use std::borrow::Cow;

use wherefore_system::explanation::Explanation;
use wherefore_system::safety::{Node, NodeKind};

pub(super) use dot::dot;
pub(super) use galileo::galileo;
pub(super) use mef::mef;
pub(crate) use sheets::Sheets;
pub(super) use svg::svg;

use crate::figure::{measure_name, number, share_text, time_text, value_text};
use crate::safety::{Analysis, first_of, subject};
use crate::text::plain;

/// A caveat names this many faults.
const NAMED_FAULTS: usize = 3;

pub(crate) struct Tree<'a> {
    pub analysis: Analysis<'a>,
    /// The first is the top event, and each comes before its inputs.
    pub nodes: Cow<'a, [Node]>,
    /// How often each is an input below the top. The top counts once.
    uses: Vec<usize>,
    /// Where the chain of each node's first inputs ends.
    first_leaf: Vec<usize>,
}

impl<'a> Tree<'a> {
    /// The analysis's own tree, or else the OR of its listed cut sets.
    pub(crate) fn of(explanation: &'a Explanation) -> Option<Self> {
        let analysis = Analysis::of(explanation)?;
        Some(Self::with_nodes(analysis, &analysis.safety.tree))
    }

    /// One that has the hazard's cut sets also without dependencies, restrictions and dormancy.
    pub(crate) fn for_export(explanation: &'a Explanation) -> Option<Self> {
        let analysis = Analysis::of(explanation)?;
        let safety = analysis.safety;
        Some(Self::with_nodes(analysis, safety.factored_tree.as_ref().unwrap_or(&safety.tree)))
    }

    fn with_nodes(analysis: Analysis<'a>, own: &'a [Node]) -> Self {
        let nodes = if is_well_formed(own) { own.into() } else { Cow::from(flat(analysis)) };
        let mut first_leaf: Vec<usize> = (0..nodes.len()).collect();
        for (index, node) in nodes.iter().enumerate().rev() {
            first_leaf[index] = node.inputs.first().map_or(index, |&first| first_leaf[first]);
        }
        Self { analysis, uses: uses(&nodes, |_| true), nodes, first_leaf }
    }

    /// The nodes that the top event rests on, with their positions.
    fn used(&self) -> impl DoubleEndedIterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|it| self.uses[it.0] > 0)
    }

    fn has(&self, kind: NodeKind) -> bool {
        self.used().any(|it| it.1.kind == kind)
    }

    pub(crate) fn is_shared_gate(&self, index: usize) -> bool {
        self.uses[index] > 1 && !self.nodes[index].inputs.is_empty()
    }

    /// The user's name, or a number for a gate without one.
    pub(crate) fn title(&self, index: usize) -> String {
        let node = &self.nodes[index];
        match (&node.name, node.kind, node.count) {
            (Some(name), NodeKind::Event, Some(count @ 2..)) => format!("{name} #{count}"),
            (Some(name), ..) => name.clone(),
            (None, NodeKind::Event, _) => format!("E{index}"),
            (None, NodeKind::Undeveloped, _) => "undeveloped".into(),
            (None, ..) if index == 0 => self.analysis.explanation.hazard.clone(),
            (None, ..) => format!("G{index}"),
        }
    }

    /// The user's description, or what a gate without inputs means.
    pub(crate) fn label(&self, index: usize) -> Option<&str> {
        let node = &self.nodes[index];
        let truth = constant(node).filter(|_| node.inputs.is_empty());
        node.label.as_deref().or(truth.map(|it| if it { "always" } else { "never" }))
    }

    /// A gate in a line, such as `all of a, b and 2 more`, with at most so many names.
    pub(crate) fn gist(&self, index: usize, most: usize) -> String {
        let node = &self.nodes[index];
        let name = |&input: &usize| match self.first_leaf[input] {
            leaf if leaf == input || self.nodes[input].name.is_some() => self.title(input),
            leaf => format!("({} ...)", self.title(leaf)),
        };
        let names: Vec<String> = node.inputs.iter().take(most).map(name).collect();
        let lead = match node.kind {
            NodeKind::Vote => format!("at least {} of", needed(node)),
            kind => symbols::lead(kind).into(),
        };
        format!("{lead} {}", first_of(&names, most, node.inputs.len()))
    }

    /// Its probability and its share, as far as they are known.
    fn figures(&self, index: usize) -> Vec<String> {
        let node = &self.nodes[index];
        let probability = node.probability.map(|value| format!("P = {}", number(value, 3)));
        let share = node.share.map(|share| format!("share {}", share_text(share)));
        probability.into_iter().chain(share).collect()
    }

    /// What stands in the box of the hazard.
    pub(crate) fn heading(&self) -> Vec<String> {
        let explanation = self.analysis.explanation;
        let figure = self.analysis.figure().map(|chance| {
            let measure = explanation.measure;
            let time = time_text(measure, chance.within);
            format!("{} {} {time}", measure_name(measure), value_text(chance, 4))
        });
        std::iter::once(subject(explanation)).chain(figure).collect()
    }

    /// What a reader must know to read the tree rightly.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let Analysis { explanation, safety } = self.analysis;
        let mut caveats = Vec::new();
        if self.has(NodeKind::Undeveloped) {
            caveats.push("This tree is partial: it has an undeveloped event.".into());
        }
        if !explanation.all_minimal_found {
            caveats.push(format!("Minimal cut sets: {}.", self.analysis.counts_text()));
        }
        let is_conditional = |cause: &wherefore_system::explanation::Cause| {
            !cause.order.is_empty() || !cause.absent.is_empty()
        };
        let has_order = self.used().any(|it| symbols::is_ordered(it.1));
        if !has_order && explanation.causes.iter().any(is_conditional) {
            let lost = "The tree does not show the order of the faults in a cut set, nor the \
                        recoveries that prevent it.";
            caveats.push(lost.into());
        }
        if !safety.aggravating.is_empty() {
            let names = first_of(&safety.aggravating, NAMED_FAULTS, safety.aggravating.len());
            caveats.push(format!("In no minimal cut set, yet adding to the hazard: {names}."));
        }
        caveats
    }

    /// What the figures in the boxes are.
    pub(crate) fn key(&self) -> Option<&'static str> {
        let has_shares = self.used().any(|it| it.1.share.is_some());
        has_shares.then_some("A share is the part of the cut sets' sum that falls to a branch.")
    }

    /// The caveats, and all else that a file must say when it stands alone.
    fn notes(&self) -> Vec<String> {
        let Analysis { explanation, safety } = self.analysis;
        let stopped = explanation.limit.iter().map(|it| format!("The analysis was stopped: {it}."));
        let ruled_out = explanation.ruled_out.iter().map(|it| format!("Ruled out: {it}."));
        let assumed = explanation.assumptions.iter().map(|it| format!("Assumed: {it}."));
        let notes = self.caveats().into_iter().chain(stopped).chain(safety.notes.iter().cloned());
        notes.chain(ruled_out).chain(assumed).map(|note| plain(&note)).collect()
    }
}

/// A stored report may have been edited.
fn is_well_formed(nodes: &[Node]) -> bool {
    let is_sound = |(index, node): (usize, &Node)| {
        let has_arity = match node.kind {
            NodeKind::Event | NodeKind::Undeveloped => node.inputs.is_empty(),
            NodeKind::Not => node.inputs.len() == 1,
            _ => true,
        };
        has_arity && node.inputs.iter().all(|input| (index + 1..nodes.len()).contains(input))
    };
    !nodes.is_empty() && nodes.iter().enumerate().all(is_sound)
}

/// How often each node is an input, if only some gates are followed.
fn uses(nodes: &[Node], is_followed: impl Fn(&Node) -> bool) -> Vec<usize> {
    let mut uses = vec![0; nodes.len()];
    uses[0] = 1;
    for (index, node) in nodes.iter().enumerate() {
        if uses[index] > 0 && is_followed(node) {
            node.inputs.iter().for_each(|&input| uses[input] += 1);
        }
    }
    uses
}

fn is_event(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Event | NodeKind::Undeveloped)
}

/// How many inputs of a gate must hold at least.
fn needed(node: &Node) -> usize {
    match node.kind {
        NodeKind::And | NodeKind::PriorityAnd | NodeKind::Spare => node.inputs.len(),
        NodeKind::Vote => node.count.unwrap_or(1),
        _ => 1,
    }
}

/// The value of a gate that does not depend on its inputs.
fn constant(node: &Node) -> Option<bool> {
    let needed = needed(node);
    (!is_event(node) && (needed == 0 || needed > node.inputs.len())).then_some(needed == 0)
}

/// The OR of the listed minimal cut sets, with an undeveloped event for any others.
fn flat(analysis: Analysis<'_>) -> Vec<Node> {
    fn add(nodes: &mut Vec<Node>, parent: usize, node: Node) -> usize {
        let index = nodes.len();
        nodes.push(node);
        nodes[parent].inputs.push(index);
        index
    }
    let gate = |kind| Node { kind, ..Node::default() };
    let event = |name: &String, count| Node { name: Some(name.clone()), count, ..Node::default() };
    let mut nodes = vec![gate(NodeKind::Or)];
    for set in analysis.safety.listed.iter().filter(|set| set.extends.is_none()) {
        let is_single = set.faults.len() == 1 && set.absent.is_empty();
        let parent = if is_single { 0 } else { add(&mut nodes, 0, gate(NodeKind::And)) };
        for repeats in set.faults.chunk_by(|a, b| a == b) {
            for (count, name) in (1..).zip(repeats) {
                add(&mut nodes, parent, event(name, (count > 1).then_some(count)));
            }
        }
        for name in &set.absent {
            let negation = add(&mut nodes, parent, gate(NodeKind::Not));
            add(&mut nodes, negation, event(name, None));
        }
    }
    let is_all = analysis.total() <= nodes[0].inputs.len() as f64;
    if !is_all || !analysis.explanation.all_minimal_found {
        let label = Some("the cut sets that are not listed".into());
        add(&mut nodes, 0, Node { label, ..gate(NodeKind::Undeveloped) });
    }
    nodes
}
