//! The `wherefore` command.

fn main() -> std::process::ExitCode {
    wherefore::cli::main()
}
