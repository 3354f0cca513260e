//! Floating point gives the same bits on the interpreter as when gcc compiles it.

use fastrand::Rng;
use wherefore_testing::seeds;

use crate::against_gcc::compare;

/// Prints a number exactly, without looking at its bytes.
const HEAD: &str = r#"#include <float.h>
#include <math.h>
#include <stdio.h>
void show(int size, double x) {
    int exponent = 0;
    printf("%d %d%d%d%d ", size, !!isnan(x), isinf(x), !!isnormal(x), fpclassify(x));
    if (!isfinite(x)) { puts(""); return; }
    while (fabs(x) >= 0x1p60) x /= 16, exponent += 4;
    while (x != 0 && fabs(x) < 0x1p56) x *= 16, exponent -= 4;
    printf("%d %lld %d\n", !!signbit(x), (long long)x, exponent);
}
#define SHOW(x) show(sizeof(x), x)
#define FIT(T, x, low, high) ((x) > low && (x) < high ? (T)(x) : (T)0)
"#;

const CONSTANTS: &str = "0.0 0.0f 1.5f 2.5 .1 .1f 1e-45f 16777217 9007199791611905LL 3u 'a' \
    18446744073709551615ull FLT_MAX DBL_MAX FLT_MIN DBL_TRUE_MIN FLT_EPSILON INFINITY NAN M_PI \
    1.00000005960464477539062501f 0x1.000001p0f 0x1.0000010000000000000000000000000001p0f 0x1p-150f";

fn pick(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(Vec::from_iter(words.split(' '))).unwrap()
}

fn constant(rng: &mut Rng) -> String {
    let (digits, suffix) = (rng.u64(..) >> rng.u32(..64), pick(rng, "f "));
    let reach = if suffix.is_empty() { 1130 } else { 190 };
    match rng.u8(..6) {
        0 => format!("0x{digits:x}.{:x}p{}{suffix}", rng.u8(..), rng.i32(-reach..reach)),
        1 => format!("{digits}e{}{suffix}", rng.i32(-reach..reach) / 3),
        2 => format!("{}.{}{suffix}", rng.u8(..), rng.u8(..)),
        _ => pick(rng, CONSTANTS).into(),
    }
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return if rng.bool() { constant(rng) } else { format!("v{}", rng.u8(..6)) };
    }
    let [a, b, c] = [(); 3].map(|()| expression(rng, depth - 1));
    let (ty, suffix) = (pick(rng, "float double"), pick(rng, "f "));
    match rng.u8(..12) {
        0 => format!("({} {a})", pick(rng, "- ! +")),
        1 => format!("(({ty}){a})"),
        2 => format!("({a} ? {b} : {c})"),
        3 => format!("({a} {} {b})", pick(rng, "< <= > >= == != && ||")),
        4 => format!("{}{suffix}({a})", pick(rng, "fabs sqrt floor ceil trunc round rint")),
        5 => format!("fabs({}{suffix}({a}, {b}))", pick(rng, "fmin fmax")),
        6 => format!("copysign{suffix}({a}, {b} < 1 ? -1 : 1)"),
        7 => format!("FIT({}, ({ty}){a}, -1, 256)", pick(rng, "unsigned long short _Bool")),
        _ => format!("(({ty}){a} {} {b})", pick(rng, "+ - * /")),
    }
}

#[test]
fn random_expressions() {
    for mut rng in seeds(3).map(Rng::with_seed) {
        let mut text = HEAD.to_owned();
        for (at, ty) in ["float", "double"].repeat(3).iter().enumerate() {
            text += &format!("{ty} v{at} = ({ty}){} / 3;\n", constant(&mut rng));
        }
        text += "int main(void) {\n";
        for _ in 0..150 {
            let (depth, variable) = (rng.u32(..3), rng.u8(..6));
            text += &format!("SHOW({});\n", expression(&mut rng, depth));
            let change = format!("{} {}", pick(&mut rng, "= = = += *= -= /="), constant(&mut rng));
            text += &format!("SHOW(v{variable} {change}); SHOW(v{variable}++);\n");
        }
        for relation in ["<", "<=", ">", ">=", "==", "!="] {
            for bound in (0..8).map(|_| constant(&mut rng)) {
                let tests = format!("v0 {relation} {bound}, {bound} {relation} v0");
                text += &format!("v0 = {bound}; printf(\"%d %d\\n\", {tests});\n");
            }
        }
        compare(&(text + "}\n"));
    }
}
