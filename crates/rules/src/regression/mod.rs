//! Writes the trace of a violation as a test that runs the program itself.
//!
//! `script` replays the trace and notes what the program reads and shows. `checks` are the conditions
//! as a test can compute them. `c` and `java` put both into a file, around a small driver.

mod c;
mod checks;
mod java;
mod script;
mod stubs;

use wherefore_program::Language;
use wherefore_system::{Budget, Trace};

use crate::evidence::Replayer;
use crate::questions::witness_of;
use crate::{Property, RuleSystem};
use checks::Checks;
use script::Script;

/// How the test gets at the program.
#[derive(Debug, Default)]
pub struct TestSetting {
    /// The name of the test's file.
    pub file: String,
    /// The program's file, as seen from the test's folder.
    pub source: String,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// What else the compiler must be told.
    pub flags: Vec<String>,
}

#[derive(Debug)]
pub struct RegressionTest {
    pub text: String,
    /// What the formula mentions and the test cannot see.
    pub unseen: Vec<String>,
}

/// What both languages make a test of.
struct Plan<'a> {
    system: &'a RuleSystem,
    id: &'a str,
    setting: &'a TestSetting,
    script: Script,
    /// `None` if the run itself fails.
    checks: Option<Checks>,
}

/// The test fails while the program shows the violation. `Err` says why there is none.
pub fn regression_test(
    system: &RuleSystem,
    property: &Property,
    trace: &Trace,
    setting: &TestSetting,
) -> Result<RegressionTest, String> {
    let (id, budget) = (&property.entry.id, Budget::unlimited());
    let system = system.for_property(id);
    let replayer = Replayer::new(system, &budget).map_err(|error| error.message().to_owned())?;
    let (witness, _) = witness_of(system, &replayer, trace)?;
    let checks = property.formula().map(|formula| Checks::of(system, formula));
    let script = Script::of(system, &witness, checks.as_ref())?;
    let unseen = checks.iter().flat_map(|it| it.unseen.clone()).collect::<Vec<_>>();
    let shows_nothing = checks.as_ref().is_some_and(|it| it.all.is_empty())
        && script.steps.iter().all(|step| step.output.is_empty());
    if let Some(name) = unseen.first().filter(|_| shows_nothing) {
        return Err(format!("a test cannot see `{name}`"));
    }
    let plan = Plan { system, id, setting, script, checks };
    let text = match system.program.language {
        Language::C => c::write(&plan)?,
        Language::Java => java::write(&plan)?,
    };
    Ok(RegressionTest { text, unseen })
}

/// A string literal of C or Java. Each takes an octal escape for a byte or a character below 256.
fn literal(text: &str, language: Language) -> String {
    let codes: Vec<u16> = match language {
        Language::C => text.bytes().map(u16::from).collect(),
        Language::Java => text.encode_utf16().collect(),
    };
    let escape = |(at, &code): (usize, &u16)| match u8::try_from(code) {
        Ok(b'\n') => "\\n".to_owned(),
        Ok(byte @ (b'"' | b'\\')) => format!("\\{}", char::from(byte)),
        // Two question marks could start a trigraph.
        Ok(byte @ b' '..=b'~') if byte != b'?' || codes.get(at + 1) != Some(&code) => {
            char::from(byte).into()
        }
        Ok(byte) => format!("\\{byte:03o}"),
        Err(_) => format!("\\u{code:04x}"),
    };
    format!("\"{}\"", String::from_iter(codes.iter().enumerate().map(escape)))
}

/// A user's text as it can stand in a comment.
fn remark(text: &str) -> String {
    text.replace(|it: char| !it.is_ascii_graphic() && it != ' ' || "\\*".contains(it), "_")
}

/// An integer of 64 bits, in C or Java.
fn number(value: i64) -> String {
    match value {
        i64::MIN => format!("({}L - 1)", value + 1),
        _ if i32::try_from(value).is_ok() => value.to_string(),
        _ => format!("{value}L"),
    }
}
