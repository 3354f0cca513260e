//! The exported BTOR2, read by the format's grammar alone, means what the circuit does.

use std::collections::HashMap;

use wherefore_circuit::{Circuit, Node, Op, export};
use wherefore_system::Budget;
use wherefore_testing::seeds;

use crate::random::{circuit, distances};

#[derive(Default)]
struct Reader {
    circuit: Circuit,
    sorts: HashMap<u32, u32>,
    nodes: HashMap<u32, Node>,
}

impl Reader {
    fn line(&mut self, id: u32, words: &[&str]) {
        let number = |at: usize| words[at].parse::<u32>().unwrap();
        let node = |at: usize| self.nodes[&number(at)];
        let width = || self.sorts[&number(1)];
        let graph = &mut self.circuit.graph;
        let (result, length) = match words[0] {
            "sort" => {
                assert_eq!(words[..2], ["sort", "bitvec"]);
                self.sorts.insert(id, number(2));
                return;
            }
            "bad" => {
                assert_eq!(words.len(), 3);
                self.circuit.add_bad(words[2], node(1));
                return;
            }
            "init" => {
                let Op::Latch(index) = graph.op(node(2)) else { panic!("init of no state") };
                assert!(number(3) < number(2) && graph.width(node(3)) == width());
                self.circuit.latches[index].initial = graph.as_constant(node(3));
                return;
            }
            "next" => {
                assert_eq!(graph.width(node(2)), width());
                return self.circuit.set_next(node(2), node(3));
            }
            "input" => (self.circuit.input(words[2], width()), 3),
            "state" => (self.circuit.latch(words[2], width(), None), 3),
            "const" => {
                assert_eq!(words[2].len(), width() as usize);
                (graph.constant(width(), u128::from_str_radix(words[2], 2).unwrap()), 3)
            }
            "not" => (graph.not(node(2)), 3),
            "ite" => (graph.ite(node(2), node(3), node(4)), 5),
            "uext" => (graph.zero_extend(node(2), graph.width(node(2)) + number(3)), 4),
            "sext" => (graph.sign_extend(node(2), graph.width(node(2)) + number(3)), 4),
            "slice" => (graph.slice(node(2), number(4), number(3) - number(4) + 1), 5),
            keyword => {
                let keywords =
                    "and or xor add sub mul udiv urem sdiv srem sll srl sra eq ult slt concat";
                let index = keywords.split(' ').position(|it| it == keyword).unwrap();
                (graph.binary(crate::random::OPERATORS[index], node(2), node(3)), 4)
            }
        };
        assert_eq!((self.circuit.graph.width(result), words.len()), (width(), length), "{words:?}");
        self.nodes.insert(id, result);
    }
}

fn read_back(circuit: &Circuit) -> Circuit {
    let text = export::btor2(circuit, &Budget::unlimited()).unwrap();
    let mut reader = Reader::default();
    for (id, line) in (1..).zip(text.lines()) {
        let words: Vec<&str> = line.split(';').next().unwrap().split(' ').collect();
        assert_eq!(words[0], id.to_string());
        reader.line(id, &words[1..]);
    }
    reader.circuit
}

#[test]
fn the_text_has_the_same_shortest_violations() {
    for seed in seeds(150) {
        let circuit = circuit(seed);
        assert_eq!(distances(&read_back(&circuit)), distances(&circuit), "seed {seed}");
    }
}

#[test]
fn names_stay_one_word() {
    let mut circuit = Circuit::default();
    let conditions = ["a b;\n9 bad 1", "x", "x"].map(|name| circuit.input(name, 1));
    let all = circuit.graph.all(conditions);
    circuit.add_bad("100% fair", all);
    let read = read_back(&circuit);
    let names: Vec<&str> = read.inputs.iter().map(|input| &input.name[..]).collect();
    assert_eq!(names, ["a%20b%3B%0A9%20bad%201", "x", "x$2"]);
    assert_eq!(read.bad[0].name, "100%25%20fair");
}
