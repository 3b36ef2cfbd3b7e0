//! Seeded kills over all sources, splits and targets, with rows moving in between. `tests/soak` runs many.

use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::harness::*;

const ROWS: i64 = 1200;
const SPLITS: [&str; 10] = [
    "",
    "--split rows:limit=150",
    "--split rows:limit=200 --order-by rank",
    "--split rows:limit=300,field=g",
    "--split size:limit=6KB",
    "--split time:field=d,unit=month",
    "--split fiscal:field=d,variant=V3,unit=year",
    "--split csv:file=list.csv,rest=true",
    "--split time:field=d,unit=quarter --split csv:file=list.csv,rest=true",
    "--split auto:field=d,field=g,portions=4",
];
const FILE_POINTS: [&str; 7] = ["portion", "batch", "written", "committed", "synced", "renamed", "manifest"];
const TABLE_POINTS: [&str; 7] =
    ["portion", "written", "committed", "before-commit", "after-commit", "before-swap", "swapped"];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn source(engine: Engine, key: &str) -> Sandbox {
    let rows: Vec<_> = (1..=ROWS).map(|n| format!("({n}, {n}, {}, '2024-{:02}-09')", n % 5, n % 12 + 1)).collect();
    let create = format!("CREATE TABLE t(n INTEGER {key}, rank INT, g INT, d DATE); CREATE INDEX by_rank ON t(rank);");
    let sandbox = Sandbox::on(engine, &format!("{create} INSERT INTO t VALUES {}", rows.join(",")));
    sandbox.write("list.csv", "g\n1\n3\n");
    sandbox
}

fn move_rows(sandbox: &Sandbox, random: &mut Rng) {
    let (share, g, month) = (random.u8(..37), random.u8(..7), random.u8(1..=12));
    let year = if random.u8(..4) == 0 { 2025 } else { 2024 };
    sandbox.source.execute(&format!(
        "UPDATE t SET rank = {ROWS} - rank, g = nullif({g}, 0), d = '{year}-{month:02}-09' WHERE n % 37 = {share}"
    ));
}

/// Runs one job to its end, and gives the kills that it took. `pace` follows how long a run lasts.
fn survive(sandbox: &Sandbox, destination: &Destination, name: &str, random: &mut Rng, pace: &mut Duration) -> u64 {
    let is_files = matches!(destination, Destination::Files);
    let split = loop {
        match random.choice(SPLITS).unwrap() {
            split if split.contains("size") && !is_files => {}
            split => break split,
        }
    };
    let format = if is_files { format!("--format {}", random.choice(FORMATS).unwrap()) } else { String::new() };
    let job = format!("{} {split} {format} --package-rows 120", destination.job(sandbox, name));
    let (mut kills, is_changing) = (0, random.bool());
    // Shown if the test fails.
    println!("{job}, changing: {is_changing}");
    for _ in 0..6 {
        let command = sandbox.command(&format!("{job} --jobs {}", random.u8(1..=3)));
        let point = random.choice(if is_files { FILE_POINTS } else { TABLE_POINTS }).unwrap();
        let (visit, share, began) = (random.u8(1..=4), random.f64(), Instant::now());
        let outcome = if random.bool() {
            let visit = if point.contains("swap") || point == "manifest" { 1 } else { visit };
            command.hook(&format!("{point}:kill:{visit}")).spawn().wait()
        } else {
            let running = command.spawn();
            std::thread::sleep(pace.mul_f64(share));
            running.signal(Signal::KILL);
            running.wait()
        };
        if !outcome.was_killed() {
            outcome.exited(0);
            *pace = pace.mul_f64(0.9).min(began.elapsed());
            break;
        }
        (kills, *pace) = (kills + 1, pace.mul_f64(1.05));
        if is_changing {
            move_rows(sandbox, random);
        } else if is_files {
            sandbox.folder(name).assert_sound();
        }
    }
    sandbox.command(&job).succeeds();
    assert!(destination.numbers(sandbox, name).into_iter().eq(1..=ROWS), "rows were lost or doubled");
    sandbox.command(&format!("verify {name} {}", if is_changing { "" } else { "--source" })).succeeds();
    kills
}

fn seeded_kills_lose_and_double_nothing(engine: Engine) {
    let (wanted, seed) = (setting("APPORTION_SOAK_KILLS", 90).div_ceil(3), setting("APPORTION_SOAK_SEED", 1));
    let mut random = Rng::with_seed(seed.wrapping_mul(3).wrapping_add(engine as u64));
    let sources = ["PRIMARY KEY", ""].map(|key| source(engine, key));
    let targets = [Engine::Sqlite, Engine::Postgres, Engine::Mysql].into_iter().filter(|target| target.is_installed());
    let destinations: Vec<_> =
        targets.flat_map(|target| [Destination::Files, Destination::tables_on(target)]).collect();
    let (mut kills, mut jobs, mut pace) = (0, 0, Duration::from_millis(100));
    while kills < wanted {
        // A generator for each job, so that the jobs of a seed don't depend on where timed kills land.
        let (sandbox, destination) = (&sources[random.usize(..2)], &destinations[jobs % destinations.len()]);
        kills += survive(sandbox, destination, &format!("job{jobs}"), &mut random.fork(), &mut pace);
        jobs += 1;
    }
    println!("{engine:?}: {kills} kills in {jobs} jobs, seed {seed}");
}

test_on!([Sqlite, Postgres, Mysql]: seeded_kills_lose_and_double_nothing);
