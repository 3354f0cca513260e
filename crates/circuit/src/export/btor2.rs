//! BTOR2, the word-level format of the hardware model checking competition.

use std::fmt::{Arguments, Write};

use wherefore_system::{Budget, Failure};

use super::{Symbols, unconstrained};
use crate::{Binary, Circuit, Graph, MAX_WIDTH, Node, Op};

/// The text has the circuit's bad conditions in their order.
pub fn btor2(circuit: &Circuit, budget: &Budget) -> Result<String, Failure> {
    let circuit = unconstrained(circuit)?;
    let graph = &circuit.graph;
    let mut symbols = Symbols::default();
    let mut writer = Writer {
        graph,
        text: String::new(),
        lines: 0,
        sorts: [0; MAX_WIDTH as usize + 1],
        ids: vec![0; graph.len()],
    };
    for input in &circuit.inputs {
        let sort = writer.sort(input.node);
        let id = writer.line(format_args!("input {sort} {}", symbols.of(&input.name)));
        writer.ids[input.node.index()] = id;
    }
    for latch in &circuit.latches {
        let sort = writer.sort(latch.node);
        // Readers want an initial value to come before its state.
        let value = writer.constant(latch.node, latch.initial.expect("all latches have one now"));
        let id = writer.line(format_args!("state {sort} {}", symbols.of(&latch.name)));
        writer.line(format_args!("init {sort} {id} {value}"));
        writer.ids[latch.node.index()] = id;
    }
    let needed = graph.support(circuit.roots());
    for node in graph.nodes().filter(|node| needed[node.index()]) {
        budget.check()?;
        writer.ids[node.index()] = writer.node(node);
    }
    for latch in &circuit.latches {
        let sort = writer.sort(latch.node);
        let [state, next] = [latch.node, latch.next].map(|node| writer.id(node));
        writer.line(format_args!("next {sort} {state} {next}"));
    }
    for bad in &circuit.bad {
        let condition = writer.id(bad.condition);
        writer.line(format_args!("bad {condition} {}", symbols.of(&bad.name)));
    }
    Ok(writer.text)
}

struct Writer<'a> {
    graph: &'a Graph,
    text: String,
    lines: usize,
    /// The line of the sort of each width, or 0.
    sorts: [usize; MAX_WIDTH as usize + 1],
    /// The line of each node, or 0.
    ids: Vec<usize>,
}

impl Writer<'_> {
    fn line(&mut self, content: Arguments) -> usize {
        self.lines += 1;
        let _ = writeln!(self.text, "{} {content}", self.lines);
        self.lines
    }

    fn id(&self, node: Node) -> usize {
        debug_assert_ne!(self.ids[node.index()], 0);
        self.ids[node.index()]
    }

    fn sort(&mut self, node: Node) -> usize {
        let width = self.graph.width(node) as usize;
        if self.sorts[width] == 0 {
            self.sorts[width] = self.line(format_args!("sort bitvec {width}"));
        }
        self.sorts[width]
    }

    fn constant(&mut self, like: Node, value: u128) -> usize {
        let sort = self.sort(like);
        let width = self.graph.width(like) as usize;
        self.line(format_args!("const {sort} {value:0width$b}"))
    }

    fn node(&mut self, node: Node) -> usize {
        let op = self.graph.op(node);
        let width = self.graph.width(node);
        let (keyword, indices) = match op {
            Op::Input(_) | Op::Latch(_) => return self.id(node),
            Op::Constant(value) => return self.constant(node, value),
            Op::Not(_) => ("not", vec![]),
            Op::Binary(operator, ..) => (keyword(operator), vec![]),
            Op::Ite(..) => ("ite", vec![]),
            Op::ZeroExtend(of) => ("uext", vec![width - self.graph.width(of)]),
            Op::SignExtend(of) => ("sext", vec![width - self.graph.width(of)]),
            Op::Slice { low, .. } => ("slice", vec![low + width - 1, low]),
        };
        let sort = self.sort(node);
        let operands = op.operands().map(|operand| self.id(operand).to_string());
        let arguments: Vec<String> = operands.chain(indices.iter().map(u32::to_string)).collect();
        self.line(format_args!("{keyword} {sort} {}", arguments.join(" ")))
    }
}

fn keyword(operator: Binary) -> &'static str {
    match operator {
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Xor => "xor",
        Binary::Add => "add",
        Binary::Sub => "sub",
        Binary::Mul => "mul",
        Binary::Udiv => "udiv",
        Binary::Urem => "urem",
        Binary::Sdiv => "sdiv",
        Binary::Srem => "srem",
        Binary::Shl => "sll",
        Binary::Lshr => "srl",
        Binary::Ashr => "sra",
        Binary::Eq => "eq",
        Binary::Ult => "ult",
        Binary::Slt => "slt",
        Binary::Concat => "concat",
    }
}
