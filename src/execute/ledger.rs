//! Bringing the state into line with a target's ledger, which outranks it.

use std::collections::HashMap;

use crate::error::Result;
use crate::model::{Delivery, PortionId};
use crate::sink::Records;
use crate::state::State;

/// Records what was committed without the state being told, and re-queues what the target has lost.
/// The ledger has one delivery for each package, in plan order.
pub(super) fn reconcile(state: &State, ledger: &[Delivery]) -> Result<()> {
    let committed: HashMap<PortionId, u32> =
        ledger.iter().map(|entry| (entry.portion, entry.packages[0].number)).collect();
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
