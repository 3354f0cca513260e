//! Standard output, standard error and Ctrl-C.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use wherefore_report::text::plain;
use wherefore_system::{Budget, Failure};

use crate::Error;
use crate::job::{Finished, Job, Request};
use crate::options::Options;

/// Progress appears after this long. A terminal then gets frequent updates, a log few.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const TERMINAL_INTERVAL: Duration = Duration::from_millis(200);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// What a shell reports for a process that Ctrl-C has ended.
const INTERRUPTED_EXIT: i32 = 130;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C ends the work and keeps its results; a second ends the process. Only a job
/// looks for the first, so commands without one keep the signal's usual effect.
fn catch_interrupts() {
    #[cfg(unix)]
    keep_interrupts_from_z3();
    // This fails, harmlessly, for each job after the first.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            exit(INTERRUPTED_EXIT);
        }
    });
}

/// During each call, Z3 4.8 puts in a handler of SIGINT that is not safe with threads. So
/// all threads block the signal, and one takes it and passes it on as SIGTERM, which Z3 leaves alone.
#[cfg(unix)]
fn keep_interrupts_from_z3() {
    use nix::sys::signal::{SigSet, Signal, kill};
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let interrupt = SigSet::from(Signal::SIGINT);
        if interrupt.thread_block().is_ok() {
            std::thread::spawn(move || {
                while interrupt.wait().is_ok() {
                    let _ = kill(nix::unistd::getpid(), Signal::SIGTERM);
                }
            });
        }
    });
}

/// Runs a job with progress on standard error, until it is done or interrupted.
pub(super) fn run(
    command: &'static str,
    input: &Path,
    options: &Options,
    work: impl FnOnce(&mut Job) -> Result<(), Failure> + Send + 'static,
) -> Result<Finished, Error> {
    catch_interrupts();
    let (started, is_terminal) = (Instant::now(), std::io::stderr().is_terminal());
    let (mut due, mut is_shown) = (if is_terminal { PROGRESS_DELAY } else { LOG_INTERVAL }, false);
    let request = Request { command, input, options, budget: options.budget() };
    let finished = request.run(work, &mut |budget: &Budget| {
        if INTERRUPTED.load(Ordering::Relaxed) {
            budget.cancel();
        }
        if started.elapsed() >= due {
            due += if is_terminal { TERMINAL_INTERVAL } else { LOG_INTERVAL };
            let line = format!("[{} s] {}", started.elapsed().as_secs(), plain(&budget.progress()));
            let line = if is_terminal { format!("\r\x1b[K{line:.79}") } else { line + "\n" };
            is_shown = std::io::stderr().write_all(line.as_bytes()).is_ok() && is_terminal;
        }
    });
    if is_shown {
        let _ = write!(std::io::stderr(), "\r\x1b[K");
    }
    finished
}

/// Prints text whose styles are kept only for a terminal that wants them.
pub(super) fn print(text: &str) -> Result<(), Error> {
    written(anstream::stdout().write_all(text.as_bytes()))
}

/// Writes a file whole, or standard output if the path is `-`.
pub(super) fn write(path: &Path, content: &str) -> Result<(), Error> {
    if is_standard_output(path) {
        return written(std::io::stdout().write_all(content.as_bytes()));
    }
    crate::files::write_whole(path, content.as_bytes()).map_err(Error::placeless)
}

pub(super) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    let json =
        serde_json::to_string_pretty(value).map_err(|cause| Error::Internal(cause.to_string()))?;
    write(path, &(json + "\n"))
}

pub(super) fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn complain(text: &str) {
    let lines: String = text.lines().map(|line| plain(line) + "\n").collect();
    let _ = std::io::stderr().write_all(lines.as_bytes());
}

/// A reader that has gone away, as `head` does, is no error.
fn written(outcome: std::io::Result<()>) -> Result<(), Error> {
    match outcome {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::general(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Ends the process without running exit handlers: Z3's would free what a thread that was left
/// behind is still using.
pub(super) fn exit(code: i32) -> ! {
    unsafe extern "C" {
        safe fn _exit(code: i32) -> !;
    }
    let _ = std::io::stdout().flush();
    _exit(code)
}
