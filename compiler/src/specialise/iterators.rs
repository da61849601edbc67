//! `for`, `yield` and cursors: one state machine serves them all.
//!
//! An iterator's body is written out once. Each `yield` notes in a state variable where to resume,
//! and all of them meet at one block, where the loop's body is built, once. With a single `yield`
//! there is nothing to choose, and the optimiser drops the variable. Only elements that cannot be
//! words, such as texts that capture, get a copy of the body each.

use std::rc::Rc;

use super::builder::{Builder, Loop, Sink};
use super::calls::MOST_CAPTURED_WORDS;
use super::throws::{Catches, Handler};
use super::value::{Static, Value, What, literal};
use crate::graph::{BlockId, Const, Exit, Op, Operand, Var};
use crate::kind::Kind;
use crate::tree::{Expr, LocalId, Role};

pub(super) struct Coroutine {
    state: Var,
    /// Where to go on in each state.
    resumes: Vec<BlockId>,
    yields: usize,
}

/// A coroutine that can be advanced from several places, each of which it must go back to.
pub(super) struct Cursor {
    /// The variables in it change at each `advance!`.
    element: Value,
    /// Which `advance!` is running.
    site: Var,
    resume: BlockId,
    /// The blocks at which it has yielded, ended and thrown.
    stops: [BlockId; 3],
    /// For each `advance!`, where to go from each of those.
    sites: Vec<[BlockId; 3]>,
    /// The instructions in its body that watch for a throw.
    watches: Vec<(BlockId, usize)>,
}

