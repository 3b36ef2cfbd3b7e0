//! Watching a run, slowing it, ending it on time and moving it; the shell's and `man`'s help.

use std::fs;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use crate::harness::*;

/// A run of five portions that would take hours.
fn crawling() -> (Sandbox, &'static str) {
    (Sandbox::new(&numbered(50_000)), "--split rows:limit=10000 --jobs 2 --max-rows-per-second 5")
}

fn begins_with_the_time(line: &str) -> bool {
    chrono::NaiveDateTime::parse_and_remainder(line, "%F %T").is_ok()
}

#[cfg(target_os = "linux")]
#[test]
fn watching_in_a_terminal_redraws_in_place_until_the_run_ends() {
    let (sandbox, job) = crawling();
    let running = sandbox.run(job).spawn();
    sandbox.await_status(|status| status["running"] == 2 && status["live"]["seconds_left"].is_u64());
    let screen = scope(|scope| {
        scope.spawn(|| {
            sleep(Duration::from_secs(3));
            running.signal(Signal::INT);
        });
        sandbox.command("status out --watch").on_terminal()
    });
    for words in ["0 of 5 done", "worker 1: portion ", "worker 2: portion ", " rows/s, ", " left"] {
        assert!(screen.contains(words), "{words:?} in {screen:?}");
    }
    // Every line that was drawn has been erased again, to make way for the result.
    assert_eq!(screen.matches("\x1b[2K").count(), screen.matches('\n').count(), "{screen:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn watching_into_a_log_waits_for_the_run_and_writes_plain_dated_lines() {
    let (sandbox, job) = crawling();
    sandbox.plan(job).succeeds();
    let watching = sandbox.command("status out --watch --json").spawn();
    sleep(Duration::from_millis(100));
    let running = sandbox.run(job).spawn();
    wait_until(|| watching.proc_file("fd/2").contains("state:    running"));
    running.signal(Signal::KILL);

    let outcome = watching.wait().exited(0);
    assert_eq!(outcome.json()["state"], "interrupted");
    assert!(begins_with_the_time(&outcome.stderr) && !outcome.stderr.contains(['\x1b', '\r']), "{outcome}");
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_ends_the_watching_and_not_the_run() {
    let (sandbox, job) = crawling();
    let mut running = sandbox.run(job).spawn();
    sandbox.await_status(|status| status["running"] == 2);
    let watching = sandbox.command("status out --watch --json").spawn();
    wait_until(|| watching.proc_file("fd/2").contains("worker 2"));
    watching.signal(Signal::INT);
    assert_eq!(watching.wait().exited(0).json()["state"], "running");
    assert!(running.is_alive());
}

#[test]
fn watching_a_folder_that_gets_no_job_is_refused() {
    Sandbox::new("").command("status out --watch").gets_refused().says("no job");
}

#[test]
fn the_rate_limit_holds_for_all_workers_together() {
    // The second split has no index, so its portions share statements.
    for split in ["rows:limit=500", "auto:field=v,portions=8"] {
        let sandbox = Sandbox::new(&numbered(4000));
        let began = Instant::now();
        sandbox.run(&format!("--split {split} --jobs 4 --max-rows-per-second 4000")).succeeds();
        assert!(began.elapsed() >= Duration::from_millis(900), "{split} took {:?}", began.elapsed());
        sandbox.assert_copied();
    }
}

#[test]
fn stop_after_ends_a_run_resumably_and_no_limit_outlasts_its_run() {
    let (sandbox, job) = crawling();
    sandbox.plan(job).succeeds().says("`apportion resume --max-rows-per-second 5 out`");
    sandbox.run(job).arg("--restart").arg("--stop-after=1s").exits(130);
    let began = Instant::now();
    let outcome = sandbox.command("resume out --max-rows-per-second 5 --stop-after 0.5s").exits(130);
    assert!(began.elapsed() >= Duration::from_millis(500));
    let outcome = outcome.says("--stop-after is over").says("`apportion resume --max-rows-per-second 5 out`");
    assert!(begins_with_the_time(&outcome.stderr), "{outcome}");
    assert_eq!(sandbox.status()["state"], "interrupted");
    assert!(sandbox.out.stamps().is_empty(), "left behind: {:?}", sandbox.out.names());

    assert!(!sandbox.out.state::<String>("SELECT definition FROM job")[0].contains("stop_after"));
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn limits_that_mean_nothing_are_refused() {
    let sandbox = Sandbox::new(&numbered(1));
    for limit in ["--max-rows-per-second 0", "--stop-after 0", "--stop-after soon", "--stop-after 1e30h"] {
        sandbox.run(limit).gets_refused().says(limit.split(' ').next().unwrap());
    }
}

#[test]
fn a_warning_in_a_log_file_has_its_time() {
    let sandbox = Sandbox::new("CREATE TABLE t(n INTEGER PRIMARY KEY, q INT); INSERT INTO t VALUES (1, 'n/a')");
    let outcome = sandbox.run("--on-misfit fail").exits(1);
    assert!(begins_with_the_time(outcome.stderr.lines().find(|line| line.contains("warning:")).unwrap()), "{outcome}");
}

#[test]
fn the_help_after_a_refused_misfit_names_a_way_that_works() {
    let sandbox = Sandbox::new("CREATE TABLE t(n INTEGER PRIMARY KEY, q INT); INSERT INTO t VALUES (1, 'n/a')");
    sandbox.run("--on-misfit fail").exits(1).says("once the value is corrected; `--restart --on-misfit text`");
    sandbox.run("--restart --on-misfit text").succeeds();
    sandbox.assert_copied();
}

#[test]
fn plan_says_when_its_estimates_ignore_the_filter() {
    let (sandbox, note) = (Sandbox::new(&numbered(100)), "estimates all rows");
    sandbox.plan("--select v~*7").succeeds().says(note);
    sandbox.plan("--restart --where n%2=0").succeeds().says(note);
    sandbox.plan("--restart").succeeds().never_says(note);
    sandbox.plan("--restart --select v~*7 --split rows:limit=5").succeeds().never_says(note);
}

#[test]
fn a_job_resumes_from_a_copy_of_its_folder_with_the_source_elsewhere() {
    let (here, there) = (Sandbox::new(&numbered(5000)), Sandbox::new(&numbered(5000)));
    let running = here.run("--split rows:limit=100 --jobs 1 --max-rows-per-second 200").spawn();
    here.await_status(|status| status["done"].as_u64() >= Some(2));
    drop(running);
    for name in here.out.names() {
        there.write(&format!("out/{name}"), fs::read(here.out.join(&name)).unwrap());
    }
    let (original, mut copied) = (here.out.stamps(), there.out.stamps());
    copied.retain(|name, _| name.starts_with("part-0000001") || name.starts_with("part-0000002"));
    fs::remove_file(here.path("source.db")).unwrap();

    there.resume().gets_refused().says("source.db");
    there.command("resume out --source-url source.db").succeeds();
    there.assert_copied();
    there.out.assert_kept(&copied);
    there.command("verify out --source --source-url source.db").succeeds();
    assert_eq!(here.out.stamps(), original);
}

#[test]
fn the_demo_s_files_are_not_unbelievably_small() {
    let result = Sandbox::new("").command("demo --json").succeeds().json();
    assert!(result["bytes"].as_u64().unwrap() > 3 * result["rows"].as_u64().unwrap(), "{result}");
}

#[test]
fn completions_and_the_man_page_have_every_flag_of_the_help() {
    let sandbox = Sandbox::new("");
    let print = |line: &str| sandbox.command(line).succeeds().stdout;
    let man = print("man").replace("\\-", "-");
    let texts = [&man, &print("completions bash"), &print("completions zsh"), &print("completions fish")];
    for command in ["run", "plan", "resume", "status", "verify", "report"] {
        assert!(man.contains(&format!(".SH \"APPORTION {}\"", command.to_uppercase())), "{command}");
        for flag in print(&format!("{command} --help")).split_whitespace().filter_map(|word| word.strip_prefix("--")) {
            let flag = flag.trim_end_matches(|char: char| !char.is_alphabetic());
            assert!(texts.iter().all(|text| text.contains(flag)), "{command} --{flag}");
        }
    }
    assert!(man.contains("EXIT STATUS") && !man.contains("(1)"), "it refers to pages that do not exist");
}

#[test]
fn bash_completes_a_flag() {
    let sandbox = Sandbox::new("");
    let ask = "COMP_WORDS=(apportion resume --stop); COMP_CWORD=2; _apportion apportion --stop resume; echo $COMPREPLY";
    sandbox.write("ask", sandbox.command("completions bash").succeeds().stdout + ask);
    let answer = std::process::Command::new("bash").arg(sandbox.path("ask")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout), "--stop-after\n");
}
