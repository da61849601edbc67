//! Two small structures that several passes share.

use crate::graph::Var;

/// Union-find over numbers from zero.
pub(super) struct Classes(Vec<u32>);

impl Classes {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds a number in a class of its own.
    pub fn add(&mut self) -> usize {
        self.0.push(self.0.len() as u32);
        self.0.len() - 1
    }

    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// The class of `kept` keeps its name.
    pub fn join(&mut self, kept: usize, other: usize) {
        let (kept, other) = (self.find(kept), self.find(other));
        self.0[other] = kept as u32;
    }
}

/// A set of variables that is quick to clear and to list.
pub(super) struct VarSet {
    members: Vec<Var>,
    positions: Vec<u32>,
}

impl VarSet {
    pub fn new(var_count: usize) -> Self {
        Self { members: Vec::new(), positions: vec![0; var_count] }
    }

    pub fn members(&self) -> &[Var] {
        &self.members
    }

    pub fn contains(&self, var: Var) -> bool {
        self.members.get(self.positions[var.index()] as usize) == Some(&var)
    }

    pub fn insert(&mut self, var: Var) {
        if !self.contains(var) {
            self.positions[var.index()] = self.members.len() as u32;
            self.members.push(var);
        }
    }

    pub fn remove(&mut self, var: Var) {
        if self.contains(var) {
            let position = self.positions[var.index()];
            self.members.swap_remove(position as usize);
            if let Some(moved) = self.members.get(position as usize) {
                self.positions[moved.index()] = position;
            }
        }
    }

    pub fn clear(&mut self) {
        self.members.clear();
    }
}
