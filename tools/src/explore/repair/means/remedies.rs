//! Gives one spot the value that a deed wants, by other deeds that have been seen to change it.

use std::rc::Rc;

use super::{MOST_DETOURS, Means, Obstacle, Tried};
use crate::explore::repair::{Deed, Lack, Position};
use crate::explore::spots::Spot;
use crate::model::{Object, ObjectKind};

/// How many known deeds are tried for one lack.
const MOST_REMEDIES: usize = 6;

/// How many times a deed is repeated, to bring a count round to the value that is wanted.
const MOST_REPEATS: usize = 12;

impl Means<'_, '_> {
    /// Gives a spot the value that is wanted, by a known deed or else by a short search.
    pub fn make_good(&mut self, at: &Rc<Position>, lack: Lack) -> Tried {
        let pursuit = (lack.spot, lack.wanted);
        if pursuit == (Spot::Scripts, 0) {
            return Ok(None);
        }
        if self.pursuits.len() >= self.effort.depth
            || self.pursuits.contains(&pursuit)
            || self.given_up.contains(&pursuit)
        {
            return Ok(None);
        }
        // What stands in the way of a remedy is not what the author needs to hear.
        let (obstacle, shut) = (self.obstacle.clone(), self.shut.clone());
        self.pursuits.push(pursuit);
        let result = self.try_remedies(at, lack);
        self.pursuits.pop();
        self.given_up.extend(matches!(result, Ok(None)).then_some(pursuit));
        (self.obstacle, self.shut) = (obstacle, shut);
        result
    }

    fn try_remedies(&mut self, at: &Rc<Position>, lack: Lack) -> Tried {
        let (graph, deeds) = (self.graph, self.deeds);
        let fitness = |deed: &Deed| match (deed.value_given(lack.spot), lack.wants_carried) {
            (Some(holder), Some(true)) if holder == lack.carrier => Some(0),
            (Some(holder), Some(false)) if holder == deed.room => Some(0),
            (Some(value), _) if value == lack.wanted => Some(1),
            _ => (!matches!(lack.spot, Spot::Place(_) | Spot::Flag(..) | Spot::Scripts)).then_some(2),
        };
        let mut remedies: Vec<&Deed> = Vec::new();
        for deed in deeds.changing(lack.spot).iter().filter(|it| fitness(it).is_some()) {
            let is_same =
                |other: &&Deed| other.turn.worded == deed.turn.worded && fitness(other) == fitness(deed);
            if deed.destination.is_some()
                || !deed.turn.worded.chosen.has_things()
                || !remedies.iter().any(is_same)
            {
                remedies.push(deed);
            }
        }
        remedies.sort_by_key(|deed| (fitness(deed), deed.effect.len()));
        remedies.truncate(MOST_REMEDIES);
        let mut on_the_spot = |means: &mut Self, at: &Rc<Position>| {
            if lack.is_met(graph, &at.image) {
                return Ok(Some(at.clone()));
            }
            for deed in remedies.iter().filter(|it| it.destination.is_none() && !it.is_wait) {
                if let Some(next) = means.repeat_until_met(at, deed, lack)? {
                    return Ok(Some(next));
                }
            }
            Ok(None)
        };
        if let Some(next) = on_the_spot(self, at)? {
            return Ok(Some(next));
        }
        let there = match lack.spot.subject() {
            Some(thing) => self.go_to_thing(at, thing)?,
            None => Some(at.clone()),
        };
        if let Some(there) = there.as_ref().filter(|there| there.room != at.room)
            && let Some(next) = on_the_spot(self, there)?
        {
            return Ok(Some(next));
        }
        if let Some(there) = &there
            && let Some(next) = self.lead(there, lack)?
        {
            return Ok(Some(next));
        }
        if let Some(next) = self.by_another(at, lack)? {
            return Ok(Some(next));
        }
        for deed in &remedies {
            if let Some(next) = self.accomplish(at, &deed.for_sake_of(lack.spot))?
                && let Some(next) = self.repeat_until_met(&next, deed, lack)?
            {
                return Ok(Some(next));
            }
        }
        // A thing that is here and cannot be taken may be one too many.
        let is_too_much = lack.wants_carried == Some(true) && lack.found != 0;
        let may_be_found = lack.found != 0 || !matches!(lack.spot, Spot::Place(_));
        match there.filter(|_| self.effort.is_dogged || may_be_found && self.pursuits.len() == 1) {
            Some(there) => self.search(&there, &at.image, is_too_much, &mut on_the_spot),
            None => Ok(None),
        }
    }

