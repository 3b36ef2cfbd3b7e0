//! Running a job again: unchanged, changed, with damaged output, and with `--restart`.

use std::fs;

use crate::harness::*;

const JOB: &str = "--split rows:limit=100";

fn finished() -> Sandbox {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.run(JOB).succeeds();
    sandbox
}

#[test]
fn a_finished_job_says_so_and_changes_nothing() {
    let sandbox = finished();
    let stamps = sandbox.out.stamps();
    sandbox.source.execute("INSERT INTO t VALUES (301, 'later')");
    for command in [sandbox.run(JOB), sandbox.resume()] {
        command.succeeds().says("already");
        assert_eq!(sandbox.out.stamps(), stamps);
    }
}

#[test]
fn run_on_a_finished_job_fails_if_a_file_has_gone() {
    let sandbox = finished();
    let part = sandbox.out.parts().remove(1);
    fs::remove_file(sandbox.out.join(&part)).unwrap();
    let stamps = sandbox.out.stamps();
    sandbox.run(JOB).exits(1).says(&part).says("help:");
    assert_eq!(sandbox.out.stamps(), stamps);
}

#[test]
fn resume_redoes_only_the_portions_whose_file_is_missing_or_has_another_size() {
    let sandbox = finished();
    let parts = sandbox.out.parts();
    fs::remove_file(sandbox.out.join(&parts[0])).unwrap();
    fs::write(sandbox.out.join(&parts[2]), "cut short").unwrap();
    sandbox.resume().succeeds().says("missing");
    assert_eq!(sandbox.out.state::<i64>("SELECT attempts FROM portion ORDER BY id"), [2, 1, 2]);
    sandbox.assert_copied();
}

#[test]
fn a_change_to_the_rows_or_files_gets_refused_with_both_values() {
    let sandbox = finished();
    let stamps = sandbox.out.stamps();
    for (options, stored, new) in [
        ("--split rows:limit=50", "100", "50"),
        ("", "100", "split"),
        ("--split rows:limit=100 --format csv", "parquet", "csv"),
        ("--split rows:limit=100 --compression zstd", "snappy", "zstd"),
        ("--split rows:limit=100 --where n>7", "where", "n>7"),
        ("--split rows:limit=100 --columns v", "columns", "\"v\""),
        ("--split rows:limit=100 --cast n=text", "cast", "text"),
        ("--split rows:limit=100 --package-rows 77", "package_rows", "77"),
    ] {
        sandbox.run(options).gets_refused().says(stored).says(new).says("--restart");
        assert_eq!(sandbox.out.stamps(), stamps);
    }
}

#[test]
fn another_source_is_another_job() {
    let sandbox = finished();
    fs::copy(sandbox.path("source.db"), sandbox.path("other.db")).unwrap();
    sandbox
        .command(&format!("run other.db --table t --to out {JOB}"))
        .gets_refused()
        .says("source.db")
        .says("other.db");
}

#[test]
fn tuning_and_the_spelling_of_paths_may_change_between_runs() {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.plan(&format!("{JOB} --jobs 1")).succeeds();
    let tuning = "--jobs 3 --retries 0 --memory 30MB --no-keep-alive";
    sandbox.command(&format!("run out/../source.db --table t --to ./out/ {JOB} {tuning}")).succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_moved_folder_resumes_where_it_is() {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.plan(JOB).succeeds();
    fs::rename(sandbox.out.path(), sandbox.path("moved")).unwrap();
    sandbox.command("resume moved").succeeds();
    sandbox.folder("moved").assert_holds(1..=300);
    assert!(!sandbox.out.path().exists());
}

#[test]
fn restart_replaces_the_old_job_and_its_files() {
    let sandbox = finished();
    sandbox.source.execute("DELETE FROM t WHERE n > 5");
    sandbox.run("--format csv --restart").succeeds();
    assert_eq!(sandbox.out.parts(), ["part-0000001-0001.csv"]);
    sandbox.assert_copied();
}

#[test]
fn restart_keeps_the_old_output_if_the_new_job_is_bad() {
    let sandbox = finished();
    let stamps = sandbox.out.stamps();
    for job in ["gone.db --table t", "source.db --table gone", "source.db --table t --order-by gone"] {
        sandbox.command(&format!("run {job} --to out --restart")).gets_refused().says("gone");
        assert_eq!(sandbox.out.stamps(), stamps);
        assert_eq!(sandbox.status()["state"], "complete");
    }
}

#[test]
fn files_that_the_plan_could_not_have_made_are_never_removed() {
    for name in ["notes.txt", "part-0000009-0001.parquet", "part-0000001-0001.parquet.bak", "part-0000001-0001.csv"] {
        let sandbox = finished();
        sandbox.write(&format!("out/{name}"), "mine");
        fs::remove_file(sandbox.out.join("part-0000001-0001.parquet")).unwrap();
        for command in [sandbox.resume(), sandbox.run(JOB).arg("--restart")] {
            let outcome = command.spawn().wait();
            assert_eq!(fs::read(sandbox.out.join(name)).ok(), Some(b"mine".into()), "{name}\n{outcome}");
        }
    }
}
