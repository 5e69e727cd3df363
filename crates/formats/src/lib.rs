//! Turns event logs and tables, as XES or CSV, into events, and BizTalk's files into ours. It knows nothing of servers.

pub mod biztalk;
mod csv;
mod import;
mod input;
mod record;
mod spelling;
mod xes;

pub use self::import::{ColumnReport, Ending, Import, Options, Report};
pub use self::input::{Input, Progress, decoded, encoding_named};
pub use self::spelling::{DateOrder, DecimalMark, TimeCount};
