//! What is handed to players: a Blorb, and a web page that plays the story.

mod blorb;
mod metadata;
mod page;
mod record;
mod succession;
mod wording;

pub use self::blorb::{is_ours as is_our_blorb, write as blorb};
pub use self::metadata::{Cover, Metadata};
pub use self::page::{is_ours as is_our_page, write as page};
pub use self::record::has_record;
pub use self::succession::succeed;
