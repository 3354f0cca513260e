//! Leaps over timers. If two periods in a row have moved each latch by the same amount, further ones
//! are taken to do so until a comparison turns or a word wraps. That is a guess: a run is only
//! reported once it has been followed step by step.

use wherefore_circuit::{Binary, Circuit, EventSimulator, Node, Op, mask, signed};

pub(crate) struct Leaper {
    /// Each with its width.
    latches: Vec<(Node, u32)>,
    comparisons: Vec<Comparison>,
}

struct Comparison {
    operands: [Node; 2],
    width: u32,
    is_signed: bool,
}

/// The values of the latches, and of the operands of the comparisons.
pub(crate) struct Snapshot {
    pub(crate) state: Vec<u128>,
    operands: Vec<[u128; 2]>,
}

impl Leaper {
    pub(crate) fn new(circuit: &Circuit, is_ghost: &[bool]) -> Self {
        let graph = &circuit.graph;
        let real = circuit.latches.iter().zip(is_ghost).filter(|it| !it.1).map(|it| it.0.next);
        let targets = (0..circuit.bad.len()).map(|bad| circuit.target(bad));
        let is_used = graph.support(real.chain(targets).chain(circuit.constraints.iter().copied()));
        let comparison = |node: Node| match graph.op(node) {
            Op::Binary(operator @ (Binary::Eq | Binary::Ult | Binary::Slt), left, right) => {
                let (width, is_signed) = (graph.width(left), operator == Binary::Slt);
                (width > 1).then_some(Comparison { operands: [left, right], width, is_signed })
            }
            _ => None,
        };
        Self {
            latches: circuit.latches.iter().map(|it| (it.node, graph.width(it.node))).collect(),
            comparisons: graph
                .nodes()
                .filter(|it| is_used[it.index()])
                .filter_map(comparison)
                .collect(),
        }
    }

    /// The values that a snapshot has.
    pub(crate) fn size(&self) -> u64 {
        (self.latches.len() + 2 * self.comparisons.len()) as u64
    }

    pub(crate) fn snapshot(&self, simulator: &EventSimulator) -> Snapshot {
        let operands =
            self.comparisons.iter().map(|it| it.operands.map(|node| simulator.value(node)));
        Snapshot { state: simulator.state().collect(), operands: operands.collect() }
    }

    /// From the states at the starts of three periods: how many more may be skipped.
    pub(crate) fn periods(&self, first: &[u128], second: &Snapshot, third: &Snapshot) -> u64 {
        let mut periods = i128::from(u64::MAX);
        for (at, &(_, width)) in self.latches.iter().enumerate() {
            let [a, b, c] = [first[at], second.state[at], third.state[at]];
            let slope = change(b, c, width);
            if slope != change(a, b, width) || (slope != 0 && width > u64::BITS) {
                return 0;
            } else if slope != 0 {
                // It may have a sign or not, so it stays in its half of the values.
                let half = 1_i128 << (width - 1);
                let within = c as i128 % half;
                periods =
                    periods.min(if slope > 0 { half - 1 - within } else { within } / slope.abs());
            }
        }
        let moving = self.comparisons.iter().zip(second.operands.iter().zip(&third.operands));
        for (it, (before, now)) in moving.filter(|(_, (before, now))| before != now) {
            let number = |value| if it.is_signed { signed(value, it.width) } else { value as i128 };
            let slope = |side: usize| change(before[side], now[side], it.width);
            let (gap, slope) =
                (number(now[0]).wrapping_sub(number(now[1])), slope(0).wrapping_sub(slope(1)));
            if slope != 0 && gap.signum() != slope.signum() {
                periods = periods.min(gap.saturating_div(slope).saturating_abs());
            }
        }
        // The comparisons were seen at just one moment of the period.
        (periods as u64).saturating_sub(2)
    }

    pub(crate) fn extrapolate(&self, before: &[u128], now: &[u128], periods: u64) -> Vec<u128> {
        let value = |((&before, &now), &(_, width)): ((&u128, &u128), &(Node, u32))| {
            now.wrapping_add(now.wrapping_sub(before).wrapping_mul(periods.into())) & mask(width)
        };
        before.iter().zip(now).zip(&self.latches).map(value).collect()
    }
}

fn change(from: u128, to: u128, width: u32) -> i128 {
    signed(to.wrapping_sub(from) & mask(width), width)
}
