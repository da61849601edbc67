//! Source files, and positions in them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use codespan_reporting::files::{self, Files};
use index_vec::IndexVec;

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

impl Span {
    pub(crate) fn new(file: FileId, start: usize, end: usize) -> Self {
        Self { file, start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether all of `other` lies in this span.
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// Where source text comes from. The compiler itself reads no file.
pub trait Loader {
    /// A file of the bundled libraries, such as `core.zl` or `adventure/parser.zl`.
    fn library(&self, path: &str) -> Option<&str>;

    /// An author's file, or the reason why it cannot be read. The path is the entry's, or has
    /// already been joined to the folder of the file that mentions it.
    fn file(&self, path: &str) -> Result<String, String>;

    /// Whether two paths that are spelt differently lead to one of the author's files.
    fn is_same_file(&self, _first: &str, _second: &str) -> bool {
        false
    }

    /// The names that `(use name)` accepts, for suggestions.
    fn library_names(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The files that a build has read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: IndexVec<FileId, File>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: Arc<str>,
    is_library: bool,
    is_extension: bool,
    /// Found on first use: most builds never ask for a line of a library.
    line_starts: OnceLock<Vec<usize>>,
}

impl Sources {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, unless it is here already. A byte-order mark is dropped, and spans count from
    /// the byte after it. A carriage return that stands alone becomes a line feed.
    pub fn add(&mut self, name: &str, text: &str, is_library: bool) -> FileId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mended = text.contains('\r').then(|| {
            let pieces: Vec<_> = text.split("\r\n").map(|piece| piece.replace('\r', "\n")).collect();
            pieces.join("\r\n")
        });
        let text = mended.as_deref().unwrap_or(text);
        let known =
            self.files.position(|it| it.name == name && it.is_library == is_library && *it.text == *text);
        let new = || File {
            name: name.into(),
            text: text.into(),
            is_library,
            is_extension: false,
            line_starts: OnceLock::new(),
        };
        known.unwrap_or_else(|| self.files.push(new()))
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len()).map(FileId::new)
    }

    /// The path that the loader was given.
    pub fn name(&self, file: FileId) -> &str {
        &self.files[file].name
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.files[file].text
    }

    pub(crate) fn shared_text(&self, file: FileId) -> Arc<str> {
        self.files[file].text.clone()
    }

    pub fn is_library(&self, file: FileId) -> bool {
        self.files[file].is_library
    }

    /// Whether a file is the author's or an extension's. The base libraries, and the explorer, make no assumptions
    /// about what such code does.
    #[doc(hidden)]
    pub fn is_beyond_base(&self, file: FileId) -> bool {
        !self.files[file].is_library || self.files[file].is_extension
    }

    pub(crate) fn is_extension(&self, file: FileId) -> bool {
        self.files[file].is_extension
    }

    pub(crate) fn is_bundled_extension(&self, file: FileId) -> bool {
        self.files[file].is_library && self.files[file].is_extension
    }

    pub(crate) fn mark_as_extension(&mut self, file: FileId) {
        self.files[file].is_extension = true;
    }

    /// Where the author wrote some code, or else the macro call that made it. None if both are a library's.
    #[doc(hidden)]
    pub fn authors_place(&self, span: Span, call_site: Span) -> Option<Span> {
        [span, call_site].into_iter().find(|place| !self.is_library(place.file))
    }

    /// The text that a span covers.
    pub fn excerpt(&self, span: Span) -> &str {
        self.text(span.file).get(span.range()).unwrap_or_default()
    }

    /// The line and the column, in characters, where a span starts. Both count from 1.
    pub fn line_column(&self, span: Span) -> (usize, usize) {
        self.location(span.file, span.start as usize).map_or((1, 1), |at| (at.line_number, at.column_number))
    }

    /// The text of a line, counted from 1, without its line break.
    pub fn line(&self, file: FileId, line: usize) -> &str {
        let range = self.line_range(file, line.saturating_sub(1)).unwrap_or_default();
        self.text(file)[range].trim_end_matches(['\r', '\n'])
    }

    fn line_starts(&self, file: FileId) -> &[usize] {
        let file = &self.files[file];
        file.line_starts.get_or_init(|| files::line_starts(&file.text).collect())
    }
}

impl<'a> Files<'a> for Sources {
    type FileId = FileId;
    type Name = String;
    type Source = &'a str;

    /// A library's file is marked, since it is not on the author's disk.
    fn name(&'a self, file: FileId) -> Result<String, files::Error> {
        let file = self.files.get(file).ok_or(files::Error::FileMissing)?;
        Ok(if file.is_library { format!("<library>/{}", file.name) } else { file.name.clone() })
    }

    fn source(&'a self, file: FileId) -> Result<&'a str, files::Error> {
        Ok(&self.files.get(file).ok_or(files::Error::FileMissing)?.text)
    }

    fn line_index(&'a self, file: FileId, byte: usize) -> Result<usize, files::Error> {
        Ok(self.line_starts(file).partition_point(|&start| start <= byte) - 1)
    }

    fn line_range(&'a self, file: FileId, line: usize) -> Result<Range<usize>, files::Error> {
        let starts = self.line_starts(file);
        let start =
            *starts.get(line).ok_or(files::Error::LineTooLarge { given: line, max: starts.len() - 1 })?;
        Ok(start..starts.get(line + 1).copied().unwrap_or(self.text(file).len()))
    }
}