    /// If the lack is of a character that can be played, or of something that one has, they see to it.
    fn by_another(&mut self, at: &Rc<Position>, lack: Lack) -> Tried {
        let (graph, game) = (self.graph, self.graph.game);
        let (Spot::Place(thing), spot) = (lack.spot, game.player_spot()) else {
            return Ok(None);
        };
        let mut cast = self.deeds.changing(spot).iter().filter_map(|deed| deed.value_given(spot));
        let is_concerned =
            |&who: &Object| who != lack.carrier && (who == thing || at.image.is_within(game, thing, who));
        let Some(other) = cast.find(is_concerned) else { return Ok(None) };
        let room = if other == thing { lack.wanted } else { at.image.room_of(game, lack.carrier) };
        let Some(at) = self.become_player(at, other)? else { return Ok(None) };
        let Some(at) = self.travel(&at, room)? else { return Ok(None) };
        let is_met =
            &mut |_: &mut Self, at: &Rc<Position>| Ok(lack.is_met(graph, &at.image).then(|| at.clone()));
        match self.search(&at, &at.image, true, is_met)? {
            Some(at) => self.become_player(&at, lack.carrier),
            None => Ok(None),
        }
    }

    /// Someone who is here, and is wanted in another room, may follow the player there, or be asked to.
    fn lead(&mut self, start: &Rc<Position>, lack: Lack) -> Tried {
        let (graph, game) = (self.graph, self.graph.game);
        let Spot::Place(someone) = lack.spot else { return Ok(None) };
        let kinds = [someone, lack.wanted].map(|it| game.world.kind(it));
        if !self.effort.is_dogged
            || kinds != [Some(ObjectKind::Person), Some(ObjectKind::Room)]
            || someone == start.image.player(game)
        {
            return Ok(None);
        }
        self.search(start, &start.image, false, &mut |means, at| {
            let is_of_them = |spot: &Spot| matches!(*spot, Spot::Flag(it, ..) if it == someone);
            if !Rc::ptr_eq(at, start)
                && !game.spots.differences(&start.image, &at.image).iter().any(is_of_them)
            {
                return Ok(None);
            }
            Ok(means.travel(at, lack.wanted)?.filter(|there| lack.is_met(graph, &there.image)))
        })
    }

    pub(super) fn become_player(&mut self, at: &Rc<Position>, who: Object) -> Tried {
        let game = self.graph.game;
        let spot = game.player_spot();
        let lack =
            Lack { spot, wanted: who, found: at.image.player(game), wants_carried: None, carrier: who };
        if lack.found == who {
            return Ok(Some(at.clone()));
        }
        Ok(self.make_good(at, lack)?.or_else(|| self.fail(Obstacle::Lacks(vec![lack]))))
    }

    fn repeat_until_met(&mut self, start: &Rc<Position>, deed: &Deed, lack: Lack) -> Tried {
        let game = self.graph.game;
        let mut at = start.clone();
        for _ in 0..MOST_REPEATS {
            // A clock cannot be set to the minute, so any change to it is worth a try.
            let is_reset = lack.spot != Spot::Scripts
                && self.deeds.drift.has(lack.spot)
                && deed.stirs.contains(&lack.spot)
                && !Rc::ptr_eq(&at, start);
            if is_reset || lack.is_met(self.graph, &at.image) {
                return Ok(Some(at));
            }
            let old = at.image.value(game, lack.spot);
            let has_changed = |next: &Position| next.image.value(game, lack.spot) != old;
            match self.with_luck(&at, &deed.turn, &deed.effect, has_changed)? {
                Some(next) => at = next,
                None => break,
            }
        }
        Ok(None)
    }

    /// Someone who wanders may have to be followed.
    pub(super) fn go_to_thing(&mut self, at: &Rc<Position>, thing: Object) -> Tried {
        let (obstacle, shut) = (self.obstacle.clone(), self.shut.clone());
        let mut reached = Some(at.clone());
        for _ in 0..MOST_DETOURS {
            let Some(at) = &reached else { break };
            match at.image.room_of(self.graph.game, thing) {
                room if room == at.room || room == 0 => break,
                room => reached = self.travel(&at.clone(), room)?,
            }
        }
        (self.obstacle, self.shut) = (obstacle, shut);
        Ok(reached)
    }
}
