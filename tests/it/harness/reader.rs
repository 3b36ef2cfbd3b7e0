//! Reads a file of any format as rows of text, without the product's code.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Map, Value};

/// `None` is NULL.
pub type Row = Vec<Option<String>>;

/// A row in which the word NULL stands for NULL.
pub fn row<const N: usize>(cells: [&str; N]) -> Row {
    cells.map(|cell| (cell != "NULL").then(|| cell.to_owned())).into()
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<String>,
    /// Only Parquet has them.
    pub types: Vec<DataType>,
    pub rows: Vec<Row>,
}

impl Table {
    pub fn column(self, name: &str) -> Vec<Option<String>> {
        let index = self.columns.iter().position(|column| column == name);
        self.rows.into_iter().map(|mut row| row.swap_remove(index.expect("no such column"))).collect()
    }
}

pub fn table(path: &Path) -> Table {
    match path.file_name().unwrap().to_str().unwrap().split('.').nth(1).unwrap() {
        "parquet" => parquet(path),
        "csv" => with_header(csv(&text(path))),
        "tsv" => with_header(text(path).split_terminator('\n').map(tsv_line).collect()),
        "jsonl" => jsonl(&text(path)),
        _ => panic!("{path:?} has no known format"),
    }
}

pub fn text(path: &Path) -> String {
    let file = File::open(path).unwrap();
    let mut reader: Box<dyn Read> = match path.extension().unwrap().to_str().unwrap() {
        "gz" => Box::new(flate2::read::MultiGzDecoder::new(file)),
        "zst" => Box::new(zstd::Decoder::new(file).unwrap()),
        _ => Box::new(file),
    };
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    text
}

fn parquet(path: &Path) -> Table {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let fields = reader.schema().fields().iter();
    let (columns, types) = fields.map(|field| (field.name().clone(), field.data_type().clone())).unzip();
    let mut rows = Vec::new();
    for batch in reader.build().unwrap().map(Result::unwrap) {
        rows.extend((0..batch.num_rows()).map(|row| batch.columns().iter().map(|array| cell(array, row)).collect()));
    }
    Table { columns, types, rows }
}

fn cell(array: &dyn Array, row: usize) -> Option<String> {
    array.is_valid(row).then(|| match array.data_type() {
        DataType::Boolean => array.as_boolean().value(row).to_string(),
        DataType::Int16 => array.as_primitive::<Int16Type>().value(row).to_string(),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().value(row).to_string(),
        DataType::Float32 => format!("{:?}", f64::from(array.as_primitive::<Float32Type>().value(row))),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            Value::from_iter((0..items.len()).map(|item| cell(&items, item))).to_string()
        }
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).to_string(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Float64 => format!("{:?}", array.as_primitive::<Float64Type>().value(row)),
        DataType::Decimal64(..) => array.as_primitive::<Decimal64Type>().value_as_string(row),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        DataType::Date32 => array.as_primitive::<Date32Type>().value_as_date(row).unwrap().to_string(),
        DataType::Time64(_) => array.as_primitive::<Time64MicrosecondType>().value_as_time(row).unwrap().to_string(),
        DataType::Timestamp(..) => {
            array.as_primitive::<TimestampMicrosecondType>().value_as_datetime(row).unwrap().to_string()
        }
        DataType::Utf8 => array.as_string::<i32>().value(row).to_owned(),
        DataType::Binary => {
            array.as_binary::<i32>().value(row).iter().fold("\\x".to_owned(), |hex, byte| hex + &format!("{byte:02x}"))
        }
        other => panic!("the tests can't read {other} yet"),
    })
}

fn with_header(mut rows: Vec<Row>) -> Table {
    let columns: Vec<_> = rows.remove(0).into_iter().map(Option::unwrap).collect();
    assert!(rows.iter().all(|row| row.len() == columns.len()), "a row does not match the header");
    Table { columns, rows, ..Table::default() }
}

/// By hand, because the csv crate does not tell an empty field from `""`.
fn csv(text: &str) -> Vec<Row> {
    let (mut rows, mut row, mut field, mut quoted) = (Vec::new(), Row::new(), None::<String>, false);
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '"' if quoted && chars.next_if_eq(&'"').is_some() => field.get_or_insert_default().push('"'),
            '"' => {
                quoted = !quoted;
                field.get_or_insert_default();
            }
            ',' if !quoted => row.push(field.take()),
            '\n' if !quoted => {
                row.push(field.take());
                rows.push(std::mem::take(&mut row));
            }
            _ => field.get_or_insert_default().push(char),
        }
    }
    assert!(row.is_empty() && field.is_none(), "the last line is not ended");
    rows
}

pub(super) fn tsv_line(line: &str) -> Row {
    let unescaped = |field: &str| {
        let pieces =
            field.split(r"\\").map(|piece| piece.replace(r"\t", "\t").replace(r"\n", "\n").replace(r"\r", "\r"));
        pieces.collect::<Vec<_>>().join("\\")
    };
    line.split('\t').map(|field| (field != r"\N").then(|| unescaped(field))).collect()
}

fn jsonl(text: &str) -> Table {
    let cell = |value: Value| match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    };
    let objects: Vec<Map<String, Value>> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let columns: Vec<_> = objects.first().into_iter().flat_map(Map::keys).cloned().collect();
    assert!(objects.iter().all(|object| object.keys().eq(&columns)), "the lines differ in their keys");
    let rows = objects.into_iter().map(|object| object.into_values().map(cell).collect()).collect();
    Table { columns, rows, ..Table::default() }
}
