//! ISO dates and times to and from day and microsecond counts, fast enough for every cell.

use chrono::{Datelike, NaiveDate};

pub(crate) const MICROS_PER_DAY: i64 = 86_400_000_000;
/// 0001-01-01 to 9999-12-31, in days since 1970.
pub(crate) const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

/// chrono's general dates cost several times as much, which shows in a table of dates.
#[inline]
pub(super) fn parse_date(text: &[u8]) -> Option<i32> {
    const DAYS_BEFORE_MONTH: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const DAYS_BEFORE_1970: i32 = 719_162;
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text else { return None };
    let (century, year_in_century, month, day) = (pair(y1, y2)?, pair(y3, y4)?, pair(m1, m2)?, pair(d1, d2)?);
    let is_leap = (if year_in_century == 0 { century } else { year_in_century }).is_multiple_of(4);
    let days_through = |month: u32| Some(DAYS_BEFORE_MONTH.get(month as usize)? + u32::from(is_leap & (month >= 2)));
    let (years, ordinal) =
        ((century * 100 + year_in_century).checked_sub(1)?, days_through(month.checked_sub(1)?)? + day.checked_sub(1)?);
    (ordinal < days_through(month)?)
        .then(|| (years * 365 + years / 4 - years / 100 + years / 400 + ordinal) as i32 - DAYS_BEFORE_1970)
}

/// `HH:MM`, `HH:MM:SS` or `HH:MM:SS.ffffff`.
pub(super) fn parse_time(text: &[u8]) -> Option<i64> {
    let (&[h1, h2, b':', m1, m2], rest) = text.split_first_chunk()? else { return None };
    let (second, fraction) = match *rest {
        [] => (0, &[][..]),
        [b':', s1, s2] => (pair(s1, s2)?, &[][..]),
        [b':', s1, s2, b'.', ref fraction @ ..] if !fraction.is_empty() => (pair(s1, s2)?, fraction),
        _ => return None,
    };
    let (hour, minute) = (pair(h1, h2)?, pair(m1, m2)?);
    let exact = fraction.iter().all(u8::is_ascii_digit) && fraction.iter().skip(6).all(|&digit| digit == b'0');
    if hour > 23 || minute > 59 || second > 59 || !exact {
        return None;
    }
    let micros = (0..6).fold(0, |sum, place| sum * 10 + fraction.get(place).map_or(0, |digit| i64::from(digit - b'0')));
    Some(i64::from(hour * 3600 + minute * 60 + second) * 1_000_000 + micros)
}

pub(super) fn parse_timestamp(text: &[u8]) -> Option<i64> {
    let (date, rest) = text.split_at_checked(10)?;
    let time = match rest {
        [] => 0,
        [b' ' | b'T', time @ ..] => parse_time(time)?,
        _ => return None,
    };
    Some(i64::from(parse_date(date)?) * MICROS_PER_DAY + time)
}

/// A timestamp that ends in `Z`, `+HH`, `+HHMM` or `+HH:MM`.
pub(super) fn parse_instant(text: &[u8]) -> Option<i64> {
    let zone_at = 10 + text.get(10..)?.iter().position(|byte| b"Z+-".contains(byte))?;
    let (local, zone) = text.split_at(zone_at);
    let minutes = match *zone {
        [b'Z'] => 0,
        [b'+' | b'-', h1, h2] => pair(h1, h2)? * 60,
        [b'+' | b'-', h1, h2, m1, m2] | [b'+' | b'-', h1, h2, b':', m1, m2] => pair(h1, h2)? * 60 + pair(m1, m2)?,
        _ => return None,
    };
    let offset = i64::from(minutes) * 60_000_000;
    let micros = parse_timestamp(local.trim_ascii_end())? - if zone[0] == b'-' { -offset } else { offset };
    DAYS.contains(&micros.div_euclid(MICROS_PER_DAY)).then_some(micros)
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens * 10 + ones))
}

fn digits(n: u32) -> [u8; 2] {
    [b'0' + (n / 10) as u8, b'0' + (n % 10) as u8]
}

pub(super) fn write_date(days: i32, out: &mut Vec<u8>) {
    let date = NaiveDate::from_epoch_days(days).expect("sources give days of the years 0 to 9999");
    let year = date.year().unsigned_abs();
    let ([y1, y2], [y3, y4]) = (digits(year / 100), digits(year % 100));
    let ([m1, m2], [d1, d2]) = (digits(date.month()), digits(date.day()));
    out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
}

pub(super) fn write_time(micros: i64, out: &mut Vec<u8>) {
    let (seconds, fraction) = ((micros / 1_000_000) as u32, (micros % 1_000_000) as u32);
    let ([h1, h2], [m1, m2], [s1, s2]) = (digits(seconds / 3600), digits(seconds / 60 % 60), digits(seconds % 60));
    out.extend_from_slice(&[h1, h2, b':', m1, m2, b':', s1, s2]);
    if fraction > 0 {
        let ([a, b], [c, d], [e, f]) =
            (digits(fraction / 10_000), digits(fraction / 100 % 100), digits(fraction % 100));
        out.extend_from_slice(&[b'.', a, b, c, d, e, f]);
        while out.last() == Some(&b'0') {
            out.pop();
        }
    }
}

pub(super) fn write_timestamp(micros: i64, out: &mut Vec<u8>) {
    write_date(micros.div_euclid(MICROS_PER_DAY) as i32, out);
    out.push(b' ');
    write_time(micros.rem_euclid(MICROS_PER_DAY), out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_those_of_the_calendar() {
        for year in [0, 1, 4, 100, 1600, 1900, 1969, 1970, 2000, 2023, 2024, 9999] {
            for (month, day) in (0..=13).flat_map(|month| (0..=32).map(move |day| (month, day))) {
                let expected =
                    NaiveDate::from_ymd_opt(year, month, day).filter(|_| year > 0).map(|date| date.to_epoch_days());
                assert_eq!(parse_date(format!("{year:04}-{month:02}-{day:02}").as_bytes()), expected);
            }
        }
    }
}
