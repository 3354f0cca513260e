//! What the engines have learnt about each event, and the entries that follow from that.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use wherefore_system::{Answer, Entry, Evidence, Failure, Proof, Results, Violation};

use super::events::{Event, Place, Question, Rules};
use crate::evidence::Claim;
use crate::questions::Inquiry;
use crate::witness::Witness;

pub(super) struct Findings<'a> {
    pub(super) inquiry: &'a Inquiry<'a>,
    pub(super) results: &'a Results,
    pub(super) rules: Rules<'a>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// Events that are neither shown nor ruled out. Before a proof, others may turn up.
    candidates: BTreeSet<Event>,
    /// Those that are one or the other.
    settled: BTreeSet<Event>,
    questions: [Progress; 4],
}

#[derive(Default)]
struct Progress {
    /// That the question has no events but the candidates and the settled ones.
    proof: Option<Proof>,
    faults: usize,
    /// Why the lack of faults would not be the whole answer.
    gap: Option<String>,
    /// Whether no engine is to look for more.
    is_dropped: bool,
}

impl Known {
    fn open(&self, question: Question) -> impl Iterator<Item = Event> {
        self.candidates.iter().copied().filter(move |event| event.question() == question)
    }

    fn is_settled(&self, question: Question) -> bool {
        self.questions[question as usize].proof.is_some() && self.open(question).next().is_none()
    }

    /// False if it was settled before.
    fn settle(&mut self, event: Event) -> bool {
        self.candidates.remove(&event);
        self.settled.insert(event)
    }
}

/// The runs on which the rules have fired.
pub(super) struct Firings;

impl Evidence for Firings {
    fn method(&self) -> String {
        "a run for each rule".into()
    }
}

