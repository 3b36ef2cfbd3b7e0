//! Selections as bytes. bincode does not describe itself, so this is the only code that knows it.

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const VERSION: u8 = 1;

/// The limit keeps a damaged length from asking for all memory.
fn settings() -> impl Config {
    config::standard().with_limit::<{ 1 << 30 }>()
}

pub(super) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    let mut bytes = vec![VERSION];
    bincode::serde::encode_into_std_write(value, &mut bytes, settings()).map_err(Error::permanent)?;
    Ok(bytes)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let body = bytes.strip_prefix(&[VERSION]).ok_or_else(damaged)?;
    match bincode::serde::decode_from_slice(body, settings()) {
        Ok((value, length)) if length == body.len() => Ok(value),
        _ => Err(damaged()),
    }
}

pub(super) fn damaged() -> Error {
    Error::usage("the stored plan is damaged")
        .help("restore the state file from a copy, or run the job again with --restart")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::words::hex;
    use crate::model::{Comparison, Cut, PatternPart, Selection, Value};

    #[test]
    fn stored_bytes_never_change() {
        let values = [
            Value::Null,
            Value::Int(-2),
            Value::Real(0.5),
            "é".into(),
            Value::Bytes(vec![7]),
            Value::RawText(vec![255]),
        ];
        let selection = Selection::All(vec![
            Selection::Any(vec![Selection::IsNull("a".into())]),
            Selection::Except(Box::new(Selection::Compare("a".into(), Comparison::Greater, Value::Int(1)))),
            Selection::Matches("a".into(), vec![PatternPart::Plain('x'), PatternPart::AnyChar, PatternPart::AnyText]),
            Selection::between(&["a".into()], None, Some(Cut::after(3, &values))),
        ]);
        let bytes = encode(&selection).unwrap();
        assert_eq!(
            hex(&bytes),
            "010004010103016102040161040102050161030078010206010161010001030600010302000000000000e03f0302c3a90401070501ff01"
        );
        assert_eq!(decode::<Selection>(&bytes).unwrap(), selection);
        assert!(decode::<Selection>(&bytes[..bytes.len() - 1]).is_err());
    }
}
