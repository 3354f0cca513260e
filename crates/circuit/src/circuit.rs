//! The transition system as plain data.

use wherefore_system::Failure;

use crate::{Graph, Node, Op, mask};

/// A state gives each latch a value. A run starts in a state that meets the latches' initial values
/// and `initial`. In each state it picks any inputs, and takes a step if they meet `constraints`.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    pub graph: Graph,
    pub inputs: Vec<Input>,
    pub latches: Vec<Latch>,
    /// Further conditions on the first state. They read no input.
    pub initial: Vec<Node>,
    /// What a state and an input must meet for a step to be taken. A state in which no input meets
    /// them is a dead end, which is still reached and still tested for `bad`.
    pub constraints: Vec<Node>,
    pub bad: Vec<Bad>,
    pub justice: Vec<Justice>,
    pub selector: Option<Selector>,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct Latch {
    pub name: String,
    pub node: Node,
    /// None: any value that the circuit's `initial` allows.
    pub initial: Option<u128>,
    pub next: Node,
}

/// Violated by a reachable state and any input that meet the condition, whatever the constraints
/// say of that input.
#[derive(Clone, Debug)]
pub struct Bad {
    pub name: String,
    pub condition: Node,
}

/// Violated by an infinite run that meets each condition infinitely often.
#[derive(Clone, Debug)]
pub struct Justice {
    pub name: String,
    pub conditions: Vec<Node>,
}

/// A hint that one input picks which event fires. It does not change the circuit's meaning, so the
/// constraints must themselves exclude the values from `count` upwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selector {
    /// An index into the inputs.
    pub input: usize,
    pub count: usize,
}

impl Circuit {
    pub fn input(&mut self, name: impl Into<String>, width: u32) -> Node {
        let node = self.graph.intern(Op::Input(self.inputs.len()), width);
        self.inputs.push(Input { name: name.into(), node });
        node
    }

    /// A latch that keeps its value, until [`Self::set_next`] says otherwise.
    pub fn latch(&mut self, name: impl Into<String>, width: u32, initial: Option<u128>) -> Node {
        let node = self.graph.intern(Op::Latch(self.latches.len()), width);
        let initial = initial.map(|value| value & mask(width));
        self.latches.push(Latch { name: name.into(), node, initial, next: node });
        node
    }

    pub fn set_next(&mut self, latch: Node, next: Node) {
        let Op::Latch(index) = self.graph.op(latch) else { panic!("only a latch has a next") };
        assert_eq!(self.graph.width(latch), self.graph.width(next), "widths of a latch and next");
        self.latches[index].next = next;
    }

    /// Gives the index by which engines name it.
    pub fn add_bad(&mut self, name: impl Into<String>, condition: Node) -> usize {
        self.bad.push(Bad { name: name.into(), condition });
        self.bad.len() - 1
    }

    /// Every condition of the circuit.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = Node> {
        let bad = self.bad.iter().map(|bad| bad.condition);
        let justice = self.justice.iter().flat_map(|justice| &justice.conditions);
        self.initial.iter().chain(&self.constraints).chain(justice).copied().chain(bad)
    }

    pub(crate) fn roots(&self) -> impl Iterator<Item = Node> {
        self.conditions().chain(self.latches.iter().map(|latch| latch.next))
    }

    /// The fields are public, so whoever gives them a meaning first asks whether they have one.
    pub fn validate(&self) -> Result<(), Failure> {
        let graph = &self.graph;
        let read_at_start = graph.support(self.initial.iter().copied());
        let is_sound = |(index, latch): (usize, &Latch)| {
            let width = graph.width(latch.node);
            graph.op(latch.node) == Op::Latch(index)
                && graph.width(latch.next) == width
                && latch.initial.is_none_or(|value| value <= mask(width))
        };
        let defect = if self.conditions().any(|condition| graph.width(condition) != 1) {
            "a condition of several bits"
        } else if !self.latches.iter().enumerate().all(is_sound) {
            "a latch that does not fit its place, its next or its initial value"
        } else if self.inputs.iter().enumerate().any(|(at, it)| graph.op(it.node) != Op::Input(at))
        {
            "an input out of its place"
        } else if self.inputs.iter().any(|input| read_at_start[input.node.index()]) {
            "an initial condition that reads an input"
        } else if self.selector.is_some_and(|selector| selector.input >= self.inputs.len()) {
            "a selector that is no input"
        } else {
            return Ok(());
        };
        Err(Failure::Internal(format!("a circuit has {defect}")))
    }
}
