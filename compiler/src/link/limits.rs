//! The format's totals, and what to say when a story passes one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use zlisp_zcode::header;
use zlisp_zcode::object::Layout;

use super::image::{ADDRESSABLE, Image, Placed, Sections};
use crate::debug_map::{Memory, Name, PartKind};
use crate::diagnostic::Diagnostic;
use crate::graph::Program;
use crate::plan::Plan;

const USERS_SHOWN: usize = 6;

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

pub(super) fn check_sizes(plan: &Plan, image: &Image, sections: &Sections) -> Result<(), Diagnostic> {
    let addressable = image.end_of(Memory::Static).max(image.end_of(Memory::Dynamic));
    if addressable > ADDRESSABLE {
        Err(too_much_data(plan, image, addressable))
    } else if image.end > header::max_length(image.version) {
        Err(too_long(plan, image, sections))
    } else {
        Ok(())
    }
}

fn too_much_data(plan: &Plan, image: &Image, total: usize) -> Diagnostic {
    let excess = total - ADDRESSABLE;
    let message = format!(
        "the story's objects, tables and dictionary need {total} bytes, and {ADDRESSABLE} is the most"
    );
    let users = users(plan, image.placed.iter().filter(|placed| placed.memory != Memory::High));
    let error = with_users(message, plan, &users, total).note(format!(
        "{} of them are dynamic memory, which play can change. Descriptions, replies and rules do not count,\n\
         and every target has this limit",
        image.end_of(Memory::Dynamic)
    ));

    let mut advice = format!("to save {excess} bytes:");
    let own: usize = users.iter().filter(|user| matches!(user.0, User::Own(..))).map(|user| user.1).sum();
    if own >= excess {
        advice += "\n  - shorten your largest tables, or use `defbytes` where every value is below 256";
    }
    let (objects, shared) = (plan.program.objects.len(), total - own);
    if objects > 0 && shared > excess.max(own) {
        let each = shared.div_ceil(objects);
        advice += &format!(
            "\n  - do without about {} rooms and things: with its name and its words, each takes about {each} bytes\
             \n  - make a thing that is only there to be examined an entry of its room's `:scenery`\
             \n  - shorten names, and drop the `:words` that no player will type",
            excess.div_ceil(each)
        );
    } else if own < excess {
        advice += "\n  - use fewer or shorter tables, and fewer words";
    }
    error.note(advice)
}

fn too_long(plan: &Plan, image: &Image, sections: &Sections) -> Diagnostic {
    let (version, most) = (image.version, header::max_length(image.version));
    let message = format!("the story is {} bytes long, and version {version} allows {most}", image.end);
    let fits =
        |&other: &u8| other > version && Image::of(sections, other, false).end <= header::max_length(other);
    let advice = match [5, 8].into_iter().find(fits) {
        Some(other) => format!("it fits `--target z{other}`"),
        None => format!("no target is large enough: z8 allows {} bytes", header::max_length(8)),
    };
    with_users(message, plan, &users(plan, image.placed.iter()), image.end).note(advice)
}

/// What some bytes are for, as an author would count them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum User<'a> {
    /// One of the author's own definitions.
    Own(PartKind, &'a Name),
    /// All else of one kind.
    Shared(PartKind),
}

/// The largest comes first.
fn users<'a>(plan: &Plan, parts: impl Iterator<Item = &'a Placed<'a>>) -> Vec<(User<'a>, usize)> {
    let is_own = |name: &&Name| plan.program.is_library_file.get(name.span.file.index()) != Some(&true);
    let mut sizes: BTreeMap<User, usize> = BTreeMap::new();
    for Placed { chunk, .. } in parts {
        let user = match (chunk.name.as_ref().filter(is_own), chunk.kind) {
            (Some(name), kind) => User::Own(kind, name),
            (None, PartKind::Field | PartKind::Flags) => User::Shared(PartKind::Properties),
            (None, kind) => User::Shared(kind),
        };
        *sizes.entry(user).or_default() += chunk.bytes.len();
    }
    let mut users: Vec<_> = sizes.into_iter().filter(|user| user.1 > 0).collect();
    users.sort_by_key(|user| Reverse(user.1));
    users
}

/// The rows add up to `total`.
fn with_users(message: String, plan: &Plan, users: &[(User, usize)], total: usize) -> Diagnostic {
    let mut list = String::from("they go on:");
    let mut row = |size: usize, what: &str| list += &format!("\n{size:>7} bytes: {what}");
    let (largest, others) =
        users.split_at(users.iter().take(USERS_SHOWN).filter(|it| it.1 >= total / 100).count());
    let mut rest = total;
    for (user, size) in largest {
        row(*size, &user.describe(plan));
        rest -= size;
    }
    for kind in [PartKind::Table, PartKind::Field, PartKind::Code] {
        let own = others.iter().filter(|user| matches!(user.0, User::Own(own, _) if own == kind));
        let (count, size) = (own.clone().count(), own.map(|user| user.1).sum());
        if size >= total / 100 {
            row(size, &format!("{count} smaller {kind}s of your own"));
            rest -= size;
        }
    }
    row(rest, "everything else");

    let error = Diagnostic::too_large(message).note(list);
    match users.first() {
        Some((User::Own(_, name), size)) => error.at(name.span, format!("this takes {size} bytes")),
        _ => error,
    }
}

impl User<'_> {
    fn describe(&self, plan: &Plan) -> String {
        match self {
            Self::Own(kind, name) => format!("{kind} `{}`", name.text),
            Self::Shared(PartKind::Objects) => {
                format!("{} objects (every room and every thing is one)", plan.program.objects.len())
            }
            Self::Shared(PartKind::Properties) => "the objects' names and fields".into(),
            Self::Shared(PartKind::Dictionary) => {
                let words = plan.reach.words.iter().filter(|&&is_used| is_used).count();
                format!("{words} words that a player can type")
            }
            Self::Shared(PartKind::Table) => {
                "the library's tables, such as which words name which things".into()
            }
            Self::Shared(PartKind::Code) => {
                "the library's code, with any of yours that it has taken in".into()
            }
            Self::Shared(kind) => kind.to_string(),
        }
    }
}
