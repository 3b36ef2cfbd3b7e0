//! Random tables, selections and splits, checked against plain queries.

use chrono::{Days, NaiveDate};
use fastrand::Rng;

use crate::harness::*;

/// What differs between engines.
struct Types {
    kinds: &'static [Kind],
    date_kinds: &'static [DateKind],
}

struct Kind {
    declared: &'static str,
    /// As SQL.
    values: &'static [&'static str],
    /// As a user types them. In single quotes, they mean the same in SQL.
    typed: &'static [&'static str],
}

struct DateKind {
    declared: &'static str,
    /// Makes a day's first moment into SQL.
    pattern: &'static str,
    oddities: &'static [&'static str],
}

const TEXTS: &[&str] = &["'a'", "NULL", "'A'", "'a '", "'b'", "'B'", "''", "'7'", "'007'", "'é'", "'it''s'", "x'61'"];
const MIXED: &[&str] = &["'a'", "NULL", "7", "'7'", "10", "7.0", "-1.5", "1e999", "'b'", "''", "x''", "x'ff'"];
const WORDS: &[&str] = &["a", "A", "b", "7", "007", "é"];

const SQLITE: Types = Types {
    kinds: &[
        Kind {
            declared: "INT",
            values: &["0", "NULL", "-1", "7", "9223372036854775807", "-9223372036854775808", "1.5", "'n/a'"],
            typed: &["0", "-1", "7", "007", "9223372036854775807", "-9223372036854775808"],
        },
        Kind {
            declared: "REAL",
            values: &["NULL", "0.1", "-0.0", "0", "1e308", "5e-324", "1e999", "-1e999", "0.30000000000000004"],
            typed: &["0.1", "0", "1e308", "0.3"],
        },
        Kind {
            declared: "DECIMAL(8,2)",
            values: &["1.5", "NULL", "2", "-0.05", "10"],
            typed: &["1.50", "2", "2.0", "10"],
        },
        Kind { declared: "TEXT", values: TEXTS, typed: WORDS },
        Kind { declared: "TEXT COLLATE NOCASE", values: TEXTS, typed: WORDS },
        Kind { declared: "TEXT COLLATE RTRIM", values: TEXTS, typed: WORDS },
        Kind { declared: "STRING", values: MIXED, typed: &["a", "7", "007", "10"] },
        Kind { declared: "", values: MIXED, typed: &["a", "b", "c"] },
    ],
    date_kinds: &[
        DateKind {
            declared: "DATE",
            pattern: "'%F'",
            oddities: &["NULL", "'0001-01-01'", "'9999-12-31'", "'2024-02-30'", "5"],
        },
        DateKind {
            declared: "DATETIME",
            pattern: "'%F 00:00:00'",
            oddities: &["NULL", "'2024-03-31 23:59:59.999'", "''"],
        },
        DateKind { declared: "", pattern: "'%F'", oddities: &["NULL", "'soon'", "x'00'", "1.5"] },
        DateKind { declared: "TEXT", pattern: "'%Y%m%d'", oddities: &["NULL", "'00000000'", "'99991231'", "''"] },
        DateKind { declared: "INT", pattern: "%Y%m%d", oddities: &["NULL", "0", "-1", "20241301"] },
    ],
};

const STRINGS: &[&str] = &["'a'", "NULL", "'A'", "'a '", "'b'", "'B'", "''", "'7'", "'007'", "'é'", "'it''s'", "'e'"];
const BIGINT: Kind = Kind {
    declared: "BIGINT",
    values: &["0", "NULL", "-1", "7", "9223372036854775807", "-9223372036854775808"],
    typed: &["0", "-1", "7", "007", "9223372036854775807", "-9223372036854775808"],
};
const DECIMAL: Kind =
    Kind { declared: "DECIMAL(8,2)", values: &["1.5", "NULL", "2", "-0.05", "10"], typed: &["1.50", "2", "2.0", "10"] };
const SAP_TEXT: DateKind =
    DateKind { declared: "CHAR(8)", pattern: "'%Y%m%d'", oddities: &["NULL", "'00000000'", "'99991231'", "''"] };
