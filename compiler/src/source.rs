//! Positions in source files.

index_vec::define_index_type! {
    /// One source file of a build.
    pub struct FileId = u32;
}

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}