impl<'t> Builder<'_, 't> {
    pub fn for_loop(&mut self, bindings: &'t [(LocalId, Expr)], body: &'t Expr) -> Value {
        let sources: Vec<_> = bindings.iter().map(|binding| self.iterator(&binding.1)).collect();
        let states: Vec<_> = bindings.iter().map(|_| self.new_state()).collect();
        let (mut next, done, mut last) = (None, self.new_block(), None);
        for (((local, expr), source), state) in bindings.iter().zip(sources).zip(states) {
            if let Some((local, yields)) = last.take() {
                let element = self.finish_join(yields);
                self.bind(local, element);
            }
            let (start, resume) = (self.new_block(), self.new_block());
            // The first iterator drives the loop. The others are resumed each time round.
            let is_first = next.is_none();
            self.jump(if is_first { start } else { resume });
            self.reached[start] |= self.reached[resume];
            self.current = start;
            let (resumes, yields) = self.at(expr, |this| this.run(source.as_ref(), state, done));
            self.dispatch(resume, state, &resumes, usize::from(is_first));
            last = Some((*local, yields));
            next.get_or_insert(resume);
        }
        let next = next.unwrap_or(done);
        self.frame.loops.push(Loop { next, done });
        if let Some((local, yields)) = last {
            self.with_each_result(yields, |this, element| {
                this.bind(local, element);
                this.tail(body, Sink::Discard(next));
            });
        }
        self.frame.loops.pop();
        self.current = done;
        Value::VOID
    }

    /// A loop over one iterator, whose body is not in the source.
    pub fn for_each(&mut self, source: &Rc<Static>, mut body: impl FnMut(&mut Self, Value)) {
        let state = self.new_state();
        let [start, resume, done] = std::array::from_fn(|_| self.new_block());
        self.enter(start);
        let (resumes, yields) = self.run(Some(source), state, done);
        self.dispatch(resume, state, &resumes, 1);
        self.with_each_result(yields, |this, element| {
            body(this, element);
            this.jump(resume);
        });
        self.current = done;
    }

    pub fn yield_value(&mut self, value: &'t Expr) -> Value {
        let (value, resume) = (self.value(value), self.new_block());
        let is_reached = self.is_reached();
        let Some(coroutine) = self.frame.coroutine.as_mut().filter(|_| is_reached) else {
            return Value::NEVER;
        };
        coroutine.resumes.push(resume);
        let (state, number, yields) = (coroutine.state, coroutine.resumes.len() - 1, coroutine.yields);
        self.assign(state, Operand::number(number as i16));
        self.deliver(value, Sink::Join(yields));
        self.reached[resume] = true;
        self.current = resume;
        Value::VOID
    }

    pub fn cursor(&mut self, source: Value) -> Value {
        let source = self.expect_iterator(source);
        let (state, element, site) = (self.new_state(), self.function.new_var(), self.function.new_var());
        self.assign(element, literal(Kind::Nil, 0));
        let [start, end, resume, yielded, ended, threw] = std::array::from_fn(|_| self.new_block());
        let made = self.current;
        self.reached[start] = self.reached[made];
        self.current = start;

        // A throw belongs to the `advance!` that was running, not to the place of this form.
        let outer = std::mem::replace(&mut self.handlers, vec![Handler::new(threw, Catches::Cursor)]);
        let (mut resumes, yields) = self.run(source.as_ref(), state, end);
        let value = self.finish_join(yields);
        let watches = std::mem::replace(&mut self.handlers, outer).remove(0).watches;
        let element = match self.unstorable(&value) {
            Some((value, _)) if self.can_copy(&value) => self.copied(&Value::Static(value)),
            _ => {
                let word = self.stored(value);
                self.assign(element, word);
                Value::Word(Operand::Var(element))
            }
        };
        self.jump(yielded);

        self.current = end;
        self.assign(state, Operand::number(resumes.len() as i16));
        self.jump(ended);
        resumes.push(ended);
        self.dispatch(resume, state, &resumes, 0);

        self.current = made;
        self.cursors.push(Cursor {
            element,
            site,
            resume,
            stops: [yielded, ended, threw],
            sites: Vec::new(),
            watches,
        });
        Value::Static(self.make_static(What::Cursor(self.cursors.len() - 1), Vec::new()))
    }

    pub fn advance(&mut self, cursor: Value, yes: BlockId, no: BlockId) {
        let Some(index) = self.expect_cursor(cursor).filter(|_| self.is_reached()) else {
            return self.jump(no);
        };
        let (threw, tags) = (self.new_block(), self.caught_tags());
        let cursor = &mut self.cursors[index];
        cursor.sites.push([yes, no, threw]);
        let (site, resume, stops, count) = (cursor.site, cursor.resume, cursor.stops, cursor.sites.len());
        for &(block, position) in &cursor.watches {
            let caught = &mut self.function.blocks[block].instructions[position].args;
            let new: Vec<_> = tags.iter().filter(|tag| !caught.contains(tag)).copied().collect();
            caught.extend(new);
        }
        let watches = cursor.watches.clone();
        if let Some(outermost @ Handler { catches: Catches::Cursor, .. }) = self.handlers.first_mut() {
            outermost.watches.extend(watches);
        }
        self.assign(site, Operand::number(count as i16 - 1));
        self.jump(resume);
        for (way, stop) in stops.into_iter().enumerate() {
            let targets: Vec<_> = self.cursors[index].sites.iter().map(|site| site[way]).collect();
            self.dispatch(stop, site, &targets, 0);
        }
        (self.reached[yes], self.reached[no], self.reached[threw]) = (true, true, self.reached[stops[2]]);
        self.current = threw;
        self.pass_throw_on();
    }

    pub fn current_element(&mut self, cursor: Value) -> Value {
        let Some(index) = self.expect_cursor(cursor) else { return Value::NEVER };
        self.copied(&self.cursors[index].element.clone())
    }

    /// Whether a copy of its words behaves as it does: it captures no local that is assigned.
    fn can_copy(&self, value: &Static) -> bool {
        let shape = self.unit.shapes.of(value);
        !shape.has_cursor && !shape.shares && shape.words <= MOST_CAPTURED_WORDS
    }

    fn copied(&mut self, value: &Value) -> Value {
        let value = match value {
            Value::Word(word) => return Value::Word(self.compute(Op::Copy, &[*word])),
            Value::Static(value) => value,
        };
        let words = value.words(&self.unit.shapes);
        let mut copies: Vec<_> =
            words.into_iter().rev().map(|word| self.compute(Op::Copy, &[word])).collect();
        Value::Static(value.map_words(&self.unit.shapes, &mut |word| copies.pop().unwrap_or(word)))
    }

    fn new_state(&mut self) -> Var {
        let state = self.function.new_var();
        self.assign(state, Operand::NIL);
        state
    }

    /// Writes out an iterator's body here, going to `end` when it ends. Gives the places to
    /// resume at, and the join of its elements.
    fn run(&mut self, source: Option<&Rc<Static>>, state: Var, end: BlockId) -> (Vec<BlockId>, usize) {
        let (start, yields) = (self.current, self.new_join());
        let coroutine = Coroutine { state, resumes: vec![start], yields };
        let finished = source.and_then(|source| {
            self.inside(source, Sink::Discard(end), |this, function| {
                this.frame.coroutine = Some(coroutine);
                this.tail(&function.body, Sink::Discard(end));
                this.frame.coroutine.take()
            })?
        });
        // After an error, what follows the loop is still worth checking.
        self.jump(end);
        (finished.map_or(vec![start], |coroutine| coroutine.resumes), yields)
    }

    /// Makes `block` go to the target that `state` numbers, which is at least `least`.
    fn dispatch(&mut self, block: BlockId, state: Var, targets: &[BlockId], least: usize) {
        let numbered = targets.iter().enumerate().skip(least);
        let mut cases: Vec<_> =
            numbered.map(|(number, &target)| (Const::Number(number as i16), target)).collect();
        let origin = self.origin();
        let block = &mut self.function.blocks[block];
        block.exit_origin = origin;
        block.exit = match cases.pop() {
            None => Exit::Unreachable,
            Some((_, only)) if cases.is_empty() => Exit::Jump(only),
            Some((_, default)) => Exit::Switch { value: Operand::Var(state), cases, default },
        };
    }

    fn iterator(&mut self, expr: &'t Expr) -> Option<Rc<Static>> {
        let value = self.value(expr);
        self.at(expr, |this| this.expect_iterator(value))
    }

    fn expect_iterator(&mut self, value: Value) -> Option<Rc<Static>> {
        let advice = match &value {
            Value::Static(found) if found.what == What::Iterator => return Some(found.clone()),
            _ if value.is_never() => return None,
            Value::Static(found) => match found.what {
                What::Closure(id) if matches!(self.unit.tree.functions[id].role, Role::Iterator) => {
                    format!("Call it to get an iterator: `({} …)`.", self.unit.tree.functions[id].name.text)
                }
                What::Cursor(_) => "Step a cursor with `(while (advance! c) … (current c) …)`.".into(),
                _ => "The function comes first and the iterator last, as in `(filter lit? (children box))`.".into(),
            },
            Value::Word(_) => { "For what an object holds, write `(children o)`; for a table, `(items t)`; for numbers, `(range 0 n)`. \
                 An iterator is a function's last argument, as in `(nth 2 xs)`." .into() }
        };
        let found = self.describe_any(&value);
        let problem = self.problem("an iterator is needed", format!("{found} is looped over"));
        self.fail(problem.note(advice));
        None
    }

    fn expect_cursor(&mut self, value: Value) -> Option<usize> {
        match &value {
            Value::Static(found) if let What::Cursor(index) = found.what => return Some(index),
            _ if value.is_never() => return None,
            _ => {}
        }
        let found = self.describe_any(&value);
        let problem = self.problem("a cursor is needed", format!("{found} is given"));
        self.fail(problem.note("Make one first: `(let [c (cursor xs)] …)`."));
        None
    }

    fn describe_any(&self, value: &Value) -> &'static str {
        match value {
            Value::Static(value) => self.describe(value),
            Value::Word(Operand::Const(Const::Literal(kind, _) | Const::Numbered(kind, ..))) => {
                kind.described()
            }
            Value::Word(Operand::Const(Const::Table(_))) => "a table",
            Value::Word(Operand::Const(Const::String(_))) => "a text",
            Value::Word(_) => "an ordinary value",
        }
    }
}