const SAP_NUMBER: DateKind =
    DateKind { declared: "INT", pattern: "%Y%m%d", oddities: &["NULL", "0", "-1", "20241301"] };

const POSTGRES: Types = Types {
    kinds: &[
        BIGINT,
        DECIMAL,
        Kind {
            declared: "float8",
            values: &["NULL", "0.1", "'-0'", "0", "1e308", "'NaN'", "'Infinity'", "0.30000000000000004"],
            typed: &["0.1", "0", "1e308", "0.3"],
        },
        Kind { declared: "real", values: &["0.1", "NULL", "0.3", "16777215"], typed: &["0.1", "0.3", "16777215"] },
        Kind {
            declared: "numeric",
            values: &["1.5", "NULL", "1.50", "'NaN'", "9", "10"],
            typed: &["1.5", "9", "10.0"],
        },
        Kind { declared: "text", values: STRINGS, typed: WORDS },
        Kind { declared: "char(4)", values: STRINGS, typed: WORDS },
        Kind { declared: "varchar(4) COLLATE \"en-x-icu\"", values: STRINGS, typed: WORDS },
        Kind { declared: "boolean", values: &["true", "NULL", "false"], typed: &["true", "false"] },
    ],
    date_kinds: &[
        DateKind {
            declared: "date",
            pattern: "'%F'",
            oddities: &["NULL", "'0044-03-15 BC'", "'9999-12-31'", "'infinity'"],
        },
        DateKind {
            declared: "timestamp",
            pattern: "'%F'",
            oddities: &["NULL", "'2024-03-31 23:59:59.999999'", "'-infinity'"],
        },
        DateKind { declared: "timestamptz", pattern: "'%F'", oddities: &["NULL", "'2024-04-01 01:59:59+02'"] },
        SAP_TEXT,
        SAP_NUMBER,
    ],
};

const MYSQL: Types = Types {
    kinds: &[
        BIGINT,
        DECIMAL,
        Kind {
            declared: "DOUBLE",
            values: &["NULL", "0.1", "0", "1e308", "5e-324", "0.30000000000000004"],
            typed: &["0.1", "0", "1e308", "0.3"],
        },
        Kind { declared: "VARCHAR(4)", values: STRINGS, typed: WORDS },
        Kind { declared: "VARCHAR(4) COLLATE utf8mb4_nopad_bin", values: STRINGS, typed: WORDS },
        Kind { declared: "CHAR(4) CHARACTER SET latin1", values: STRINGS, typed: WORDS },
        Kind { declared: "ENUM('z', 'b', 'a')", values: &["'b'", "NULL", "'a'", "'z'"], typed: &["a", "B", "z", "c"] },
    ],
    date_kinds: &[
        DateKind {
            declared: "DATE",
            pattern: "'%F'",
            oddities: &["NULL", "'0000-00-00'", "'9999-12-31'", "'2024-02-00'"],
        },
        DateKind { declared: "DATETIME(6)", pattern: "'%F'", oddities: &["NULL", "'2024-03-31 23:59:59.999999'"] },
        DateKind { declared: "TIMESTAMP NULL", pattern: "'%F'", oddities: &["NULL", "0", "'2024-03-31 23:59:59'"] },
        SAP_TEXT,
        SAP_NUMBER,
    ],
};

/// A split with a window, the window's first day, and the day after its last.
const WINDOWS: [[&str; 3]; 4] = [
    ["time:field=d,unit=month,from=2023-10-15,to=2024-03-01", "2023-10-01", "2024-04-01"],
    ["time:field=d,unit=week,step=3,from=2023-12-31,to=2024-03-01", "2023-12-25", "2024-03-04"],
    ["time:field=d,unit=quarter,start=1,end=-1", "2023-10-01", "2024-07-01"],
    ["fiscal:field=d,variant=V3,unit=period,step=2,from=2023009,to=001.2024", "2023-12-01", "2024-05-01"],
];
const OPEN_ENDED: [&str; 4] = [
    "time:field=d,unit=month",
    "time:field=d,unit=day,step=40",
    "time:field=d,unit=year",
    "fiscal:field=d,variant=V9,unit=year",
];

