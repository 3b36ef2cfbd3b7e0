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

/// One page, with a section for each command. The stock page would refer to one more page for each.
pub fn man(command: Command) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    let mut render = || -> std::io::Result<()> {
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        for subcommand in command.get_subcommands() {
            let (man, mut section) = (Man::new(subcommand.clone()), Vec::new());
            man.render_synopsis_section(&mut section)?;
            man.render_description_section(&mut section)?;
            man.render_options_section(&mut section)?;
            let (name, section) = (subcommand.get_name().to_uppercase(), String::from_utf8_lossy(&section));
            write!(page, ".SH \"APPORTION {name}\"\n{}", section.replace(".SH ", ".SS "))?;
        }
        writeln!(page, ".SH \"EXIT STATUS\"\n{}", command.get_after_help().unwrap_or_default())
    };
    render().map_err(Error::permanent)?;
    print(&page)
}

fn print(text: &[u8]) -> Result<()> {
    match stdout().write_all(text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::permanent(format!("cannot write: {error}"))),
        _ => Ok(()),
    }
}
