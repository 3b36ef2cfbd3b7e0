//! Half-finished jobs of earlier versions, which `tests/states/make` has kept.

use std::fs;
use std::path::PathBuf;

use crate::harness::*;

const STATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/states");

#[test]
fn every_kept_state_resumes_and_keeps_its_done_portions() {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = entries(STATES.into()).filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let sandbox = Sandbox::new(include_str!("../states/source.sql"));
        for file in entries(folder) {
            sandbox.write(&format!("out/{}", file.file_name().unwrap().display()), fs::read(&file).unwrap());
        }
        let done = sandbox.out.assert_sound();
        assert_eq!((done.portions.len(), &sandbox.status()["state"]), (3, &"interrupted".into()));
        // The recheck redoes nothing only if rows still have the hashes that they had then.
        sandbox.command("resume out --source-url source.db").succeeds().says("rechecking 3");
        sandbox.out.assert_not_redone(&done);
        sandbox.out.assert_holds(1..=110);
        sandbox.command("verify out --source --source-url source.db").succeeds();
    }
}
