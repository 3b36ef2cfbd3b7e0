//! `_manifest.json`: the schema, and every file with its rows, size and hash.

use std::io::{BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use crate::error::{IoContext, Result};
use crate::job::Target;
use crate::model::{Column, PortionId};
use crate::sink::Records;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Entry<'a> {
    path: &'a str,
    portion: PortionId,
    rows: u64,
    bytes: u64,
    xxh128: &'a str,
}

/// Written a file at a time, one on each line, because there may be a million.
pub(super) fn write(
    out: &mut dyn Write,
    path: &Path,
    job_uuid: &str,
    target: &Target,
    columns: &[Column],
    records: &dyn Records,
) -> Result<()> {
    let mut out = BufWriter::new(out);
    let mut put = |text: &str| out.write_all(text.as_bytes()).doing("write", path);
    let head = [
        ("version", json!(VERSION)),
        ("job", json!(job_uuid)),
        ("format", json!(target.format)),
        ("compression", json!(target.compression())),
    ];
    put("{\n")?;
    head.iter().try_for_each(|(key, value)| put(&format!("  \"{key}\": {value},\n")))?;
    let column = |column: &Column| {
        json!({"name": column.field.name, "type": column.kind(), "source_type": column.field.declared}).to_string()
    };
    put(&format!(
        "  \"schema\": [\n    {}\n  ],\n  \"files\": [",
        columns.iter().map(column).collect::<Vec<_>>().join(",\n    ")
    ))?;
    let (mut rows, mut bytes, mut lead) = (0, 0, "\n    ");
    records.each_package(&mut |file| {
        (rows, bytes) = (rows + file.rows, bytes + file.bytes);
        let entry =
            Entry { path: &file.path, portion: file.portion, rows: file.rows, bytes: file.bytes, xxh128: &file.hash };
        put(std::mem::replace(&mut lead, ",\n    "))?;
        put(&serde_json::to_string(&entry).expect("text and numbers are JSON"))
    })?;
    put(&format!("\n  ],\n  \"rows\": {rows},\n  \"bytes\": {bytes}\n}}\n"))?;
    out.flush().doing("write", path)
}
