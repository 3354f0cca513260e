//! The commands that describe Wherefore itself to shells, `man` and validators.

use std::path::Path;

use wherefore_system::Verdict;

use super::console;
use crate::Error;

/// Print the script that completes commands and options in a shell
#[derive(clap::Args)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self, mut command: clap::Command) -> Result<Verdict, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "wherefore", &mut script);
        print(&script)
    }
}

/// One page, with a section for each command.
pub(super) fn man(mut command: clap::Command) -> Result<Verdict, Error> {
    command = command.disable_help_subcommand(true);
    command.build();
    let render = |page: &mut Vec<u8>| -> std::io::Result<()> {
        let top = clap_mangen::Man::new(command.clone());
        top.render_title(page)?;
        top.render_name_section(page)?;
        top.render_synopsis_section(page)?;
        top.render_extra_section(page)?;
        for part in command.get_subcommands() {
            let (own, mut text) = (clap_mangen::Man::new(part.clone()), Vec::new());
            own.render_description_section(&mut text)?;
            own.render_synopsis_section(&mut text)?;
            own.render_options_section(&mut text)?;
            part.get_after_help().map_or(Ok(()), |_| own.render_extra_section(&mut text))?;
            let text = String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS ");
            page.extend(
                format!(".SH \"WHEREFORE {}\"\n{text}", part.get_name().to_uppercase()).bytes(),
            );
        }
        Ok(())
    };
    let mut page = Vec::new();
    render(&mut page).map_err(|cause| Error::Internal(cause.to_string()))?;
    print(
        String::from_utf8_lossy(&page)
            .replace(" EXTRA\n", " NOTES\n.nf\n")
            .replace("\n.SH ", "\n.fi\n.SH ")
            .as_bytes(),
    )
}

pub(super) fn schema() -> Result<Verdict, Error> {
    console::stream(Path::new("-"), &|out| console::json(&wherefore_report::schema(), out))
        .map(|()| Verdict::Holds)
}

fn print(text: &[u8]) -> Result<Verdict, Error> {
    console::write(Path::new("-"), &String::from_utf8_lossy(text)).map(|()| Verdict::Holds)
}
