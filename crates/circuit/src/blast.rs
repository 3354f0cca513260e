//! The gates of each operator. A word is a list of literals, the lowest bit first.

use crate::{Aig, Binary, Lit, Node, Op};

type Word = Vec<Lit>;

impl Aig {
    /// The bits of an operator, given those of its operands.
    pub(crate) fn blast<'a>(
        &mut self,
        op: Op,
        width: u32,
        bits: impl Fn(Node) -> &'a [Lit],
    ) -> Word {
        let width = width as usize;
        match op {
            Op::Input(_) | Op::Latch(_) => unreachable!("an input or latch of another circuit"),
            Op::Constant(value) => {
                (0..width).map(|at| Lit::constant(value >> at & 1 == 1)).collect()
            }
            Op::Not(of) => inverted(bits(of)),
            Op::Binary(operator, left, right) => self.binary(operator, bits(left), bits(right)),
            Op::Ite(condition, then, otherwise) => {
                self.select(bits(condition)[0], bits(then), bits(otherwise))
            }
            Op::ZeroExtend(of) => extended(bits(of), width, Lit::FALSE),
            Op::SignExtend(of) => extended(bits(of), width, sign(bits(of))),
            Op::Slice { of, low } => bits(of)[low as usize..][..width].to_vec(),
        }
    }

    fn binary(&mut self, operator: Binary, left: &[Lit], right: &[Lit]) -> Word {
        match operator {
            Binary::And => self.bitwise(left, right, Self::and),
            Binary::Or => self.bitwise(left, right, Self::or),
            Binary::Xor => self.bitwise(left, right, Self::xor),
            Binary::Add => self.sum(left, right, Lit::FALSE),
            Binary::Sub => self.sum(left, &inverted(right), Lit::TRUE),
            Binary::Mul => self.product(left, right),
            Binary::Udiv => self.divide(left, right).quotient,
            Binary::Urem => self.divide(left, right).remainder,
            Binary::Sdiv => {
                let quotient = self.divide_magnitudes(left, right).quotient;
                let signs_differ = self.xor(sign(left), sign(right));
                self.negative_if(signs_differ, &quotient)
            }
            Binary::Srem => {
                let remainder = self.divide_magnitudes(left, right).remainder;
                self.negative_if(sign(left), &remainder)
            }
            Binary::Shl => reversed(&self.shift_right(&reversed(left), right, Lit::FALSE)),
            Binary::Lshr => self.shift_right(left, right, Lit::FALSE),
            Binary::Ashr => self.shift_right(left, right, sign(left)),
            Binary::Eq => {
                // From the top, so that comparisons with nearby constants share their gates.
                let differences = self.bitwise(left, right, Self::xor);
                vec![self.all(differences.iter().rev().map(|&differs| !differs))]
            }
            Binary::Ult => vec![self.less(left, right)],
            Binary::Slt => vec![self.less(&biased(left), &biased(right))],
            Binary::Concat => [right, left].concat(),
        }
    }

    fn bitwise(
        &mut self,
        left: &[Lit],
        right: &[Lit],
        gate: fn(&mut Self, Lit, Lit) -> Lit,
    ) -> Word {
        left.iter().zip(right).map(|(&left, &right)| gate(self, left, right)).collect()
    }

    fn select(&mut self, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Word {
        then.iter().zip(otherwise).map(|(&a, &b)| self.ite(condition, a, b)).collect()
    }

    fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        // A constant sorts first, and leaves a single gate.
        let mut lits = [a, b, c];
        lits.sort_unstable();
        let [a, b, c] = lits;
        if a == Lit::TRUE {
            return self.or(b, c);
        }
        let both = self.and(a, b);
        let either = self.or(a, b);
        let with_third = self.and(either, c);
        self.or(both, with_third)
    }

    fn sum(&mut self, left: &[Lit], right: &[Lit], mut carry: Lit) -> Word {
        let mut sum = Word::with_capacity(left.len());
        for (&a, &b) in left.iter().zip(right) {
            let half = self.xor(a, b);
            sum.push(self.xor(half, carry));
            if sum.len() < left.len() {
                carry = self.majority(a, b, carry);
            }
        }
        sum
    }

    fn less(&mut self, left: &[Lit], right: &[Lit]) -> Lit {
        left.iter().zip(right).fold(Lit::FALSE, |borrow, (&a, &b)| self.majority(!a, b, borrow))
    }

    fn negative_if(&mut self, condition: Lit, word: &[Lit]) -> Word {
        let flipped: Word = word.iter().map(|&bit| self.xor(bit, condition)).collect();
        self.sum(&flipped, &vec![Lit::FALSE; word.len()], condition)
    }

    fn product(&mut self, left: &[Lit], right: &[Lit]) -> Word {
        let mut product = vec![Lit::FALSE; left.len()];
        for (shift, &factor) in right.iter().enumerate().filter(|(_, bit)| **bit != Lit::FALSE) {
            let kept = &left[..left.len() - shift];
            let row: Word = kept.iter().map(|&bit| self.and(bit, factor)).collect();
            let sum = self.sum(&product[shift..], &row, Lit::FALSE);
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// Long division, which by zero gives just what SMT-LIB asks for.
    fn divide(&mut self, dividend: &[Lit], divisor: &[Lit]) -> Division {
        let width = dividend.len();
        let mut quotient = vec![Lit::FALSE; width];
        // What is left of a divisor that cannot be zero needs no more bits than the divisor.
        let significant =
            divisor.iter().rposition(|&bit| bit != Lit::FALSE).map_or(0, |top| top + 1);
        let remainder_bits = if divisor.contains(&Lit::TRUE) { significant } else { width };
        let mut remainder = Word::new();
        for at in (0..width).rev() {
            remainder.insert(0, dividend[at]);
            let (low, high) = divisor.split_at(remainder.len());
            let too_small = self.less(&remainder, low);
            quotient[at] = self.all(high.iter().map(|&bit| !bit).chain([!too_small]));
            let difference = self.sum(&remainder, &inverted(low), Lit::TRUE);
            remainder = self.select(quotient[at], &difference, &remainder);
            remainder.truncate(remainder_bits);
        }
        Division { quotient, remainder: extended(&remainder, width, Lit::FALSE) }
    }

    fn divide_magnitudes(&mut self, dividend: &[Lit], divisor: &[Lit]) -> Division {
        let dividend = self.negative_if(sign(dividend), dividend);
        let divisor = self.negative_if(sign(divisor), divisor);
        self.divide(&dividend, &divisor)
    }

    fn shift_right(&mut self, word: &[Lit], distance: &[Lit], fill: Lit) -> Word {
        let width = word.len();
        let stages = width.next_power_of_two().ilog2() as usize;
        let mut word = word.to_vec();
        for (stage, &bit) in distance[..stages].iter().enumerate() {
            let shifted = extended(&word[1 << stage..], width, fill);
            word = self.select(bit, &shifted, &word);
        }
        let is_near = self.all(inverted(&distance[stages..]));
        self.select(is_near, &word, &vec![fill; width])
    }
}

struct Division {
    quotient: Word,
    remainder: Word,
}

fn sign(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

fn inverted(word: &[Lit]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

fn reversed(word: &[Lit]) -> Word {
    word.iter().rev().copied().collect()
}

fn extended(word: &[Lit], width: usize, fill: Lit) -> Word {
    word.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

/// With the sign flipped, signed words compare as unsigned ones.
fn biased(word: &[Lit]) -> Word {
    [&word[..word.len() - 1], &[!sign(word)]].concat()
}
