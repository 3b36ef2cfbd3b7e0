//! Memory follows `--memory`, not the size of the table, a portion or the plan (promise 9).

use crate::harness::*;

/// A table of about `megabytes`, in rows of 1 kB that do not compress.
fn table_of(megabytes: i64) -> Sandbox {
    let rows = series(megabytes * 1000);
    Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, v BLOB); INSERT INTO t SELECT i, randomblob(1000) FROM {rows}"
    ))
}

/// Read from /proc, because the figure that `wait4` gives includes this process's own size at the fork.
pub fn peak_megabytes(command: Command) -> u64 {
    let (mut running, mut peak) = (command.spawn(), 0);
    wait_until(|| {
        let status = running.proc_file("status");
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak = kilobytes.map_or(peak, |kilobytes| kilobytes.trim().parse::<u64>().unwrap() / 1000);
        !running.is_alive()
    });
    running.wait().exited(0);
    assert!(peak > 0);
    peak
}

#[test]
fn memory_does_not_grow_with_the_table_or_the_portion() {
    let (small, large) = (table_of(15), table_of(120));
    for options in ["", "--split rows:limit=1000000", "--order-by v", "--format csv"] {
        let options = format!("{options} --memory 8MB --jobs 2 --restart");
        let [before, after] = [&small, &large].map(|sandbox| peak_megabytes(sandbox.run(&options)));
        assert!(after < before + 30, "{options}: {before} MB for 15 MB of rows, {after} MB for 120 MB");
        assert_eq!(large.out.manifest()["rows"], 120_000);
    }
}

#[test]
fn a_smaller_budget_uses_less_memory() {
    let sandbox = table_of(100);
    let peak = |memory| {
        peak_megabytes(sandbox.run(&format!("--split rows:limit=1000000 --jobs 1 --restart --memory {memory}")))
    };
    let (tight, ample) = (peak("4MB"), peak("128MB"));
    assert!(tight + 15 < ample && ample < tight + 160, "{tight} MB under 4MB, {ample} MB under 128MB");
}

#[test]
fn memory_does_not_grow_with_the_plan() {
    let [few, many] = [1_000, 50_000].map(|portions| {
        let sandbox = Sandbox::new(&numbered(portions));
        let peak = peak_megabytes(sandbox.plan("--split rows:limit=1"));
        assert_eq!(sandbox.status()["portions"], portions);
        peak
    });
    assert!(many < few + 20, "{few} MB for 1,000 portions, {many} MB for 50,000");
}

#[test]
fn rows_of_50_mb_are_held_one_at_a_time() {
    let rows = series(12);
    let sandbox = Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, v BLOB AS (zeroblob(50000000))); INSERT INTO t SELECT i FROM {rows}"
    ));
    for command in [sandbox.run("--jobs 1"), sandbox.command("verify out --source")] {
        let peak = peak_megabytes(command);
        assert!(peak < 500, "{peak} MB for 600 MB of rows");
    }
    assert_eq!(sandbox.out.manifest()["rows"], 12);
}
