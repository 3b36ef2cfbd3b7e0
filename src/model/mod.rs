//! The product's words as data. Nothing here does I/O.

mod condition;
mod event;
mod plan;
mod portion;
mod routing;
mod schema;
mod selection;
mod types;
mod value;
pub mod words;

pub use event::{Event, Progress};
pub(crate) use plan::{Plan, SplitShape};
pub use portion::Snapshot;
pub(crate) use portion::{Checksum, Delivery, Package, Portion, PortionId, SubPortion, Tally};
pub(crate) use routing::Routing;
pub use routing::Tagging;
pub(crate) use schema::Column;
pub use schema::{Brand, Field, Relation};
pub use selection::{Comparison, Cut, Interval, PatternPart, Selection, Slice};
pub use types::ColumnType;
pub use value::Value;
