//! Work on several threads, fed and collected by the one that owns the state file.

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
            scope.spawn(move || match make_tool() {
                Ok(mut tool) => drop(given.iter().try_for_each(|item| answer.send(work(&mut tool, item)))),
                Err(error) => drop(answer.send(Err(error))),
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
            each(answers.recv().map_err(|_| Error::permanent("the checking threads ended unexpectedly"))??)?;
            open -= 1;
        }
    })
}
