//! The flags that describe a job.

use std::path::{Path, PathBuf};

use apportion::job::{Compression, Count, Day, Format, IfExists, Layout, OnMisfit, Size, Span, Tuning, comma_list};
use apportion::{Changes, Error, Job, Result};
use clap::Args;

#[derive(Args)]
pub struct JobFlags {
    /// A SQLite file, a postgres://, mysql:// or odata+https:// URL, odbc:CONNECTION-STRING, env:NAME for a variable that holds one, or a job file (*.toml) that flags override
    source: String,

    #[command(flatten, next_help_heading = "What to read")]
    input: InputFlags,

    /// How to cut the source; several multiply [default: even ranges of its key]
    ///   rows:limit=N[,field=F]
    ///   size:limit=100MB[,field=F]
    ///   time:field=F,unit=day|week|month|quarter|year[,step=N][,WINDOW]
    ///   fiscal:field=F,variant=K4[,unit=period|year][,variants=FILE][,step=N][,WINDOW]
    ///   csv:file=PATH[,field=F][,rest=true]
    ///   auto:field=A[,field=B...],portions=N
    /// WINDOW is start=N,end=N (units before today) or from=DATE,to=DATE, and rest=true for all other rows
    #[arg(long, value_name = "KIND:KEY=VALUE,...", help_heading = "Portions", verbatim_doc_comment)]
    split: Vec<String>,

    /// The date that relative windows count from
    #[arg(long, value_name = "DATE", help_heading = "Portions", value_parser = parse::<Day>)]
    today: Option<Day>,

    #[command(flatten, next_help_heading = "Output")]
    target: TargetFlags,

    #[command(flatten, next_help_heading = "Running")]
    tuning: TuningFlags,

    /// Keep the state here, and not in the output folder
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// Discard this job's state and output, and begin again
    #[arg(long)]
    pub restart: bool,
}

#[derive(Args)]
struct InputFlags {
    /// A table or view
    #[arg(long, value_name = "NAME", group = "relation")]
    table: Option<String>,
    /// A SELECT statement
    #[arg(long, value_name = "SQL", group = "relation", allow_hyphen_values = true)]
    query: Option<String>,
    /// A file that holds a SELECT statement
    #[arg(long, value_name = "FILE", group = "relation")]
    query_file: Option<PathBuf>,
    /// The columns to write [default: all]
    #[arg(long, value_name = "A,B")]
    columns: Option<String>,
    /// Columns that tell every row apart, where the source does not say
    #[arg(long, value_name = "A,B")]
    key: Option<String>,
    /// Declare that {{NAME}} in the query is the condition on COLUMN, and {{NAME.value}} its single value
    #[arg(long, value_name = "NAME=COLUMN")]
    variable: Vec<String>,
    /// Read the table as a cube that is grouped by these columns
    #[arg(long, value_name = "A,B")]
    characteristics: Option<String>,
    /// What the cube adds up, such as 'sum(amount),max(price)'
    #[arg(long, value_name = "FIGURES")]
    key_figures: Option<String>,
    /// F=v, F=a..b, F>v, F>=v, F<v, F<=v, F~pattern, or the exclusions F!=v, F!=a..b, F!~pattern
    #[arg(long, value_name = "CONDITION")]
    select: Vec<String>,
    /// A condition in the source's own SQL
    #[arg(long = "where", value_name = "SQL")]
    condition: Option<String>,
}

