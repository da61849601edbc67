//! Why a command did what it did, and when something changed.
//!
//! A story that is built for explaining sends the library's notes as it runs. A [`Witness`] follows it
//! instruction by instruction, and writes an [`Account`] from those notes, from what is `printing`, and from
//! the `changes` that it sees in memory. The story plays alike whether or not it is followed.

mod account;
mod blame;
mod changes;
mod marks;
mod outline;
mod printing;
mod witness;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};
use zlisp_compiler::debug_map::without_number;
use zlisp_compiler::live::Program;
use zlisp_compiler::{Kind, Options, Span};
use zlisp_vm::Machine;

pub(crate) use self::account::Quotation;
pub use self::account::{Account, Depth};
use self::changes::Cells;
pub use self::changes::{Change, Watched};
use self::marks::Marks;
use self::printing::Texts;
pub use self::witness::{Testimony, Witness};
use crate::Environment;
use crate::editions::{self, Edition};
use crate::live::Live;
use crate::model::notes::Notes;
use crate::model::records::shortened;
use crate::play::{Host, Onlooker, Playable};
use crate::project::{self, Report};

/// All that a witness needs to know of one build.
pub struct Explainer {
    program: Rc<Program>,
    notes: Notes,
    cells: Cells,
    texts: Texts,
    marks: Marks,
}

/// Said of an account whose story was built without its notes.
pub const NO_ROOM_FOR_NOTES: &str = "the story leaves no room for the notes on its words and rules, so only what it \
    printed and changed is told; `--target z8` has the most room";

const LONGEST_VALUE: usize = 60;

impl Explainer {
    /// Builds a source for playing, and gives its warnings too.
    pub fn open(
        environment: Arc<dyn Environment>,
        path: &Path,
        mut options: Options,
    ) -> Result<(Rc<Explainer>, Playable, Report)> {
        ensure!(project::is_source(path), "only a source can be explained, and {} is none", path.display());
        options.explaining = true;
        let (live, mut warnings) = Live::open(environment, path, options, Default::default())?;
        let explainer = Explainer::of(&live)?;
        if !explainer.has_notes() {
            warnings.text += &Report::warning(NO_ROOM_FOR_NOTES).text;
        }
        Ok((explainer, live.playable()?, warnings))
    }

    pub(crate) fn of(live: &Live) -> Result<Rc<Explainer>> {
        let program = live.program().clone();
        let index = program.bare_index();
        let notes = Notes::of(&index);
        let cells = Cells::new(&program, &index)?;
        let marks = Marks::new(&program, notes.sender, &cells);
        Ok(Rc::new(Explainer { texts: Texts::new(&index), program, notes, cells, marks }))
    }

    /// That of the story which it explains, whose source is at `path`.
    pub fn edition(&self, path: &Path) -> Result<Edition> {
        let program = &self.program;
        editions::of_build(program.story(), (**program.schema()).clone(), &program.bare_index(), path)
    }

    pub(crate) fn is_for(&self, live: &Live) -> bool {
        Rc::ptr_eq(&self.program, live.program())
    }

    pub(crate) fn has_notes(&self) -> bool {
        self.program.options().explaining
    }

    /// The text that an author would change to change some of what an account quotes. The library prints a
    /// speech, a title or a room's name, but it is the author who wrote it.
    pub(crate) fn text_behind(&self, quotation: &Quotation, printed: Range<usize>) -> Option<Span> {
        let is_authors = |span: &Span| !self.program.sources().is_library(span.file);
        let mut shares: BTreeMap<Span, usize> = BTreeMap::new();
        for (piece, span) in quotation.pieces.iter().filter(|piece| is_authors(&piece.1)) {
            let overlap = piece.start.max(printed.start)..piece.end.min(printed.end);
            *shares.entry(self.texts.whole_text(*span)).or_default() += overlap.len();
        }
        let own = quotation.span.filter(is_authors).map(|span| self.texts.whole_text(span));
        let least_share = printed.len() / if own.is_some() { 2 } else { 4 };
        let chief = shares.into_iter().filter(|it| it.1 > least_share).max_by_key(|it| it.1);
        chief.map(|it| it.0).or(own).or_else(|| self.texts.written_as(&quotation.text)).or(quotation.span)
    }

    pub(crate) fn watched(&self) -> &[Rc<Watched>] {
        self.cells.variables()
    }

    /// The value of a variable at each of its indices, in words.
    pub(crate) fn values(&self, variable: &Rc<Watched>, machine: &Machine) -> Vec<(Option<String>, String)> {
        self.cells.values(variable, machine.memory(), self)
    }

    /// A value as the author would write it.
    pub(crate) fn describe(&self, kind: Kind, value: u16, memory: &[u8]) -> String {
        let written = self.program.describe(kind, value, memory);
        match kind {
            Kind::Object | Kind::Script => without_number(&written).into(),
            _ => shortened(&written, LONGEST_VALUE),
        }
    }
}

/// A host with a witness beside it.
pub(crate) struct Witnessed<'a> {
    pub host: &'a mut dyn Host,
    pub witness: &'a mut Witness,
}

impl Host for Witnessed<'_> {
    fn print(&mut self, text: &str) {
        self.host.print(text);
    }

    fn value(&mut self, value: &str) {
        self.host.value(value);
    }

    fn remark(&mut self, remark: &str) {
        self.host.remark(remark);
    }

    fn warn(&mut self, warning: &str) {
        self.host.warn(warning);
    }

    fn go_on(&mut self, instructions: u64) -> Result<()> {
        self.host.go_on(instructions)
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        Some(self.witness)
    }
}
