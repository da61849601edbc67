//! On whose behalf each part of a story's code runs, and so what its answers can change.

use anyhow::Result;
use zlisp_compiler::debug_map::{Flag, Origin};
use zlisp_compiler::index::{Index, Referent};
use zlisp_compiler::{DebugMap, FileId, Span};

use super::contract::{Contract, Regions};
use super::world;

pub struct CodeRoles<'a> {
    map: &'a DebugMap,
    index: &'a Index,
    /// The shortest first, so that a function's role wins over its file's.
    declared: Vec<(Span, CodeRole<'a>)>,
    between_rules: Regions,
    core_files: Vec<FileId>,
    /// Whether the author's code asks what follows a thing in its holder.
    pub author_reads_siblings: bool,
}

#[derive(Clone, Copy)]
pub enum CodeRole<'a> {
    Author,
    Library,
    /// It asks on behalf of whoever called it.
    Helper,
    /// What it reads changes only what is printed.
    Wording,
    /// It draws the screen, which has no effect on play even if it runs the author's code.
    Display,
    /// It looks through holders only for things with this flag, or for nothing.
    Seeker(Option<&'a Flag>),
}

impl<'a> CodeRoles<'a> {
    pub(super) fn new(map: &'a DebugMap, contract: Contract<'a>) -> Result<CodeRoles<'a>> {
        let mut declared = Vec::new();
        for value in contract.values("seekers") {
            let (function, rest) = value.items().split_first().unwrap_or((value, &[]));
            let sought = match rest.first().filter(|flag| flag.as_str().is_some()) {
                Some(flag) => world::flag(map, contract, "seekers", flag)?,
                None => None,
            };
            declared.push((contract.region("seekers", function)?, CodeRole::Seeker(sought)));
        }
        for (name, role) in
            [("wording", CodeRole::Wording), ("display", CodeRole::Display), ("helpers", CodeRole::Helper)]
        {
            declared.extend(contract.regions(name)?.0.into_iter().map(|region| (region, role)));
        }
        declared.sort_by_key(|(region, _)| region.range().len());

        let index = contract.index;
        let of_core = index.definitions.iter().filter(|it| it.module == "core");
        let mut core_files: Vec<_> = of_core.filter_map(|it| Some(it.form?.file)).collect();
        core_files.retain(|&file| index.sources.is_library(file));
        core_files.dedup();
        Ok(CodeRoles {
            map,
            index,
            declared,
            between_rules: contract.regions("between-rules")?,
            core_files,
            author_reads_siblings: author_reads_siblings(index),
        })
    }

    /// The roles of an instruction's own code and then of each call that it was inlined in, but for helpers.
    pub fn roles_at(&self, address: usize) -> impl Iterator<Item = CodeRole<'a>> {
        let roles = self.map.origins_at(address).map(|origin| self.role(origin));
        roles.filter(|role| !matches!(role, CodeRole::Helper))
    }

    /// Whether an instruction is the library's alone, and not in a helper that the author may be calling.
    pub fn is_librarys_own(&self, address: usize) -> bool {
        let role = self.map.origins_at(address).next().map(|origin| self.role(origin));
        !matches!(role, None | Some(CodeRole::Author | CodeRole::Helper))
    }

    /// Whether an instruction was written among wording, even if in a macro that the author calls.
    pub fn only_varies_wording(&self, address: usize) -> bool {
        let origin = self.map.origins_at(address).next();
        matches!(origin.and_then(|origin| self.declared_at(origin.span)), Some(CodeRole::Wording))
    }

    /// Whether an instruction lies between two of the things that end a turn.
    pub fn is_between_rules(&self, address: usize) -> bool {
        self.map.origins_at(address).next().is_some_and(|origin| self.between_rules.contain(origin.call_site))
    }

    /// Where each running function is, innermost first, but for helpers.
    pub(super) fn callers(&self, stack: &[usize]) -> Vec<Span> {
        let origins = stack.iter().flat_map(|&address| self.map.origins_at(address));
        origins
            .filter(|origin| !matches!(self.role(origin), CodeRole::Helper))
            .map(|it| it.call_site)
            .collect()
    }

    fn role(&self, origin: &Origin) -> CodeRole<'a> {
        // A game can put its own code into the library's, as `defmessage` does.
        let is_guest = self.is_authors(origin.span) && origin.span.file != origin.call_site.file;
        match self.declared_at(origin.call_site) {
            _ if is_guest => CodeRole::Author,
            Some(role) => role,
            None if self.is_authors(origin.call_site) => CodeRole::Author,
            None if self.core_files.contains(&origin.call_site.file) => CodeRole::Helper,
            None => CodeRole::Library,
        }
    }

    fn declared_at(&self, span: Span) -> Option<CodeRole<'a>> {
        self.declared.iter().find(|(region, _)| region.contains(span)).map(|&(_, role)| role)
    }

    fn is_authors(&self, span: Span) -> bool {
        self.index.sources.is_beyond_base(span.file)
    }
}

fn author_reads_siblings(index: &Index) -> bool {
    index.references.iter().any(|reference| {
        let Referent::Definition(id) = reference.target else { return false };
        let definition = &index.definitions[id];
        definition.name == "sibling"
            && definition.span.is_none()
            && index.sources.is_beyond_base(reference.span.file)
    })
}
