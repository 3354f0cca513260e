//! Chooses LTL formulas from the usual patterns, and decides them on the machine.

use std::fmt::Write;

use fastrand::Rng;
use wherefore_ltl::{Edge, LetterGraph, find_lasso, parse};
use wherefore_source::Sources;
use wherefore_system::Budget;

use crate::machine::{Machine, Rule};
use crate::{Settings, input_letter, output_letter};

/// Most random formulas are false, so every other one gets this many tries to be true.
const TRIES: usize = 12;

/// Each with its description. `p` and `q` stand for outputs, `i` and `j` for inputs.
const PATTERNS: [(&str, &str); 12] = [
    ("(false R ! <p>)", "<p> never occurs"),
    ("(true U <p>)", "<p> occurs"),
    ("(! <p> WU <i>)", "<p> does not occur before <i>"),
    ("(! <p> WU <q>)", "<q> precedes <p>"),
    ("(false R (! <i> | (true U <p>)))", "<p> responds to <i>"),
    ("(false R (! <i> | X (<p> | <q>)))", "<p> or <q> follows <i> at once"),
    ("(false R (! <i> | X ! <p>))", "<p> never follows <i> at once"),
    ("(false R (! <i> | (false R ! <p>)))", "<p> does not occur after <i>"),
    ("(false R (! (<i> & ! <j>) | (! <p> WU <j>)))", "<p> does not occur after <i> until <j>"),
    ("(! (true U <i>) | (! <p> U (<q> | <i>)))", "<q> precedes <p> before <i>"),
    ("(! G F <i> | G F (<p> | <q>))", "if <i> recurs, so does <p> or <q>"),
    ("(false R (! <i> | (! <j> WU (<p> & ! <j>))))", "<p> occurs between <i> and <j>"),
];

/// The property file, and whether each formula holds.
pub(crate) fn choose(machine: &Machine, settings: &Settings) -> (String, Vec<bool>) {
    let inputs: Vec<String> = (0..settings.inputs).map(|n| input_letter(n).into()).collect();
    let outputs: Vec<String> = (0..settings.outputs).map(|n| output_letter(n).into()).collect();
    let letters = inputs.iter().map(|name| format!("i{name}"));
    let letters: Vec<String> =
        letters.chain(outputs.iter().map(|name| format!("o{name}"))).collect();
    let graph = letter_graph(machine, settings.inputs);
    let mut file = format!("#inputs [{}]\n#outputs [{}]\n", inputs.join(", "), outputs.join(", "));
    let (mut rng, mut answers) = (Rng::with_seed(!settings.seed), Vec::new());
    for number in 0..settings.properties {
        for tries_left in (0..if number % 2 == 0 { 1 } else { TRIES }).rev() {
            let (formula, description) = PATTERNS[rng.usize(..PATTERNS.len())];
            let (mut formula, mut description) = (formula.to_owned(), description.to_owned());
            let (inputs, outputs) = letters.split_at(settings.inputs);
            for (hole, names) in
                [("<i>", inputs), ("<j>", inputs), ("<p>", outputs), ("<q>", outputs)]
            {
                let name = &names[rng.usize(..names.len())];
                (formula, description) =
                    (formula.replace(hole, name), description.replace(hole, name));
            }
            let holds = holds(&formula, &graph, &letters);
            if holds || tries_left == 0 {
                let _ = writeln!(file, "#{number}: {description}\n{formula}");
                answers.push(holds);
                break;
            }
        }
    }
    (file, answers)
}

/// A move is two edges: its input, then its output.
fn letter_graph(machine: &Machine, inputs: usize) -> LetterGraph {
    let (mut edges, mut nodes) = (Vec::new(), machine.rules.len() as u32);
    for (from, row) in (0..).zip(&machine.rules) {
        for (input, rule) in (0..).zip(row) {
            if let Some(Rule::Move { to, output, .. }) = *rule {
                edges.push(Edge { from, letter: input, to: nodes });
                edges.push(Edge { from: nodes, letter: (inputs + output) as u32, to: to as u32 });
                nodes += 1;
            }
        }
    }
    LetterGraph::new(nodes as usize, 0, edges)
}

fn holds(text: &str, graph: &LetterGraph, letters: &[String]) -> bool {
    let mut sources = Sources::default();
    let file = sources.add("pattern", text);
    let formula = parse(&sources, sources.file(file).span()).expect("the patterns are formulas");
    let valuation = |letter: &String| {
        formula.atoms().iter().position(|atom| atom.text == *letter).map_or(0, |bit| 1 << bit)
    };
    let valuations: Vec<u64> = letters.iter().map(valuation).collect();
    let lasso = find_lasso(&formula, graph, &valuations, &Budget::unlimited());
    lasso.expect("the budget has no end").is_none()
}