#[derive(Args)]
struct TargetFlags {
    /// A new or empty folder; with --to-table, a SQLite file or a postgres:// or mysql:// URL
    #[arg(long, value_name = "PLACE")]
    to: Option<String>,
    /// Load this table, in place of writing files
    #[arg(long, value_name = "NAME")]
    to_table: Option<String>,
    /// What to do if the table is there already [default: fail]
    #[arg(long, value_name = "fail|append|replace", ignore_case = true, hide_possible_values = true)]
    if_exists: Option<IfExists>,
    /// The files' format [default: parquet]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Parquet takes snappy (the default), zstd or none; text takes gzip, zstd or none (the default)
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    compression: Option<Compression>,
    /// hive puts files into folders such as day_month=2024-01/ [default: flat]
    #[arg(long, value_name = "flat|hive", ignore_case = true, hide_possible_values = true)]
    layout: Option<Layout>,
    /// Sort the rows in each file; with a rows split, across files too
    #[arg(long, value_name = "A,B")]
    order_by: Option<String>,
    /// Begin a new file after this many rows
    #[arg(long, value_name = "N", value_parser = parse::<Count>)]
    package_rows: Option<Count>,
    /// Begin a new file at this size [default: 256MB, unless a split sets the size]
    #[arg(long, value_name = "SIZE", value_parser = parse::<Size>)]
    package_size: Option<Size>,
    /// Write a column as another type, such as zip=text or price=decimal(12,2)
    #[arg(long, value_name = "COLUMN=TYPE")]
    cast: Vec<String>,
    /// A value that its column's type can't hold makes the column text (the default), becomes null, or is a fail
    #[arg(long, value_name = "text|null|fail", ignore_case = true, hide_possible_values = true)]
    on_misfit: Option<OnMisfit>,
    /// What separates the fields of CSV or TSV
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<String>,
    /// What stands for NULL [default: nothing in CSV, \N in TSV]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Option<String>,
    /// Leave out the line of column names
    #[arg(long)]
    no_header: bool,
    /// End lines with CR LF
    #[arg(long)]
    crlf: bool,
    /// Begin text files with a byte-order mark
    #[arg(long)]
    bom: bool,
}

#[derive(Args)]
pub struct ChangeFlags {
    /// The source's path or URL, if it has moved or needs its password
    #[arg(long, value_name = "SOURCE")]
    source_url: Option<String>,
    /// The target database's path or URL, if it has moved or needs its password
    #[arg(long, value_name = "TARGET")]
    target_url: Option<String>,

    #[command(flatten, next_help_heading = "Running")]
    tuning: TuningFlags,
}

#[derive(Args)]
struct TuningFlags {
    /// Workers [default: one a core, at most 8]
    #[arg(long, short, value_name = "N")]
    jobs: Option<u16>,
    /// Further tries after a passing fault [default: 3]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Stop at the first failed portion
    #[arg(long)]
    no_keep_alive: bool,
    /// The buffer budget of all workers together [default: 64MB a worker]
    #[arg(long, value_name = "SIZE", value_parser = parse::<Size>)]
    memory: Option<Size>,
    /// The most rows that all workers together read in a second
    #[arg(long, value_name = "N", value_parser = parse::<Count>)]
    max_rows_per_second: Option<Count>,
    /// Stop as Ctrl-C does after this long, such as 2h
    #[arg(long, value_name = "TIME", value_parser = parse::<Span>)]
    stop_after: Option<Span>,
    /// Read each portion in a short transaction of its own, for a busy server
    #[arg(long)]
    no_snapshot: bool,
    /// After this long a silence, ask the server whether it still works, and retry if not [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = parse::<Span>)]
    stall_timeout: Option<Span>,
    /// Promise that nothing writes to the source, which spares the recheck after a resume
    #[arg(long)]
    assume_unchanged: bool,
}

fn parse<T: std::str::FromStr<Err = Error>>(text: &str) -> std::result::Result<T, String> {
    text.parse().map_err(|error: Error| error.advice().map_or_else(|| error.to_string(), String::from))
}

/// Replaces a setting if its flag is given.
fn set<T: Clone>(setting: &mut Option<T>, flag: &Option<T>) {
    if flag.is_some() {
        setting.clone_from(flag);
    }
}

fn set_list(setting: &mut Vec<String>, flag: &Option<String>) -> Result<()> {
    if let Some(list) = flag {
        *setting = comma_list(list)?;
    }
    Ok(())
}

