//! The commands to which the actions of `adventure` give an effect.

use crate::explore::front_end::Wish;
use crate::explore::view::View;
use crate::explore::world::Object;

/// What `actor` can do with `things`. It may include commands that will be refused.
pub fn wishes(view: &View, things: &[Object], actor: Object, exits: &[&'static str]) -> Vec<Wish<'static>> {
    let (is, is_not) = (|x, flag| view.may_be(x, flag), |x, flag| view.may_not_be(x, flag));
    let (player, possessions) = (view.player(), view.contents(actor, |_| true));
    let mut wishes: Vec<_> = exits.iter().map(|word| Wish { word, ..Wish::new("go", [0; 2]) }).collect();
    for &x in things.iter().filter(|&&x| is(x, "pushable?")) {
        wishes.extend(exits.iter().map(|word| Wish { word, ..Wish::new("push-along", [x, 0]) }));
    }
    let mut wish =
        |action, objects, is_possible: bool| wishes.extend(is_possible.then(|| Wish::new(action, objects)));
    wish("exit", [0; 2], view.may_be_out_of(actor, view.here()));
    for &x in things.iter().filter(|&&x| x != actor && x != player) {
        let (alone, key) = ([x, 0], view.field("key", x));
        wish("take", alone, is_not(x, "fixed?") && is_not(x, "person?") && view.may_be_out_of(x, actor));
        if possessions.contains(&x) {
            wish("drop", alone, true);
            wish("give", [x, player], actor != player);
            for &holder in things.iter().filter(|&&holder| holder != x && view.may_be_out_of(x, holder)) {
                wish("put-in", [x, holder], is(holder, "container?"));
                wish("put-on", [x, holder], is(holder, "supporter?"));
            }
        }
        wish("open", alone, is(x, "openable?") && is_not(x, "open?"));
        wish("close", alone, is(x, "openable?") && is(x, "open?"));
        wish("unlock", [x, key], things.contains(&key) && is(x, "locked?"));
        wish("lock", [x, key], things.contains(&key) && is_not(x, "locked?"));
        wish("wear", alone, is(x, "wearable?") && (is_not(x, "worn?") || view.may_be_out_of(x, actor)));
        wish("take-off", alone, is(x, "worn?"));
        wish("switch-on", alone, is(x, "switchable?") && is_not(x, "on?"));
        wish("switch-off", alone, is(x, "switchable?") && is(x, "on?"));
        wish("eat", alone, is(x, "edible?"));
        wish("enter", alone, is(x, "enterable?") && view.may_be_out_of(actor, x));
    }
    for hidden in view.world.objects().filter(|&object| is(object, "hidden?")) {
        for (how, action) in [("hidden-under", "look-under"), ("hidden-behind", "look-behind")] {
            let cover = view.field(how, hidden);
            // The others need no light, and a game may have taken the grammar of any of them away.
            for action in [action, "push", "pull", "search"] {
                wish(action, [cover, 0], things.contains(&cover));
            }
        }
    }
    wishes
}
