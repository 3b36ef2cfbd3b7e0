//! The order of system calls that lets a job survive a power cut (promise 3). No kill can show it.

use std::process::Command;

use crate::harness::*;

/// The calls of one run, each on a line with its files' names, in the order in which they returned.
struct Trace(Vec<String>);

impl Trace {
    fn of(sandbox: &Sandbox, arguments: &str) -> Option<Self> {
        let mut strace = Command::new("strace");
        strace.args("-f -y -z -s 5000 -o trace -e trace=%file,fsync,fdatasync,write,writev,pwrite64".split(' '));
        strace.arg(env!("CARGO_BIN_EXE_apportion")).args(arguments.split(' ')).current_dir(sandbox.path(""));
        let Ok(output) = strace.output() else {
            assert!(std::env::var_os("APPORTION_TEST_SERVERS").is_none(), "strace is not installed");
            eprintln!("skipped: strace is not installed");
            return None;
        };
        assert!(output.status.success(), "{output:?}");
        Some(Self(std::fs::read_to_string(sandbox.path("trace")).unwrap().lines().map(str::to_owned).collect()))
    }

    /// The first call from a place on whose line has all these words.
    fn find(&self, from: usize, words: &[&str]) -> Option<usize> {
        (from..self.0.len()).find(|&at| words.iter().all(|word| self.0[at].contains(word)))
    }

    #[track_caller]
    fn next(&self, from: usize, words: &[&str]) -> usize {
        self.find(from, words).unwrap_or_else(|| panic!("no call with {words:?} follows {}", self.0[from]))
    }

    /// Where a file's content and name have both reached the disk.
    #[track_caller]
    fn published(&self, name: &str) -> usize {
        let temporary = format!("/.{name}.tmp");
        let synced = self.next(0, &["sync(", &temporary]);
        assert_eq!(self.find(synced, &[" write", &format!("{name}.tmp>")]), None, "{name} grew after its sync");
        let renamed = self.next(0, &[" rename", &temporary]);
        assert!(synced < renamed, "{name} had its name before it was synced");
        self.next(renamed, &["sync(", "/out>"])
    }
}

#[test]
fn a_file_is_synced_renamed_and_its_folder_synced_before_the_state_commits_it() {
    let sandbox = Sandbox::new(&numbered(600));
    let run = "run source.db --table t --to out --split rows:limit=100 --package-rows 60 --jobs 2";
    let Some(trace) = Trace::of(&sandbox, run) else { return };
    let manifest = trace.next(0, &[" open", "._manifest.json.tmp"]);
    assert_eq!(sandbox.out.parts().len(), 12);
    for name in sandbox.out.parts() {
        // The page that records a package holds its name.
        let recorded = trace.next(0, &[" pwrite64(", "_apportion.db-wal>", &name]);
        assert!(trace.published(&name) < recorded, "{name} was recorded before it was durable");
        assert!(
            trace.next(recorded, &["sync(", "_apportion.db-wal>"]) < manifest,
            "the record of {name} was not synced"
        );
    }
    let success = trace.next(0, &[" open", "/_SUCCESS", "O_CREAT"]);
    assert!(trace.published("_manifest.json") < success);
    trace.next(success, &["sync(", "/out>"]);
}

#[test]
fn the_removal_of_success_is_durable_before_a_part_is_replaced() {
    let sandbox = Sandbox::new(&numbered(200));
    sandbox.run("--split rows:limit=100").succeeds();
    sandbox.write(&format!("out/{}", sandbox.out.parts()[0]), "damaged");
    let Some(trace) = Trace::of(&sandbox, "verify out --repair") else { return };
    let unsealed = trace.next(trace.next(0, &[" unlink", "/_SUCCESS"]), &["sync(", "/out>"]);
    assert!(unsealed < trace.next(0, &[" pwrite64(", "_apportion.db-wal>"]));
    assert!(unsealed < trace.next(0, &[" unlink", "/part-"]));
}
