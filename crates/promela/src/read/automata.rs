//! From a flow graph to the locations at which a process can stand, and their transitions.

use rustc_hash::FxHashMap;
use wherefore_source::Diagnostic;

use super::flow::{Body, NodeId, Shape};
use super::names::unknown;
use super::{Parsed, Reader};
use crate::program::{Action, Control, Location, Program, Transition};

/// Each label follows the jumps behind it, so a long chain would take quadratic time.
const MAX_JUMPS: usize = 4000;

struct Builder<'a> {
    program: &'a mut Program,
    body: &'a Body,
    numbers: FxHashMap<NodeId, u16>,
    /// The nodes of the locations, in order.
    nodes: Vec<NodeId>,
    /// The names of the labels at each node, with their numbers.
    labels: FxHashMap<NodeId, Vec<(&'a str, u32)>>,
}

impl Reader {
    pub(super) fn build_automaton(&mut self, mut body: Body) -> Parsed<()> {
        for (name, node, expansions) in &body.gotos {
            let namesakes = body.labels_by_name.get(&name.text);
            let named = || namesakes.into_iter().flatten().map(|&at| &body.labels[at]);
            let mut nearest_first = expansions.iter().rev().chain(&[0]);
            let label = nearest_first
                .find_map(|&open| named().find(|label| label.expansion == open))
                .or(named().next());
            let missing =
                || unknown("label", name, body.labels.iter().map(|label| &*label.name.text));
            let target = label.ok_or_else(missing)?.node;
            if body.nodes[target]
                .region
                .d_step
                .is_some_and(|step| Some(step) != body.nodes[*node].region.d_step)
            {
                return Err(Diagnostic::error(name.span, "this jumps into a d_step"));
            }
            body.nodes[*node].shape = Shape::Jump(target);
        }
        let numbers: Vec<u32> =
            body.labels.iter().map(|label| self.label_number(&label.name.text)).collect();
        let (first, program) = (self.program.locations.len(), &mut self.program);
        let mut builder = Builder {
            program,
            body: &body,
            numbers: FxHashMap::default(),
            nodes: vec![],
            labels: FxHashMap::default(),
        };
        for (label, &number) in body.labels.iter().zip(&numbers) {
            let (node, _) = builder.follow(label.node, None)?;
            // The label of a block's first statement is the block's, since a process waits there.
            let blocks = std::iter::successors(Some(label.node), |it| body.blocks.get(it).copied());
            for node in blocks.chain([node]) {
                builder.labels.entry(node).or_default().push((&label.name.text, number));
            }
        }
        let start = builder.number(builder.follow(0, None)?.0)?;
        for index in 0.. {
            super::poll(&self.budget, wherefore_source::Span::NONE)?;
            let Some(&node) = builder.nodes.get(index) else { break };
            builder.fill(first + index, node)?;
        }
        let proctype = &mut self.program.proctypes[body.proctype as usize];
        (proctype.start, proctype.locations, proctype.labels) =
            (start, first..self.program.locations.len(), numbers);
        Ok(())
    }
}

