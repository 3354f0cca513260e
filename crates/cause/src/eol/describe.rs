//! A pattern as a formula and as a sentence.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_source::Span;

use super::{Eol, Name};
use crate::pattern::{Occurrence, Pattern};

/// Successive occurrences of one name: the first, and how many.
type Run = (Occurrence, u32);

/// Paths that cover the order and every occurrence, longest first. Where an occurrence only follows
/// the one before it of its own name, that needs no path of its own.
fn chains(pattern: &Pattern) -> Vec<Vec<Run>> {
    let sequence = pattern.sequence();
    let mut open: BTreeMap<Occurrence, Vec<Occurrence>> =
        sequence.iter().map(|&it| (it, pattern.predecessors(it))).collect();
    let (mut unmentioned, mut chains) = (BTreeSet::from_iter(sequence.iter().copied()), Vec::new());
    loop {
        // The longest path of open pairs to each occurrence, with the one before it.
        let mut best = BTreeMap::<Occurrence, (usize, Option<Occurrence>)>::new();
        for &it in &sequence {
            let before = open[&it].iter().copied().max_by_key(|before| best[before].0);
            best.insert(
                it,
                (
                    before.map_or(usize::from(unmentioned.contains(&it)), |before| {
                        best[&before].0.max(1) + 1
                    }),
                    before,
                ),
            );
        }
        let Some(&last) =
            sequence.iter().rev().filter(|it| best[it].0 > 0).max_by_key(|it| best[it].0)
        else {
            return chains;
        };
        let mut path: Vec<Occurrence> =
            std::iter::successors(Some(last), |it| best[it].1).collect();
        path.reverse();
        path.windows(2)
            .for_each(|pair| open.entry(pair[1]).or_default().retain(|&before| before != pair[0]));
        let has_news = path.iter().fold(false, |has_news, it| unmentioned.remove(it) | has_news);
        let runs: Vec<Run> =
            path.chunk_by(|a, b| a.name == b.name).map(|run| (run[0], run.len() as u32)).collect();
        if has_news || runs.len() > 1 {
            chains.push(runs);
        }
    }
}

/// The events that are absent in each interval.
fn intervals(pattern: &Pattern) -> Vec<([Option<Occurrence>; 2], Vec<u32>)> {
    let mut intervals = BTreeMap::<_, Vec<u32>>::new();
    pattern
        .absent
        .iter()
        .for_each(|it| intervals.entry([it.after, it.before]).or_default().push(it.event));
    let mut intervals = Vec::from_iter(intervals);
    intervals.sort_by_key(|interval| std::cmp::Reverse(interval.0));
    intervals
}

pub(crate) fn formula_of(pattern: &Pattern, names: &[String]) -> Eol {
    let name = |event: u32| Name { text: names[event as usize].clone(), span: Span::NONE };
    let run = |(it, count): Run| Eol::Occurs {
        event: name(pattern.names[it.name]),
        first: it.index + 1,
        last: it.index + count,
    };
    let mut parts: Vec<Eol> = chains(pattern)
        .into_iter()
        .map(|chain| Eol::Order(chain.into_iter().map(run).collect()))
        .collect();
    let intervals = intervals(pattern);
    let interval = |ends: [Option<Occurrence>; 2]| {
        let absent = intervals
            .iter()
            .find(|known| known.0 == ends)?
            .1
            .iter()
            .map(|&event| name(event))
            .collect();
        Some(match ends.map(|end| end.map(|it| Box::new(run((it, 1))))) {
            [None, None] => Eol::Never(absent),
            [after, before] => Eol::Interval { after, absent, before },
        })
    };
    for &(ends, _) in &intervals {
        match ends {
            // An interval operator orders its ends, so the other order needs a case of its own.
            [Some(after), Some(before)] if !pattern.precedes(after, before) => {
                let opposite = interval([Some(before), Some(after)]);
                if opposite.is_none() || after > before {
                    let opposite = opposite
                        .unwrap_or_else(|| Eol::Order(vec![run((before, 1)), run((after, 1))]));
                    parts.push(Eol::Or(interval(ends).into_iter().chain([opposite]).collect()));
                }
            }
            _ => parts.extend(interval(ends)),
        }
    }
    match parts.len() {
        0 => Eol::True,
        1 => parts.remove(0),
        _ => Eol::And(parts),
    }
}

pub(crate) fn sentence_of(pattern: &Pattern, names: &[String]) -> String {
    let run = |(it, count): Run| {
        let (name, total) =
            (&names[pattern.names[it.name] as usize], pattern.clocks[it.name].len() as u32);
        match count {
            _ if total == 1 => name.clone(),
            1 => format!("the {} {name}", ordinal(it.index + 1)),
            _ if it.index == 0 => format!("{name} {count} times"),
            _ => format!("the {} to {} {name}", ordinal(it.index + 1), ordinal(it.index + count)),
        }
    };
    let chains = chains(pattern)
        .into_iter()
        .map(|chain| chain.into_iter().map(run).collect::<Vec<_>>().join(", then "));
    let absences = intervals(pattern).into_iter().map(|(ends, events)| {
        let events = events.iter().map(|&event| {
            format!(
                "{}{}",
                if pattern.count(event) > 0 { "other " } else { "" },
                names[event as usize]
            )
        });
        let when = match ends.map(|end| end.map(|it| run((it, 1)))) {
            [Some(after), Some(before)] => format!("between {after} and {before}"),
            [Some(after), None] => format!("after {after}"),
            [None, Some(before)] => format!("before {before}"),
            [None, None] => "until then".into(),
        };
        format!("no {} {when}", events.collect::<Vec<_>>().join(" or "))
    });
    match (chains.collect::<Vec<_>>().join("; and "), absences.collect::<Vec<_>>().join(", and ")) {
        (events, _) if events.is_empty() => "No visible event is needed.".into(),
        (events, absent) if absent.is_empty() => format!("{events}."),
        (events, absent) => format!("{events}; with {absent}."),
    }
}

fn ordinal(number: u32) -> String {
    let suffix = match (number % 10, number / 10 % 10) {
        (_, 1) | (0 | 4.., _) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
    };
    format!("{number}{suffix}")
}