impl<'a> Findings<'a> {
    pub(super) fn new(inquiry: &'a Inquiry<'a>, results: &'a Results) -> Self {
        let rules = Rules::new(inquiry.system);
        let candidates = rules.places.iter().flatten().map(|&it| Event::Fires(it)).collect();
        let mut known = Known { candidates, ..Known::default() };
        known.questions[Question::Overlaps as usize].gap =
            inquiry.system.reactor.tables.unexamined.first().map(|table| {
                format!(
                    "the search in `{table}` does not go row by row, so its rows are not compared"
                )
            });
        let this = Self { inquiry, results, rules, known: known.into() };
        this.publish("");
        this
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_candidate(&self, event: Event) -> bool {
        self.known().candidates.contains(&event)
    }

    /// Whether a run may yet be found that comes to it.
    pub(super) fn is_open(&self, event: Event) -> bool {
        let known = self.known();
        let is_unlisted = known.questions[event.question() as usize].proof.is_none()
            // Which rule comes last before such a state depends on the path.
            || matches!(event, Event::Stuck(_));
        let is_possible = is_unlisted && !known.settled.contains(&event);
        (is_possible || known.candidates.contains(&event))
            && !known.questions[event.question() as usize].is_dropped
    }

    pub(super) fn is_final(&self, question: Question) -> bool {
        let known = self.known();
        known.is_settled(question) || known.questions[question as usize].is_dropped
    }

    pub(super) fn are_final(&self) -> bool {
        Question::ALL.into_iter().all(|question| self.is_final(question))
    }

    pub(super) fn count(&self, question: Question) -> usize {
        self.known().questions[question as usize].faults
    }

    pub(super) fn drop_question(&self, question: Question) {
        self.known().questions[question as usize].is_dropped = true;
    }

    /// A graph has it, but no run is known.
    pub(super) fn suspect(&self, event: Event) {
        self.known().candidates.insert(event);
    }

    pub(super) fn fires(&self, place: Place) {
        self.known().settle(Event::Fires(place));
    }

    /// The compiled program comes to the event on these inputs.
    pub(super) fn show(&self, event: Event, witness: &Witness) -> Result<(), Failure> {
        if !self.known().settle(event) || matches!(event, Event::Fires(_)) {
            return Ok(());
        }
        let (kind, places, description) = event.words(&self.rules);
        let entry = self.entry(kind, &places, description);
        let claim = if matches!(event, Event::Diverges(_)) { Claim::Diverges } else { Claim::Runs };
        let confirmed = self.inquiry.confirm(&entry.id, witness, claim)?;
        let (known, rows) = (&mut self.known(), &self.inquiry.system.reactor.tables.rows);
        let progress = &mut known.questions[event.question() as usize];
        match event {
            Event::Overlap(_, second) if second.row.is_some_and(|row| rows[row].is_unsure) => {
                let name = self.rules.name(second);
                let reason = format!("{name} has a guard that reads an input or has an effect");
                progress.gap.get_or_insert(reason.clone());
                self.results
                    .put(entry.answered(Answer::Unknown { reason, trace: Some(confirmed.trace) }));
            }
            _ => {
                self.results.put(entry.violated(confirmed.trace, confirmed.method));
                progress.faults += 1;
            }
        }
        Ok(())
    }

    /// No run comes to the event.
    pub(super) fn rule_out(&self, event: Event, proof: &Proof) {
        let known = &mut self.known();
        if known.settle(event) && matches!(event, Event::Fires(_)) {
            let (kind, places, description) = event.words(&self.rules);
            let violation = Answer::Violated(Violation::untraced(proof.method()));
            self.results.put(self.entry(kind, &places, description).answered(violation));
            known.questions[Question::Dead as usize].faults += 1;
        }
    }

    /// No run comes to an event of the question but these.
    pub(super) fn confine(&self, question: Question, possible: &BTreeSet<Event>, proof: &Proof) {
        let absent =
            Vec::from_iter(self.known().open(question).filter(|it| !possible.contains(it)));
        for event in absent {
            match event {
                Event::Stuck(_) => _ = self.known().candidates.remove(&event),
                _ => self.rule_out(event, proof),
            }
        }
        let known = &mut *self.known();
        if known.questions[question as usize].proof.replace(proof.clone()).is_none() {
            let own = possible.iter().filter(|it| it.question() == question);
            known.candidates.extend(own.filter(|it| !known.settled.contains(it)));
        }
    }

    /// Brings the entries of the questions up to date. `progress` is that of the engines.
    pub(super) fn publish(&self, progress: &str) {
        let known = self.known();
        for question in Question::ALL {
            let ((id, demand), own) = (question.words(), &known.questions[question as usize]);
            let mut entry = Entry { description: Some(demand.into()), ..Entry::new(id) };
            let (is_settled, rest) = (known.is_settled(question), self.rest(&known, question));
            self.results.put(match (own, own.proof.clone()) {
                (Progress { faults: 1.., .. }, _) => {
                    let more = rest.as_ref().map_or(String::new(), |rest| format!(": {rest}"));
                    entry.answered(Answer::Violated(Violation {
                        remark: (!is_settled || own.gap.is_some())
                            .then(|| format!("there may be more{more}")),
                        ..Violation::untraced(format!("{} found, listed below", own.faults))
                    }))
                }
                (Progress { gap: Some(gap), .. }, _) if is_settled => entry.unknown(gap),
                (_, Some(proof)) if is_settled => {
                    self.inquiry.system.assumptions().iter().for_each(|it| entry.assume(it));
                    if matches!(question, Question::Dead | Question::Overlaps) {
                        let ignored = self.inquiry.system.reactor.tables.ignored.iter();
                        entry.doubts.extend(
                            ignored.map(|it| format!("the rows of `{it}` are not examined")),
                        );
                    }
                    entry.answered(Answer::Holds(proof))
                }
                _ => entry,
            });
            if !progress.is_empty() {
                self.results.note_progress(
                    id,
                    &rest.map_or(progress.into(), |it| format!("{it}; {progress}")),
                );
            }
        }
    }

    /// The rules of which it is not known whether they can fire.
    fn rest(&self, known: &Known, question: Question) -> Option<String> {
        let Event::Fires(first) = known.open(question).next()? else { return None };
        Some(match known.open(question).count() - 1 {
            0 => format!("{} is undecided", self.rules.name(first)),
            more => format!("{} and {more} more are undecided", self.rules.name(first)),
        })
    }

    pub(super) fn give_up(&self, reason: &str) {
        self.publish("");
        for question in Question::ALL.into_iter().filter(|it| self.results.is_open(it.words().0)) {
            let entry = self.results.get(question.words().0).unwrap_or_default();
            self.results.put(entry.unknown(reason));
        }
    }

    /// Its id has the places, and a count if another entry has the same ones.
    pub(super) fn entry(&self, kind: &str, places: &[Place], description: String) -> Entry {
        let system = self.inquiry.system;
        let stem = (places.iter())
            .fold(kind.to_owned(), |id, place| format!("{id}:{}", self.rules.id_of(*place)));
        let mut ids =
            std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}#{count}")));
        let id = ids.find(|id| self.results.get(id).is_none()).unwrap_or(stem.clone());
        let location = places.first().and_then(|place| system.location(place.span));
        Entry { description: Some(description), location, ..Entry::new(id) }
    }
}
