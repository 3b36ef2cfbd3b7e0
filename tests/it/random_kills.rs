//! Interruptions at seeded random moments, which find the points that nobody thought to name.

use std::time::{Duration, Instant};

use crate::harness::*;

const JOB: &str = "--split rows:limit=1500 --package-rows 600 --jobs 2";
/// With fewer rows to a portion, nearly all of them would finish in one commit.
const ROWS: i64 = 18_000;
const PORTIONS: usize = 12;

/// Runs a job to its end through interruptions, and gives the portions done at each of them.
fn finish_despite_interruptions(
    sandbox: &Sandbox,
    to: &str,
    random: &mut fastrand::Rng,
    window: Duration,
) -> Vec<usize> {
    let (folder, mut seen) = (sandbox.folder(to), Vec::new());
    for round in 1.. {
        let running = sandbox.run_into(to, JOB).spawn();
        // The window grows, so that the job ends on a machine that has become slower.
        std::thread::sleep(window.mul_f64(random.f64() * (0.7 + 0.1 * f64::from(round))));
        running.signal(random.choice([Signal::KILL, Signal::KILL, Signal::KILL, Signal::INT, Signal::TERM]).unwrap());
        let outcome = running.wait();
        if outcome.status.success() {
            break;
        }
        assert!(matches!(outcome.status.code(), None | Some(130)), "{outcome}");
        seen.push(folder.assert_sound());
    }
    folder.assert_holds(1..=ROWS);
    seen.iter().for_each(|done| folder.assert_not_redone(done));
    seen.iter().map(|done| done.portions.len()).collect()
}

#[test]
fn a_hundred_interrupted_runs_lose_double_and_redo_nothing() {
    let sandbox = Sandbox::new(&numbered(ROWS));
    // Slow to read, so that most of a run's time is spent in the middle of its work.
    sandbox.source.execute("ALTER TABLE t ADD slow INT AS (length(hex(zeroblob(2000 + n % 2))))");
    let mut random = fastrand::Rng::with_seed(2);
    let (mut folders, mut interruptions, mut midway) = (Vec::new(), 0, 0);
    while interruptions < 100 || midway < 40 {
        // Timed anew for each job, since the tests beside this one come and go.
        let began = Instant::now();
        sandbox.run(JOB).arg("--restart").succeeds();
        let to = format!("job-{}", folders.len());
        let done = finish_despite_interruptions(&sandbox, &to, &mut random, began.elapsed());
        interruptions += done.len();
        midway += done.iter().filter(|done| (1..PORTIONS).contains(done)).count();
        folders.push(sandbox.folder(&to));
        assert!(folders.len() < 500, "the signals keep missing the work");
    }
    assert_peers_read(&folders[..3]);
}
