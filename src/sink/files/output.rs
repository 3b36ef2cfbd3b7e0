//! The bytes of one file on their way to the disk.

use std::fs::File;
use std::io::{self, Write};

use xxhash_rust::xxh3::Xxh3Default;

/// Counts and hashes what it writes.
pub(super) struct Output {
    /// Without one, the bytes are only measured.
    file: Option<File>,
    hasher: Box<Xxh3Default>,
    pub bytes: u64,
    flushing_up_to: u64,
}

impl Output {
    pub fn new(file: Option<File>) -> Self {
        Self { file, hasher: Box::default(), bytes: 0, flushing_up_to: 0 }
    }

    /// As `xxhsum -H2` prints it.
    pub fn hash(&self) -> String {
        format!("{:032x}", self.hasher.digest128())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const FLUSH_STEP: u64 = 8 << 20;
        self.hasher.update(bytes);
        self.bytes += bytes.len() as u64;
        if let Some(file) = &mut self.file {
            file.write_all(bytes)?;
            if self.bytes - self.flushing_up_to >= FLUSH_STEP {
                start_flushing(file);
                self.flushing_up_to = self.bytes;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lets the disk work while the file still grows, which keeps the final fsync short. What has reached the disk
/// leaves the system's cache, where it would crowd out the source.
fn start_flushing(_file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed);
}
