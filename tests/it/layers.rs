//! Imports run one way.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may import only those after it.
const LAYERS: [&str; 15] = [
    "extraction",
    "execute",
    "verify",
    "split",
    "scan",
    "state",
    "sink",
    "source",
    "db",
    "columnar",
    "job",
    "model",
    "hook",
    "stop",
    "error",
];

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (place, layer) in LAYERS.iter().enumerate() {
        for file in files(&source.join(layer)) {
            let code = fs::read_to_string(&file).unwrap();
            for path in code.split("crate::").skip(1) {
                let named = match path.strip_prefix('{') {
                    Some(group) => group.split_once('}').unwrap().0.split(',').collect(),
                    None => vec![path],
                };
                for name in named {
                    let module = name.trim().split(|char: char| !char.is_alphabetic()).next().unwrap();
                    assert!(!LAYERS[..place].contains(&module), "{} imports {module}", file.display());
                }
            }
        }
    }
}
