//! The classes of exceptions, their numbers, and what may catch them.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Survey;
use super::handlers::{self, Watchers};
use crate::syntax::tree::{GuardId, MethodId, Name, NodeKind, Unit};
use crate::{Result, unsupported};

/// The class by which a rule system turns an input down.
const REJECTION: &str = "IllegalArgumentException";
/// What `Thread.sleep` and `printf` throw. They are of that class, but no choice of the program.
pub(crate) const NEGATIVE_TIMEOUT: &str = "IllegalArgumentException.timeout";
pub(crate) const BAD_FORMAT: &str = "IllegalFormatException";
const MAX_ANCESTORS: usize = 64;
/// How many numbers each class has, one for each place that throws it.
pub(crate) const NUMBERS_PER_CLASS: i64 = 1 << 18;

/// Classes of the library, by their parent.
const LIBRARY: &[(&str, &str)] = &[
    ("Throwable", "Exception Error"),
    ("Error", "AssertionError"),
    ("Exception", "RuntimeException IOException InterruptedException TimeoutException"),
    ("RuntimeException", "IllegalArgumentException IllegalStateException ArithmeticException"),
    ("RuntimeException", "NullPointerException IndexOutOfBoundsException NoSuchElementException"),
    ("RuntimeException", "UnsupportedOperationException NegativeArraySizeException"),
    ("RuntimeException", "SecurityException UncheckedIOException ClassCastException"),
    (REJECTION, "NumberFormatException"),
    (REJECTION, NEGATIVE_TIMEOUT),
    (REJECTION, BAD_FORMAT),
    (BAD_FORMAT, "IllegalFormatConversionException MissingFormatArgumentException"),
    ("IndexOutOfBoundsException", "ArrayIndexOutOfBoundsException"),
    ("NoSuchElementException", "InputMismatchException"),
];

/// What the virtual machine throws where the Program form has a fault.
const FAULTS: [&str; 5] = [
    "ClassCastException",
    "ArithmeticException",
    "NullPointerException",
    "ArrayIndexOutOfBoundsException",
    "NegativeArraySizeException",
];

/// What may be thrown without a `throw`, if the file has this word.
const THROWN_BY_LIBRARY: &[(&str, &str)] = &[
    ("assert", "AssertionError"),
    ("sleep", NEGATIVE_TIMEOUT),
    ("printf", "IllegalFormatConversionException MissingFormatArgumentException"),
    ("format", "IllegalFormatConversionException MissingFormatArgumentException"),
    ("valueOf", "IllegalArgumentException NumberFormatException"),
    ("parseInt", "NumberFormatException"),
    ("next", "NoSuchElementException"),
    ("nextLine", "NoSuchElementException"),
    ("nextInt", "NoSuchElementException InputMismatchException"),
    ("nextLong", "NoSuchElementException InputMismatchException"),
    ("nextBoolean", "NoSuchElementException InputMismatchException"),
];

pub(crate) fn is_library_exception(class: &str) -> bool {
    LIBRARY.iter().any(|it| it.0 == class || it.1.split(' ').any(|child| child == class))
}

#[derive(Default)]
pub(crate) struct Exceptions<'u> {
    /// By method.
    pub watchers: Vec<Watchers>,
    /// By throw: whether it may end the run. Only for rejections is that ever ruled out.
    pub may_escape: Vec<bool>,
    /// The methods with a `throw` that does not end the run on the spot.
    pub throwers: Vec<MethodId>,
    parents: FxHashMap<&'u str, &'u str>,
    /// All that can be thrown, in an order that keeps the subclasses of each class together.
    classes: Vec<&'u str>,
    /// By class: its message, if all places that throw it have the same literal.
    messages: FxHashMap<&'u str, Option<Name>>,
}

