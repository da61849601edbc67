//! Finds which definition of one build is which of the next.
//!
//! A name is enough for most. But a text, a `fn` or a table literal only has the name of the
//! definition that it stands in, and macros make many variables of one name. Those are told apart
//! by the top-level form that they stand in, by what is written, and lastly by their order.

use std::collections::BTreeMap;

use crate::source::{Sources, Span};

/// From the least telling part to the most: module, name, top-level form, and source text.
pub(super) type Identity<'a> = [&'a str; 4];

pub(super) fn identity<'a>(sources: &'a Sources, module: &'a str, name: &'a str, span: Span) -> Identity<'a> {
    let text = sources.text(span.file);
    let before = text.get(..span.start as usize + 1).unwrap_or_default();
    let form = &text[before.rfind("\n(").map_or(0, |line_end| line_end + 1)..];
    let opening = form.match_indices(char::is_whitespace).nth(1).map_or(form, |(end, _)| &form[..end]);
    [module, name, opening, sources.excerpt(span)]
}

/// For each old thing, the index of the new one.
pub(super) fn pair(old: &[Identity], new: &[Identity]) -> Vec<Option<usize>> {
    let (mut pairs, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for parts in [&[0, 1, 2, 3][..], &[0, 1, 3], &[0, 1, 2], &[0, 1]] {
        let key = |identity: &Identity<'_>| -> [String; 4] {
            std::array::from_fn(
                |part| if parts.contains(&part) { identity[part].into() } else { String::new() },
            )
        };
        let mut groups: BTreeMap<_, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
        for index in (0..old.len()).filter(|&index| pairs[index].is_none()) {
            groups.entry(key(&old[index])).or_default().0.push(index);
        }
        for index in (0..new.len()).filter(|&index| !is_taken[index]) {
            groups.entry(key(&new[index])).or_default().1.push(index);
        }
        for (olds, news) in
            groups.values().filter(|(olds, news)| parts.len() == 4 || olds.len() == news.len())
        {
            for (&from, &to) in olds.iter().zip(news) {
                (pairs[from], is_taken[to]) = (Some(to), true);
            }
        }
    }
    pairs
}
