//! Read-only folders, closed streams and few open files.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::harness::*;

const JOB: &str = "--split rows:limit=100";

fn while_read_only(folder: &Folder, work: impl FnOnce()) {
    let allow = |write: u32| {
        for name in folder.names() {
            fs::set_permissions(folder.join(&name), Permissions::from_mode(0o444 | write)).unwrap();
        }
        fs::set_permissions(folder.path(), Permissions::from_mode(0o555 | write)).unwrap();
    };
    allow(0);
    work();
    allow(0o200);
}

#[test]
fn a_read_only_folder_can_be_inspected_and_verified_but_not_written() {
    let sandbox = Sandbox::new(&numbered(500));
    let command = |line| sandbox.command(line).unprivileged();
    sandbox.plan(JOB).succeeds();
    while_read_only(&sandbox.out, || {
        command("status out").succeeds().says("5 pending");
        command("verify out").exits(1).says("0 of 5");
        command("resume out").exits(1).says("permissions");
    });
    sandbox.resume().succeeds();
    while_read_only(&sandbox.out, || drop(command("verify out --source").succeeds().says("500 rows")));
}

#[test]
fn a_job_goes_on_when_nobody_reads_its_messages() {
    let sandbox = Sandbox::new(&column_of("INT", "1, 'a misfit to write a note about'"));
    let closed = || std::io::pipe().unwrap().1;
    assert_eq!(sandbox.run("").writing_to(closed(), closed()), Some(0));
    sandbox.assert_copied();
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_can_t_be_written_fails_the_command() {
    let sandbox = Sandbox::new(&numbered(5));
    for command in [sandbox.run(""), sandbox.command("status out --json"), sandbox.command("verify out")] {
        assert_eq!(command.writing_to(fs::File::create("/dev/full").unwrap(), Stdio::null()), Some(1));
    }
    sandbox.assert_copied();
}

#[test]
fn too_few_open_files_are_named_as_the_cause_and_lose_nothing() {
    let sandbox = Sandbox::new(&numbered(2000));
    let mut failures = 0;
    for limit in (8..=30).step_by(2) {
        let (to, job) = (format!("out{limit}"), format!("{JOB} --jobs 4 --retries 0"));
        let outcome = sandbox.run_into(&to, &job).open_files_limit(limit).spawn().wait();
        if !outcome.status.success() {
            outcome.says("open files").never_says("panicked");
            sandbox.run_into(&to, &job).succeeds();
            failures += 1;
        }
        sandbox.folder(&to).assert_holds(1..=2000);
    }
    assert!(failures > 0, "no limit was low enough");
}
