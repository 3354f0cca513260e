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
    pub lassos: Vec<Lasso>,
    /// The index of the input that marks the start of the loop of every lasso.
    pub loop_input: Option<usize>,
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
    /// A hint that it is likely to be reached, and that little depends on it.
    pub is_minor: bool,
}

/// Says that a bad condition is the end of a loop, which could then be repeated for ever. So it is
/// out of reach unless some infinite run has only steps that are inside from some time on, and
/// infinitely many that accept.
#[derive(Clone, Copy, Debug)]
pub struct Lasso {
    pub bad: usize,
    pub is_inside: Node,
    pub accepts: Node,
    /// A hint: the states in which such a loop can start.
    pub may_start: Node,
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
        self.bad.push(Bad { name: name.into(), condition, is_minor: false });
        self.bad.len() - 1
    }

    /// Every condition of the circuit.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = Node> {
        let bad = self.bad.iter().map(|bad| bad.condition);
        let lassos = self.lassos.iter().flat_map(|it| [it.may_start, it.is_inside, it.accepts]);
        self.initial.iter().chain(&self.constraints).copied().chain(lassos).chain(bad)
    }

    /// Whether the state in which the nodes have these values is an initial one.
    pub fn is_initial(&self, value: impl Fn(Node) -> u128) -> bool {
        self.latches.iter().all(|latch| latch.initial.is_none_or(|it| it == value(latch.node)))
            && self.initial.iter().all(|&condition| value(condition) == 1)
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
