//! Tells the functions of the C library, the compiler and verifiers from the user's own.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::lowerer::Lowerer;
use crate::types::{CType, Signature};

/// The functions of ISO C and POSIX. Each line starts with their kind: a letter for the result
/// and one for each parameter, `v` for void, `p` for a pointer and `n` for anything else.
static STANDARD: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("standard.txt").lines().filter_map(|line| line.split_once(' '));
    lines.flat_map(|(kind, names)| names.split(' ').map(move |name| (name, kind))).collect()
});

/// Those of threads and of other verifiers.
const PREFIXES: [&str; 11] = [
    "pthread_",
    "thrd_",
    "mtx_",
    "atomic_",
    "klee_",
    "Frama_C_",
    "sea_",
    "tis_",
    "crucible_",
    "ldv_assert",
    "verifier_",
];
const OTHERS: [&str; 5] = ["assume", "sassert", "setjmp", "sigsetjmp", "static_assert"];

/// Whether the name is one that C keeps for its implementations, or that a verifier knows.
pub(super) fn is_reserved(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || OTHERS.contains(&name)
}

impl Lowerer<'_> {
    /// A firmware's own `void alarm(int)` or `void send(char)` is not the library's.
    pub(super) fn is_standard(&self, name: &str, signature: &Signature) -> bool {
        let Some(kind) = STANDARD.get(name) else { return false };
        let letter = |ty: &CType| match self.types.pointee(*ty) {
            Some(_) => 'p',
            None if ty.is(CType::VOID) => 'v',
            None => 'n',
        };
        let own = std::iter::once(&signature.result).chain(&signature.parameters).map(letter);
        let has_prototype = !signature.open || !signature.parameters.is_empty();
        own.eq(kind.chars().take(if has_prototype { usize::MAX } else { 1 }))
    }
}
