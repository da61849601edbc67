//! The game's folder, as the page may use it. A file's version is a hash of what it holds, and a write must name
//! the version that it replaces, so that nobody else's change is lost.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use axum::body::Bytes;
use axum::extract::{self, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_128;
use zlisp_tools::{golden, project};

use crate::disk;
use crate::product::{Guard, Product};

pub struct Folder {
    /// Canonical.
    root: PathBuf,
    /// Held from the look at a file's version to the end of the write.
    writing: Mutex<()>,
}

/// What the studio has to do with a file.
enum Sort {
    Text,
    Cover,
    Page,
    Blorb,
}

pub const LARGEST_FILE: usize = 64 << 20;
/// The page asks for the list every second or so.
const MOST_ENTRIES: usize = 20_000;
const MOST_TEXT: usize = 32 << 20;

impl Folder {
    /// Fails unless the folder can be listed, with `entry` in it.
    pub fn open(root: PathBuf, entry: &str) -> Result<Folder> {
        let folder = Folder { root, writing: Mutex::default() };
        fs::read(folder.path_of(entry)?.0).with_context(|| format!("cannot read {entry}"))?;
        folder.versions()?;
        Ok(folder)
    }

    /// Of the files that can be edited.
    fn versions(&self) -> Result<BTreeMap<String, String>> {
        let too_much = || {
            format!(
                "{} holds too much for the studio; give the game a folder of its own",
                self.root.display()
            )
        };
        // The page then keeps what it has, where an empty list would take that away.
        ensure!(self.root.is_dir(), "{} has been moved or removed", self.root.display());
        let (mut versions, mut size) = (BTreeMap::new(), 0);
        let entries = WalkDir::new(&self.root).into_iter().filter_entry(disk::may_hold_sources);
        for (count, entry) in entries.flatten().enumerate() {
            ensure!(count < MOST_ENTRIES, too_much());
            let Some(name) = entry.path().strip_prefix(&self.root)?.to_str() else { continue };
            let name = name.replace(std::path::MAIN_SEPARATOR, "/");
            if let Ok((path, Sort::Text)) = self.path_of(&name)
                && let Ok(Some(bytes)) = contents(&path)
            {
                size += bytes.len();
                ensure!(size <= MOST_TEXT, too_much());
                versions.insert(name, version(&bytes));
            }
        }
        Ok(versions)
    }

    /// The file need not exist, but neither its name nor a link may lead out of the folder.
    fn path_of(&self, name: &str) -> Result<(PathBuf, Sort)> {
        let is_plain =
            |step: &str| !step.is_empty() && !step.starts_with('.') && !step.contains(['\\', ':', '\0']);
        ensure!(name.split('/').all(is_plain), "`{name}` is not a name that the studio can use");
        let path = self.root.join(name);
        let sort = sort_of(&path).with_context(|| format!("{name} is no part of a game"))?;
        let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(&path);
        let is_inside = existing.canonicalize().is_ok_and(|real| real.starts_with(&self.root));
        ensure!(is_inside, "{name} is a link to somewhere outside the game's folder");
        Ok((path, sort))
    }

    /// With no `bytes`, it removes the file.
    fn change(&self, name: &str, headers: &HeaderMap, bytes: Option<&[u8]>) -> Result<Response> {
        let (path, sort) = self.path_of(name)?;
        let product = match sort {
            Sort::Text => None,
            Sort::Page if bytes.is_some() => Some(Product::Page),
            Sort::Blorb if bytes.is_some() => Some(Product::Blorb),
            _ => bail!("the studio does not change {name}"),
        };
        let _turn = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let base = headers.get(header::IF_MATCH).and_then(|base| base.to_str().ok());
        if contents(&path)?.as_deref().map(version).as_deref() != base {
            return Ok(StatusCode::PRECONDITION_FAILED.into_response());
        }
        // A file is replaced by renaming, which its own permissions would not stop.
        ensure!(!path.metadata().is_ok_and(|file| file.permissions().readonly()), "{name} is read-only");
        let Some(bytes) = bytes else {
            fs::remove_file(&path).with_context(|| format!("cannot remove {name}"))?;
            return Ok(().into_response());
        };
        if let Some(objection) = product.and_then(|product| Guard { force: false }.objection(&path, product))
        {
            bail!("{name} {objection}");
        }
        fs::create_dir_all(path.parent().unwrap_or(&self.root))
            .and_then(|()| disk::replace(&path, bytes))
            .with_context(|| format!("cannot write {name}"))?;
        Ok([(header::ETAG, version(bytes))].into_response())
    }
}

type Shared = State<Arc<Folder>>;
type Name = extract::Path<String>;

pub async fn list(State(folder): Shared) -> Response {
    aside(move || Ok(serde_json::to_string(&folder.versions()?)?.into_response())).await
}

pub async fn read(State(folder): Shared, extract::Path(name): Name) -> Response {
    aside(move || {
        Ok(match contents(&folder.path_of(&name)?.0)? {
            Some(bytes) => ([(header::ETAG, version(&bytes))], bytes).into_response(),
            None => StatusCode::NO_CONTENT.into_response(),
        })
    })
    .await
}

pub async fn write(
    State(folder): Shared,
    extract::Path(name): Name,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    aside(move || folder.change(&name, &headers, Some(&body))).await
}

pub async fn remove(State(folder): Shared, extract::Path(name): Name, headers: HeaderMap) -> Response {
    aside(move || folder.change(&name, &headers, None)).await
}

/// A slow disk must not hold up the engines' messages.
async fn aside(work: impl FnOnce() -> Result<Response> + Send + 'static) -> Response {
    let outcome = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into()));
    outcome.unwrap_or_else(|error| (StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}")).into_response())
}

fn sort_of(path: &Path) -> Option<Sort> {
    let name = path.file_name()?.to_str()?;
    match path.extension()?.to_ascii_lowercase().to_str()? {
        _ if project::is_source(path) || golden::is_script(path) => Some(Sort::Text),
        // The page's copy of a file that two editors changed at once.
        "txt" if name.contains(".kept-") => Some(Sort::Text),
        "png" | "jpg" | "jpeg" => Some(Sort::Cover),
        "html" => Some(Sort::Page),
        "zblorb" => Some(Sort::Blorb),
        _ => None,
    }
}

/// None if there is no such file.
fn contents(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(file) if !file.is_file() => bail!("{} is not a file", path.display()),
        Ok(file) if file.len() > LARGEST_FILE as u64 => {
            bail!("{} is over {} MB", path.display(), LARGEST_FILE >> 20)
        }
        _ => disk::read(path).map(Some),
    }
}

/// In quotes, as an ETag is.
fn version(bytes: &[u8]) -> String {
    format!("\"{:032x}\"", xxh3_128(bytes))
}
