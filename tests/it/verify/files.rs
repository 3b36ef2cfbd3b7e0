//! A folder against its state.

use std::fs;

use super::*;

fn flip_a_byte(sandbox: &Sandbox, part: usize) {
    let path = sandbox.out.join(&sandbox.out.parts()[part]);
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_flipped_byte_and_a_missing_file_are_found_with_no_source() {
    for format in FORMATS {
        let sandbox = extracted(&format!("--format {format}"));
        fs::remove_file(sandbox.path("source.db")).unwrap();
        sandbox.command("verify out").succeeds().says("500 rows");
        flip_a_byte(&sandbox, 1);
        fs::remove_file(sandbox.out.join(&sandbox.out.parts()[3])).unwrap();
        assert_eq!(wrong_portions(&sandbox, "out"), [2, 4]);
        sandbox.command("verify out").exits(1).says("content has changed").says("is missing").says("--repair");
    }
}

#[test]
fn a_repair_brings_back_a_folder_that_has_gone() {
    let sandbox = extracted("--state job.db");
    fs::remove_dir_all(sandbox.out.path()).unwrap();
    sandbox.command("verify job.db").exits(1).says("is missing").says("--repair");
    sandbox.command("verify job.db --repair").succeeds();
    sandbox.assert_copied();
}

#[test]
fn an_extra_file_is_found_and_a_repair_leaves_it_alone() {
    for name in ["part-0000009-0001.parquet", "copy.parquet", "below/x.csv", "_year=1/x.parquet"] {
        let sandbox = extracted("");
        sandbox.write("out/.hidden", "");
        sandbox.command("verify out").succeeds();
        sandbox.write(&format!("out/{name}"), "x");
        sandbox.command("verify out").exits(1).says(name).never_says(".hidden");
        sandbox.command("verify out --repair").exits(1).says("move away");
        assert!(sandbox.out.has(name));
    }
}

#[test]
fn a_changed_manifest_or_a_missing_seal_is_found_and_written_again() {
    let sandbox = extracted("");
    let (done, manifest) = (sandbox.out.assert_sound(), sandbox.out.manifest());
    let text = fs::read_to_string(sandbox.out.join("_manifest.json")).unwrap();
    sandbox.write("out/_manifest.json", text.replace("\"rows\": 500", "\"rows\": 501"));
    sandbox.command("verify out").exits(1).says("_manifest.json");
    sandbox.command("verify out --repair").succeeds();
    for name in ["_SUCCESS", "_manifest.json"] {
        fs::remove_file(sandbox.out.join(name)).unwrap();
        sandbox.command("verify out").exits(1).says(name);
        sandbox.command("verify out --repair").succeeds().says(&format!("repaired: {name}"));
    }
    assert_eq!(sandbox.out.manifest(), manifest);
    sandbox.out.assert_not_redone(&done);
}

#[test]
fn a_repair_extracts_only_the_damaged_portions() {
    let sandbox = extracted("--package-rows 60");
    flip_a_byte(&sandbox, 3);
    sandbox.command("verify out --repair").succeeds().says("repaired: portion 2");
    assert_eq!(sandbox.out.state::<i64>("SELECT attempts FROM portion ORDER BY id"), [1, 2, 1, 1, 1]);
    sandbox.assert_copied();
}

#[test]
fn a_job_with_no_rows_verifies_and_gets_its_one_file_back() {
    for format in FORMATS {
        let sandbox = extracted(&format!("--format {format} --select n=0"));
        sandbox.command("verify out --source").succeeds();
        let parts = sandbox.out.parts();
        fs::remove_file(sandbox.out.join(&parts[0])).unwrap();
        sandbox.command("verify out --repair").succeeds();
        assert_eq!(sandbox.out.parts(), parts);
    }
}

#[cfg(feature = "test-hooks")]
#[test]
fn an_unfinished_job_fails_the_check_but_its_own_files_are_no_strays() {
    let sandbox = Sandbox::new(&orders(""));
    sandbox.run(JOB).killed_at("renamed", 1);
    sandbox.command("verify out --source").exits(1).says("0 of 5").never_says("wrong");
    let running = sandbox.resume().hook("portion:hang:1+").spawn();
    sandbox.await_status(|status| status["state"] == "running");
    sandbox.command("verify out").gets_refused().says("running");
    drop(running);
    sandbox.command("verify out --repair").succeeds();
    sandbox.assert_copied();
}
