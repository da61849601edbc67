//! `catch` and `throw`. A throw to a `catch` in the same function is a jump. For the rest, each call
//! inside a `catch` is followed by a test, which `lower` keeps only if the callee can throw.

use super::builder::{Builder, Sink};
use super::value::{Value, literal};
use crate::graph::{BlockId, Exit, Generic, Op, Operand, Place, Test};
use crate::kind::Kind;
use crate::runtime::Variable;
use crate::tree::{Expr, KeywordId};

pub(super) struct Handler {
    /// Where to go while any throw is under way.
    block: BlockId,
    pub catches: Catches,
    /// For a cursor: the tests in its body, which each `advance!` adds its tags to.
    pub watches: Vec<(BlockId, usize)>,
}

#[derive(Clone, Copy)]
pub(super) enum Catches {
    /// A `catch`, with the join of its results.
    Tag(KeywordId, usize),
    Cleanup,
    Cursor,
}

impl Handler {
    pub fn new(block: BlockId, catches: Catches) -> Self {
        Self { block, catches, watches: Vec::new() }
    }
}

pub(super) fn tag_word(tag: KeywordId) -> Operand {
    literal(Kind::Symbol, (tag.index() + 1) as i16)
}

impl<'t> Builder<'_, 't> {
    pub fn catch(&mut self, tag: KeywordId, body: &'t Expr) -> Value {
        let (join, handler, caught, other) =
            (self.new_join(), self.new_block(), self.new_block(), self.new_block());
        self.handlers.push(Handler::new(handler, Catches::Tag(tag, join)));
        self.tail(body, Sink::Join(join));
        self.handlers.pop();

        let thrown = Place::Global(Variable::Thrown.id(&self.unit.tree.roles));
        self.current = handler;
        self.branch_on(Test::Equal, &[thrown.into(), tag_word(tag)], caught, other);
        self.current = other;
        self.pass_throw_on();
        self.current = caught;
        self.push(Some(thrown), Op::Copy, &[Operand::NIL]);
        let value = self.generic(Generic::Caught, &[tag_word(tag)]);
        self.deliver(Value::Word(value), Sink::Join(join));
        self.finish_join(join)
    }

    pub fn throw(&mut self, tag: KeywordId, value: Option<&'t Expr>) -> Value {
        let value = value.map_or(literal(Kind::Nil, 0), |value| self.word(value));
        let catches = self.handlers.iter().rev().map_while(|handler| match handler.catches {
            Catches::Tag(tag, join) => Some((tag, join)),
            Catches::Cleanup | Catches::Cursor => None,
        });
        if let Some((_, join)) = { catches }.find(|catch| catch.0 == tag) {
            self.deliver(Value::Word(value), Sink::Join(join));
        } else {
            self.perform(Op::Generic(Generic::Throw), &[tag_word(tag), value]);
            self.pass_throw_on();
        }
        Value::NEVER
    }

    pub fn on_throw(&mut self, body: &'t Expr, cleanup: &'t Expr) -> Value {
        let (after, handler) = (self.new_block(), self.new_block());
        self.handlers.push(Handler::new(handler, Catches::Cleanup));
        self.tail(body, Sink::Discard(after));
        self.handlers.pop();
        self.current = handler;
        self.effect(cleanup);
        self.pass_throw_on();
        self.current = after;
        Value::VOID
    }

    /// Hands the throw that is under way to the next handler out.
    pub fn pass_throw_on(&mut self) {
        match self.handlers.last() {
            Some(handler) => self.jump(handler.block),
            None => {
                self.perform(Op::Generic(Generic::Unwind), &[]);
                self.end(Exit::Unreachable);
            }
        }
    }

    /// Follows every instruction that may call a function.
    pub fn watch_for_throw(&mut self) {
        let Some(handler) = self.handlers.last().map(|handler| handler.block).filter(|_| self.is_reached())
        else {
            return;
        };
        let in_cursor = matches!(self.handlers[0].catches, Catches::Cursor);
        if in_cursor {
            self.handlers[0]
                .watches
                .push((self.current, self.function.blocks[self.current].instructions.len()));
        }
        let (tags, after) = (self.caught_tags(), self.new_block());
        let threw = self.generic(Generic::Threw { certain: !in_cursor }, &tags);
        self.branch_on(Test::Equal, &[threw, Operand::NIL], after, handler);
        self.current = after;
    }

    pub fn caught_tags(&self) -> Vec<Operand> {
        let tags = self.handlers.iter().filter_map(|handler| match handler.catches {
            Catches::Tag(tag, _) => Some(tag_word(tag)),
            Catches::Cleanup | Catches::Cursor => None,
        });
        let mut tags: Vec<_> = tags.collect();
        tags.sort();
        tags.dedup();
        tags
    }
}
