//! Whole and decimal numbers to and from their digits, fast enough for every cell.

use std::io::Write;

const EIGHT_PLACES: u64 = 100_000_000;
const SIXTEEN_PLACES: u64 = EIGHT_PLACES * EIGHT_PLACES;

/// Appends `n / 10^scale`.
#[inline(always)]
pub(super) fn write(n: i128, scale: u8, out: &mut Vec<u8>) {
    let scale = usize::from(scale);
    if n < 0 {
        out.push(b'-');
    }
    match u64::try_from(n.unsigned_abs()) {
        Ok(magnitude @ ..EIGHT_PLACES) if scale < 8 => write_short(magnitude, scale, out),
        Ok(magnitude) if scale < 16 => write_long(magnitude, scale, out),
        _ => write_wide(n.unsigned_abs(), scale, out),
    }
}

#[inline(always)]
fn write_short(n: u64, scale: usize, out: &mut Vec<u8>) {
    // Not counted in the digits, so that what is written next need not wait for them.
    let zeros = 7 - ((n as u32 | 1).ilog10() as usize).max(scale);
    let text = spread(n) | u64::from_le_bytes([b'0'; 8]);
    append((text >> (8 * zeros)).to_le_bytes(), 8 - zeros - scale, out);
    if scale > 0 {
        append((text >> (8 * (7 - scale)) & !0xff | u64::from(b'.')).to_le_bytes(), 1 + scale, out);
    }
}

fn write_long(n: u64, scale: usize, out: &mut Vec<u8>) {
    let digits = u128::from(spread(n % SIXTEEN_PLACES / EIGHT_PLACES)) | u128::from(spread(n % EIGHT_PLACES)) << 64;
    let mut zeros = (digits.trailing_zeros() as usize / 8).min(15 - scale);
    if n >= SIXTEEN_PLACES {
        write_short(n / SIXTEEN_PLACES, 0, out);
        zeros = 0;
    }
    let text = digits | u128::from_le_bytes([b'0'; 16]);
    append((text >> (8 * zeros)).to_le_bytes(), 16 - zeros - scale, out);
    if scale > 0 {
        append((text >> (8 * (15 - scale)) & !0xff | u128::from(b'.')).to_le_bytes(), 1 + scale, out);
    }
}

fn write_wide(n: u128, scale: usize, out: &mut Vec<u8>) {
    write!(out, "{n:0>width$}", width = scale + 1).expect("digits always go into memory");
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

/// The eight digits of a number, one to a byte and the first in the lowest. Each step halves all groups at once.
#[inline(always)]
fn spread(n: u64) -> u64 {
    let fours = n / 10_000 + ((n % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds + ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens + ((twos - tens * 10) << 8)
}

/// A copy of fixed size is a single move, where one of unknown length is a call.
#[inline(always)]
fn append<const N: usize>(bytes: [u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// A server's text of a decimal, times `10^scale`. `None` for what is no number, such as NaN.
#[inline(always)]
pub(crate) fn decimal_digits(text: &[u8], scale: u8) -> Option<i128> {
    parse_short(text, scale).map(i128::from).or_else(|| parse(str::from_utf8(text).ok()?, scale))
}

/// Like [`parse`], for no more than 18 characters with exactly `scale` places.
#[inline(always)]
fn parse_short(text: &[u8], scale: u8) -> Option<i64> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let (whole, fraction) = match unsigned.split_at_checked(unsigned.len().checked_sub(scale.into())?)? {
        ([whole @ .., b'.'], fraction) | (whole, fraction @ []) if (1..=18).contains(&unsigned.len()) => {
            (whole, fraction)
        }
        _ => return None,
    };
    let extend = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    let digits = fraction.iter().try_fold(whole.iter().try_fold(0, extend)?, extend)?;
    Some(if unsigned.len() < text.len() { -digits } else { digits })
}

/// The number times `10^scale`, if that is whole.
pub(super) fn parse(text: &str, scale: u8) -> Option<i128> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let digits = whole.bytes().chain(fraction.bytes()).try_fold(0_i128, |sum, byte| {
        byte.is_ascii_digit().then_some(())?;
        sum.checked_mul(10)?.checked_add((byte - b'0').into())
    })?;
    let shifted = shift(digits, i64::from(scale) + i64::from(exponent) - fraction.len() as i64)?;
    Some(if mantissa.starts_with('-') { -shifted } else { shifted })
}

/// `digits` times `10^places`, if that is whole and fits.
pub(super) fn shift(digits: i128, places: i64) -> Option<i128> {
    let power = 10_i128.checked_pow(places.unsigned_abs().try_into().ok()?)?;
    if places >= 0 { digits.checked_mul(power) } else { (digits % power == 0).then(|| digits / power) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_and_scale_are_written_and_read_back() {
        let mut random = fastrand::Rng::with_seed(9);
        let edges = (0..=38).flat_map(|places| [-1, 0, 1].map(|step| 10_i128.pow(places) + step));
        let others: Vec<i128> = (0..3000).map(|_| random.i128(0..) >> random.u32(..127)).collect();
        for magnitude in edges.chain([u64::MAX.into(), 1 << 63, 1 << 64]).chain(others) {
            for (n, scale) in (0..=38).flat_map(|scale| [(magnitude, scale), (-magnitude, scale)]) {
                let mut expected = format!("{magnitude:0>width$}", width = usize::from(scale) + 1);
                if scale > 0 {
                    expected.insert(expected.len() - usize::from(scale), '.');
                }
                let is_short = expected.len() <= 18;
                expected.insert_str(0, if n < 0 { "-" } else { "" });
                let mut written = b"x".to_vec();
                write(n, scale, &mut written);
                assert_eq!(str::from_utf8(&written[1..]), Ok(&*expected));
                assert_eq!(parse_short(expected.as_bytes(), scale).map(i128::from), is_short.then_some(n));
            }
        }
    }

    #[test]
    fn other_spellings_are_left_to_the_general_reader() {
        for (text, scale) in [("NaN", 0), ("NaN", 2), ("", 0), ("-", 0), ("1.5", 0), ("1.5", 2), ("150", 2), ("1e2", 0)]
        {
            assert_eq!(parse_short(text.as_bytes(), scale), None, "{text}");
        }
    }
}