impl JobFlags {
    pub fn job(&self) -> Result<Job> {
        let mut job = Job::default();
        let source = self.source.to_lowercase();
        if source.ends_with(".toml") && !source.starts_with("odbc:") {
            job = Job::load(Path::new(&self.source))?;
        } else {
            job.source.url.clone_from(&self.source);
        }
        self.input.apply(&mut job)?;
        if !self.split.is_empty() {
            job.splits = self.split.iter().map(|split| split.parse()).collect::<Result<_>>()?;
        }
        self.target.apply(&mut job)?;
        job.run.update(&self.tuning.tuning());
        set(&mut job.today, &self.today);
        set(&mut job.run.state, &self.state);
        Ok(job)
    }
}

impl InputFlags {
    fn apply(&self, job: &mut Job) -> Result<()> {
        let source = &mut job.source;
        if self.table.is_some() || self.query.is_some() || self.query_file.is_some() {
            (source.table, source.query, source.query_file) =
                (self.table.clone(), self.query.clone(), self.query_file.clone());
        }
        if !self.select.is_empty() {
            source.select = self.select.iter().map(|select| select.parse()).collect::<Result<_>>()?;
        }
        for variable in &self.variable {
            let (name, column) = variable.split_once('=').unwrap_or((variable, variable));
            source.variables.entry(name.trim().to_owned()).or_default().column = Some(column.trim().to_owned());
        }
        set_list(&mut source.characteristics, &self.characteristics)?;
        set_list(&mut source.key_figures, &self.key_figures)?;
        set(&mut source.condition, &self.condition);
        set_list(&mut source.columns, &self.columns)?;
        set_list(&mut source.key, &self.key)
    }
}

impl TargetFlags {
    fn apply(&self, job: &mut Job) -> Result<()> {
        let target = &mut job.target;
        target.to = self.to.as_ref().unwrap_or(&target.to).clone();
        target.format = self.format.unwrap_or(target.format);
        target.on_misfit = self.on_misfit.unwrap_or(target.on_misfit);
        target.layout = self.layout.unwrap_or(target.layout);
        target.if_exists = self.if_exists.unwrap_or(target.if_exists);
        set(&mut target.table, &self.to_table);
        set(&mut target.compression, &self.compression);
        set(&mut target.package_rows, &self.package_rows);
        set(&mut target.package_size, &self.package_size);
        set(&mut target.delimiter, &self.delimiter);
        set(&mut target.null, &self.null);
        set(&mut target.header, &self.no_header.then_some(false));
        target.crlf |= self.crlf;
        target.bom |= self.bom;
        for cast in &self.cast {
            let (column, kind) = cast.rsplit_once('=').ok_or_else(|| {
                Error::usage(format!("--cast {cast:?} is not COLUMN=TYPE")).help("write one such as zip=text")
            })?;
            target.cast.insert(column.to_owned(), kind.parse()?);
        }
        set_list(&mut target.order_by, &self.order_by)
    }
}

impl ChangeFlags {
    pub fn changes(&self) -> Changes {
        let mut changes = Changes::default();
        (changes.tuning, changes.source, changes.target) =
            (self.tuning.tuning(), self.source_url.clone(), self.target_url.clone());
        changes
    }
}

impl TuningFlags {
    fn tuning(&self) -> Tuning {
        let mut tuning = Tuning::default();
        (tuning.jobs, tuning.retries, tuning.memory) = (self.jobs, self.retries, self.memory);
        tuning.keep_alive = self.no_keep_alive.then_some(false);
        (tuning.snapshot, tuning.stall_timeout) = (self.no_snapshot.then_some(false), self.stall_timeout);
        (tuning.max_rows_per_second, tuning.stop_after) = (self.max_rows_per_second, self.stop_after);
        tuning.assume_unchanged = self.assume_unchanged;
        tuning
    }
}
