//! The format's totals, and what to say when a story passes one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use zlisp_zcode::header;
use zlisp_zcode::object::Layout;

use super::image::{ADDRESSABLE, Image, Placed, Sections};
use crate::debug_map::{Memory, Name, PartKind};
use crate::diagnostic::Diagnostic;
use crate::graph::Program;

const USERS_SHOWN: usize = 5;

pub(super) fn check_objects(program: &Program) -> Result<(), Diagnostic> {
    let version = program.options.target.version();
    let most = usize::from(Layout::of(version).max_objects);
    let Some(first_over) = program.objects.raw.get(most) else { return Ok(()) };
    let count = program.objects.len();
    let error =
        Diagnostic::error(format!("the story has {count} objects, and version {version} allows {most}"))
            .at(first_over.name.span, "this is the first that does not fit");
    Err(if version == 3 {
        error.note("build with `--target z5`, which has room for thousands")
    } else {
        error
    })
}

pub(super) fn check_sizes(image: &Image, sections: &Sections) -> Result<(), Diagnostic> {
    let (version, most) = (image.version, header::max_length(image.version));
    let (dynamic, addressable) = (image.end_of(Memory::Dynamic), image.end_of(Memory::Static));
    let no_target = "every target has this limit";
    if dynamic > ADDRESSABLE {
        let message =
            format!("the story needs {dynamic} bytes of dynamic memory, and {ADDRESSABLE} is the most");
        Err(with_users(message, image, &[Memory::Dynamic]).note(no_target))
    } else if addressable > ADDRESSABLE {
        let message = format!(
            "the story's objects, tables and dictionary need {addressable} bytes, and {ADDRESSABLE} is the most"
        );
        Err(with_users(message, image, &[Memory::Dynamic, Memory::Static]).note(no_target))
    } else if image.end > most {
        let message = format!("the story is {} bytes long, and version {version} allows {most}", image.end);
        let fits = |&other: &u8| {
            other > version && Image::of(sections, other, false).end <= header::max_length(other)
        };
        let advice = match [5, 8].into_iter().find(fits) {
            Some(other) => format!("it fits `--target z{other}`"),
            None => format!("no target is large enough: z8 allows {} bytes", header::max_length(8)),
        };
        Err(with_users(message, image, &[Memory::Dynamic, Memory::Static, Memory::High]).note(advice))
    } else {
        Ok(())
    }
}

fn with_users(message: String, image: &Image, memories: &[Memory]) -> Diagnostic {
    let mut sizes: BTreeMap<(PartKind, Option<&Name>), usize> = BTreeMap::new();
    for Placed { chunk, .. } in image.placed.iter().filter(|placed| memories.contains(&placed.memory)) {
        *sizes.entry((chunk.kind, chunk.name.as_ref())).or_default() += chunk.bytes.len();
    }
    let mut users: Vec<_> = sizes.into_iter().filter(|user| user.1 > 0).collect();
    users.sort_by_key(|user| Reverse(user.1));
    users.truncate(USERS_SHOWN);
    let mut list = String::from("the largest users are:");
    for ((kind, name), size) in &users {
        list += &format!("\n{size:>7} bytes: {kind}");
        list.extend(name.map(|name| format!(" `{}`", name.text)));
    }
    let error = Diagnostic::error(message).note(list);
    match users.first() {
        Some(((_, Some(name)), size)) => error.at(name.span, format!("this takes {size} bytes")),
        _ => error,
    }
}
