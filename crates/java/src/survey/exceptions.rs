//! The classes of exceptions, what becomes of each `throw`, and which methods may pass one on.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Survey;
use crate::syntax::tree::{MethodId, Name, NodeKind, Unit};
use crate::{Result, unsupported};

/// The class by which a rule system turns an input down.
const REJECTION: &str = "IllegalArgumentException";
const MAX_ANCESTORS: usize = 64;

/// Classes of the library, by their parent.
const LIBRARY: &[(&str, &str)] = &[
    ("Throwable", "Exception Error"),
    ("Error", "AssertionError"),
    ("Exception", "RuntimeException IOException InterruptedException TimeoutException"),
    ("RuntimeException", "IllegalArgumentException IllegalStateException ArithmeticException"),
    ("RuntimeException", "NullPointerException IndexOutOfBoundsException NoSuchElementException"),
    ("RuntimeException", "UnsupportedOperationException NegativeArraySizeException"),
    ("RuntimeException", "SecurityException UncheckedIOException"),
    ("IllegalArgumentException", "NumberFormatException"),
    ("IndexOutOfBoundsException", "ArrayIndexOutOfBoundsException"),
    ("NoSuchElementException", "InputMismatchException"),
];

/// What the virtual machine throws where the Program form has a fault.
const IMPLICIT: [&str; 4] = [
    "ArithmeticException",
    "NullPointerException",
    "ArrayIndexOutOfBoundsException",
    "NegativeArraySizeException",
];

/// What a `throw` does.
#[derive(Clone, Copy)]
pub(crate) enum Fate {
    /// No code in the file can see it on its way out, so the run fails on the spot.
    Fails,
    /// It travels up the calls as this number, which is not 0.
    Travels(i64),
    /// It is not a `new`, so it passes on what was caught.
    Rethrows,
}

/// A place whose exception travels. Its number is its index plus 1.
struct Source<'u> {
    class: &'u str,
    message: Option<Name>,
    /// An index into the throws, or `None` for a failing `valueOf`.
    throw: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Exceptions<'u> {
    /// By throw.
    pub fates: Vec<Fate>,
    /// The number with which an enum's `valueOf` fails.
    pub unknown_constant: i64,
    /// The names of the methods and classes whose calls may end in an exception.
    pub may_throw: FxHashSet<Name>,
    parents: FxHashMap<&'u str, &'u str>,
    /// Sorted by class, so that a `catch` tests a few ranges.
    sources: Vec<Source<'u>>,
}

impl<'u> Exceptions<'u> {
    pub(super) fn new(unit: &'u Unit<'_>, survey: &Survey<'_>) -> Result<Self> {
        let mut result = Self::default();
        for (parent, children) in LIBRARY {
            result.parents.extend(children.split(' ').map(|child| (child, *parent)));
        }
        for class in &unit.classes {
            let parent = class.parent.map_or("Object", |parent| &unit.names[parent]);
            result.parents.insert(&unit.names[class.name], parent);
        }
        let mut throwers = result.read_throws(unit)?;
        if unit.classes.iter().any(|class| class.constants.is_some()) {
            let known = throwers.len();
            let lookups = unit.calls.iter().filter(|site| &unit.names[site.name] == "valueOf");
            throwers.extend(lookups.map(|site| site.method as MethodId));
            let lookup = Source { class: REJECTION, message: None, throw: None };
            result.sources.extend((throwers.len() > known).then_some(lookup));
        }
        result.sources.sort_by_key(|source| source.class);
        for (number, source) in (1..).zip(&result.sources) {
            match source.throw {
                Some(throw) => result.fates[throw] = Fate::Travels(number),
                None => result.unknown_constant = number,
            }
        }
        while let Some(method) = throwers.pop() {
            let name = unit.methods[method].name;
            if result.may_throw.insert(name) {
                let callers = survey.uses.get(&name).into_iter().flatten();
                throwers.extend(callers.map(|site| site.method as MethodId));
            }
        }
        Ok(result)
    }

    /// Returns the methods with a `throw` that does not fail on the spot.
    fn read_throws(&mut self, unit: &'u Unit<'_>) -> Result<Vec<MethodId>> {
        let caught: FxHashSet<&str> = unit.caught.iter().map(|&name| &unit.names[name]).collect();
        let mut throwers = Vec::new();
        for (index, throw) in unit.throws.iter().enumerate() {
            let node = unit.node(throw.value);
            let NodeKind::New(class, arguments) = node.kind else {
                self.fates.push(Fate::Rethrows);
                throwers.push(throw.method);
                continue;
            };
            let class = &unit.names[class];
            if !self.is_a(class, "Throwable") {
                return Err(unsupported(node.span, format_args!("the exception `{class}`")));
            }
            self.fates.push(Fate::Fails);
            let is_seen = self.ancestors(class).any(|ancestor| caught.contains(ancestor));
            if is_seen || unit.has_finally || self.is_rejection(class) {
                let is_own = unit.classes.iter().any(|own| &unit.names[own.name] == class);
                let message = match unit.list(arguments).first().map(|&a| unit.node(a).kind) {
                    Some(NodeKind::Text(text)) if !is_own => Some(text),
                    _ => None,
                };
                self.sources.push(Source { class, message, throw: Some(index) });
                throwers.push(throw.method);
            }
        }
        Ok(throwers)
    }

    /// Starting with the class itself.
    fn ancestors<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(class), |class| self.parents.get(class).copied())
            .take(MAX_ANCESTORS)
    }

    pub(crate) fn is_a(&self, class: &str, ancestor: &str) -> bool {
        self.ancestors(class).any(|known| known == ancestor)
    }

    pub(crate) fn is_rejection(&self, class: &str) -> bool {
        self.is_a(class, REJECTION)
    }

    pub(crate) fn catches_faults(&self, caught: &str) -> bool {
        IMPLICIT.iter().any(|implicit| self.is_a(implicit, caught))
    }

    pub(crate) fn rejections(&self) -> Vec<RangeInclusive<i64>> {
        self.taken_by(&[REJECTION])
    }

    /// The numbers that a `catch` of these classes takes.
    pub(crate) fn taken_by(&self, caught: &[&str]) -> Vec<RangeInclusive<i64>> {
        let (mut ranges, mut end) = (Vec::<RangeInclusive<i64>>::new(), 0);
        for group in self.sources.chunk_by(|a, b| a.class == b.class) {
            let previous_end = end;
            end += group.len() as i64;
            if caught.iter().any(|ancestor| self.is_a(group[0].class, ancestor)) {
                let adjacent = ranges.pop_if(|range| *range.end() == previous_end);
                ranges.push(adjacent.map_or(previous_end + 1, |range| *range.start())..=end);
            }
        }
        ranges
    }

    /// The message that all of these exceptions have, if it is one literal.
    pub(crate) fn common_message(&self, ranges: &[RangeInclusive<i64>]) -> Option<Name> {
        let mut messages =
            ranges.iter().cloned().flatten().map(|n| self.sources[n as usize - 1].message);
        let first = messages.next()?;
        first.filter(|_| messages.all(|message| message == first))
    }
}
