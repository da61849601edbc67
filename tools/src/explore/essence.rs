//! The part of memory that can matter to play. Two states with the same essence count as one.

use std::ops::Range;

use zlisp_compiler::debug_map::{Flag, Name, Origin};
use zlisp_zcode::object::Link;
use zlisp_zcode::{Opcode, header, put_word, word_at};

use super::counters::{self, Counter};
use super::front_end::FrontEnd;
use super::world::{Object, World};
use crate::play::bytes_of;

pub struct Essence<'a> {
    world: &'a World<'a>,
    /// For each byte of dynamic memory, the bits that count.
    mask: Vec<u8>,
    counters: Vec<(usize, Counter)>,
    /// Doors and backdrops. They follow the player, so all that counts is whether they are in play.
    fixtures: Vec<Object>,
    /// The holders whose contents count in their order.
    ordered: Vec<Object>,
    /// The slots of the scripts.
    pub scripts: Range<usize>,
}

/// Library files whose variables carry nothing from one command to the next, or only wording.
const SCRATCH_FILES: &str = "adventure/parser/ adventure/status.zl world/text.zl world/listing.zl world/messages.zl \
                             core/support.zl core/checks.zl screen/styles.zl screen/windows.zl";

/// The like, in other files of the libraries.
const SCRATCH: &str = "actor action noun second direction number topic succeeded? quiet? obeyed? viewer horizon \
                       in-the-dark? frontier first-steps choices-seen choice-wanted detail-name detail-description \
                       line-saved? undo-refused? notify? score-announced pause script-result addressed";

/// The libraries' bookkeeping, each with the names through which an author's code can see it.
const BOOKKEEPING: [(&str, &str); 8] = [
    ("turns", "turns"),
    ("clock", "clock"),
    ("score", "score"),
    ("awarded?", "score"),
    ("visited?", "visited? way-to"),
    ("moved?", "moved?"),
    ("look-mode", "look-mode"),
    ("last-led-to", "way-to known-exit step-toward! walks walk"),
];

