//! The circuits for floating point give the bits that the hardware does.

use fastrand::Rng;
use wherefore_circuit::{Circuit, Simulator, mask};
use wherefore_program::{FloatOp, Rounding, Type};
use wherefore_testing::seeds;

const INTEGERS: [Type; 9] = {
    use Type::{Bool, I8, I16, I32, I64, U8, U16, U32, U64};
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64]
};

/// Few digits make ties, and exponents near those of `other` make cancellation.
fn value(rng: &mut Rng, ty: Type, other: i64) -> i64 {
    let dense = rng.i64(..);
    let bits = [dense, dense & rng.i64(..) & rng.i64(..), -1, 1, 0][rng.usize(..5)];
    let bits = ((bits << rng.u32(..64)) as u64 >> rng.u32(..24)) as i64 ^ rng.i64(-1..=1);
    let bits = if rng.bool() { dense } else { bits };
    if !ty.is_float() {
        return ty.wrap(bits >> rng.u32(..40));
    }
    let (shift, last) = (ty.fraction_bits(), ty.infinity() >> ty.fraction_bits());
    let middle = last / 2;
    let field = match rng.u8(..9) {
        0 => 0,
        1 => last - rng.i64(0..2),
        2 => middle + rng.i64(-3..66),
        3 => middle + rng.i64(-155..130),
        4 => (other >> shift & last) + rng.i64(-2..=2),
        5 => (other >> shift & last) + rng.i64(-56..=56),
        6 => middle - (other >> shift & last) + rng.i64(-56..4),
        _ => rng.i64(0..=last),
    };
    let fraction = [0, other, bits, bits, bits][rng.usize(..5)] & ((1 << shift) - 1);
    let sign = if rng.bool() { ty.sign_bit() } else { 0 };
    sign | field.clamp(0, last) << shift | fraction
}

fn operations(ty: Type) -> Vec<(FloatOp, Type)> {
    use FloatOp::*;
    use Rounding::*;
    let roundings = [Down, Up, TowardsZero, NearestEven, NearestAway].map(Round);
    let sources = INTEGERS.into_iter().chain([Type::F32, Type::F64]).map(Convert);
    let own = [Add, Subtract, Multiply, Divide, Sqrt].into_iter().chain(roundings).chain(sources);
    let comparisons = [Equal(ty), Less(ty), LessEqual(ty)].map(|op| (op, Type::Bool));
    own.map(|op| (op, ty)).chain(comparisons).chain(INTEGERS.map(|to| (Convert(ty), to))).collect()
}

#[test]
fn circuits_compute_what_the_hardware_does() {
    for (op, ty) in [Type::F32, Type::F64].into_iter().flat_map(operations) {
        let (from, mut circuit) = (op.operand_type(ty), Circuit::default());
        let [left, right] = ["a", "b"].map(|name| circuit.input(name, from.bits()));
        let result = circuit.graph.float(op, ty, left, right);
        let mut simulator = Simulator::new(&circuit);
        for mut rng in seeds(4).map(Rng::with_seed) {
            for _ in 0..1000 {
                let a = value(&mut rng, from, 0);
                let b = value(&mut rng, from, a);
                simulator.evaluate(&[], &[a as u128, b as u128]);
                let expected = op.apply(ty, a, b) as u128 & mask(ty.bits());
                assert_eq!(simulator.value(result), expected, "{op:?} to {ty:?} of {a:#x}, {b:#x}");
            }
        }
    }
}
