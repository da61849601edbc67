//! What may be true of the world: in one state, or in any that a generous proof allows.

use super::generous::{Cell, Domains};
use super::world::{Object, World};

pub struct View<'a> {
    pub world: &'a World<'a>,
    pub memory: &'a [u8],
    /// The values that cells can have in place of those in `memory`.
    pub domains: Option<&'a Domains>,
}

impl View<'_> {
    pub fn player(&self) -> Object {
        self.world.player.get(self.memory)
    }

    pub fn here(&self) -> Object {
        self.world.here.get(self.memory)
    }

    pub fn may_be(&self, object: Object, flag: &str) -> bool {
        self.world.is(self.memory, object, flag) || self.varies(object, flag)
    }

    pub fn may_not_be(&self, object: Object, flag: &str) -> bool {
        !self.world.is(self.memory, object, flag) || self.varies(object, flag)
    }

    pub fn field(&self, name: &str, object: Object) -> u16 {
        self.world.map.field("world", name).and_then(|field| field.get(self.memory, object)).unwrap_or(0)
    }

    pub fn may_be_in(&self, object: Object, holder: Object) -> bool {
        self.places(object).any(|place| place == holder)
    }

    pub fn may_be_out_of(&self, object: Object, holder: Object) -> bool {
        self.places(object).any(|place| place != holder)
    }

    /// What `holder` may hold at any depth, as far as `enters` allows.
    pub fn contents(&self, holder: Object, enters: impl Fn(Object) -> bool) -> Vec<Object> {
        let (mut found, mut next) = (vec![holder], 0);
        while let Some(&outer) = found.get(next) {
            if next == 0 || enters(outer) {
                let inner: Vec<_> = match self.domains {
                    None => self.world.children(self.memory, outer).collect(),
                    Some(_) => self.world.objects().filter(|&it| self.may_be_in(it, outer)).collect(),
                };
                inner.into_iter().for_each(|it| found.extend((!found.contains(&it)).then_some(it)));
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// What the player may be able to refer to. One state is taken to have light, since the story
    /// itself refuses what is in the dark.
    pub fn scope(&self) -> Vec<Object> {
        let (player, is_room) = (self.player(), |it| self.world.is_a(it, "room"));
        let mut seats: Vec<_> = self.world.ancestors(self.memory, player).collect();
        seats.truncate(1 + seats.iter().take_while(|&&it| !is_room(it) && self.may_see_into(it)).count());
        let horizon = seats.last().copied().unwrap_or(player);
        let mut scope = self.contents(horizon, |it| self.may_see_into(it));
        let may_shine =
            |&it: &Object| self.may_be(it, "lit?") || self.may_be(it, "lamp?") && self.may_be(it, "on?");
        if self.domains.is_some()
            && !self.may_not_be(horizon, "dark?")
            && !scope.iter().chain([&horizon]).any(may_shine)
        {
            scope = [self.contents(player, |it| self.may_see_into(it)), seats, vec![player]].concat();
        }
        scope.push(horizon);
        scope.retain(|&it| !is_room(it));
        scope.sort_unstable();
        scope.dedup();
        scope
    }

    fn may_see_into(&self, holder: Object) -> bool {
        self.may_be(holder, "open?")
            || self.may_be(holder, "transparent?")
            || self.may_not_be(holder, "container?") && self.may_not_be(holder, "openable?")
    }

    pub fn places(&self, object: Object) -> impl Iterator<Item = Object> {
        let several = self.domains.and_then(|domains| domains.get(&Cell::Parent(object)));
        let only = several.is_none().then(|| self.world.parent(self.memory, object));
        several.into_iter().flatten().copied().chain(only)
    }

    fn varies(&self, object: Object, flag: &str) -> bool {
        let cell = || Some(Cell::Attribute(object, self.world.attribute(flag)?));
        self.domains.is_some_and(|domains| cell().is_some_and(|cell| domains.contains_key(&cell)))
    }
}
