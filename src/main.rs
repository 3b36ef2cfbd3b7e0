//! The `apportion` command.

mod cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // SQLite takes one lock for all threads around every allocation, only to keep statistics.
    // SAFETY: the option takes one int, and SQLite is not in use yet.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
    cli::main()
}