impl Builder<'_> {
    /// Follows links and jumps from `node`. With the node that has taken the step there, also says
    /// whether control is kept.
    fn follow(&self, mut node: NodeId, from: Option<NodeId>) -> Parsed<(NodeId, Control)> {
        let nodes = &self.body.nodes;
        let mut kept = from.map(|from| nodes[from].region).unwrap_or_default();
        for _ in 0..=MAX_JUMPS {
            let region = nodes[node].region;
            kept.is_atomic &= region.is_atomic;
            kept.d_step = kept.d_step.filter(|_| kept.d_step == region.d_step);
            node = match nodes[node].shape {
                Shape::Link(next) => next,
                // As in Spin, the jump out of an atomic sequence is a step.
                Shape::Jump(next)
                    if !kept.is_atomic || nodes[self.unlinked(next)].region.is_atomic =>
                {
                    next
                }
                _ if kept.d_step.is_some() => return Ok((node, Control::Deterministic)),
                _ => {
                    return Ok((
                        node,
                        if kept.is_atomic { Control::Atomic } else { Control::Release },
                    ));
                }
            };
        }
        let span = self.program.statements[nodes[self.unlinked(node)].statement as usize].span;
        let message = format!(
            "these jumps form a loop with no statement in it, or a chain of more than {MAX_JUMPS}"
        );
        Err(Diagnostic::error(span, message))
    }

    fn unlinked(&self, mut node: NodeId) -> NodeId {
        while let Shape::Link(next) = self.body.nodes[node].shape {
            node = next;
        }
        node
    }

    fn number(&mut self, node: NodeId) -> Parsed<u16> {
        if let Some(&known) = self.numbers.get(&node) {
            return Ok(known);
        }
        let proctype = &self.program.proctypes[self.body.proctype as usize];
        let too_many =
            |_| Diagnostic::error(proctype.span, "the model has more than 65,535 control states");
        let number = u16::try_from(self.program.locations.len()).map_err(too_many)?;
        let is_final = matches!(self.body.nodes[node].shape, Shape::End);
        let labels = self.labels.get(&node).into_iter().flatten();
        self.program.locations.push(Location {
            proctype: self.body.proctype,
            frame_size: proctype.frame.size,
            labels: labels.map(|label| label.1).collect(),
            span: self.program.statements[self.body.nodes[node].statement as usize].span,
            is_final,
            is_valid_end: is_final,
            is_in_d_step: self.body.nodes[node].region.d_step.is_some(),
            ..Location::default()
        });
        self.numbers.insert(node, number);
        self.nodes.push(node);
        self.mark(number, node);
        Ok(number)
    }

    /// Gives a location the meaning of the special labels at `node`.
    fn mark(&mut self, location: u16, node: NodeId) {
        let location = &mut self.program.locations[location as usize];
        for (name, _) in self.labels.get(&node).into_iter().flatten() {
            location.is_valid_end |= name.starts_with("end");
            location.is_accepting |= name.starts_with("accept");
            location.is_progress |= name.starts_with("progress");
        }
    }

    fn fill(&mut self, location: usize, node: NodeId) -> Parsed<()> {
        let start = self.program.transitions.len();
        self.offer(node, &mut 0, &mut Vec::new())?;
        let (transitions, location) =
            (&self.program.transitions[start..], &mut self.program.locations[location]);
        location.transitions = start as u32..(start + transitions.len()) as u32;
        location.has_receives =
            transitions.iter().any(|each| matches!(each.action, Action::Receive(_)));
        // A process that waits at the start of a block or an inline waits for the statement inside.
        if let [only] = transitions
            && !location.is_final
        {
            location.span = self.program.statements[only.statement as usize].span;
        }
        location.forbids_choice = transitions.len() > 1
            && self.program.proctypes[self.body.proctype as usize].is_deterministic;
        location.is_straight = matches!(transitions, [only] if !only.action.may_block());
        Ok(())
    }

    /// Adds the first steps of `node`, after those of the escapes that have not been `offered`.
    fn offer(&mut self, node: NodeId, rank: &mut u8, offered: &mut Vec<NodeId>) -> Parsed<()> {
        let (nodes, mut firsts) = (&self.body.nodes, Vec::new());
        let mut pending = vec![(node, Vec::new())];
        while let Some((next, mut path)) = pending.pop() {
            for &escape in nodes[next].escapes.iter().rev() {
                if !offered.contains(&escape) {
                    offered.push(escape);
                    self.offer(escape, rank, offered)?;
                }
            }
            if next != node && !self.body.blocks.contains_key(&next) {
                path.push(next);
            }
            match &nodes[next].shape {
                Shape::Link(target) => pending.push((*target, path)),
                Shape::Choice(options) => {
                    pending.extend(options.iter().rev().map(|&first| (first, path.clone())))
                }
                _ => firsts.push((next, path)),
            }
        }
        for (first, path) in firsts {
            let (action, next) = match &nodes[first].shape {
                Shape::Step(action, next) => (action.clone(), *next),
                Shape::Jump(next) => (Action::SKIP, *next),
                _ if self.body.is_claim => continue,
                _ => (Action::Exit, first),
            };
            let (target, then) = self.follow(next, Some(first))?;
            let target = self.number(target)?;
            // Nobody stands at the label of an option's first statement; Spin moves it onwards.
            path.into_iter().for_each(|passed| self.mark(target, passed));
            let (d_step, statement) = (nodes[first].region.d_step, nodes[first].statement);
            let clears = Vec::new();
            self.program.transitions.push(Transition {
                action,
                target,
                then,
                rank: *rank,
                d_step,
                statement,
                is_observant: false,
                clears,
            });
        }
        *rank = rank.saturating_add(1);
        Ok(())
    }
}
