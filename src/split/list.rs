//! The `csv` split: a portion for each row of a value list.

use super::Planner;
use super::axis::{Axis, Slot, partition, rest_of};
use super::columns::infer_type_by_running;
use super::composite::{MOST_PORTIONS, too_many};
use super::numbers;
use super::sheet::Sheet;
use super::typing::Typist;
use crate::error::{Error, Result};
use crate::job::{DecimalMark, Reading, ValueList};
use crate::model::words::{count, shortened};
use crate::model::{Interval, Slice, Value};

const NAMED_MISSES: usize = 20;

/// The values of the listed fields in one row of the source.
type Tuple = Vec<Value>;

pub(super) fn plan(planner: &mut Planner, list: &ValueList) -> Result<Axis> {
    let only =
        list.field.as_ref().map(|field| planner.relation().find(field).map(|field| field.name.clone())).transpose()?;
    let relation = planner.relation().clone();
    let counts =
        |cell: &str| relation.find(cell).is_ok_and(|field| only.as_ref().is_none_or(|only| *only == field.name));
    let sheet = Sheet::read(&list.file, list.encoding.as_deref(), &counts)?;
    planner.remember_file(&list.file)?;
    let (columns, headings): (Vec<usize>, Vec<String>) = sheet
        .header
        .filled()
        .filter(|(_, cell)| only.is_none() || counts(cell))
        .map(|(column, cell)| (column, cell.to_owned()))
        .unzip();
    let fields = relation.find_all(&headings).map_err(|error| {
        let help = format!("{} (field=F ignores the list's other columns)", error.advice().unwrap_or_default());
        sheet.blame(&sheet.header, error.help(help))
    })?;
    if let (Some(only), []) = (&only, &fields[..]) {
        let headings = sheet.header.filled().map(|(_, cell)| cell);
        return Err(Error::unknown(format!("{} has no column {only:?}", list.file.display()), only, headings));
    }
    if sheet.rows.is_empty() {
        return Err(Error::usage(format!("{} lists no values", list.file.display())).help("put them below its header"));
    }
    if sheet.rows.len() as u64 > MOST_PORTIONS {
        return Err(too_many(format!("{} has {}", list.file.display(), count(sheet.rows.len() as u64, "row"))));
    }
    let tuples = convert(planner, list, &sheet, &columns, &fields)?;
    let mut slots = merge_equal(planner, &fields, tuples, sheet.rows.len())?;
    if list.rest {
        slots.push(("rest".to_owned(), rest_of(slots.iter().flat_map(|(_, intervals)| intervals))));
    }
    let slices: Vec<Slice> =
        slots.iter().map(|(_, intervals)| Slice { fields: fields.clone(), intervals: intervals.clone() }).collect();
    let rows = planner.count_each(&slices)?;
    let labels: Vec<String> = slots.into_iter().map(|(label, _)| label).collect();
    add_notes(planner, list, &labels[..labels.len() - usize::from(list.rest)], &rows);
    Ok(Axis::new(list.file.file_name().unwrap_or_default().to_string_lossy(), rows, move |slot| Slot {
        slice: slices[slot].clone(),
        label: labels[slot].clone(),
        names_files: true,
        partition: match slices[slot].intervals[0].point() {
            Some(values) => values.iter().map(partition).collect(),
            None => vec![Some("__REST__".to_owned()); fields.len()],
        },
    }))
}

/// Each tuple with the row that lists it. An empty cell makes two.
fn convert(
    planner: &mut Planner,
    list: &ValueList,
    sheet: &Sheet,
    columns: &[usize],
    fields: &[String],
) -> Result<Vec<(usize, Tuple)>> {
    let mut tuples: Vec<(usize, Tuple)> = (0..sheet.rows.len()).map(|row| (row, Vec::new())).collect();
    for (&column, field) in columns.iter().zip(fields) {
        let cells = || sheet.rows.iter().map(|row| row.cell(column));
        infer_type_by_running(planner, field)?;
        let mut typist = Typist::new(planner, field)?;
        // One value that reads only one way tells how the column's other values are meant.
        typist.dates = list.dates.or_else(|| cells().find_map(|cell| Reading::of(cell.split(' ').next()?)?.order()));
        let is_plain =
            (sheet.separator != b';' || sheet.header.filled().count() == 1) && !cells().any(|cell| cell.contains(','));
        let point_is_likely = is_plain && !planner.relation().field(field)?.kind.is_integer();
        typist.decimal = list
            .decimal
            .or_else(|| cells().find_map(numbers::mark_of))
            .or(point_is_likely.then_some(DecimalMark::Point));
        let mut longer = Vec::with_capacity(tuples.len());
        for (place, tuple) in tuples {
            let row = &sheet.rows[place];
            let blame =
                |error: Error| sheet.blame(row, error.within(format!("column {:?}", sheet.header.cell(column))));
            longer.extend(
                typist
                    .values(row.cell(column))
                    .map_err(blame)?
                    .into_iter()
                    .map(|value| (place, [&tuple[..], &[value]].concat())),
            );
        }
        tuples = longer;
    }
    Ok(tuples)
}

/// Gives each tuple to the first row that lists one which the source holds equal.
fn merge_equal(
    planner: &mut Planner,
    fields: &[String],
    tuples: Vec<(usize, Tuple)>,
    rows: usize,
) -> Result<Vec<(String, Vec<Interval>)>> {
    let (places, tuples): (Vec<usize>, Vec<Tuple>) = tuples.into_iter().unzip();
    let ranks = planner.reader.rank(fields, &tuples)?;
    let mut ascending: Vec<usize> = (0..tuples.len()).collect();
    ascending.sort_by_key(|&tuple| ranks[tuple]);
    ascending.dedup_by_key(|tuple| ranks[*tuple]);
    let mut slots = vec![(String::new(), Vec::new()); rows];
    for (rank, tuple) in ascending.into_iter().enumerate() {
        let ((label, intervals), values) = (&mut slots[places[tuple]], &tuples[tuple]);
        let word = |value: &Value| {
            if matches!(value, Value::Null) || *value == "".into() {
                "empty".to_owned()
            } else {
                shortened(&value.to_string(), 40)
            }
        };
        *label = values.iter().map(word).collect::<Vec<_>>().join(", ");
        intervals.push(Interval::at(rank, values));
    }
    slots.retain(|(_, intervals)| !intervals.is_empty());
    Ok(slots)
}

fn add_notes(planner: &mut Planner, list: &ValueList, labels: &[String], rows: &[u64]) {
    let file = list.file.file_name().unwrap_or_default().display();
    let misses: Vec<String> =
        labels.iter().zip(rows).filter(|(_, rows)| **rows == 0).map(|(label, _)| format!("{label:?}")).collect();
    if !misses.is_empty() {
        let more = if misses.len() > NAMED_MISSES {
            format!(" and {} more", misses.len() - NAMED_MISSES)
        } else {
            String::new()
        };
        let named = misses[..misses.len().min(NAMED_MISSES)].join(", ");
        planner
            .plan
            .notes
            .push(format!("no row matched {named}{more} of {file} when planned; spreadsheets strip leading zeros"));
    }
    if !list.rest {
        planner.plan.notes.push(format!("rows that {file} does not list are left out; rest=true adds them"));
    }
}
