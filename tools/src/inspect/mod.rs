//! Listings of a built story: its code, its objects, its sizes, and where its time goes.

mod disasm;
mod profile;
mod routines;
mod sizes;
pub(crate) mod tree;

pub use self::disasm::write_disassembly;
pub use self::profile::write_profile;
pub use self::sizes::write_sizes;
pub use self::tree::write_forest;
