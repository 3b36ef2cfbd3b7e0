//! `apportion completions` and `apportion man`, from the same definitions as `--help`.

use std::io::{ErrorKind, Write, stdout};

use apportion::{Error, Result};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

pub fn completions(mut command: Command, shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "apportion", &mut script);
    print(&script)
}

/// One page, with a section for each command.
pub fn man(command: Command) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let _ = Man::new(command.clone()).render(&mut page);
    for subcommand in command.get_subcommands() {
        let (man, mut section) = (Man::new(subcommand.clone()), Vec::new());
        let _ = man.render_synopsis_section(&mut section).and_then(|()| man.render_options_section(&mut section));
        let _ = write!(
            page,
            ".SH \"APPORTION {}\"\n{}",
            subcommand.get_name().to_uppercase(),
            String::from_utf8_lossy(&section).replace(".SH ", ".SS ")
        );
    }
    print(&page)
}

fn print(text: &[u8]) -> Result<()> {
    match stdout().write_all(text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::permanent(format!("cannot write: {error}"))),
        _ => Ok(()),
    }
}
