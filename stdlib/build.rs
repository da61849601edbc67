//! Lists every file under `zl/`, so that a new library needs no line of Rust.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods, reason = "a build script does I/O")]

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=zl");
    let mut paths = Vec::new();
    collect(Path::new("zl"), "", &mut paths)?;
    paths.sort();
    let entry = |path| {
        format!("({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/zl/\", {path:?}))),\n")
    };
    let entries: String = paths.iter().map(entry).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("files.rs"), format!("&[\n{entries}]"))
}

fn collect(folder: &Path, prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), &format!("{path}/"), paths)?;
        } else if path.ends_with(".zl") {
            paths.push(path);
        }
    }
    Ok(())
}
