//! The flow graph of a body, as it grows while the body is read.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wherefore_source::{Diagnostic, Span};

use super::{Parsed, Reader, Token};
use crate::program::{Action, Place, Statement};

const MAX_NODES: usize = 1_000_000;

pub(super) type NodeId = usize;

#[derive(Clone, Debug)]
pub(super) enum Shape {
    /// The end of the body; also a node that is still to be filled.
    End,
    Step(Action, NodeId),
    /// Is the same as its target.
    Link(NodeId),
    /// Takes a step only where one is needed, as at the start of an option.
    Jump(NodeId),
    /// Offers the first steps of its options. A block is a choice with one.
    Choice(Vec<NodeId>),
}

/// The indivisible sequences around a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Region {
    pub is_atomic: bool,
    pub d_step: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub shape: Shape,
    pub region: Region,
    pub statement: u32,
    /// The escape sequences that can interrupt it, the innermost first.
    pub escapes: Vec<NodeId>,
}

pub(super) struct Label {
    pub name: Token,
    pub node: NodeId,
    /// The use of an inline in which it stands, or 0.
    pub expansion: usize,
}

#[derive(Default)]
pub(super) struct Body {
    pub proctype: u32,
    pub is_claim: bool,
    /// Whether a statement has been read.
    pub has_begun: bool,
    pub scopes: Vec<FxHashMap<String, u32>>,
    /// Of all scopes, open or not. A name that several have stands for none.
    pub locals: FxHashMap<String, Option<u32>>,
    /// For the first node inside a block, the block's own.
    pub blocks: FxHashMap<NodeId, NodeId>,
    pub nodes: Vec<Node>,
    /// The node that the next statement fills.
    pub tail: NodeId,
    pub region: Region,
    pub labels: Vec<Label>,
    pub labels_by_name: FxHashMap<Rc<str>, Vec<usize>>,
    /// Each with the uses of inlines around it.
    pub gotos: Vec<(Token, NodeId, Vec<usize>)>,
    /// The uses of inlines that are open, each with the place that `return` sets.
    pub expansions: Vec<(usize, Option<Place>)>,
    /// Where `break` leads.
    pub exits: Vec<NodeId>,
}

impl Body {
    pub(super) fn fresh(&mut self) -> NodeId {
        self.nodes.push(Node {
            shape: Shape::End,
            region: self.region,
            statement: 0,
            escapes: Vec::new(),
        });
        self.nodes.len() - 1
    }

    /// Makes the tail the same as `target`, and goes on there.
    pub(super) fn link_to(&mut self, target: NodeId) {
        (self.nodes[self.tail].shape, self.nodes[self.tail].region) =
            (Shape::Link(target), self.region);
        self.tail = target;
    }
}

impl Reader {
    pub(super) fn body(&mut self) -> &mut Body {
        self.body.as_mut().expect("statements stand in a body")
    }

    /// Fills the tail, and gives it a new node as its successor.
    pub(super) fn append(
        &mut self,
        text: &str,
        span: Span,
        shape: impl FnOnce(NodeId) -> Shape,
    ) -> Parsed<NodeId> {
        super::poll(&self.budget, span)?;
        let statement = self.program.statements.len();
        if statement > MAX_NODES {
            return Err(Diagnostic::error(
                span,
                format!("the model has more than {MAX_NODES} statements"),
            ));
        }
        let body = self.body();
        let (filled, next, proctype) = (body.tail, body.fresh(), body.proctype);
        let node = &mut body.nodes[filled];
        (node.shape, node.region, node.statement) = (shape(next), body.region, statement as u32);
        (body.tail, body.has_begun) = (next, true);
        let label = body.labels.last().filter(|label| {
            label.node == filled && !super::statements::is_special(&label.name.text)
        });
        let label = label.map(|label| label.name.text.to_string());
        let opener = self
            .program
            .statements
            .last()
            .filter(|last| ["atomic", "d_step", "{"].contains(&&*last.text));
        let label = label.or_else(|| opener?.label.clone());
        self.program.statements.push(Statement { text: text.to_owned(), label, span, proctype });
        Ok(filled)
    }