impl<'a> Essence<'a> {
    pub fn new(world: &'a World, front_end: &dyn FrontEnd, keeps_score: bool) -> Essence<'a> {
        let (map, sources) = (world.map, &world.index.sources);
        let is_scratch = |name: &Name| {
            let is_unseen = |&(own, through): &(&str, &str)| {
                let is_needed =
                    keeps_score && through == "score" || own == "visited?" && front_end.needs_visits();
                own == &*name.text && !world.mentions(through) && !is_needed
            };
            front_end.is_scratch(name)
                || sources.is_library(name.span.file)
                    && (SCRATCH_FILES
                        .split_whitespace()
                        .any(|file| sources.name(name.span.file).starts_with(file))
                        || SCRATCH.split_whitespace().any(|scratch| scratch == &*name.text)
                        || BOOKKEEPING.iter().any(is_unseen))
        };
        let mut mask = vec![0xff; world.story.dynamic_size()];
        let mut hide = |range: Range<usize>| mask.get_mut(range).into_iter().for_each(|bytes| bytes.fill(0));
        hide(0..header::SIZE);
        for global in map.globals.iter().filter(|global| is_scratch(&global.name)) {
            hide(global.address..global.address + 2);
        }
        map.tables.iter().filter(|table| is_scratch(&table.name)).for_each(|table| hide(bytes_of(table)));
        for object in world.objects() {
            // The object that stands for each `:scenery` word is wherever one was last examined.
            let is_stand_in =
                !world.records.contains_key(&object) && world.is(world.story.bytes(), object, "scenery?");
            let first = if is_stand_in { Link::Parent } else { Link::Sibling };
            hide(world.link_address(object, first)..world.link_address(object, Link::Child) + 2);
        }
        for flag in &map.flags {
            let is_asked_directly = ["visited?", "moved?"].contains(&&*flag.name.text)
                && !world.mentions("way-to")
                && !front_end.needs_visits();
            let kept = match is_scratch(&flag.name) {
                true => Some(Vec::new()),
                false => asked_about(world, flag)
                    .filter(|_| is_asked_directly && sources.is_library(flag.name.span.file)),
            };
            let Some(kept) = kept else { continue };
            let [off, on] = [false, true].map(|value| {
                let mut memory = world.story.bytes().to_vec();
                world
                    .objects()
                    .filter(|it| !kept.contains(it))
                    .for_each(|object| _ = flag.set(&mut memory, object, value));
                memory
            });
            mask.iter_mut().zip(off.iter().zip(&on)).for_each(|(bits, (off, on))| *bits &= !(off ^ on));
        }

        // The explorer itself reads these, though the story may not.
        let watched =
            [world.ending.0, world.won.0, world.unwinnable.0, world.score.0.filter(|_| keeps_score)];
        let mut counters = counters::find(world);
        counters.retain(|&address, _| {
            map.globals.iter().any(|it| it.address == address) && !watched.contains(&Some(address))
        });
        let scripts =
            map.tables.iter().find(|it| &*it.name.text == "slots" && sources.is_library(it.name.span.file));
        Essence {
            world,
            mask,
            counters: counters.into_iter().collect(),
            fixtures: world
                .objects()
                .filter(|&it| world.is_a(it, "door") || world.is_a(it, "backdrop"))
                .collect(),
            ordered: world.objects().filter(|&it| world.counts_order_in(it)).collect(),
            scripts: scripts.map_or(0..0, bytes_of),
        }
    }

    /// The bits of a byte that count.
    pub fn mask(&self, address: usize) -> u8 {
        self.mask.get(address).copied().unwrap_or(0)
    }

    pub fn counter(&self, address: usize) -> Option<Counter> {
        self.counters.iter().find(|it| it.0 == address).map(|it| it.1)
    }

    /// Fills `essence` with dynamic memory, less all that does not count.
    pub fn extract(&self, memory: &[u8], essence: &mut Vec<u8>) {
        let world = self.world;
        essence.clear();
        essence.extend(memory.iter().zip(&self.mask).map(|(byte, mask)| byte & mask));
        for &(address, counter) in &self.counters {
            let value = word_at(essence, address).unwrap_or(0);
            put_word(essence, address, counter.representative(value as i16) as u16);
        }
        for &fixture in &self.fixtures {
            put_word(
                essence,
                world.link_address(fixture, Link::Parent),
                world.parent(memory, fixture).min(1),
            );
        }
        for &holder in &self.ordered {
            let counted = world
                .children(memory, holder)
                .filter(|it| self.mask[world.link_address(*it, Link::Parent)] != 0);
            counted.filter(|it| !self.fixtures.contains(it)).fold(0, |previous, object| {
                put_word(essence, world.link_address(object, Link::Sibling), previous);
                object
            });
        }
        forget_ended_scripts(&mut essence[self.scripts.clone()]);
    }
}

/// The objects whose flag the author's code tests, unless some test is of a variable.
fn asked_about(world: &World, flag: &Flag) -> Option<Vec<Object>> {
    let attribute = flag.attribute(world.story.bytes())?;
    let is_librarys_own = |origin: &Origin| {
        let is_front = |file: &str| !file.starts_with("core") && !file.starts_with("collections");
        world.library_file(origin.span).is_some_and(is_front)
            && world.library_file(origin.call_site).is_some()
    };
    let tests = world.instructions().filter(|it| {
        it.opcode == Opcode::TestAttr && it.operands()[1].constant().is_none_or(|it| it == attribute)
    });
    let own = tests.filter(|test| !world.map.origins_at(test.address).next().is_some_and(is_librarys_own));
    own.map(|test| test.operands()[0].constant()).collect()
}

/// A slot begins with its script, its size in bytes, and a word that is 0 while the slot is free.
fn forget_ended_scripts(mut slots: &mut [u8]) {
    while let Some(size @ 8..) = word_at(slots, 2)
        && let Some((slot, rest)) = slots.split_at_mut_checked(size.into())
    {
        if word_at(slot, 4) == Some(0) {
            slot[4..].fill(0);
        }
        slots = rest;
    }
}
