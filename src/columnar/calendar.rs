//! ISO dates and times to and from day and microsecond counts, fast enough for every cell.

pub(crate) const MICROS_PER_DAY: i64 = 86_400_000_000;
/// 0001-01-01 to 9999-12-31, in days since 1970.
pub(crate) const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

#[inline(always)]
pub(super) fn parse_date(text: &[u8]) -> Option<i32> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text else { return None };
    let [century, year, month, day] = four_pairs([y1, y2, y3, y4, m1, m2, d1, d2])?;
    days_of(century * 100 + year, month, day)
}

/// The days since 1970 of a date in the years 1 to 9999. chrono's general dates cost several times as much.
#[inline(always)]
pub(crate) fn days_of(year: u32, month: u32, day: u32) -> Option<i32> {
    const DAYS_BEFORE_MONTH: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    let is_leap = year.is_multiple_of(4) & (!year.is_multiple_of(100) | year.is_multiple_of(16));
    let days_through = |month: u32| Some(DAYS_BEFORE_MONTH.get(month as usize)? + u32::from(is_leap & (month >= 2)));
    let (years, ordinal) = (year.checked_sub(1)?, days_through(month.checked_sub(1)?)? + day.checked_sub(1)?);
    (year <= 9999 && ordinal < days_through(month)?)
        .then(|| (years * 365 + years / 4 - years / 100 + years / 400 + ordinal) as i32 + *DAYS.start() as i32)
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

/// Like [`pair`], with all eight digits in one word.
#[inline(always)]
fn four_pairs(text: [u8; 8]) -> Option<[u32; 4]> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let digits = u64::from_le_bytes(text) ^ each(b'0');
    // The addition lifts whatever is over 9 to the top bit.
    let are_digits = (digits | digits.wrapping_add(each(0x80 - 10))) & each(0x80) == 0;
    let [a, _, b, _, c, _, d, _] = digits.wrapping_mul(10).wrapping_add(digits >> 8).to_le_bytes();
    are_digits.then(|| [a, b, c, d].map(u32::from))
}

#[inline(always)]
fn digits(n: u32) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 128] = {
        let (mut pairs, mut n) = ([[0; 2]; 128], 0);
        while n < 100 {
            pairs[n as usize] = [b'0' + n / 10, b'0' + n % 10];
            n += 1;
        }
        pairs
    };
    PAIRS[n as usize % 128]
}

/// Counts in years that begin in March, which puts the leap day last, and in quarters of a day.
#[inline(always)]
pub(super) fn write_date(days: i32, out: &mut Vec<u8>) {
    const DAYS_FROM_MARCH_OF_YEAR_0: i32 = 719_468;
    const DAYS_IN_400_YEARS: u32 = 146_097;
    const DAYS_IN_4_YEARS: u32 = 1461;
    assert!(DAYS.contains(&days.into()), "sources give days of the years 1 to 9999");
    let quarters = 4 * (days + DAYS_FROM_MARCH_OF_YEAR_0) as u32 + 3;
    let (century, in_century) = (quarters / DAYS_IN_400_YEARS, (quarters % DAYS_IN_400_YEARS) | 3);
    let (years, in_year) = (in_century / DAYS_IN_4_YEARS, in_century % DAYS_IN_4_YEARS / 4);
    // From March on, every five months have 153 days.
    let (months, day) = ((5 * in_year + 2) / 153, (5 * in_year + 2) % 153 / 5 + 1);
    let next_year = u32::from(months >= 10);
    let (year, month) = (century * 100 + years + next_year, months + 3 - 12 * next_year);
    let ([y1, y2], [y3, y4], [m1, m2], [d1, d2]) = (digits(year / 100), digits(year % 100), digits(month), digits(day));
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
    use chrono::NaiveDate;

    use super::*;

    #[test]
    fn days_are_written_as_the_calendar_has_them() {
        for days in DAYS.step_by(97).chain(-26_000..50_000).chain([*DAYS.end()]) {
            let mut written = Vec::new();
            write_date(days as i32, &mut written);
            assert_eq!(written, NaiveDate::from_epoch_days(days as i32).unwrap().to_string().as_bytes());
        }
    }

    #[test]
    fn a_date_has_nothing_but_digits_and_dashes() {
        for (place, byte) in (0..10).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
            let mut text = *b"2011-11-11";
            let fits = if text[place] == b'-' { byte == b'-' } else { u8::is_ascii_digit(&byte) };
            text[place] = byte;
            assert!(fits || parse_date(&text).is_none(), "{text:?}");
        }
    }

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