    pub(super) fn step(&mut self, action: Action, text: &str, span: Span) -> Parsed<()> {
        self.append(text, span, |next| Shape::Step(action, next)).map(drop)
    }

    pub(super) fn jump(&mut self, target: NodeId, text: &str, span: Span) -> Parsed<NodeId> {
        self.append(text, span, |_| Shape::Jump(target))
    }

    /// An `if`, or with `repeats` a `do`. `option` reads one option, and says whether more follow.
    pub(super) fn choice(
        &mut self,
        repeats: bool,
        span: Span,
        mut option: impl FnMut(&mut Self, usize) -> Parsed<bool>,
    ) -> Parsed<()> {
        let head = self.append(if repeats { "do" } else { "if" }, span, |_| Shape::End)?;
        let (exit, mut options, mut has_more) = (self.body().tail, Vec::new(), true);
        self.body().exits.extend(repeats.then_some(exit));
        while has_more {
            let body = self.body();
            body.tail = body.fresh();
            options.push(body.tail);
            has_more = option(self, options.len() - 1)?;
            if repeats {
                self.jump(head, "od", span)?;
            } else {
                self.body().link_to(exit);
            }
        }
        let body = self.body();
        body.exits.pop_if(|_| repeats);
        let is_else =
            |first: &NodeId| matches!(body.nodes[*first].shape, Shape::Step(Action::Else, _));
        if options.iter().filter(|first| is_else(first)).count() > 1 {
            return Err(Diagnostic::error(span, "this has more than one `else`"));
        }
        options.sort_by_key(is_else);
        (body.nodes[head].shape, body.tail) = (Shape::Choice(options), exit);
        self.append(if repeats { "od" } else { "fi" }, self.last_span(), Shape::Jump).map(drop)
    }

    /// A sequence in braces, with `keyword` before them.
    pub(super) fn block(&mut self, keyword: &str, span: Span) -> Parsed<()> {
        let head = self.append(keyword, span, |first| Shape::Choice(vec![first]))?;
        let body = self.body();
        body.blocks.insert(body.tail, head);
        let outer = body.region;
        body.region.is_atomic |= keyword == "atomic";
        body.region.d_step = outer.d_step.or((keyword == "d_step").then_some(head as u32));
        body.scopes.push(FxHashMap::default());
        self.between("{", "}", Self::sequence)?;
        let body = self.body();
        body.scopes.pop();
        let after = body.fresh();
        body.link_to(after);
        (body.region, body.nodes[after].region) = (outer, outer);
        Ok(())
    }

    /// Reads the escape of the statement that starts at `first`, and has the nodes from `later` on.
    pub(super) fn escape(&mut self, first: NodeId, later: NodeId) -> Parsed<()> {
        let opening = self.body().nodes[first].statement as usize;
        let is_block = self.program.statements.get(opening).is_some_and(|it| it.text == "{");
        let body = self.body();
        // As in Spin, braces without a label only delimit the main sequence, and are no state.
        if is_block
            && body.labels.iter().all(|label| label.node != first)
            && let Shape::Choice(options) = &body.nodes[first].shape
        {
            body.nodes[first].shape = Shape::Link(options[0]);
        }
        let (after, escape) = (body.fresh(), body.fresh());
        body.link_to(after);
        for node in (later..after).chain([first]) {
            if body.nodes[node].region.d_step == body.region.d_step {
                body.nodes[node].escapes.push(escape);
            }
        }
        body.tail = escape;
        self.nested(Self::statement)?;
        let body = self.body();
        body.link_to(after);
        // An enclosing `unless` must not take the next statement for one of its own.
        let next = body.fresh();
        body.link_to(next);
        Ok(())
    }
}
