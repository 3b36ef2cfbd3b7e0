//! The `apportion` command.

mod cli;

fn main() -> std::process::ExitCode {
    // SQLite takes one lock for all threads around every allocation, only to keep statistics.
    // SAFETY: the option takes one int, and SQLite is not in use yet.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
    // glibc would give each batch's memory back to the kernel, and have it cleared again for the next.
    #[cfg(target_env = "gnu")]
    for (threshold, bytes) in [(libc::M_MMAP_THRESHOLD, 32 << 20), (libc::M_TRIM_THRESHOLD, 64 << 20)] {
        // SAFETY: no other thread exists yet.
        unsafe { libc::mallopt(threshold, bytes) };
    }
    cli::main()
}
