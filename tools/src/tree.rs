//! The object forest, as text.

use std::io::Write;

use anyhow::{Result, bail};
use zlisp_vm::Machine;
use zlisp_zcode::object::{Layout, Link};

use crate::play::Symbols;

/// Deeper objects are not indented further, so that the listing grows only with the story.
const MAX_INDENT: usize = 100;

/// Writes one line for each object, indented beneath its parent.
pub fn write_forest(machine: &Machine, symbols: &Symbols, details: bool, out: &mut dyn Write) -> Result<()> {
    let count = machine.object_count();
    let mut seen = vec![false; usize::from(count) + 1];
    // Some shipped games have objects that their parent does not list. They come last.
    let (roots, others): (Vec<u16>, Vec<u16>) =
        (1..=count).partition(|&object| machine.link(object, Link::Parent) == 0);
    for root in roots.into_iter().chain(others) {
        if seen[usize::from(root)] {
            continue;
        }
        let mut pending = vec![(root, 0)];
        while let Some((object, depth)) = pending.pop() {
            match seen.get_mut(usize::from(object)) {
                Some(seen @ false) => *seen = true,
                Some(true) => bail!("the object table has a cycle at object {object}"),
                None => bail!("the object table refers to object {object}, but has only {count}"),
            }
            let indent = "  ".repeat(MAX_INDENT.min(depth));
            writeln!(out, "{indent}{}", title(machine, symbols, object))?;
            if details {
                for line in describe(machine, symbols, object) {
                    writeln!(out, "{indent}  . {line}")?;
                }
            }
            let sibling = if depth == 0 { 0 } else { machine.link(object, Link::Sibling) };
            let next = [(sibling, depth), (machine.link(object, Link::Child), depth + 1)];
            pending.extend(next.into_iter().filter(|&(object, _)| object != 0));
        }
    }
    Ok(out.flush()?)
}

fn title(machine: &Machine, symbols: &Symbols, object: u16) -> String {
    let symbol = symbols.objects.get(&object).cloned();
    let name = symbols.printed_name(machine, object).map(|name| format!("{name:?}"));
    let parts: Vec<String> = [Some(format!("#{object}")), symbol, name].into_iter().flatten().collect();
    parts.join(" ")
}

pub fn describe(machine: &Machine, symbols: &Symbols, object: u16) -> Vec<String> {
    let attributes: Vec<String> = (0..Layout::of(machine.story().version()).attributes)
        .filter(|&attribute| machine.attribute(object, attribute))
        .map(|attribute| symbols.attributes.get(&attribute).cloned().unwrap_or(attribute.to_string()))
        .collect();
    let attributes = (!attributes.is_empty()).then(|| format!("attributes: {}", attributes.join(" ")));
    let properties = machine.properties(object).map(|property| {
        let name = symbols.properties.get(&property.number.into()).cloned();
        let data = machine.memory().iter().skip(property.address).take(property.length);
        let digits: Vec<String> = data.map(|byte| format!("{byte:02x}")).collect();
        let words: Vec<String> = digits.chunks(2).map(<[String]>::concat).collect();
        format!("{}: {}", name.unwrap_or(format!("property {}", property.number)), words.join(" "))
    });
    attributes.into_iter().chain(properties).collect()
}
