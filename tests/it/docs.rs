//! The manual's code blocks and the examples, run as docs/architecture.md describes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::harness::Sandbox;

#[allow(dead_code, reason = "its main is for `cargo run --example`")]
#[path = "../../examples/library.rs"]
mod library;

#[allow(dead_code, reason = "its main is for `cargo run --example`")]
#[path = "../../examples/own_source.rs"]
mod own_source;

/// What the shell prints after each block.
const END_OF_BLOCK: &str = "--- end of block ---";

/// Each job file in `examples/`, with its number of files and the rows that it is meant to take.
const JOBS: [(&str, usize, &str); 9] = [
    ("auto", 4, "id IN (SELECT min(id) FROM orders GROUP BY fiscal_period, material_type)"),
    ("composite", 4, "plant IN ('0001', '0005')"),
    ("default", 4, "material_type = 'SERVICES' AND plant <> '0002'"),
    ("fiscal", 3, "ordered_on BETWEEN '2025-01-01' AND '2025-03-31'"),
    ("fiscal-t009b", 12, "ordered_on BETWEEN '2024-12-26' AND '2025-12-25'"),
    ("rows", 3, "true"),
    ("size", 3, "true"),
    ("time", 6, "ordered_on BETWEEN '2025-01-01' AND '2025-06-30'"),
    ("value-list", 3, "plant || material_type IN ('0001SERVICES', '0001TRADING GOODS', '0005SERVICES')"),
];

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn pages() -> Vec<PathBuf> {
    [vec![repository().join("README.md")], files("docs", "md")].concat()
}

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new("");
    sandbox.command("demo").succeeds();
    sandbox
}

/// A page's blocks as shell commands, each with the output that the page shows for it.
fn steps(page: &str) -> Vec<(String, &str)> {
    let mut steps: Vec<(String, &str)> = Vec::new();
    for block in page.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => steps.push((commands.to_owned(), "")),
            ("sql", query) => steps.push((format!("sqlite3 -bail out/_apportion.db <<'END'\n{query}\nEND"), "")),
            ("toml", job) => steps.push((format!("cat >page.toml <<'END'\n{job}\nEND\napportion run page.toml"), "")),
            ("text", shown) => steps.last_mut().expect("output follows a command").1 = shown,
            ("console", _) => {}
            (language, _) => panic!("no test runs a block marked {language:?}"),
        }
    }
    steps
}

fn matches(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == line };
    line.strip_prefix(start)
        .is_some_and(|line| (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| matches(rest, end)))
}

fn run_page(path: &Path) {
    let page = fs::read_to_string(path).unwrap();
    let steps = steps(&page);
    let script: String = steps.iter().map(|(commands, _)| format!("{commands}\necho '{END_OF_BLOCK}'\n")).collect();
    // `tests/run` installs sqlite3, but a plain `cargo test` must pass without it.
    if steps.is_empty() || script.contains("sqlite3") && Command::new("sqlite3").arg("-version").output().is_err() {
        return;
    }
    let setup = match path.file_name().unwrap().to_str().unwrap() {
        "getting-started.md" => "",
        "README.md" => "apportion demo >/dev/null 2>&1",
        _ => "apportion demo >/dev/null 2>&1; cd apportion-demo",
    };
    let (folder, binary) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_BIN_EXE_apportion")));
    let shell = Command::new("sh")
        .args(["-ec", &format!("exec 2>&1\n{setup}\n{script}")])
        .env("PATH", format!("{}:{}", binary.parent().unwrap().display(), env::var("PATH").unwrap()))
        .current_dir(&folder)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let printed = String::from_utf8(shell.stdout).unwrap();
    assert!(shell.status.success(), "a command of {path:?} failed\n{printed}");
    for ((commands, shown), output) in steps.iter().zip(printed.split(END_OF_BLOCK)) {
        let mut lines = output.lines();
        for shown in shown.lines().filter(|shown| shown.trim() != "…") {
            assert!(lines.any(|line| matches(shown, line)), "{path:?} shows {shown:?} for\n{commands}\n{output}");
        }
    }
}

#[test]
fn every_page_s_commands_print_what_it_shows() {
    std::thread::scope(|scope| {
        for page in pages() {
            scope.spawn(move || run_page(&page));
        }
    });
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = link.split_once(')').unwrap().0;
            if link.contains("://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_heading = |line: &str| {
                line.starts_with('#') && line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-") == anchor
            };
            let has_heading = || fs::read_to_string(&target).unwrap().lines().any(is_heading);
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{page:?} links to {link}");
        }
    }
}

#[test]
fn the_job_file_page_names_every_flag() {
    let page = fs::read_to_string(repository().join("docs/job-file.md")).unwrap();
    let help = Sandbox::new("").command("run --help").succeeds().stdout;
    let words = help.split(|char: char| !char.is_alphanumeric() && char != '-');
    for flag in words.filter(|word| word.starts_with("--") && *word != "--help") {
        assert!(page.contains(&format!("`{flag}`")), "{flag} is missing");
    }
}

#[test]
fn every_example_job_extracts_its_rows() {
    let sandbox = with_demo();
    assert_eq!(files("examples", "toml").len(), JOBS.len(), "each job file needs an entry in JOBS");
    for file in [files("examples", "toml"), files("examples", "csv")].concat() {
        sandbox.write(&format!("examples/{}", file.file_name().unwrap().display()), fs::read(&file).unwrap());
    }
    let shop = rusqlite::Connection::open(sandbox.path("apportion-demo/shop.db")).unwrap();
    for (name, parts, condition) in JOBS {
        sandbox.command(&format!("run examples/{name}.toml")).succeeds();
        let count = format!("SELECT count(*) FROM orders WHERE {condition}");
        let rows: u64 = shop.query_row(&count, [], |row| row.get(0)).unwrap();
        let out = sandbox.folder(&format!("apportion-demo/{name}"));
        assert_eq!((out.parts().len(), out.manifest()["rows"].as_u64()), (parts, Some(rows)), "{name}");
    }
}

#[test]
fn a_source_of_ones_own_is_split_and_selected_from() {
    let sandbox = Sandbox::new("");
    let status = own_source::extract(sandbox.out.path().to_str().unwrap()).unwrap();
    assert_eq!(status.portions, 3);
    sandbox.out.assert_holds(10..120_000);
}

#[test]
fn the_library_example_extracts_a_plant_by_quarter() {
    let sandbox = with_demo();
    let status = library::extract(&sandbox.path("apportion-demo")).unwrap();
    assert_eq!((status.rows, status.packages), (25_000, 8));
    sandbox.folder("apportion-demo/library").assert_complete();
}
