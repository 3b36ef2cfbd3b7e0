//! The commands.

mod console;
mod demo;
mod flags;
mod manual;
mod plan;
mod report;
mod resume;
mod run;
mod signals;
mod status;
mod verify;
mod watch;

use std::process::ExitCode;

use apportion::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use self::console::Console;

/// Extract a table too big to read in one go: in portions, in parallel, resumable.
#[derive(Parser)]
#[command(name = "apportion", version, max_term_width = 110, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print the result as one JSON document
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

const EXIT_CODES: &str = "Exit codes: 0 complete, 1 failed, 2 bad usage or job, 130 stopped and resumable.";

#[derive(Subcommand)]
enum Command {
    /// Extract a table or query; the same command continues after an interruption
    Run(run::Arguments),
    /// Store and show the plan of a job, and extract nothing
    Plan(plan::Arguments),
    /// Continue the job in an output folder
    Resume(resume::Arguments),
    /// Show how far a job is
    Status(status::Arguments),
    /// Check the output against the state, or against the source too
    Verify(verify::Arguments),
    /// Write one HTML page on a job: its timeline, skew, throughput and failures
    Report(report::Arguments),
    /// Make a sample database and a job file, then run that job
    Demo(demo::Arguments),
    /// Print the script that completes commands and flags in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            Console::new(false).message(error.render().to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let console = Console::new(arguments.json);
    let result = match arguments.command {
        Command::Run(arguments) => run::run(&arguments, &console),
        Command::Plan(arguments) => plan::run(&arguments, &console),
        Command::Resume(arguments) => resume::run(&arguments, &console),
        Command::Status(arguments) => status::run(&arguments, &console),
        Command::Verify(arguments) => verify::run(&arguments, &console),
        Command::Report(arguments) => report::run(&arguments, &console),
        Command::Completions { shell } => manual::completions(Arguments::command(), shell),
        Command::Man => manual::man(Arguments::command()),
        Command::Demo(arguments) => demo::run(&arguments, &console),
    };
    let Err(error) = result.and_then(|()| console.check_delivered()) else { return ExitCode::SUCCESS };
    console.error(&error);
    ExitCode::from(match error.kind() {
        ErrorKind::Usage => 2,
        ErrorKind::Stopped => signals::STOPPED,
        _ => 1,
    })
}
