//! Every rewriting and every interval, against the plain operators on random values.

use wherefore_circuit::{Binary, Graph, Node, Op, mask, signed};
use wherefore_program::DataModel;

use super::{Interval, Words};

const OPERATORS: [Binary; 16] = {
    use Binary::{
        Add, And, Ashr, Eq, Lshr, Mul, Or, Sdiv, Shl, Slt, Srem, Sub, Udiv, Ult, Urem, Xor,
    };
    [And, Or, Xor, Add, Sub, Mul, Udiv, Urem, Sdiv, Srem, Shl, Lshr, Ashr, Eq, Ult, Slt]
};

/// A word as [`Words`] makes it, and as the operators say.
type Pair = (Node, Node);

fn values(graph: &Graph, inputs: &[u128]) -> Vec<u128> {
    let mut values: Vec<u128> = Vec::new();
    for node in graph.nodes() {
        let input = || if let Op::Input(at) = graph.op(node) { inputs[at] } else { 0 };
        values.push(graph.evaluate(node, |it| values[it.index()]).unwrap_or_else(input));
    }
    values
}

fn grow(words: &mut Words, pool: &[Pair], width: u32, rng: &mut fastrand::Rng) -> Pair {
    let [a, b, c] = [(); 3].map(|()| pool[rng.usize(..pool.len())]);
    let is_signed = rng.bool();
    let (own, plain) = match rng.u8(..10) {
        0 => {
            let constant =
                words.number(width, rng.i128(-9..40) << [0, 0, 3, width - 4][rng.usize(..4)]);
            (constant, constant)
        }
        1 | 2 => {
            let (own, plain) = (words.binary(Binary::Slt, c.0, a.0), words.graph.slt(c.1, a.1));
            (words.choose(own, a.0, b.0), words.graph.ite(plain, a.1, b.1))
        }
        3 => {
            let bits = rng.u32(1..width);
            (words.resize(a.0, bits, false), words.graph.slice(a.1, 0, bits))
        }
        4 => {
            let (condition, firsts, seconds) =
                (words.graph.slice(c.1, 0, 1), words.split(a.0), words.split(b.0));
            let both = firsts.into_iter().zip(seconds);
            let bytes = Vec::from_iter(both.map(|(a, b)| words.choose(condition, a, b)));
            (words.compose(&bytes, is_signed), words.graph.ite(condition, a.1, b.1))
        }
        _ => {
            let op = OPERATORS[rng.usize(..OPERATORS.len())];
            (words.binary(op, a.0, b.0), words.graph.binary(op, a.1, b.1))
        }
    };
    (words.resize(own, width, is_signed), words.graph.resize(plain, width, is_signed))
}

#[test]
fn words_keep_their_meaning_and_lie_in_their_intervals() {
    for seed in 0..600 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (width, mut words) = ([8, 16, 32, 64][rng.usize(..4)], Words::new(DataModel::Lp64));
        let sizes = [2, 4, 7, width];
        let inputs = sizes.map(|bits| words.input(bits));
        let mut pool = Vec::from_iter(
            inputs.map(|it| words.graph.resize(it, width, rng.bool())).map(|it| (it, it)),
        );
        for _ in 0..60 {
            let pair = grow(&mut words, &pool, width, &mut rng);
            pool.push(pair);
        }
        for _ in 0..20 {
            let inputs = [0].into_iter().chain(sizes.map(|bits| rng.u128(..) & mask(bits)));
            let values = values(&words.graph, &Vec::from_iter(inputs));
            for &(own, plain) in &pool {
                assert_eq!(values[own.index()], values[plain.index()], "seed {seed}");
            }
            for node in words.graph.nodes() {
                let (value, width) = (values[node.index()], words.graph.width(node));
                for (is_signed, number) in [(false, value as i128), (true, signed(value, width))] {
                    let part = words.range(node, is_signed).between(number, number);
                    assert_eq!(
                        part,
                        Some(Interval::single(number)),
                        "seed {seed}: {:?}",
                        words.graph.op(node)
                    );
                }
            }
        }
    }
}
