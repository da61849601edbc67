//! The object forest, as a list of children for each object, and its walks, by recursion.

use std::iter::successors;
use std::rc::Rc;

use super::World;
use super::value::{Outcome, Value, undefined};

/// Objects are numbered from 1.
#[derive(Default)]
pub struct Forest {
    names: Vec<String>,
    children: Vec<Vec<i16>>,
    /// How often each object has been moved. Two neighbours that swap do not show which of them was.
    moves: Vec<u32>,
}

impl Forest {
    pub fn add(&mut self, name: String) -> i16 {
        self.names.push(name);
        self.children.push(Vec::new());
        self.moves.push(0);
        self.names.len() as i16
    }

    pub fn name(&self, object: i16) -> &str {
        if object == 0 { "nothing" } else { &self.names[object as usize - 1] }
    }

    pub fn move_last(&mut self, object: i16, holder: i16) -> Outcome<()> {
        self.move_first(object, holder)?;
        self.children[holder as usize - 1].rotate_left(1);
        Ok(())
    }

    fn move_first(&mut self, object: i16, holder: i16) -> Outcome<()> {
        if object == holder || self.ancestors(holder).contains(&object) {
            return undefined("an object is moved into itself");
        }
        self.remove(object);
        self.children[holder as usize - 1].insert(0, object);
        Ok(())
    }

    fn reorder(&mut self, holder: i16, order: Vec<i16>) -> Outcome<()> {
        order.into_iter().try_for_each(|object| self.move_last(object, holder))
    }

    fn remove(&mut self, object: i16) {
        self.moves[object as usize - 1] += 1;
        self.children.iter_mut().for_each(|list| list.retain(|&other| other != object));
    }

    fn children(&self, holder: i16) -> &[i16] {
        if holder == 0 { &[] } else { &self.children[holder as usize - 1] }
    }

    fn parent(&self, object: i16) -> i16 {
        self.children.iter().position(|list| list.contains(&object)).map_or(0, |index| index as i16 + 1)
    }

    fn child(&self, holder: i16) -> i16 {
        self.children(holder).first().copied().unwrap_or(0)
    }

    fn sibling(&self, object: i16) -> i16 {
        self.children(self.parent(object))
            .iter()
            .copied()
            .skip_while(|&other| other != object)
            .nth(1)
            .unwrap_or(0)
    }

    fn ancestors(&self, object: i16) -> Vec<i16> {
        let outwards = successors(Some(object), |&inner| Some(self.parent(inner)));
        outwards.skip(1).take_while(|&outer| outer != 0).collect()
    }

    /// All that a walk at `object` may rely on: what else `holder` holds, and where `holder` is.
    fn surroundings(&self, object: i16, holder: i16) -> (Vec<(i16, u32)>, Vec<i16>) {
        let others = self.children(holder).iter().filter(|&&other| other != object);
        (others.map(|&other| (other, self.moves[other as usize - 1])).collect(), self.ancestors(holder))
    }
}

impl World {
    /// None if `name` is not a function of the forest.
    pub(super) fn use_forest(self: &Rc<Self>, name: &str, args: &[Value]) -> Outcome<Option<Value>> {
        let (forest, changed) = (|| self.forest.borrow(), || self.forest.borrow_mut());
        let word = |word| Ok(Some(Value::Word(word)));
        match (name, args) {
            ("parent", [object]) => return word(forest().parent(object.object()?)),
            ("child", [object]) => return word(forest().child(object.object()?)),
            ("sibling", [object]) => return word(forest().sibling(object.object()?)),
            ("in?", [object, holder]) => {
                return word((forest().parent(object.object()?) == holder.object()?).into());
            }
            ("within?", [object, holder]) => {
                return word(forest().ancestors(object.object()?).contains(&holder.object()?).into());
            }
            ("remove!", [object]) => changed().remove(object.object()?),
            ("move!", [object, holder]) => changed().move_first(object.object()?, holder.object()?)?,
            ("move-last!", [object, holder]) => changed().move_last(object.object()?, holder.object()?)?,
            ("reverse-children!", [holder]) => {
                let reversed = forest().children(holder.object()?).iter().rev().copied().collect();
                changed().reorder(holder.object()?, reversed)?;
            }
            ("move-all!", [source, holder]) => {
                let mut source = self.begin(source);
                while let Some(object) = self.resume(&mut source)? {
                    changed().move_first(object.object()?, holder.object()?)?;
                }
            }
            ("flatten-into!", [root, holder]) => {
                let (root, count) = (root.object()?, forest().names.len() as i16);
                let inside: Vec<_> = (1..=count).filter(|&n| forest().ancestors(n).contains(&root)).collect();
                inside.into_iter().try_for_each(|object| changed().move_first(object, holder.object()?))?;
            }
            ("sort-children!", [key, holder]) => {
                let (holder, mut keyed) = (holder.object()?, Vec::new());
                let children = forest().children(holder).to_vec();
                for object in children {
                    keyed.push((self.apply(key, vec![Value::Word(object)])?.word()?, object));
                }
                keyed.sort_by_key(|pair| pair.0);
                changed().reorder(holder, keyed.into_iter().map(|pair| pair.1).collect())?;
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::Void))
    }

    pub(super) async fn walk(self: &Rc<Self>, name: &str, args: &[Value]) -> Outcome<()> {
        let forest = || self.forest.borrow();
        match (name, args) {
            ("objects" | "roots", []) => {
                let count = forest().names.len() as i16;
                for object in (1..=count).filter(|&object| name == "objects" || forest().parent(object) == 0)
                {
                    self.pause(Value::Word(object)).await;
                }
            }
            ("ancestors", [object]) => {
                let ancestors = forest().ancestors(object.object()?);
                for (index, &outer) in ancestors.iter().enumerate() {
                    if forest().ancestors(outer) != ancestors[index + 1..] {
                        return undefined("a walk's body moved another object");
                    }
                    self.pause(Value::Word(outer)).await;
                }
            }
            ("siblings", [object]) => {
                let holder = forest().parent(object.object()?);
                self.walk_inside(holder, name, Some(object)).await?;
            }
            (_, [root, enter @ ..]) => self.walk_inside(root.object()?, name, enter.first()).await?,
            _ => return undefined("a walk needs an object"),
        }
        Ok(())
    }

    /// `extra` is the `enter?` of `descendants`, or the object that `siblings` leaves out.
    async fn walk_inside(self: &Rc<Self>, holder: i16, name: &str, extra: Option<&Value>) -> Outcome<()> {
        let forest = || self.forest.borrow();
        let mut object = forest().child(holder);
        while object != 0 {
            if name == "post-order" {
                Box::pin(self.walk_inside(object, name, extra)).await?;
            }
            let (mut next, before) = (forest().sibling(object), forest().surroundings(object, holder));
            let is_skipped = match (name, extra) {
                ("siblings", Some(own)) => own.word()? == object,
                ("leaves", _) => forest().child(object) != 0,
                _ => false,
            };
            if !is_skipped {
                self.pause(Value::Word(object)).await;
            }
            if forest().surroundings(object, holder) != before {
                return undefined("a walk's body moved another object");
            }
            let has_stayed = forest().parent(object) == holder && forest().sibling(object) == next;
            let enters = |enter| self.apply(enter, vec![Value::Word(object)]).map(|answer| answer.is_true());
            if has_stayed && matches!(name, "descendants" | "leaves") && extra.map_or(Ok(true), enters)? {
                Box::pin(self.walk_inside(object, name, extra)).await?;
                next = forest().sibling(object);
            }
            object = next;
        }
        Ok(())
    }
}
