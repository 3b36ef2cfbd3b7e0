//! How rows are shared out among files, and the manifest that lists them.

use crate::harness::*;

#[test]
fn files_are_named_by_portion_and_package_and_sort_in_plan_order() {
    let sandbox = Sandbox::new(&numbered(110));
    sandbox.run("--split rows:limit=10 --package-rows 6").succeeds();
    let parts = sandbox.out.parts();
    assert_eq!(parts[..3], ["part-0000001-0001.parquet", "part-0000001-0002.parquet", "part-0000002-0001.parquet"]);
    assert_eq!(sandbox.out.rows_per_file(), [6, 4].repeat(11));
    assert_eq!(sandbox.out.numbers(), Vec::from_iter(1..=110));
}

#[test]
fn a_portion_that_fills_its_last_package_has_no_empty_one() {
    for format in FORMATS {
        let sandbox = Sandbox::new(&numbered(20));
        sandbox.run(&format!("--package-rows 10 --format {format}")).succeeds();
        assert_eq!(sandbox.out.rows_per_file(), [10, 10]);
    }
}

#[test]
fn files_come_out_near_the_package_size() {
    let sandbox = Sandbox::new(&numbered(5000));
    sandbox.source.execute("UPDATE t SET v = hex(randomblob(200))");
    for (index, format) in FORMATS.into_iter().chain(["csv --compression gzip", "jsonl --compression zstd"]).enumerate()
    {
        sandbox.run_into(&index.to_string(), &format!("--package-size 300kB --format {format}")).succeeds();
        let folder = sandbox.folder(&index.to_string());
        folder.assert_holds(1..=5000);
        let sizes: Vec<i64> = folder.state("SELECT bytes FROM package ORDER BY number");
        let (last, full) = sizes.split_last().unwrap();
        assert!(*last < 375_000 && full.iter().all(|size| (225_000..375_000).contains(size)), "{format}: {sizes:?}");
    }
}

#[test]
fn parquet_that_compresses_well_still_fills_its_packages() {
    let sandbox = Sandbox::new(&numbered(60_000));
    sandbox.source.execute("UPDATE t SET v = 'the same words in every row, and then ' || hex(randomblob(4))");
    sandbox.run("--split rows:limit=60000 --package-size 150kB").succeeds();
    let sizes: Vec<i64> = sandbox.out.state("SELECT bytes FROM package ORDER BY number");
    let full = &sizes[..sizes.len() - 1];
    assert!(full.len() > 1 && full.iter().all(|size| (135_000..165_000).contains(size)), "{sizes:?}");
}

#[test]
fn a_row_larger_than_a_package_and_the_memory_is_written_whole() {
    let sandbox = Sandbox::new(&numbered(3));
    sandbox.source.execute("UPDATE t SET v = hex(zeroblob(1500000)) WHERE n = 2");
    sandbox.run("--package-size 1kB --jobs 1 --memory 1MB").succeeds();
    sandbox.assert_copied();
    assert_eq!(sandbox.out.column("v")[1].as_ref().unwrap().len(), 3_000_000);
}

#[test]
fn an_empty_portion_writes_no_file() {
    let sandbox = Sandbox::new(&numbered(30));
    sandbox.plan("--split rows:limit=10").succeeds();
    sandbox.source.execute("DELETE FROM t WHERE n <= 20");
    sandbox.resume().succeeds();
    assert_eq!(sandbox.out.parts(), ["part-0000003-0001.parquet"]);
    sandbox.assert_copied();
}

#[test]
fn a_job_with_no_rows_writes_one_file_with_the_schema() {
    let sandbox = Sandbox::new("CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT)");
    let mut folders = Vec::new();
    for format in FORMATS {
        for (name, split) in [("default", ""), ("rows", "--split rows:limit=5")] {
            let to = format!("{format}-{name}");
            for _ in ["the run", "and the same command again"] {
                sandbox.run_into(&to, &format!("--format {format} {split}")).succeeds();
            }
            let folder = sandbox.folder(&to);
            folder.assert_complete();
            assert_eq!(folder.rows_per_file(), [0]);
            assert!(format == "jsonl" || folder.tables()[0].columns == ["n", "v"]);
            folders.push(folder);
        }
    }
    assert_peers_read(&folders);
}

#[test]
fn the_manifest_gives_each_file_s_portion_and_success_is_written_last() {
    let sandbox = Sandbox::new(&numbered(25));
    sandbox.run("--split rows:limit=10 --package-rows 6").succeeds();
    sandbox.assert_copied();
    let manifest = sandbox.out.manifest();
    let portions: Vec<_> = manifest["files"].as_array().unwrap().iter().map(|file| &file["portion"]).collect();
    assert_eq!(portions, [1, 1, 2, 2, 3]);
    assert!(!manifest["job"].is_null());

    let stamps = sandbox.out.stamps();
    assert!(stamps.values().all(|(_, written)| *written <= stamps["_SUCCESS"].1));
}

#[test]
fn a_row_group_ends_once_it_has_ample_rows_and_bytes() {
    let groups = |value: &str| {
        let sandbox = Sandbox::new(&format!("CREATE VIEW t AS SELECT i AS n, {value} AS v FROM {}", series(250_000)));
        sandbox.run("").succeeds();
        let file = std::fs::File::open(sandbox.path("out/part-0000001-0001.parquet")).unwrap();
        let metadata = parquet::file::metadata::ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
        Vec::from_iter(metadata.row_groups().iter().map(|group| group.num_rows() / 10_000))
    };
    assert_eq!(groups("randomblob(40)"), [10, 10, 4]);
    assert_eq!(groups("0"), [25]);
}
