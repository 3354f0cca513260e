//! Brings a Program into the form that steps are taken in, and runs it up to its first input.

mod condition;
mod escape;
pub(crate) mod flow;
mod inline;
mod main_loop;
mod scan;
mod start;

use wherefore_program::{BlockId, ProcId, Program};
use wherefore_source::Diagnostic;

pub(crate) use condition::parse_condition;
pub use main_loop::is_rule_system;
pub use scan::Scan;
pub(crate) use start::Start;

/// Where steps are taken. A step starts at an input, and ends before the first input that follows
/// a turn of the main loop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reactor {
    /// Holds every input statement, each at the start of a block.
    pub(crate) entry: ProcId,
    pub(crate) loop_head: BlockId,
}

pub(crate) fn prepare(program: &mut Program, scan: Option<&Scan>) -> Result<Reactor, Diagnostic> {
    let scan_help = "if the platform calls a function once in each cycle, name it with --scan";
    let entry = match (scan, program.entry) {
        (Some(scan), _) => scan::add_main_loop(program, scan)?,
        (None, Some(entry)) => entry,
        (None, None) => {
            return Err(Diagnostic::general("the program has no `main`").with_help(scan_help));
        }
    };
    escape::refuse_dangling_pointers(program, entry);
    inline::inline_readers(program, entry)?;
    let procedure = &program.procedures[entry];
    let Some(main_loop) = main_loop::MainLoop::find(procedure, flow::reads_input) else {
        let message = "this is not a rule system: it has no loop that reads an input";
        return Err(Diagnostic::error(procedure.span, message).with_help(scan_help));
    };
    Ok(Reactor { entry, loop_head: main_loop.head })
}
