//! Files and modules: `use`, `include` and `export`.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::names::{Found, Mark, MarkInfo, ModuleId, Space};
use super::report::closest;
use super::scope::Scope;
use super::symbols::Sym;
use super::value::{Data, Value};
use super::{Expander, Failed, Fallible};
use crate::diagnostic::Diagnostic;
use crate::source::FileId;

/// How deep `use` and `include` may nest. A link to a folder's own parent could go on for ever.
const MAX_FILE_NESTING: usize = 200;

pub(super) struct Module {
    pub name: Rc<str>,
    pub mark: Mark,
    /// Its own file comes first.
    pub files: Vec<FileId>,
    pub imports: Vec<ModuleId>,
    /// Each name, with the mark that it was listed with.
    pub exports: Option<FxHashMap<Sym, Mark>>,
    /// Something that it uses could not be read, so an unknown name is no surprise.
    pub is_incomplete: bool,
}

impl Expander<'_> {
    /// Phase 1: declares `core`, then the entry file and the additions to it.
    pub(super) fn declare_all(&mut self, entry: &str, additions: &[String]) {
        self.add_built_ins();
        self.add_comptime_built_ins();
        self.add_module("core");
        self.add_module(entry);
        let file = match self.loader.file(entry) {
            Ok(text) => self.add_file(entry, &text, false),
            Err(reason) => {
                self.report(Diagnostic::error(format!("cannot read `{entry}`: {reason}")));
                return;
            }
        };
        if let Some(text) = self.loader.library("core.zl") {
            let core = self.add_file("core.zl", text, true);
            self.declare_file(core, &[]);
            self.found_outside.get_mut().clear();
        }
        self.module = Self::ENTRY;
        let names = (1..).map(|number| format!("<input {number}>"));
        let added: Vec<_> =
            names.zip(additions).map(|(name, text)| self.add_file(&name, text, false)).collect();
        self.replacements.additions = added.clone();
        self.declare_file(file, &added);
        self.found_outside.get_mut().clear();
    }

    fn add_module(&mut self, path: &str) -> ModuleId {
        let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into();
        let mark = self.marks.push(MarkInfo::new(self.modules.next_idx(), None));
        let module = Module {
            name,
            mark,
            files: Vec::new(),
            imports: Vec::new(),
            exports: None,
            is_incomplete: false,
        };
        self.modules.push(module)
    }

    pub(super) fn add_file(&mut self, path: &str, text: &str, is_library: bool) -> FileId {
        if !is_library {
            self.evaluator.allow_for(text.len());
        }
        self.sources.add(path, text, is_library)
    }

    fn declare_file(&mut self, file: FileId, additions: &[FileId]) {
        self.modules[self.module].files.push(file);
        self.reading.push(file);
        let mut forms = self.read_forms(file);
        for &addition in additions {
            forms.extend(self.read_forms(addition));
        }
        self.declare_written(forms);
        self.reading.pop();
    }

    pub(super) fn declare_use(&mut self, target: &Value) {
        let importer = self.module;
        match self.module_named(target) {
            Ok(module) if module == Self::CORE || self.modules[importer].imports.contains(&module) => {}
            Ok(module) => {
                self.modules[importer].imports.push(module);
                self.modules[importer].is_incomplete |= self.modules[module].is_incomplete;
                self.found_outside.get_mut().clear();
            }
            Err(Failed) => self.modules[importer].is_incomplete = true,
        }
    }

    fn module_named(&mut self, target: &Value) -> Fallible<ModuleId> {
        let file = match target.data {
            Data::Symbol(Sym::CORE) => return Ok(Self::CORE),
            Data::Symbol(name) => self.open_library(target, name)?,
            _ => self.open_relative(target)?,
        };
        self.mentions.files.push((target.span(), file));
        self.refuse_cycle(
            target,
            file,
            "use",
            "move what both need into a third file, or `include` the one in the other",
        )?;
        if let Some(module) = self.modules.position(|module| module.files.first() == Some(&file)) {
            return Ok(module);
        }
        let path = self.sources.name(file).to_owned();
        let module = self.add_module(&path);
        let outer = (
            self.module,
            self.written,
            std::mem::replace(&mut self.scope, Scope::top_level(Sym::MAIN, None)),
        );
        self.module = module;
        self.declare_file(file, &[]);
        (self.module, self.written, self.scope) = outer;
        Ok(module)
    }

    pub(super) fn declare_include(&mut self, target: &Value) {
        let help = "the files of a module see each other's names, so only one need include the rest";
        let file = self.open_relative(target).and_then(|file| {
            self.mentions.files.push((target.span(), file));
            self.refuse_cycle(target, file, "include", help).map(|()| file)
        });
        match file {
            Ok(file) if self.modules[self.module].files.contains(&file) => {}
            Ok(file) => {
                let written = self.written;
                self.declare_file(file, &[]);
                self.written = written;
            }
            Err(Failed) => self.modules[self.module].is_incomplete = true,
        }
    }

    fn refuse_cycle(&mut self, target: &Value, file: FileId, verb: &str, help: &str) -> Fallible<()> {
        if self.reading.len() >= MAX_FILE_NESTING {
            let error = self.error_at(target, "files are nested too deeply", "");
            return Err(self.report(error.note(format!("the limit is {MAX_FILE_NESTING}"))));
        }
        let Some(start) = self.reading.iter().position(|&open| open == file) else { return Ok(()) };
        let names: Vec<_> =
            self.reading[start..].iter().chain([&file]).map(|&it| self.sources.name(it)).collect();
        let error = self.error_at(target, format!("a file cannot {verb} itself, even by way of others"), "");
        Err(self.report(error.note(names.join(" → ")).note(help)))
    }

    fn open_library(&mut self, target: &Value, name: Sym) -> Fallible<FileId> {
        let name = self.symbols[name].clone();
        let path = format!("{name}.zl");
        if let Some(text) = self.loader.library(&path) {
            return Ok(self.add_file(&path, text, true));
        }
        let libraries = self.loader.library_names();
        let mut error = self.error_at(target, format!("there is no library `{name}`"), "");
        match closest(&name, libraries.iter().map(String::as_str)) {
            Some(guess) => error = error.note(format!("did you mean `{guess}`?")),
            None => {
                let stem = name.trim_end_matches(".zl");
                error = error.note(format!("a file of your own is named in quotes: `(use \"{stem}.zl\")`"));
            }
        }
        Err(self.report(error))
    }

    /// Opens a path that is relative to the file in which it is written.
    fn open_relative(&mut self, target: &Value) -> Fallible<FileId> {
        let Some(written) = target.string() else {
            return Err(self.expected(target, "a file's name in quotes"));
        };
        let mut base = target.span().file;
        if self.replacements.additions.contains(&base) {
            base = self.modules[Self::ENTRY].files[0];
        }
        let path = tidy(&Path::new(self.sources.name(base)).with_file_name("").join(&**written));
        let is_library = self.sources.is_library(base);
        let file_name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let same = |&file: &FileId| {
            let name = self.sources.name(file);
            let is_alias = || !is_library && self.loader.is_same_file(name, &path.to_string_lossy());
            self.sources.is_library(file) == is_library
                && name.as_bytes().ends_with(file_name)
                && Path::new(name).file_name() == path.file_name()
                && (tidy(Path::new(name)) == path || is_alias())
        };
        if let Some(file) = self.modules.iter().flat_map(|module| &module.files).copied().find(same) {
            return Ok(file);
        }
        let mut path = path.to_string_lossy().into_owned();
        let text = if is_library {
            path = path.replace('\\', "/");
            self.loader.library(&path).map(Cow::Borrowed).ok_or_else(|| "no such library file".into())
        } else {
            self.loader.file(&path).map(Cow::Owned)
        };
        match text {
            Ok(text) => {
                let file = self.add_file(&path, &text, is_library);
                if self.sources.is_bundled_extension(base) {
                    self.sources.mark_as_extension(file);
                }
                Ok(file)
            }
            Err(reason) => {
                let mut error = self.error_at(target, format!("cannot read `{path}`: {reason}"), "");
                let stem = written.trim_end_matches(".zl");
                if !is_library && self.loader.library(&format!("{stem}.zl")).is_some() {
                    error = error.note(format!("the library is named without quotes: `(use {stem})`"));
                }
                Err(self.report(error))
            }
        }
    }

    pub(super) fn declare_exports(&mut self, names: &[Value]) {
        self.modules[self.module].exports.get_or_insert_default();
        for name in names {
            if let Ok(ident) = self.name_in(name) {
                self.modules[self.module].exports.get_or_insert_default().insert(ident.name, ident.mark);
            }
        }
    }

    pub(super) fn check_exports(&mut self, names: &[Value]) {
        for (name, ident) in names.iter().filter_map(|name| Some((name, name.symbol()?))) {
            let mut spaces = Space::ALL.to_vec();
            spaces.retain(|&space| self.find(ident, space) != Found::Nothing);
            if spaces.is_empty() {
                self.unknown(name, Space::Value);
            }
            for space in spaces {
                _ = self.resolve(name, space);
            }
        }
    }
}

/// Works out each `.` and `..`, so that one file has one name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            _ => tidied.push(component),
        }
    }
    tidied
}
