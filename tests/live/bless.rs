//! For a case whose file holds its own expected output.

use std::path::Path;
use std::{env, fs};

use libtest_mimic::Failed;
use similar::TextDiff;

/// Fails with the difference between the file as it is `written` and as it was `acted`, or with `BLESS`
/// rewrites it.
pub fn compare_or_bless(path: &Path, written: &str, acted: &str) -> Result<(), Failed> {
    if acted == written {
        Ok(())
    } else if env::var_os("BLESS").is_some() {
        Ok(fs::write(path, acted)?)
    } else {
        Err(TextDiff::from_lines(written, acted).unified_diff().into())
    }
}