/// A job in the making, and the conditions that say in SQL which rows it must give.
struct Trial {
    random: Rng,
    sandbox: Sandbox,
    fields: [(&'static str, &'static Kind); 2],
    dates: &'static DateKind,
    rows: usize,
    options: Vec<String>,
    conditions: Vec<String>,
}

fn pick<T>(random: &mut Rng, choices: &'static [T]) -> &'static T {
    &choices[random.usize(..choices.len())]
}

impl DateKind {
    fn literal(&self, day: &str, days_later: u64) -> String {
        (day.parse::<NaiveDate>().unwrap() + Days::new(days_later)).format(self.pattern).to_string()
    }
}

impl Trial {
    fn new(engine: Engine, seed: u64) -> Self {
        let types = if engine == Engine::Sqlite { &SQLITE } else { engine.either(&POSTGRES, &MYSQL) };
        let mut random = Rng::with_seed(seed);
        let fields = ["a", "b"].map(|name| (name, pick(&mut random, types.kinds)));
        let dates = pick(&mut random, types.date_kinds);
        let (rows, skew) = (*pick(&mut random, &[50, 2000]), *pick(&mut random, &[0.0, 0.7]));
        let row = |place: usize| {
            let n = [i64::MIN, i64::MAX].get(place).copied().unwrap_or((place as i64 - 20).pow(3));
            let [a, b] = fields
                .map(|(_, kind)| if random.f64() < skew { kind.values[0] } else { *pick(&mut random, kind.values) });
            let day = dates.literal("2023-09-01", random.u64(..300));
            let d = if random.u8(..8) == 0 { *pick(&mut random, dates.oddities) } else { &day };
            // The padding fills the smallest --memory.
            format!("({n}, {a}, {b}, {d}, '{:200}')", "")
        };
        let values = (0..rows).map(row).collect::<Vec<_>>().join(", ");
        let (table, key, addition) = *pick(
            &mut random,
            &[
                ("t", "PRIMARY KEY", ""),
                ("t", "", ""),
                ("t", "PRIMARY KEY", "CREATE INDEX by_a ON t(a, b); CREATE INDEX by_d ON t(d)"),
                ("base", "PRIMARY KEY", "CREATE VIEW t AS SELECT * FROM base"),
            ],
        );
        let ([a, b], d) = (fields.map(|(_, kind)| kind.declared), dates.declared);
        let sandbox = Sandbox::on(
            engine,
            &format!(
                "CREATE TABLE {table}(n BIGINT NOT NULL {key}, a {a}, b {b}, d {d}, padding TEXT);
             INSERT INTO {table} VALUES {values}; {addition}"
            ),
        );
        let tuning = *pick(&mut random, &["--jobs 1 --memory 1MB", "--jobs 3", "--jobs 2 --order-by b"]);
        let options = vec![format!("--today 2024-02-29 {tuning}")];
        Self { random, sandbox, fields, dates, rows, options, conditions: vec!["1 = 1".to_owned()] }
    }

    fn select(&mut self, (field, kind): (&str, &'static Kind)) {
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for _ in 0..self.random.usize(..3) {
            let [low, high] = [(); 2].map(|()| pick(&mut self.random, kind.typed));
            let symbol = *pick(&mut self.random, &["=", "!=", "<", "<=", ">", ">="]);
            let (typed, sql) = match symbol {
                "=" | "!=" if self.random.bool() => (format!("{low}..{high}"), format!("BETWEEN '{low}' AND '{high}'")),
                _ => (low.to_string(), format!("{} '{low}'", symbol.trim_start_matches('!'))),
            };
            self.options.push(format!("--select {field}{symbol}{typed}"));
            if symbol == "!=" { &mut excluded } else { &mut included }.push(format!("{field} {sql}"));
        }
        self.conditions.extend((!included.is_empty()).then(|| included.join(" OR ")));
        self.conditions.extend(excluded.iter().map(|test| format!("NOT ({test}) OR {field} IS NULL")));
    }

    fn split(&mut self) {
        let (field, _) = self.fields[self.random.usize(..2)];
        let (limit, rest) = (self.rows / self.random.usize(2..8), self.random.bool());
        let split = match self.random.u8(..8) {
            0 => format!("rows:limit={limit}"),
            1 => format!("rows:limit={limit},field={field}"),
            2 => format!("size:limit={},field=d", limit * 10 + 2000),
            3 => pick(&mut self.random, &OPEN_ENDED).to_string(),
            4 => {
                let [split, first, after] = pick(&mut self.random, &WINDOWS);
                let [first, after] = [first, after].map(|day| self.dates.literal(day, 0));
                self.conditions.extend((!rest).then(|| format!("d >= {first} AND d < {after}")));
                format!("{split},rest={rest}")
            }
            5 => format!("auto:field={field},portions={}", self.random.usize(1..6)),
            _ => self.list(rest),
        };
        self.options.push(format!("--split {split}"));
    }

    fn list(&mut self, rest: bool) -> String {
        let fields = &self.fields[self.random.usize(..2)..];
        let mut lines = vec![fields.iter().map(|(name, _)| name.to_uppercase()).collect::<Vec<_>>().join(",")];
        let mut alternatives = Vec::new();
        for _ in 0..self.random.usize(1..12) {
            let cells: Vec<&str> = fields.iter().map(|(_, kind)| *pick(&mut self.random, kind.typed)).collect();
            let tests = fields.iter().zip(&cells).map(|((name, _), cell)| format!("{name} = '{cell}'"));
            alternatives.push(tests.collect::<Vec<_>>().join(" AND "));
            lines.push(cells.join(","));
        }
        // With the rest, an empty cell changes no row's fate, only its portion.
        lines.extend(
            rest.then(|| "\"\"".to_owned() + &format!(",{}", self.fields[1].1.typed[0]).repeat(fields.len() - 1)),
        );
        self.conditions.extend((!rest).then(|| alternatives.join(" OR ")));
        let file = format!("list-{}.csv", self.options.len());
        self.sandbox.write(&file, lines.join("\n"));
        format!("csv:file={file},rest={rest}")
    }

    /// Gives whether any portions shared a statement.
    fn check(&self) -> bool {
        let (sandbox, options) = (&self.sandbox, self.options.join(" "));
        println!("{options}\n  on {:?} and {}", self.fields.map(|(_, kind)| kind.declared), self.dates.declared);
        let plan = sandbox.plan(&format!("{options} --json")).succeeds().json();
        sandbox.run(&options).succeeds();
        let plain = format!("SELECT n FROM t WHERE ({})", self.conditions.join(") AND ("));
        sandbox.out.assert_holds(sandbox.source.numbers(&plain));
        let portions = plan["plan"].as_array().unwrap();
        let each = sandbox.source.numbers_of_each(portions.iter().map(|portion| portion["sql"].as_str().unwrap()));
        for ((portion, mut alone), mut written) in portions.iter().zip(each).zip(sandbox.out.numbers_per_portion()) {
            alone.sort();
            written.sort();
            assert_eq!(written, alone, "{portion}");
        }
        plan["statements"] != plan["portions"]
    }
}

/// `SEEDS=1000` in the environment makes the search longer.
fn random_jobs_give_each_row_of_a_plain_query_once(engine: Engine) {
    let seeds =
        std::env::var("SEEDS").map_or(if engine == Engine::Sqlite { 60 } else { 20 }, |seeds| seeds.parse().unwrap());
    let bundled = (0..seeds).filter(|&seed| {
        println!("seed {seed}");
        let mut trial = Trial::new(engine, seed);
        for field in trial.fields {
            if trial.random.bool() {
                trial.select(field);
            }
        }
        (0..*pick(&mut trial.random, &[0, 1, 1, 1, 2, 2, 2, 3])).for_each(|_| trial.split());
        trial.check()
    });
    let bundled = bundled.count() as u64;
    assert!((seeds / 10..seeds * 9 / 10).contains(&bundled), "{bundled} of {seeds} jobs had bundles");
}

test_on!([Sqlite, Postgres, Mysql]: random_jobs_give_each_row_of_a_plain_query_once);
