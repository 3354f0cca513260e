//! The commands in the manual and in `--help` run, and print what the manual shows.

use crate::{Desk, root};

/// A `$ wherefore` line is a command, which exits with 0 unless its comment gives another code. Each
/// line after it in its block is part of the output, up to a `...` in it.
#[test]
fn the_manual_shows_real_runs() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages
        .chain([root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
    {
        let (text, desk, mut printed) =
            (std::fs::read_to_string(&page).unwrap(), Desk::new(), None::<String>);
        for line in text.lines() {
            if let Some(arguments) = line.strip_prefix("$ wherefore ") {
                let (arguments, code) =
                    arguments.split_once("  # exits with ").unwrap_or((arguments, "0"));
                let outcome = desk.run(arguments);
                assert_eq!(
                    outcome.code.to_string(),
                    code,
                    "{}: {line}\n{}",
                    page.display(),
                    outcome.stderr
                );
                (printed, commands) = (Some(outcome.stdout + &outcome.stderr), commands + 1);
            } else if line.starts_with("```") || line.starts_with("$ ") {
                printed = None;
            } else if let Some(printed) = &printed {
                let shown = line.split("...").next().unwrap().trim_end();
                assert!(
                    printed.contains(shown),
                    "{}: `{shown}` is not in\n{printed}",
                    page.display()
                );
            }
        }
    }
    assert!(commands > 15);
}

#[test]
fn the_examples_in_the_help_run() {
    let desk = Desk::new();
    for command in ["", "check", "explain", "replay", "rules", "diff", "generate"] {
        let help = desk.run(&format!("{command} --help")).stdout.replace("\n  wherefore ", "\u{1}");
        let examples: Vec<&str> =
            help.split('\u{1}').skip(1).map(|rest| rest.split("\n\n").next().unwrap()).collect();
        assert!(!examples.is_empty(), "{command}");
        for example in examples {
            let outcome = desk.run(example);
            assert!(outcome.code < 2, "{example}\n{}", outcome.stderr);
        }
    }
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let picture = Desk::new()
        .run("explain examples/causes/railroad.sm --hazard crash --within 60 --svg -")
        .stdout;
    assert_eq!(picture, std::fs::read_to_string(root().join("docs/railroad.svg")).unwrap());
}
