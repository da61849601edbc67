//! What holds where two paths join.

use smallvec::SmallVec;

use super::{Fact, Facts, Term};

impl Facts {
    /// Keeps what also holds on another path. True if anything was lost. To `generalise` is to look
    /// for weaker facts that hold on both; without it the list can only shrink.
    pub fn meet(&mut self, other: &Self, generalise: bool) -> bool {
        let mut is_shared = 0_u64;
        for (index, fact) in self.list.iter().enumerate() {
            is_shared |= u64::from(other.list.get(index) == Some(fact) || other.proves(fact)) << index;
        }
        if is_shared.count_ones() as usize == self.list.len() {
            return false;
        }
        let mut weaker: SmallVec<[Fact; 8]> = SmallVec::new();
        if generalise {
            for (index, fact) in self.list.iter().enumerate() {
                if is_shared >> index & 1 == 0 {
                    self.in_place_of(fact).filter(|it| other.proves(it)).for_each(|it| weaker.push(it));
                }
            }
            for fact in other.list.iter().filter(|fact| !self.lists(fact)) {
                if self.proves(fact) {
                    weaker.push(*fact);
                } else {
                    other.in_place_of(fact).filter(|it| self.proves(it)).for_each(|it| weaker.push(it));
                }
            }
        }
        let mut indices = 0..;
        self.retain(|_| indices.next().is_some_and(|index| is_shared >> index & 1 == 1));
        weaker.into_iter().for_each(|fact| self.learn(fact));
        true
    }

    /// Whether nothing at all differs, not even the order of the facts.
    pub fn is_identical(&self, other: &Self) -> bool {
        self.list == other.list
    }

    /// When a place is no longer known to equal its leader, what is known of the leader may still
    /// be true of it.
    fn in_place_of(&self, lost: &Fact) -> impl Iterator<Item = Fact> {
        let [member, leader, _] = lost.terms;
        let nonzero = (lost.is_constant() && leader != Term::NIL).then(|| Fact::nonzero(member));
        let related = if lost.is_same() && !lost.is_constant() { &self.list[..] } else { &[] };
        let about_leader =
            related.iter().filter(move |fact| fact.mentions(leader) && fact.terms[0] != member);
        let rename = move |term| if term == leader { member } else { term };
        about_leader.map(move |fact| Fact { terms: fact.terms.map(rename), ..*fact }).chain(nonzero)
    }
}
