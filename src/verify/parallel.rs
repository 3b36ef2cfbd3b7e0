//! Work on several threads, fed and collected by the one that owns the state file.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use crate::error::{Error, Result};

/// Each thread makes its tool once. Results come in any order, and the first error ends it all.
pub(super) fn map<Item: Send, Tool, Output: Send>(
    threads: usize,
    mut items: impl Iterator<Item = Result<Item>>,
    make_tool: impl Fn() -> Result<Tool> + Sync,
    work: impl Fn(&mut Tool, Item) -> Result<Output> + Sync,
    mut each: impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let ((give, given), (answer, answers)) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        for _ in 0..threads {
            let (given, answer, make_tool, work) = (given.clone(), answer.clone(), &make_tool, &work);
            scope.spawn(move || {
                let serve = || {
                    make_tool()
                        .map(|mut tool| drop(given.iter().try_for_each(|item| answer.send(work(&mut tool, item)))))
                };
                // After a panic, the answer for its item would be awaited for ever.
                let served = catch_unwind(AssertUnwindSafe(serve)).unwrap_or_else(|_| Err(ended()));
                drop(served.map_err(|error| answer.send(Err(error))));
            });
        }
        drop(answer);
        let mut open = 0;
        loop {
            for item in items.by_ref().take(2 * threads - open) {
                let _ = give.send(item?);
                open += 1;
            }
            if open == 0 {
                return Ok(());
            }
            each(answers.recv().map_err(|_| ended())??)?;
            open -= 1;
        }
    })
}

fn ended() -> Error {
    Error::permanent("a checking thread ended unexpectedly").help("this is a fault in apportion; please report it")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_in_one_thread_is_an_error() {
        let work = |(): &mut (), item| if item == 3 { panic!("injected") } else { Ok(()) };
        assert!(super::map(2, (0..9).map(Ok), || Ok(()), work, Ok).is_err());
    }
}
