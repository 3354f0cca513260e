//! Where the answers about a model go. A run becomes a violation here, and only after its replay.

use std::sync::{Mutex, PoisonError};

use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{
    Answer, Budget, Entry, Failure, Location, Replayed, Results, Violation, Warning,
};

use crate::room::Room;

/// What has become of a run: a violation, none, or the cause why the model has no such run.
pub type Replay<R> = Result<Option<R>, String>;

pub struct Publisher<'a> {
    pub results: &'a Results,
    pub sources: &'a Sources,
    pub budget: &'a Budget,
    /// A fault tree comes to rest by design, which deserves no warning.
    pub expects_deadlocks: bool,
    room: Mutex<Room>,
}

impl<'a> Publisher<'a> {
    pub fn new(results: &'a Results, sources: &'a Sources, budget: &'a Budget) -> Self {
        Self {
            results,
            sources,
            budget,
            expects_deadlocks: false,
            room: Mutex::new(Room::new(budget)),
        }
    }

    /// How many results fit into the memory.
    pub fn room_for_results(&self) -> usize {
        self.room.lock().unwrap_or_else(PoisonError::into_inner).results()
    }

    /// The entry of a property that has been declared.
    pub fn entry(&self, id: &str) -> Entry {
        self.results.get(id).unwrap_or_else(|| Entry::new(id))
    }

    /// For a run that an engine has found. Anything but a violation is a defect.
    pub fn found(
        &self,
        entry: Entry,
        method: &str,
        replay: Replay<impl Replayed>,
    ) -> Result<(), Failure> {
        let id = entry.id.clone();
        let run = replay.and_then(|run| run.ok_or_else(|| "it shows no violation".into()));
        let violated = run.and_then(|run| self.violated(entry, method, &run));
        let defect =
            |cause| Failure::Internal(format!("the trace for {id} does not replay: {cause}"));
        violated.map(|entry| self.results.put(entry)).map_err(defect)
    }

    /// For a run from a stored report.
    pub fn stored(&self, entry: Entry, replay: Replay<impl Replayed>) {
        const CONFIRMED: &str = "the stored trace, replayed on the model";
        const PASSES: &str =
            "only the stored trace was run, and it no longer fails; `check` tries all runs";
        let outcome = replay.and_then(|run| match run {
            Some(run) => self.violated(entry.clone(), CONFIRMED, &run),
            None => Ok(entry.clone().passes(PASSES)),
        });
        let unknown =
            |cause| entry.unknown(format!("the stored trace cannot be replayed: {cause}"));
        self.results.put(outcome.unwrap_or_else(unknown));
    }

    fn violated(
        &self,
        mut entry: Entry,
        method: &str,
        run: &dyn Replayed,
    ) -> Result<Entry, String> {
        let steps = run.steps();
        let Err(limit) = self.room.lock().unwrap_or_else(PoisonError::into_inner).take(steps)
        else {
            return Ok(entry.violated(run.trace(self.sources)?, method));
        };
        entry.warnings.push(Warning::new(format!(
            "the trace of {steps} steps is left out to stay within {limit}: raise that, or check this property alone"
        )));
        Ok(entry.answered(Answer::Violated(Violation::untraced(method))))
    }

    /// An error or a doubt on one line, with its place.
    pub fn in_place(&self, diagnostic: &Diagnostic) -> String {
        let place =
            Location::on_disk(diagnostic.span, self.sources).map(|place| format!("{place}: "));
        let help = diagnostic.help().map(|help| format!(" ({help})"));
        format!("{}{}{}", place.unwrap_or_default(), diagnostic.message(), help.unwrap_or_default())
    }

    /// Warns of something that has no place in a file.
    pub fn remark(&self, message: &str) {
        self.results.warn(Diagnostic::warning(Span::NONE, message).render(self.sources));
    }
}
