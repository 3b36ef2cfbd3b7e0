//! Kills at seeded random moments.

use std::time::Instant;

use super::*;

const ROWS: i64 = 1500;

fn killed_runs_lose_and_double_nothing(engine: Engine) {
    let load = Load::new(engine, &keyless(ROWS));
    let (mut random, mut kills, mut midway) = (fastrand::Rng::with_seed(6), 0, 0);
    for (jobs, mode) in MODES.iter().cycle().enumerate() {
        if jobs >= MODES.len() && kills >= 15 && midway >= 4 {
            break;
        }
        assert!(jobs < 200, "the kills keep missing the work");
        let job = format!("--split rows:limit=100,field=n --package-rows 60 --jobs 2 --if-exists {mode}");
        // Timed anew for each job, since the tests beside this one come and go.
        load.reset_for(mode);
        let began = Instant::now();
        load.run(&job).succeeds();
        let (window, kept) = (began.elapsed(), load.reset_for(mode));
        for round in 1.. {
            let running = load.run(&job).spawn();
            std::thread::sleep(window.mul_f64(random.f64() * (0.5 + 0.1 * f64::from(round))));
            running.signal(Signal::KILL);
            let outcome = running.wait();
            if outcome.status.success() {
                break;
            }
            assert_eq!(outcome.status.code(), None, "{outcome}");
            kills += 1;
            let rows = load.sandbox.command(&format!("status {STATE} --json")).spawn().wait().stdout;
            let rows = serde_json::from_str::<serde_json::Value>(&rows).ok().and_then(|status| status["rows"].as_i64());
            midway += usize::from(rows.is_some_and(|rows| (1..ROWS).contains(&rows)));
            if *mode == "replace" {
                assert!([1, ROWS as usize].contains(&load.numbers().len()), "a reader sees part of the new rows");
            }
        }
        load.assert_holds(kept.into_iter().chain(1..=ROWS));
    }
}

test_on!([Sqlite, Postgres, Mysql]: killed_runs_lose_and_double_nothing);
