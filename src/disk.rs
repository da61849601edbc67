//! Writing a file without risking the one that is there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes beside the file and then renames, so that a failure leaves the old file whole.
pub fn replace(path: &Path, data: &[u8]) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        // A device such as /dev/null must be written to, never replaced.
        return fs::write(path, data);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let create = |name: &Path| File::create_new(name);
    // The error would name the temporary file, which means nothing to the user.
    let mut file = tempfile::Builder::new().make_in(folder, create).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(error.kind(), "there is no such folder"),
        kind => kind.into(),
    })?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(data)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
