//! Expressions, by what is wanted of them: a value, a branch, an effect or their printing.

use rustc_hash::FxHashSet;

use super::builder::{Builder, Loop, Sink, Site};
use super::value::{Value, What, number_of};
use super::with_stack;
use crate::graph::{self, BlockId, Const, Exit, Generic, Op, Operand, Test};
use crate::kind::Kind;
use crate::runtime::{Routine, Variable};
use crate::tree::{Definition, Expr, Form, LocalId, Primitive, Role};

impl<'t> Builder<'_, 't> {
    pub fn value(&mut self, expr: &'t Expr) -> Value {
        self.within(expr, |this| this.value_of_form(expr)).unwrap_or(Value::NEVER)
    }

    pub fn word(&mut self, expr: &'t Expr) -> Operand {
        let word = self.within(expr, |this| {
            let value = this.value_of_form(expr);
            this.stored(value)
        });
        word.unwrap_or(Operand::NIL)
    }

    pub fn effect(&mut self, expr: &'t Expr) {
        match expr.form {
            Form::Let(..) | Form::Do(_) | Form::If(..) | Form::Case(..) | Form::And(_) | Form::Or(_) => {
                let after = self.new_block();
                self.tail(expr, Sink::Discard(after));
                self.current = after;
            }
            _ => drop(self.value(expr)),
        }
    }

    /// Sends the value to `sink` from each branch, which ends the current block.
    pub fn tail(&mut self, expr: &'t Expr, sink: Sink) {
        self.within(expr, |this| this.tail_of_form(expr, sink));
    }

    /// Goes to `yes` if the value is true and to `no` if not, and tells which if that is known.
    pub fn branch(&mut self, expr: &'t Expr, yes: BlockId, no: BlockId) -> Option<bool> {
        self.within(expr, |this| this.branch_on_form(expr, yes, no))?
    }

    /// Runs `build` with `expr` as the site, unless no path leads here.
    fn within<T>(&mut self, expr: &'t Expr, build: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if !self.is_reached() {
            return None;
        }
        Some(self.at(expr, |this| {
            if this.unit.fuel == 1 {
                this.run_away();
            }
            this.unit.fuel = this.unit.fuel.saturating_sub(1);
            with_stack(|| build(this))
        }))
    }

    pub fn at<T>(&mut self, expr: &Expr, build: impl FnOnce(&mut Self) -> T) -> T {
        let site = Site { span: expr.span, call_site: expr.call_site, origin: None };
        let outer = std::mem::replace(&mut self.frame.site, site);
        let result = build(self);
        self.frame.site = outer;
        result
    }

    fn value_of_form(&mut self, expr: &'t Expr) -> Value {
        match &expr.form {
            Form::Nil => Value::NIL,
            Form::Bool(truth) => Value::literal(Kind::Bool, i16::from(*truth)),
            Form::Int(number) => Value::literal(Kind::Int, *number),
            Form::Char('\n') => Value::literal(Kind::Char, 13),
            Form::Char(ascii @ ..='~') => Value::literal(Kind::Char, *ascii as i16),
            Form::Char(other) => Value::Word(Operand::Const(Const::Char(*other))),
            Form::Keyword(keyword) => Value::Word(super::throws::tag_word(*keyword)),
            Form::String(text) => Value::Word(Operand::Const(Const::String(self.unit.string(text)))),
            Form::Word(text) => Value::Word(Operand::Const(Const::Word(self.unit.word(text)))),
            Form::Dictionary { separators, entries } => self.dictionary(separators, entries),
            Form::Local(local) => self.read_local(*local),
            Form::Definition(definition) => self.definition(*definition),
            Form::Closure(function) => self.closure(*function),
            Form::Let(..) | Form::Do(_) | Form::If(..) | Form::Case(..) | Form::And(_) | Form::Or(_) => {
                let join = self.new_join();
                self.tail_of_form(expr, Sink::Join(join));
                self.finish_join(join)
            }
            Form::While(test, body) => self.while_loop(test, body),
            Form::For(bindings, body) => self.for_loop(bindings, body),
            Form::Break | Form::Continue => {
                if let Some(&Loop { next, done }) = self.frame.loops.last() {
                    self.jump(if matches!(expr.form, Form::Break) { done } else { next });
                }
                Value::NEVER
            }
            Form::Return(value) => {
                self.tail_or_nil(value.as_deref(), self.frame.returns);
                Value::NEVER
            }
            Form::Yield(value) => self.yield_value(value),
            Form::Wait(ticks) => {
                let ticks = self.word(ticks);
                let ticks = self.compute(Op::Add, &[ticks, Operand::NIL]);
                self.push(
                    Some(graph::Place::Global(Variable::Pause.id(&self.unit.tree.roles))),
                    Op::Copy,
                    &[ticks],
                );
                self.perform(Op::Generic(Generic::Wait), &[]);
                Value::VOID
            }
            Form::Catch(tag, body) => self.catch(*tag, body),
            Form::Throw(tag, value) => self.throw(*tag, value.as_deref()),
            Form::OnThrow(body, cleanup) => self.on_throw(body, cleanup),
            Form::Set(place, value) => self.set(place, value),
            Form::Step { place, by, down } => self.step(place, by.as_deref(), *down),
            Form::Call(callee, args) => match callee.form {
                Form::Definition(Definition::Primitive(print @ (Primitive::Print | Primitive::Println))) => {
                    args.iter().for_each(|arg| self.print(arg));
                    self.primitive(print, Vec::new())
                }
                _ => {
                    let (callee, args) = (self.value(callee), self.values(args));
                    self.apply(callee, args)
                }
            },
            Form::As(kind, value) => {
                let word = self.word(value);
                Value::Word(self.cast(word, *kind))
            }
            Form::Assert(test, text) => self.assert(test, text.as_deref()),
            Form::Zop(opcode, args) => self.zop(*opcode, args),
        }
    }

    fn values(&mut self, exprs: &'t [Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn tail_of_form(&mut self, expr: &'t Expr, sink: Sink) {
        let (tree, is_printed) = (self.unit.tree, matches!(sink, Sink::Print(_)));
        let is_text = |expr: &Expr| match expr.form {
            Form::Closure(function) => matches!(tree.functions[function].role, Role::Text),
            _ => matches!(expr.form, Form::String(_)),
        };
        let is_literal = |expr: &Expr| matches!(expr.form, Form::Int(_) | Form::Char(_) | Form::Keyword(_));
        match &expr.form {
            Form::Let(bindings, body) => {
                for (local, value) in bindings {
                    let value = self.value(value);
                    self.bind(*local, value);
                }
                self.tail(body, sink);
            }
            Form::Do(exprs) => {
                exprs.iter().rev().skip(1).rev().for_each(|expr| self.effect(expr));
                self.tail_or_nil(exprs.last(), sink);
            }
            Form::If(clauses, otherwise) => self.conditional(clauses, otherwise.as_deref(), sink),
            Form::Case(value, clauses, otherwise) => self.case(value, clauses, otherwise.as_deref(), sink),
            // Printed as one value if they can be, so that the nil of `(and test 3)` shows as 0.
            Form::And(operands) if !is_printed || operands.last().is_some_and(is_text) => {
                self.and(operands, sink)
            }
            Form::Or(operands)
                if !is_printed || operands.iter().any(is_text) || operands.last().is_some_and(is_literal) =>
            {
                self.or(operands, sink)
            }
            Form::Call(callee, args)
                if is_printed && !matches!(callee.form, Form::Definition(Definition::Primitive(_))) =>
            {
                let (callee, args) = (self.value(callee), self.values(args));
                let value = self.apply_for(Some(sink), callee, args);
                self.deliver(value, sink);
            }
            // A text that is printed where it stands needs no function of its own.
            Form::Closure(text) if is_printed && is_text(expr) => {
                self.effect(&self.unit.tree.functions[*text].body);
                self.deliver(Value::VOID, sink);
            }
            _ => {
                let value = self.value_of_form(expr);
                self.deliver(value, sink);
            }
        }
    }

    fn tail_or_nil(&mut self, expr: Option<&'t Expr>, sink: Sink) {
        match expr {
            Some(expr) => self.tail(expr, sink),
            None => self.deliver(Value::NIL, sink),
        }
    }

    fn branch_on_form(&mut self, expr: &'t Expr, yes: BlockId, no: BlockId) -> Option<bool> {
        match &expr.form {
            Form::And(operands) | Form::Or(operands) => {
                let is_and = matches!(expr.form, Form::And(_));
                let mut known = Some(is_and);
                for operand in operands {
                    let next = self.new_block();
                    let own =
                        if is_and { self.branch(operand, next, no) } else { self.branch(operand, yes, next) };
                    if known == Some(is_and) {
                        known = own;
                    }
                    self.current = next;
                }
                self.jump(if is_and { yes } else { no });
                known
            }
            Form::Call(callee, args) => match (&callee.form, &args[..]) {
                (Form::Definition(Definition::Primitive(Primitive::Not)), [operand]) => {
                    self.branch(operand, no, yes).map(|truth| !truth)
                }
                (Form::Definition(Definition::Primitive(Primitive::Print | Primitive::Println)), _) => {
                    let value = self.value_of_form(expr);
                    self.branch_on_value(&value, yes, no)
                }
                _ => {
                    let (callee, args) = (self.value(callee), self.values(args));
                    self.branch_on_call(callee, args, yes, no)
                }
            },
            _ => {
                let value = self.value_of_form(expr);
                self.branch_on_value(&value, yes, no)
            }
        }
    }

    pub fn branch_on_value(&mut self, value: &Value, yes: BlockId, no: BlockId) -> Option<bool> {
        match (value.truth(), value) {
            (Some(truth), _) if self.is_constant => self.jump(if truth { yes } else { no }),
            // Both sides are built, so that kinds do not depend on what can be folded.
            (Some(truth), _) => {
                self.branch_on(Test::Equal, &[Operand::number(truth.into()), Operand::NIL], no, yes)
            }
            (None, Value::Word(word)) => self.branch_on(Test::Equal, &[*word, Operand::NIL], no, yes),
            (None, Value::Static(_)) => self.jump(yes),
        }
        value.truth()
    }

    fn conditional(&mut self, clauses: &'t [(Expr, Expr)], otherwise: Option<&'t Expr>, sink: Sink) {
        let outer = self.ruled_out;
        for (test, body) in clauses {
            let (yes, no) = (self.new_block(), self.new_block());
            let (known, before) = (self.branch(test, yes, no), self.ruled_out);
            (self.current, self.ruled_out) = (yes, before + u32::from(known == Some(false)));
            self.tail(body, sink);
            (self.current, self.ruled_out) = (no, before + u32::from(known == Some(true)));
        }
        self.tail_or_nil(otherwise, sink);
        self.ruled_out = outer;
    }

    fn case(
        &mut self,
        value: &'t Expr,
        clauses: &'t [(Vec<Expr>, Expr)],
        otherwise: Option<&'t Expr>,
        sink: Sink,
    ) {
        let plain = |constant: Const| number_of(Operand::Const(constant)).map_or(constant, Const::Number);
        let value = self.word(value);
        let (mut cases, mut seen, mut bodies) = (Vec::new(), FxHashSet::default(), Vec::new());
        for (labels, body) in clauses {
            let block = self.new_block();
            bodies.push((block, Some(body)));
            for label in labels {
                let constant = plain(self.constant_word(label, "a label of `case`"));
                if seen.insert(constant) {
                    cases.push((constant, block));
                }
            }
        }
        let default = self.new_block();
        match value.constant().filter(|_| self.is_constant) {
            Some(known) => {
                self.jump(cases.iter().find(|case| case.0 == plain(known)).map_or(default, |case| case.1))
            }
            None => self.end(Exit::Switch { value, cases, default }),
        }
        for (block, body) in bodies.into_iter().chain([(default, otherwise)]) {
            self.current = block;
            self.tail_or_nil(body, sink);
        }
    }

    fn and(&mut self, operands: &'t [Expr], sink: Sink) {
        let Some((last, tests)) = operands.split_last() else {
            return self.deliver(Value::literal(Kind::Bool, 1), sink);
        };
        let failed = self.new_block();
        for test in tests {
            let next = self.new_block();
            self.branch(test, next, failed);
            self.current = next;
        }
        self.tail(last, sink);
        self.current = failed;
        self.deliver(Value::NIL, sink);
    }

    fn or(&mut self, operands: &'t [Expr], sink: Sink) {
        let outer = self.ruled_out;
        for operand in operands.iter().rev().skip(1).rev() {
            let (value, decided, next) = (self.value(operand), self.new_block(), self.new_block());
            let (known, before) = (self.branch_on_value(&value, decided, next), self.ruled_out);
            (self.current, self.ruled_out) = (decided, before + u32::from(known == Some(false)));
            self.deliver(value, sink);
            (self.current, self.ruled_out) = (next, before + u32::from(known == Some(true)));
        }
        self.tail_or_nil(operands.last(), sink);
        self.ruled_out = outer;
    }

    fn while_loop(&mut self, test: &'t Expr, body: &'t Expr) -> Value {
        let (next, inside, done) = (self.new_block(), self.new_block(), self.new_block());
        self.enter(next);
        self.frame.loops.push(Loop { next, done });
        if matches!(test.form, Form::Bool(true)) {
            self.jump(inside);
        } else {
            self.branch(test, inside, done);
        }
        self.current = inside;
        self.tail(body, Sink::Discard(next));
        self.frame.loops.pop();
        self.current = done;
        Value::VOID
    }

    fn read_local(&mut self, local: LocalId) -> Value {
        match self.binding(local) {
            Value::Word(cell) if self.unit.captures.is_assigned[local] => {
                Value::Word(self.compute(Op::Copy, &[cell]))
            }
            value => value,
        }
    }

    /// Only a constant, such as an element of a table literal, can mention a local that is not bound.
    pub fn binding(&mut self, local: LocalId) -> Value {
        if let Some(value) = self.frame.locals.get(&local) {
            return value.clone();
        }
        let name = &self.unit.tree.locals[local].text;
        let problem =
            self.problem(format!("`{name}` is not a constant"), "this is known only while the story runs");
        self.fail(problem.note(
            "Brackets make a read-only table, and the labels of `case` are constants. \
             For values that vary, use `deftable` or `cond`.",
        ))
    }

    fn closure(&mut self, function: crate::tree::FunctionId) -> Value {
        let locals = self.unit.captures.of_function[function].locals.clone();
        let parts = locals.into_iter().map(|local| self.binding(local)).collect();
        let value = Value::Static(self.make_static(What::Closure(function), parts));
        // A function that is given many different texts is not worth specialising for each.
        match self.unit.tree.functions[function].role {
            Role::Text if self.unstorable(&value).is_none() => Value::Word(self.stored(value)),
            _ => value,
        }
    }

    pub fn print(&mut self, expr: &'t Expr) {
        let after = self.new_block();
        self.tail(expr, Sink::Print(after));
        self.current = after;
    }

    /// A plain build rules the test out rather than skipping it, so that kinds are the same.
    fn assert(&mut self, test: &'t Expr, text: Option<&'t Expr>) -> Value {
        let (check, failed, after) = (self.new_block(), self.new_block(), self.new_block());
        self.branch_on_value(
            &Value::literal(Kind::Bool, self.unit.program.options.checked.into()),
            check,
            after,
        );
        self.current = check;
        self.branch(test, after, failed);
        self.current = failed;
        self.call_runtime(Routine::FaultBegins.id(&self.unit.tree.roles), Vec::new());
        let is_library = self.unit.tree.is_library_file[self.frame.site.span.file.index()];
        if text.is_none() || !is_library {
            self.print_string(if text.is_some() { "assertion failed: " } else { "assertion failed" });
        }
        text.into_iter().for_each(|text| self.print(text));
        self.perform(Op::Generic(Generic::Fault), &[]);
        self.end(Exit::Unreachable);
        self.current = after;
        Value::VOID
    }
}
