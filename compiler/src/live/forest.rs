//! Carries over where each object is, and the order of its siblings.

use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::{header, word_at};

use super::carry::Carrier;
use crate::kind::Kind;

/// Each object's parent and children, by number. Entry 0 stands for no object.
struct Forest {
    parents: Vec<u16>,
    children: Vec<Vec<u16>>,
}

impl Carrier<'_> {
    pub fn forest(&mut self) {
        let count = self.old.debug().objects.len();
        let (first, played) = (Forest::read(&self.old.story.bytes, count), Forest::read(self.from, count));
        let source = Forest::read(&self.to, self.new.debug().objects.len());
        let parents = self.parents(&first, &played, &source);

        // Where play has changed a holder, its order comes first, and then whatever is new to it.
        let mut orders = source.children;
        for (holder, successor) in self.objects() {
            let children = &played.children[usize::from(holder)];
            if *children != first.children[usize::from(holder)] {
                let children = children.iter().filter_map(|&child| self.successor(Kind::Object, child));
                orders[usize::from(successor)].splice(..0, children);
            }
        }
        let mut is_placed = vec![false; parents.len()];
        for (holder, children) in orders.iter_mut().enumerate() {
            children.retain(|&child| {
                let child = usize::from(child);
                usize::from(parents[child]) == holder && !std::mem::replace(&mut is_placed[child], true)
            });
        }
        Forest { parents, children: orders }.write(&mut self.to);
    }

    fn parents(&mut self, first: &Forest, played: &Forest, source: &Forest) -> Vec<u16> {
        let mut moved = self.objects();
        moved
            .retain(|&(object, _)| played.parents[usize::from(object)] != first.parents[usize::from(object)]);
        let mut parents = source.parents.clone();
        moved.iter().for_each(|&(_, successor)| parents[usize::from(successor)] = 0);
        for (object, successor) in moved {
            let holder = played.parents[usize::from(object)];
            let can_be_in = |parent: u16| {
                let outer = |&inner: &u16| Some(parents[usize::from(inner)]).filter(|_| inner != 0);
                std::iter::successors(Some(parent), outer).all(|outer| outer != successor)
            };
            let reason = match self.translate(holder, (Kind::Object, Kind::Object)) {
                Ok(parent) if can_be_in(parent) => {
                    parents[usize::from(successor)] = parent;
                    continue;
                }
                Ok(_) => format!("the source now puts {} inside it", self.old.object_name(holder)),
                Err(reason) => reason,
            };
            let home = source.parents[usize::from(successor)];
            parents[usize::from(successor)] = if can_be_in(home) { home } else { 0 };
            self.notes
                .push(format!("`{}` could not stay where it was: {reason}", self.old.object_name(object)));
        }
        parents
    }
}

impl Forest {
    fn read(memory: &[u8], count: usize) -> Self {
        // `zop` can write anything into the object table.
        let link = |object, link| {
            Some(read_link(memory, object, link)).filter(|&it| (1..=count).contains(&usize::from(it)))
        };
        let mut forest = Self { parents: vec![0], children: vec![Vec::new()] };
        for object in 1..=count as u16 {
            forest.parents.push(link(object, Link::Parent).unwrap_or(0));
            let children =
                std::iter::successors(link(object, Link::Child), |&child| link(child, Link::Sibling));
            forest.children.push(children.take(count).collect());
        }
        forest
    }

    fn write(&self, memory: &mut [u8]) {
        for object in 1..self.parents.len() {
            let child = self.children[object].first().copied().unwrap_or(0);
            for (link, value) in
                [(Link::Parent, self.parents[object]), (Link::Child, child), (Link::Sibling, 0)]
            {
                write_link(memory, object as u16, link, value);
            }
        }
        for pair in self.children.iter().flat_map(|children| children.windows(2)) {
            write_link(memory, pair[0], Link::Sibling, pair[1]);
        }
    }
}

/// The address and the size of a link.
fn place(memory: &[u8], object: u16, link: Link) -> (usize, usize) {
    let layout = Layout::of(memory[header::VERSION]);
    let entry = usize::from(header::field(memory, header::OBJECTS)) + layout.entry_offset(object);
    (entry + layout.link_offset(link), layout.link_size)
}

pub(super) fn read_link(memory: &[u8], object: u16, link: Link) -> u16 {
    match place(memory, object, link) {
        (address, 1) => memory[address].into(),
        (address, _) => word_at(memory, address).unwrap_or(0),
    }
}

fn write_link(memory: &mut [u8], object: u16, link: Link, value: u16) {
    let (address, size) = place(memory, object, link);
    memory[address..address + size].copy_from_slice(&value.to_be_bytes()[2 - size..]);
}
