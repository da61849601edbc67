//! The stages, in order.

use crate::diagnostic::Diagnostic;
use crate::link::{self, Story};
use crate::options::Options;
use crate::runtime::Helper;
use crate::source::{FileId, Loader, Sources, Span};
use crate::{expand, graph, kinds, lower, optimise, specialise, tree};

/// All that comes of compiling one source.
#[non_exhaustive]
pub struct Build {
    /// None if there is an error among the diagnostics.
    pub story: Option<Story>,
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

/// Compiles the author's file `entry`, and all that it uses.
pub fn compile(entry: &str, loader: &dyn Loader, options: Options) -> Build {
    let mut sources = Sources::new();
    let expansion = expand::expand(entry, loader, options, &mut sources);
    let mut diagnostics = expansion.diagnostics;
    let story = expansion.program.and_then(|tree| {
        let story = graph_of(&tree, entry, options, &sources).and_then(|mut program| {
            optimise::optimise(&mut program);
            link::link(&program)
        });
        story.map_err(|errors| diagnostics.extend(errors)).ok()
    });
    Build { story, diagnostics, sources }
}

/// The finished graph, before it is optimised.
pub(crate) fn graph_of(
    tree: &tree::Program,
    entry: &str,
    options: Options,
    sources: &Sources,
) -> Result<graph::Program, Vec<Diagnostic>> {
    let main = match tree.main {
        Some(main) => main,
        None if options.main_is_optional => Helper::NoMain.id(&tree.roles),
        None => return Err(vec![missing_main(entry, sources)]),
    };
    let mut exports = tree.exports.clone();
    if options.open {
        exports.extend(tree.on_resume.map(|function| (function, "on-resume".into())));
    }
    if options.tests {
        exports.extend(
            tree.tests.iter().map(|&test| (test, format!("test {}", tree.functions[test].name.text))),
        );
    }
    let roots: Vec<_> = [main].into_iter().chain(exports.iter().map(|export| export.0)).collect();

    let specialised = specialise::specialise(tree, &roots, options)?;
    let inferred = kinds::infer(&specialised)?;
    let lower::Output { mut program, roots, .. } = lower::lower(specialised, &inferred, sources)?;
    program.main = roots[0];
    for (&root, (_, name)) in roots[1..].iter().zip(exports) {
        program.functions[root].export = Some(name.into());
    }
    if options.verify {
        graph::verify(&program).unwrap_or_else(|fault| panic!("`lower` broke the graph: {fault}"));
    }
    Ok(program)
}

fn missing_main(entry: &str, sources: &Sources) -> Diagnostic {
    let file = sources.ids().find(|&file| !sources.is_library(file) && sources.name(file) == entry);
    Diagnostic::error("this story has no `main`")
        .at(Span::new(file.unwrap_or(FileId::new(0)), 0, 0), "nothing in this file says where to start")
        .note("Write `(defn main [] …)`; or, for a game, `(use adventure)` and `(story \"Title\" :start room)`.")
}