impl<'u> Exceptions<'u> {
    pub(super) fn new(unit: &'u Unit<'_>, survey: &Survey<'_>) -> Result<Self> {
        let calls = handlers::call_graph(unit, survey);
        let mut this =
            Self { watchers: handlers::watchers(unit, survey, &calls), ..Self::default() };
        for (parent, children) in LIBRARY {
            this.parents.extend(children.split(' ').map(|child| (child, *parent)));
        }
        for class in &unit.classes {
            let parent = class.parent.map_or("Object", |parent| &unit.names[parent]);
            this.parents.insert(&unit.names[class.name], parent);
        }
        for (_, classes) in THROWN_BY_LIBRARY.iter().filter(|it| unit.names.find(it.0).is_some()) {
            this.messages.extend(classes.split(' ').map(|class| (class, None)));
        }
        let takes = |guard: Option<GuardId>, class: &str| {
            let mut caught = unit.guards_from(guard).flat_map(|guard| &guard.caught);
            caught.any(|&name| this.is_a(class, &unit.names[name]))
        };
        let is_bare = handlers::unguarded(unit, survey, &calls, |guard| takes(guard, REJECTION));
        let class_of = |value| match unit.node(value).kind {
            NodeKind::New(class, _) => Some(&unit.names[class]),
            _ => None,
        };
        let rethrows = unit.throws.iter().any(|throw| class_of(throw.value).is_none());
        let may_escape = unit.throws.iter().map(|throw| {
            let class = class_of(throw.value).filter(|class| !rethrows && this.is_rejection(class));
            class.is_none_or(|class| is_bare[throw.method] && !takes(throw.guard, class))
        });
        this.may_escape = may_escape.collect();
        this.read_throws(unit, survey)?;
        let mut classes: Vec<&str> = this.messages.keys().copied().chain(FAULTS).collect();
        classes.sort_by_cached_key(|class| {
            this.ancestors(class).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
        });
        classes.dedup();
        if (classes.len() as i64 + 1) * NUMBERS_PER_CLASS > i32::MAX.into() {
            return Err(unsupported(unit.classes[0].span, "so many classes of exceptions"));
        }
        this.classes = classes;
        Ok(this)
    }

    fn read_throws(&mut self, unit: &'u Unit<'_>, survey: &Survey<'_>) -> Result<()> {
        for throw in &unit.throws {
            let node = unit.node(throw.value);
            let NodeKind::New(name, arguments) = node.kind else {
                self.throwers.push(throw.method);
                continue;
            };
            let class = &unit.names[name];
            if !self.is_a(class, "Throwable") {
                return Err(unsupported(node.span, format_args!("the exception `{class}`")));
            }
            let message = match *unit.list(arguments) {
                [first, ..] if let NodeKind::Text(text) = unit.node(first).kind => Some(text),
                _ => None,
            };
            let message = message.filter(|_| !survey.classes.contains_key(&name));
            let known = self.messages.entry(class).or_insert(message);
            *known = known.filter(|_| *known == message);
            let watchers = self.watchers[throw.method].at(unit, throw.guard);
            if watchers.sees_all || self.is_caught(unit, &watchers, class) {
                self.throwers.push(throw.method);
            }
        }
        Ok(())
    }

    /// Starting with the class itself.
    fn ancestors<'a>(&self, class: &'a str) -> impl Iterator<Item = &'a str>
    where
        'u: 'a,
    {
        std::iter::successors(Some(class), |class| self.parents.get(class).copied())
            .take(MAX_ANCESTORS)
    }

    pub(crate) fn is_a(&self, class: &str, ancestor: &str) -> bool {
        self.ancestors(class).any(|known| known == ancestor)
    }

    pub(crate) fn is_caught(&self, unit: &Unit<'_>, watchers: &Watchers, class: &str) -> bool {
        watchers.caught.iter().any(|&name| self.is_a(class, &unit.names[name]))
    }

    pub(crate) fn is_rejection(&self, class: &str) -> bool {
        self.is_a(class, REJECTION) && class != NEGATIVE_TIMEOUT && !self.is_a(class, BAD_FORMAT)
    }

    /// The first of the numbers of a class. None is 0.
    pub(crate) fn first_number(&self, class: &str) -> i64 {
        let rank = self.classes.iter().position(|&known| known == class);
        (rank.expect("every class that is thrown has a rank") as i64 + 1) * NUMBERS_PER_CLASS
    }

    pub(crate) fn rejections(&self) -> Vec<RangeInclusive<i64>> {
        self.numbers(|class| self.is_rejection(class))
    }

    /// The numbers that a `catch` of these classes takes.
    pub(crate) fn taken_by(&self, caught: &[&str]) -> Vec<RangeInclusive<i64>> {
        self.numbers(|class| caught.iter().any(|ancestor| self.is_a(class, ancestor)))
    }

    fn numbers(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<RangeInclusive<i64>> {
        let mut ranges = Vec::<RangeInclusive<i64>>::new();
        for (rank, _) in (1..).zip(&self.classes).filter(|it| is_wanted(it.1)) {
            let first = rank * NUMBERS_PER_CLASS;
            let adjacent = ranges.pop_if(|range| *range.end() + 1 == first);
            ranges.push(adjacent.map_or(first, |it| *it.start())..=first + NUMBERS_PER_CLASS - 1);
        }
        ranges
    }

    /// The message of all that a `catch` of these classes takes, if it is one literal.
    pub(crate) fn common_message(&self, caught: &[&str]) -> Option<Name> {
        let is_taken = |class| caught.iter().any(|ancestor| self.is_a(class, ancestor));
        let taken = self.messages.iter().filter(|entry| is_taken(entry.0));
        let messages: FxHashSet<Option<Name>> = taken.map(|entry| *entry.1).collect();
        messages.iter().next().copied().flatten().filter(|_| messages.len() == 1)
    }
}
