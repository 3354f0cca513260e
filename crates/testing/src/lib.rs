//! What the tests of all crates share: outside tools, and seeds.

use std::ops::Range;
use std::process::Command;

/// Whether a test that needs this tool can run. With `WHEREFORE_REQUIRE_TOOLS` set, it must.
pub fn has(tool: &str, is_found: bool) -> bool {
    if !is_found {
        assert!(std::env::var_os("WHEREFORE_REQUIRE_TOOLS").is_none(), "{tool} is missing");
        eprintln!("skipped: {tool} is missing");
    }
    is_found
}

/// [`has`] for a program on the `PATH`.
pub fn has_tool(program: &str) -> bool {
    has(program, Command::new(program).arg("--version").output().is_ok())
}

/// The first `count` seeds, or those that `WHEREFORE_SEEDS=FIRST..END` names.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(text) = std::env::var("WHEREFORE_SEEDS") else { return 0..count };
    let (first, end) = text.split_once("..").expect("a range such as 0..5000");
    first.parse().expect("a first seed")..end.parse().expect("an end of the seeds")
}
