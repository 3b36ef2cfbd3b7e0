//! Bar charts, as SVG.

use apportion::History;
use apportion::words::{count, number};

use super::escaped;
use super::timeline::Clock;
use super::trouble::troubles;

/// Of the plotted area.
pub const LEFT: f64 = 90.0;
pub const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 140.0;
const TOP: f64 = 10.0;
const BELOW: f64 = TOP + HEIGHT + 16.0;
const MOST_BARS: usize = 450;
const THROUGHPUT_BARS: usize = 150;

pub fn figure(name: &str, height: f64, shapes: &str) -> String {
    format!("<svg role=\"img\" aria-label=\"{name}\" viewBox=\"0 0 {} {height}\">{shapes}</svg>\n", LEFT + WIDTH + 10.0)
}

pub fn bar(class: &str, [x, y, width, height]: [f64; 4], tip: &str) -> String {
    let (class, tip) = (escaped(class), escaped(tip));
    // Outlines between thin bars would only flicker.
    let thin = if width < 4.0 { " thin" } else { "" };
    format!(
        "<rect class=\"{class}{thin}\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\"><title>{tip}</title></rect>\n"
    )
}

pub fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>", escaped(text))
}

/// Each bar has its value and its tip. `marks` are drawn over them.
fn bars(name: &str, bars: &[(u64, String)], marks: &str) -> String {
    let most = bars.iter().map(|(value, _)| *value).max().unwrap_or(0).max(1);
    let (step, base) = (WIDTH / bars.len().max(1) as f64, TOP + HEIGHT);
    let mut shapes = label(LEFT - 8.0, TOP + 8.0, "end", &number(most)) + &label(LEFT - 8.0, base, "end", "0");
    for (place, (value, tip)) in bars.iter().enumerate().filter(|(_, (value, _))| *value > 0) {
        let height = (HEIGHT * *value as f64 / most as f64).max(1.0);
        shapes += &bar("done", [LEFT + place as f64 * step, base - height, step, height], tip);
    }
    figure(
        name,
        BELOW + 6.0,
        &format!("{shapes}<line x1=\"{LEFT}\" x2=\"{}\" y1=\"{base}\" y2=\"{base}\"/>{marks}", LEFT + WIDTH),
    )
}

/// With more portions than bars, a bar shows the largest of its own, so that no skew is hidden.
pub fn rows(history: &History) -> String {
    let portions = &history.portions;
    let each = portions.len().div_ceil(MOST_BARS).max(1);
    let largest = |(group, members): (usize, &[(String, u64)])| {
        let (place, (label, rows)) = members.iter().enumerate().max_by_key(|(_, (_, rows))| *rows)?;
        Some((*rows, format!("portion {} ({label}): {}", group * each + place + 1, count(*rows, "row"))))
    };
    let note = if each > 1 {
        label(LEFT + WIDTH / 2.0, BELOW, "middle", &format!("each bar is the largest of {each} portions"))
    } else {
        String::new()
    };
    let axis = label(LEFT, BELOW, "start", "portion 1")
        + &note
        + &label(LEFT + WIDTH, BELOW, "end", &number(portions.len() as u64));
    let largest: Vec<_> = portions.chunks(each).enumerate().filter_map(largest).collect();
    // Unmarked, a failed portion would look like an empty one.
    let mut failed: Vec<u32> =
        troubles(history).into_iter().filter(|(_, trouble)| !trouble.is_mended).map(|(id, _)| id).collect();
    failed.dedup_by_key(|id| (*id as usize - 1) / each);
    let step = WIDTH / largest.len().max(1) as f64;
    let mark = |id: &u32| {
        let left = LEFT + ((*id as usize - 1) / each) as f64 * step;
        bar("failed", [left, TOP + HEIGHT - 6.0, step, 6.0], &format!("portion {id} failed"))
    };
    bars("Rows in each portion", &largest, &(failed.iter().map(mark).collect::<String>() + &axis))
}

pub fn throughput(history: &History, clock: &Clock) -> String {
    let mut rows = [0.0; THROUGHPUT_BARS];
    for attempt in history.attempts.iter().filter(|attempt| attempt.outcome.as_deref() == Some("done")) {
        let own = history.portions.get(attempt.portion as usize - 1).map_or(0, |(_, rows)| *rows) as f64;
        let (start, end) = clock.span(attempt);
        let (start, end) = (start * THROUGHPUT_BARS as f64, end.max(start + 1e-9) * THROUGHPUT_BARS as f64);
        for (place, sum) in rows.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize) {
            *sum += own * (end.min(place as f64 + 1.0) - start.max(place as f64)) / (end - start);
        }
    }
    let rates = rows
        .map(|rows| (rows * THROUGHPUT_BARS as f64 / clock.total) as u64)
        .map(|rate| (rate, format!("{} a second", count(rate, "row"))));
    bars("Rows a second over time", &rates, &clock.axis(BELOW))
}
