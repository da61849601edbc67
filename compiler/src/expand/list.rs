//! Lists that never change, and are cheap both to build piecemeal and to read as slices.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::value::{Data, Value};

/// `rest`, `cons` and `join` take constant time. A list that the last two made is copied into one
/// piece when it is first read as a slice.
#[derive(Clone)]
pub(super) struct List {
    node: Rc<Node>,
    /// Zero unless the node is flat.
    start: u32,
    len: u32,
}

struct Node {
    flat: OnceCell<Vec<Value>>,
    /// Let go once the node is flat.
    halves: RefCell<Option<(List, List)>>,
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        let len = items.len() as u32;
        Self { node: Rc::new(Node { flat: items.into(), halves: RefCell::new(None) }), start: 0, len }
    }
}

impl List {
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn as_slice(&self) -> &[Value] {
        &self.node.flat.get_or_init(|| self.flatten())[self.start as usize..]
    }

    /// How many elements `as_slice` would copy.
    #[inline]
    pub fn cost_to_read(&self) -> usize {
        if self.node.flat.get().is_some() { 0 } else { self.len() }
    }

    /// The elements, if they are so few that a copy is cheaper than a join.
    pub fn few(&self) -> Option<&[Value]> {
        (self.len <= 8).then(|| self.as_slice())
    }

    pub fn join(&self, other: &List) -> List {
        match (self.len, other.len) {
            (0, _) => other.clone(),
            (_, 0) => self.clone(),
            (front, back) => {
                let halves = RefCell::new(Some((self.clone(), other.clone())));
                List { node: Rc::new(Node { flat: OnceCell::new(), halves }), start: 0, len: front + back }
            }
        }
    }

    /// The first element and the rest, if they can be had without a copy.
    pub fn uncons(&self) -> Option<(Value, List)> {
        let halves = self.node.halves.borrow();
        let (front, back) = halves.as_ref().filter(|(front, _)| front.len == 1)?;
        Some((front.as_slice()[0].clone(), back.clone()))
    }

    /// The last element, if it can be had without a copy.
    pub fn appended(&self) -> Option<Value> {
        let halves = self.node.halves.borrow();
        halves.as_ref().filter(|(_, back)| back.len == 1).map(|(_, back)| back.as_slice()[0].clone())
    }

    pub fn skip(&self, count: usize) -> List {
        let count = count.min(self.as_slice().len()) as u32;
        List { node: self.node.clone(), start: self.start + count, len: self.len - count }
    }

    fn flatten(&self) -> Vec<Value> {
        let mut items = Vec::with_capacity(self.len());
        let mut pending: Vec<List> = self.node.halves.take().into_iter().flat_map(|(a, b)| [b, a]).collect();
        while let Some(list) = pending.pop() {
            match &*list.node.halves.borrow() {
                Some((front, back)) => pending.extend([back.clone(), front.clone()]),
                None => items.extend_from_slice(list.as_slice()),
            }
        }
        items
    }
}

impl Node {
    /// Empties it, and adds to `orphans` the nodes that nothing else holds.
    fn release(&mut self, orphans: &mut Vec<Node>) {
        if let Some((front, back)) = self.halves.take() {
            orphans.extend(Rc::into_inner(front.node));
            orphans.extend(Rc::into_inner(back.node));
        }
        for item in self.flat.take().unwrap_or_default() {
            if let Data::List(list) | Data::Brackets(list) | Data::Text(list) = item.data {
                orphans.extend(Rc::into_inner(list.node));
            }
        }
    }
}

/// A loop, because a list that was built piecemeal is as deep as it is long.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        self.release(&mut orphans);
        while let Some(mut node) = orphans.pop() {
            node.release(&mut orphans);
        }
    }
}
