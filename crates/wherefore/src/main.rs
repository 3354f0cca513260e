//! The `wherefore` command.

fn main() {
    wherefore::cli::main()
}
