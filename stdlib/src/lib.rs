//! The libraries of zlisp, as embedded source text.

/// Each file's path and text, sorted by path.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The text of a library file, such as `core.zl` or `core/forest.zl`.
pub fn file(path: &str) -> Option<&'static str> {
    FILES.binary_search_by_key(&path, |file| file.0).ok().map(|index| FILES[index].1)
}

/// The path and the text of every library file.
pub fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().copied()
}
