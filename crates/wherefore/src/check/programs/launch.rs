//! The part of a harness that starts the run: with its command line, or at its entry.

use wherefore_program::{InputSource, Procedure, Program};
use wherefore_prover::{Answer, Run};

use super::harness::{answers_of, number, quoted};
use crate::job::Job;

/// The sources of the number of arguments, of each one's length, and of their characters.
const COMMAND_LINE: [&str; 3] = ["argc", "argv length", "argv character"];
/// No system starts a program with more.
const MAX_ARGUMENTS: usize = 1 << 17;

pub(super) fn is_of_command_line(source: &str) -> bool {
    COMMAND_LINE.contains(&source)
}

pub(super) fn of(job: &Job, program: &Program, run: &Run) -> String {
    match job.options.programs.entry.as_deref().filter(|&name| name != "main") {
        Some(name) => entry_call(name, program, run),
        None => command_line(run),
    }
}

/// Starts the program again, with the run's arguments.
fn command_line(run: &Run) -> String {
    let [count, lengths, characters] = COMMAND_LINE.map(|name| answers_of(run, name));
    let Some(count) = count.first().map(|it| (it.value as usize).min(MAX_ARGUMENTS)) else {
        return String::new();
    };
    let mut characters = characters.iter().map(|it| it.value as u8);
    let words = lengths.iter().map(|it| quoted(characters.by_ref().take(it.value as usize)) + ", ");
    format!(
        "\nchar *getenv(const char *);\nint putenv(char *), execv(const char *, char *const *);\n\
         __attribute__((constructor(101))) static void restart(void) {{\n    \
         static char *words[{count} + 1] = {{{}0}};\n    \
         if (getenv(\"HARNESS_HAS_RESTARTED\")) return;\n    \
         for (int i = 0; i < {count}; i++) if (!words[i]) words[i] = \"\";\n    \
         putenv(\"HARNESS_HAS_RESTARTED=1\");\n    execv(\"/proc/self/exe\", words);\n}}\n",
        String::from_iter(words.take(count))
    )
}

/// It comes before a `main` that the program may have.
fn entry_call(name: &str, program: &Program, run: &Run) -> String {
    let is_argument = |answer: &&Answer| {
        matches!(answer.source.map(|at| &run.sources[at as usize]), Some(InputSource::Platform(_)))
    };
    let arguments = Vec::from_iter(run.answers.iter().filter(is_argument));
    let is_entry = |it: &&Procedure| it.name == name;
    let callee = program.procedures.values().iter().find(is_entry);
    if callee.is_none_or(|it| it.parameters.len() != arguments.len()) {
        return format!(
            "\n#error \"call {name} with the structs and arrays that the trace shows\"\n"
        );
    }
    let types = Vec::from_iter(arguments.iter().map(|it| it.ty.in_c())).join(", ");
    let values = Vec::from_iter(arguments.iter().map(|it| number(it.ty, it.value))).join(", ");
    format!(
        "\nvoid {name}({types});\nWEAK int main(void) {{ return 0; }}\n\
         __attribute__((constructor)) static void enter_program(void) {{ {name}({values}); exit(0); }}\n"
    )
}
