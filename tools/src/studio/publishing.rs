//! A release: the Blorb and the page, for the page to keep.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use zlisp_compiler::Options;

use super::folder::{Folder, name_of};
use crate::editions::{self, Built};
use crate::project;
use crate::publish::{self, Cover, Metadata};

#[derive(Deserialize)]
pub struct Order {
    entry: String,
    /// To suggest, if the story has none.
    ifid: String,
    /// The files that are not text, in base 64. One that does not exist has nothing.
    attachments: BTreeMap<String, Option<String>>,
}

/// If it `needs` a file that is not attached, the page asks again with that.
pub fn publish(folder: &Folder, order: &Order) -> Result<Value> {
    let source = Path::new(&order.entry);
    let build = |options| editions::build(folder, source, options);
    let (Built { project, index, mut edition }, _) = project::fit_to_play(Options::default(), None, build)?;
    let story = &project.story.bytes;

    let mut needed = None;
    let metadata = Metadata::of_source(story, &index, None, |path| {
        let name = name_of(path);
        needed = (!order.attachments.contains_key(&name)).then(|| name.clone());
        let missing = || format!("the cover {name} is not in the game's folder");
        Cover::of(path, order.attachment(&name)?.with_context(missing)?)
    });
    if let Some(name) = needed {
        return Ok(json!({ "needs": name }));
    }
    let mut metadata = metadata?;
    let mut warnings = metadata.warnings(&order.ifid);

    let [blorb_name, page_name] =
        ["zblorb", "html"].map(|extension| name_of(source.with_extension(extension)));
    if let Some(old) = order.attachment(&blorb_name)?.filter(|old| !old.is_empty()) {
        if !publish::is_our_blorb(&old) {
            bail!("{blorb_name} exists, and is not a Blorb that zlisp made; move it away first");
        }
        let compared = publish::succeed(&mut edition, &old);
        warnings.extend(
            compared.with_context(|| format!("cannot compare with {blorb_name}; move it away first"))?,
        );
    }
    let old_page = order.attachment(&page_name)?.unwrap_or_default();
    if !old_page.is_empty() && !publish::is_our_page(&String::from_utf8_lossy(&old_page)) {
        bail!("{page_name} exists, and is not a page that zlisp made; move it away first");
    }
    metadata.set_edition(&edition);

    let page = publish::page(story, &metadata, &source.file_stem().unwrap_or_default().to_string_lossy());
    Ok(json!({
        "page": BASE64_STANDARD.encode(page),
        "blorb": BASE64_STANDARD.encode(publish::blorb(story, &metadata)),
        "storyBytes": story.len(),
        "warnings": warnings,
    }))
}

impl Order {
    fn attachment(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let encoded = self.attachments.get(name).and_then(Option::as_ref);
        Ok(encoded.map(|encoded| BASE64_STANDARD.decode(encoded)).transpose()?)
    }
}
