//! Each `cases/NAME.zl` must optimise to the graph in `cases/NAME.graph`. `BLESS=1` writes those.

use std::path::Path;
use std::{env, fs};

use crate::graph::program_text;
use crate::{Loader, Options, Sources, compile, expand, optimise};

#[test]
fn sources_give_their_graphs() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/optimise/tests/cases");
    let mut sources: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "zl"));
    assert!(!sources.is_empty());
    let mut failures = String::new();
    for source in sources {
        let (actual, snapshot) = (optimised(source.to_str().unwrap()), source.with_extension("graph"));
        if env::var_os("BLESS").is_some() {
            fs::write(&snapshot, &actual).unwrap();
        }
        if fs::read_to_string(&snapshot).unwrap_or_default() != actual {
            failures += &format!("{} should not be:\n{actual}\n", snapshot.display());
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn optimised(path: &str) -> String {
    let options = Options { verify: true, ..Options::default() };
    let mut sources = Sources::new();
    let expansion = expand::expand(path, &Files, options, &mut sources);
    let graph = expansion.program.ok_or(expansion.diagnostics);
    let graph = graph.and_then(|tree| compile::graph_of(&tree, path, options, &sources));
    let (mut program, _) = graph.unwrap_or_else(|errors| panic!("{}", errors[0].render(&sources, false)));
    optimise::optimise(&mut program);
    program_text(&program)
}

struct Files;

impl Loader for Files {
    fn library(&self, path: &str) -> Option<&str> {
        zlisp_stdlib::file(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        fs::read_to_string(path).map_err(|error| error.to_string())
    }
}
