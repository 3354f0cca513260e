//! The meaning of a formula: the patterns of which a trace must match one.

use wherefore_source::{Diagnostic, Span};

use super::{Eol, Name};
use crate::pattern::{Absence, Occurrence, Pattern};
use crate::vocabulary::unknown_event;

const MAX_CASES: usize = 1024;
const MAX_OCCURRENCES: usize = 10_000;

/// An event, and the index of one of its occurrences.
type Mention = (u32, u32);

/// One case of a formula's disjunctions.
#[derive(Clone, Default)]
struct Case {
    mentions: Vec<Mention>,
    order: Vec<(Mention, Mention)>,
    absent: Vec<(u32, Option<Mention>, Option<Mention>)>,
}

type Cases = Result<Vec<Case>, Diagnostic>;

impl Eol {
    /// `names` are the events, by number.
    pub(crate) fn patterns(&self, names: &[String]) -> Result<Vec<Pattern>, Diagnostic> {
        Ok(self.cases(names)?.iter().filter_map(Case::pattern).collect())
    }

    fn cases(&self, names: &[String]) -> Cases {
        let number = |name: &Name| {
            let position = names.iter().position(|known| *known == name.text);
            position.map(|event| event as u32).ok_or_else(|| {
                unknown_event(name.span, &name.text, names.iter().map(String::as_str))
            })
        };
        let numbers = |absent: &[Name]| absent.iter().map(number).collect::<Result<Vec<u32>, _>>();
        let fold = |all: &[Self], is_ordered| {
            all.iter().try_fold(vec![Case::default()], |left, operand| {
                pairs(&left, &operand.cases(names)?, |a, b| a.and(b, is_ordered))
            })
        };
        match self {
            Self::True => Ok(vec![Case::default()]),
            Self::Occurs { event, first, last } => {
                let event = number(event)?;
                let mut mentions = vec![(event, first - 1), (event, last - 1)];
                mentions.dedup();
                Ok(vec![Case { mentions, ..Case::default() }])
            }
            Self::Never(absent) => Ok(vec![Case {
                absent: numbers(absent)?.into_iter().map(|event| (event, None, None)).collect(),
                ..Case::default()
            }]),
            Self::And(all) => fold(all, false),
            Self::Order(all) => fold(all, true),
            Self::Or(all) => limited(
                all.iter()
                    .map(|operand| operand.cases(names))
                    .collect::<Result<Vec<_>, _>>()?
                    .concat(),
            ),
            Self::Interval { after, absent, before } => {
                let side =
                    |it: &Option<Box<Self>>| -> Result<Vec<(Case, Option<Mention>)>, Diagnostic> {
                        Ok(it
                            .as_deref()
                            .unwrap_or(&Self::True)
                            .cases(names)?
                            .iter()
                            .flat_map(Case::by_last)
                            .collect())
                    };
                let events = numbers(absent)?;
                pairs(&side(after)?, &side(before)?, |left, right| {
                    let mut case = left.0.and(&right.0, true);
                    case.absent.extend(events.iter().map(|&event| (event, left.1, right.1)));
                    case
                })
            }
        }
    }
}

fn pairs<T>(left: &[T], right: &[T], join: impl Fn(&T, &T) -> Case) -> Cases {
    let all = left.iter().flat_map(|a| right.iter().map(move |b| (a, b))).map(|(a, b)| join(a, b));
    limited(
        all.filter(|case| case.size() > MAX_OCCURRENCES || case.pattern().is_some())
            .take(MAX_CASES + 1)
            .collect(),
    )
}

fn limited(cases: Vec<Case>) -> Cases {
    if cases.len() > MAX_CASES || cases.iter().any(|case| case.size() > MAX_OCCURRENCES) {
        let message =
            format!("a hypothesis may have at most {MAX_CASES} cases of {MAX_OCCURRENCES} events");
        return Err(Diagnostic::error(Span::NONE, message));
    }
    Ok(cases)
}

impl Case {
    fn and(&self, other: &Self, is_ordered: bool) -> Self {
        let mut case = self.clone();
        case.mentions.extend(&other.mentions);
        case.mentions.sort_unstable();
        case.mentions.dedup();
        case.order.extend(&other.order);
        case.absent.extend(&other.absent);
        let across = self
            .mentions
            .iter()
            .flat_map(|&first| other.mentions.iter().map(move |&second| (first, second)));
        case.order.extend(across.filter(|_| is_ordered));
        case
    }

    /// The case split by which of its occurrences comes last.
    fn by_last(&self) -> Vec<(Self, Option<Mention>)> {
        let with_last = |&last: &Mention| {
            let mut case = self.clone();
            case.order.extend(
                self.mentions.iter().filter(|&&other| other != last).map(|&other| (other, last)),
            );
            case.pattern().map(|_| (case, Some(last)))
        };
        if self.mentions.is_empty() {
            vec![(self.clone(), None)]
        } else {
            self.mentions.iter().filter_map(with_last).collect()
        }
    }

    /// For each event, its last mention.
    fn lasts(&self) -> impl Iterator<Item = Mention> {
        self.mentions.chunk_by(|a, b| a.0 == b.0).map(|same| same[same.len() - 1])
    }

    fn size(&self) -> usize {
        self.lasts().map(|last| last.1 as usize + 1).sum()
    }

    /// `None` if its order has a cycle.
    fn pattern(&self) -> Option<Pattern> {
        let word: Vec<u32> = self
            .lasts()
            .flat_map(|(event, index)| std::iter::repeat_n(event, index as usize + 1))
            .collect();
        let mut pattern = Pattern::of_word(&word).unordered();
        let names = pattern.names.clone();
        let place = |(event, index): Mention| Occurrence {
            name: names.partition_point(|&name| name < event),
            index,
        };
        let absences = self.absent.iter().map(|&(event, after, before)| Absence {
            event,
            after: after.map(place),
            before: before.map(place),
        });
        pattern.absent = absences.collect();
        self.order
            .iter()
            .all(|&(first, second)| pattern.order(place(first), place(second)))
            .then_some(pattern)
    }
}
