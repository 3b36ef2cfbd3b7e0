//! Bringing the state into line with a target's ledger, which outranks it.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::model::{Delivery, PortionId};
use crate::sink::Records;
use crate::state::State;

/// Records what was committed without the state being told, and re-queues what the target has lost.
/// The ledger has one delivery for each package, in plan order.
pub(super) fn reconcile(state: &State, ledger: &[Delivery]) -> Result<()> {
    let mut committed: HashMap<PortionId, u32> = HashMap::new();
    for entry in ledger {
        let last = committed.entry(entry.portion).or_default();
        *last += 1;
        // A later checkpoint would be taken to hold the lost one's sub-portions too.
        if entry.packages[0].number != *last {
            return Err(Error::permanent(format!("the target has lost package {last} of portion {}", entry.portion))
                .help("begin again with --restart"));
        }
    }
    let mut lost = Vec::new();
    state.each_package(&mut |package| {
        lost.extend(
            committed.get(&package.portion).is_none_or(|last| *last < package.number).then_some(package.portion),
        );
        Ok(())
    })?;
    state.transaction(|_| {
        state.interrupt_running(None)?;
        state.requeue(lost)?;
        for entry in ledger {
            if !state.has_package(entry.portion, entry.packages[0].number)? {
                state.deliver(entry)?;
            }
        }
        Ok(())
    })
}
