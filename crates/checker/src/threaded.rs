//! An engine that keeps its state on a stack: a function on a thread of its own, which sleeps
//! inside [`Budget::spend`] between its turns.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope};

use wherefore_system::{Budget, Failure, STACK_BYTES, Stop};

use crate::Engine;

type Work<'scope> = Box<dyn FnOnce(&Budget) -> Result<(), Failure> + Send + 'scope>;
/// How a turn has ended.
type Outcome = thread::Result<Result<(), Failure>>;

/// The thread starts with the first turn. Dropping the engine interrupts it.
pub struct Threaded<'scope, 'env> {
    name: &'scope str,
    scope: &'scope Scope<'scope, 'env>,
    work: Option<Work<'scope>>,
    is_needed: Box<dyn Fn() -> bool + Send + 'scope>,
    running: Option<Running>,
}

struct Running {
    budget: Budget,
    resume: Sender<()>,
    outcomes: Receiver<Outcome>,
}

impl<'scope, 'env> Threaded<'scope, 'env> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        name: &'scope str,
        work: impl FnOnce(&Budget) -> Result<(), Failure> + Send + 'scope,
    ) -> Self {
        Self {
            name,
            scope,
            work: Some(Box::new(work)),
            is_needed: Box::new(|| true),
            running: None,
        }
    }

    #[must_use]
    pub fn needed_while(self, is_needed: impl Fn() -> bool + Send + 'scope) -> Self {
        Self { is_needed: Box::new(is_needed), ..self }
    }

    fn start(&self, work: Work<'scope>, turn: &Budget) -> Result<Running, Stop> {
        let (resume, resumptions) = channel();
        let (report, outcomes) = channel();
        let (pause, resumptions) = (report.clone(), Mutex::new(resumptions));
        let budget = turn.pausing(move || {
            let resumptions = resumptions.lock().unwrap_or_else(PoisonError::into_inner);
            pause.send(Ok(Err(Stop::Turn.into()))).map_err(|_| Stop::Interrupted)?;
            resumptions.recv().map_err(|_| Stop::Interrupted)
        });
        let own = budget.clone();
        let body = move || {
            // Nobody listens once the engine has been dropped.
            let _ = report.send(catch_unwind(AssertUnwindSafe(|| work(&own))));
        };
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(self.scope, body).map_err(|_| Stop::Memory)?;
        Ok(Running { budget, resume, outcomes })
    }
}

impl Engine for Threaded<'_, '_> {
    fn name(&self) -> &str {
        self.name
    }

    fn advance(&mut self, turn: &Budget) -> Result<(), Failure> {
        if let Some(work) = self.work.take() {
            self.running = Some(self.start(work, turn)?);
        } else if let Some(running) = &self.running {
            running.resume.send(()).map_err(|_| Stop::Interrupted)?;
        }
        let outcome = self.running.as_ref().and_then(|running| running.outcomes.recv().ok());
        outcome.ok_or(Stop::Interrupted)?.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn is_needed(&self) -> bool {
        (self.is_needed)()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.budget.cancel();
    }
}
