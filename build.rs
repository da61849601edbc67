//! Lists the pages of the manual, which the studio shows. Its WebAssembly module is built with this too.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods, reason = "a build script does I/O")]

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let package = env::current_dir()?;
    let root =
        package.ancestors().find(|folder| folder.join("docs").is_dir()).ok_or(io::ErrorKind::NotFound)?;
    println!("cargo::rerun-if-changed={}", root.join("docs").display());
    let mut pages = vec!["README.md".to_owned()];
    for folder in ["docs", "docs/reference"] {
        for entry in fs::read_dir(root.join(folder))? {
            pages.push(format!("{folder}/{}", entry?.file_name().to_string_lossy()));
        }
    }
    pages.retain(|page| page.ends_with(".md"));
    pages.sort();
    let entries: String =
        pages.iter().map(|page| format!("({page:?}, include_str!({:?})),\n", root.join(page))).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("manual.rs"), format!("&[\n{entries}]"))
}
