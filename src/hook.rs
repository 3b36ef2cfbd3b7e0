//! Named points at which the tests kill or fail the real process.
//!
//! With the `test-hooks` feature, `APPORTION_HOOK=POINT:ACTION:N` acts on the Nth visit to a point
//! (`N+`: on that and every later one). Several are separated by commas. The actions are `kill`,
//! `panic`, `fail`, `flake` (a passing fault) and `hang`.

use crate::error::Result;

#[cfg(not(feature = "test-hooks"))]
#[inline(always)]
pub(crate) fn reach(_point: &str) -> Result<()> {
    Ok(())
}

#[cfg(feature = "test-hooks")]
pub(crate) fn reach(point: &str) -> Result<()> {
    use std::collections::BTreeMap;
    use std::sync::Mutex;

    use crate::error::{Error, ErrorKind};

    static VISITS: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());

    let Ok(hooks) = std::env::var("APPORTION_HOOK") else { return Ok(()) };
    let visit = *VISITS.lock().unwrap().entry(point.into()).and_modify(|n| *n += 1).or_insert(1);
    for hook in hooks.split(',') {
        let [name, action, when] = hook.split(':').collect::<Vec<_>>()[..] else {
            panic!("bad hook {hook:?}");
        };
        let first: u64 = when.trim_end_matches('+').parse().unwrap();
        if name != point || !(visit == first || visit > first && when.ends_with('+')) {
            continue;
        }
        match action {
            "fail" => return Err(Error::permanent(format!("injected fault at {point}"))),
            "flake" => return Err(Error::new(ErrorKind::Passing, format!("injected fault at {point}"))),
            "panic" => panic!("injected panic at {point}"),
            "kill" => rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL).unwrap(),
            "hang" => {}
            _ => panic!("bad hook {hook:?}"),
        }
        loop {
            std::thread::park();
        }
    }
    Ok(())
}
