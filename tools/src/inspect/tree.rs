//! The object forest, as text.

use std::io::Write;

use anyhow::{Result, bail};
use zlisp_vm::{Machine, Options};
use zlisp_zcode::object::{Layout, Link};

use crate::play::{Playable, Symbols};

/// Draws the trees of a forest, and each object only once, whatever the object table says.
pub struct Printer<'a> {
    machine: &'a Machine,
    margin: Margin,
    /// By object, from 0.
    is_drawn: Vec<bool>,
}

/// How an object is set beneath its parent.
#[derive(Clone, Copy)]
pub enum Margin {
    Spaces,
    Branches,
}

/// The lines of one tree.
pub struct Drawing {
    /// Each object, after the start of its line.
    pub rows: Vec<(String, u16)>,
    /// The object that cut it short, by coming a second time or by being past the last.
    pub damage: Option<u16>,
}

/// Deeper objects are not indented further, so that the drawing grows only with the story.
const MOST_DEPTH: usize = 100;

impl Printer<'_> {
    pub fn new(machine: &Machine, object_count: u16, margin: Margin) -> Printer<'_> {
        Printer { machine, margin, is_drawn: vec![false; usize::from(object_count) + 1] }
    }

    pub fn draw(&mut self, root: u16) -> Drawing {
        let mut rows = Vec::new();
        let mut pending = vec![(root, 0)];
        // For each level down to the current object's, whether more is to come at that level.
        let mut goes_on: Vec<bool> = Vec::new();
        while let Some((object, depth)) = pending.pop() {
            match self.is_drawn.get_mut(usize::from(object)) {
                Some(is_drawn @ false) => *is_drawn = true,
                _ => return Drawing { rows, damage: Some(object) },
            }
            if depth > 0 {
                let sibling = self.machine.link(object, Link::Sibling);
                goes_on.truncate(depth - 1);
                goes_on.push(sibling != 0);
                pending.extend((sibling != 0).then_some((sibling, depth)));
            }
            rows.push((self.margin.beside(&goes_on), object));
            let child = self.machine.link(object, Link::Child);
            pending.extend((child != 0).then_some((child, depth + 1)));
        }
        Drawing { rows, damage: None }
    }
}

impl Margin {
    fn beside(self, goes_on: &[bool]) -> String {
        match (self, goes_on) {
            (Margin::Branches, [above @ .., has_sibling]) => {
                let stems = above.iter().take(MOST_DEPTH).map(|&more| if more { "│  " } else { "   " });
                stems.chain([if *has_sibling { "├─ " } else { "└─ " }]).collect()
            }
            _ => "  ".repeat(goes_on.len().min(MOST_DEPTH)),
        }
    }
}

/// Writes one line for each object as the story begins, indented beneath its parent.
pub fn write_forest(
    Playable { story, symbols }: &Playable,
    details: bool,
    out: &mut impl Write,
) -> Result<()> {
    let machine = &Machine::new(story, Options::default());
    let count = machine.object_count();
    let mut printer = Printer::new(machine, count, Margin::Spaces);
    // Some shipped games have objects that their parent does not list. They come last.
    let (roots, others): (Vec<u16>, Vec<u16>) =
        (1..=count).partition(|&object| machine.link(object, Link::Parent) == 0);
    for root in roots.into_iter().chain(others) {
        if printer.is_drawn[usize::from(root)] {
            continue;
        }
        let Drawing { rows, damage } = printer.draw(root);
        for (margin, object) in rows {
            writeln!(out, "{margin}{}", title(machine, symbols, object))?;
            if details {
                for line in describe(machine, symbols, object) {
                    writeln!(out, "{margin}  . {line}")?;
                }
            }
        }
        match damage {
            Some(object) if object <= count => bail!("the object table has a cycle at object {object}"),
            Some(object) => bail!("the object table refers to object {object}, but has only {count}"),
            None => {}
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
