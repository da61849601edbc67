//! Binding, assignment, conditionals, loops, and where each kind of jump may stand.

use super::forms::Special;
use super::names::{Meaning, Space};
use super::scope::{Body, Bound, Position, Variable};
use super::symbols::Sym;
use super::value::{Data, Value};
use super::{Expander, Fallible};
use crate::tree::{self, Definition, Expr, Form, KeywordId, Place, Primitive};

/// One clause of `cond` or `case`: the whole, its test or labels (None for `else`), and its body.
pub(super) type Clause<'v> = (&'v Value, Option<&'v Value>, &'v [Value]);

/// What an assignment changes.
enum Target {
    Place(Place),
    /// The function of a `settable`.
    Setter(Box<Expr>),
}

impl Expander<'_> {
    /// `let` and `for`.
    pub(super) fn binding_form(&mut self, special: Special, whole: &Value, args: &[Value]) -> Fallible<Form> {
        let pairs = self.pairs_in(special, &args[0])?;
        self.scoped(|this| {
            let mut sources = match special {
                Special::For => this.before_binding(special, pairs, |this| {
                    pairs.iter().map(|[_, source]| this.expr(source)).collect()
                }),
                _ => Vec::new(),
            }
            .into_iter();
            let mut bindings = Vec::with_capacity(pairs.len());
            for pair @ [name, value] in pairs {
                let ident = this.name_in(name)?;
                let value = sources.next().unwrap_or_else(|| {
                    this.before_binding(special, std::slice::from_ref(pair), |this| this.expr(value))
                });
                bindings.push((this.bind_local(ident, name), value));
            }
            this.scope.position.in_loop |= special == Special::For;
            let body = Box::new(this.body(whole, &args[1..]));
            Ok(if special == Special::For { Form::For(bindings, body) } else { Form::Let(bindings, body) })
        })
    }

    fn before_binding<T>(
        &mut self,
        special: Special,
        pairs: &[[Value; 2]],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.upcoming.len();
        self.scope.upcoming.extend(pairs.iter().filter_map(|[name, _]| Some((name.symbol()?, special))));
        let result = work(self);
        self.scope.upcoming.truncate(outer);
        result
    }

    pub(super) fn let_static(&mut self, whole: &Value, args: &[Value]) -> Fallible<Expr> {
        let pairs = self.pairs_in(Special::LetStatic, &args[0])?;
        self.scoped(|this| {
            for [name, value] in pairs {
                let ident = this.name_in(name)?;
                let variable =
                    tree::Variable { name: this.tree_name(ident.name, name), value: this.constant(value) };
                let global = this.program.globals.push(variable);
                this.bind_variable(ident, name, Variable::Static(global));
            }
            Ok(this.body(whole, &args[1..]))
        })
    }

    pub(super) fn assignment(&mut self, special: Special, args: &[Value]) -> Fallible<Form> {
        let target = self.target(&args[0]);
        let value = args.get(1).map(|value| self.boxed(value));
        Ok(match (special, target?, value) {
            (Special::Set, Target::Place(place), Some(value)) => Form::Set(place, value),
            (Special::Set, Target::Setter(setter), Some(value)) => Form::Call(setter, vec![*value]),
            (_, Target::Place(place), by) => Form::Step { place, by, down: special == Special::Dec },
            (_, Target::Setter(_), _) => {
                let message = format!("`{}` cannot change this", special.name());
                return Err(self.fail(&args[0], message, "only `set!` can"));
            }
        })
    }

    fn target(&mut self, form: &Value) -> Fallible<Target> {
        let (name, args) = form.call().map_or((form, None), |(head, args)| (head, Some(args)));
        if name.symbol().is_none() {
            return Err(self.not_a_place(form, None));
        }
        let bound = self.lookup(name, if args.is_some() { Space::Head } else { Space::Value })?;
        let def = if let Bound::Def(def) = bound { Some(def) } else { None };
        let meaning = def.map(|def| self.defs[def].meaning.clone());
        let definition =
            if let Some(Meaning::Runtime(definition)) = meaning { Some(definition) } else { None };
        Ok(Target::Place(match (args, bound, definition) {
            (None, Bound::Variable(Variable::Local(local)), _) => Place::Local(local),
            (None, Bound::Variable(Variable::Static(global)), _)
            | (None, _, Some(Definition::Global(global))) => Place::Global(global),
            (None, Bound::Form(form, contexts), _) => return self.among(contexts, |this| this.target(&form)),
            (Some(_), ..) if let Some(Meaning::Macro(procedure)) = &meaning => {
                let expanded = self.call_macro(procedure, form)?;
                return self.within_macro(form, |this| this.target(&expanded));
            }
            (Some(args @ [_, ..]), ..)
                if let Some(Meaning::Special(arrow @ (Special::ThreadFirst | Special::ThreadLast))) =
                    meaning =>
            {
                let threaded = self.threaded(arrow, args)?;
                return self.within_macro(form, |this| this.target(&threaded));
            }
            (Some([_, setter]), ..) if matches!(meaning, Some(Meaning::Special(Special::Settable))) => {
                return Ok(Target::Setter(self.boxed(setter)));
            }
            (Some([table, index]), _, Some(Definition::Primitive(Primitive::At))) => {
                Place::Element(self.boxed(table), self.boxed(index))
            }
            (Some([object]), bound @ Bound::Variable(Variable::Local(_)), _)
            | (
                Some([object]),
                bound,
                Some(Definition::Flag(_) | Definition::Field(_) | Definition::Constant(_)),
            ) => Place::Access(Box::new(self.mention(name, bound)?), self.boxed(object)),
            _ => return Err(self.not_a_place(form, def)),
        }))
    }

    pub(super) fn conditional(&mut self, special: Special, whole: &Value, args: &[Value]) -> Fallible<Form> {
        Ok(match special {
            Special::And => Form::And(self.exprs(args)),
            Special::Or => Form::Or(self.exprs(args)),
            Special::If => Form::If(
                vec![(self.expr(&args[0]), self.expr(&args[1]))],
                args.get(2).map(|last| self.boxed(last)),
            ),
            Special::When => Form::If(vec![(self.expr(&args[0]), self.body(whole, &args[1..]))], None),
            Special::Unless => {
                let test = self.negated(&args[0]);
                Form::If(vec![(test, self.body(whole, &args[1..]))], None)
            }
            Special::Cond => {
                let (mut clauses, mut otherwise) = (Vec::new(), None);
                for (clause, test, body) in self.clauses_in(special, args)? {
                    match test {
                        Some(test) => clauses.push((self.expr(test), self.body(clause, body))),
                        None => otherwise = Some(Box::new(self.body(clause, body))),
                    }
                }
                if clauses.is_empty() {
                    otherwise.map_or(Form::Nil, |last| last.form)
                } else {
                    Form::If(clauses, otherwise)
                }
            }
            _ => {
                let (subject, mut clauses, mut otherwise) = (self.boxed(&args[0]), Vec::new(), None);
                for (clause, labels, body) in self.clauses_in(special, &args[1..])? {
                    match labels {
                        Some(labels) => {
                            if matches!(labels.data, Data::Keyword(Sym::ELSE)) {
                                self.warn(
                                    labels,
                                    "`:else` matches only the keyword `:else`",
                                    "the last clause of `case` is `[else …]`",
                                );
                            }
                            let labels =
                                self.exprs(labels.brackets().unwrap_or(std::slice::from_ref(labels)));
                            clauses.push((labels, self.body(clause, body)));
                        }
                        None => otherwise = Some(Box::new(self.body(clause, body))),
                    }
                }
                Form::Case(subject, clauses, otherwise)
            }
        })
    }

    fn negated(&mut self, test: &Value) -> Expr {
        let not = self.placed(test, Form::Definition(Definition::Primitive(Primitive::Not)));
        let call = Form::Call(Box::new(not), vec![self.expr(test)]);
        self.placed(test, call)
    }

    pub(super) fn clauses_in<'v>(
        &mut self,
        special: Special,
        forms: &'v [Value],
    ) -> Fallible<Vec<Clause<'v>>> {
        let mut clauses: Vec<Clause> = Vec::with_capacity(forms.len());
        for form in forms {
            let Some((test, body)) = form.brackets().and_then(<[Value]>::split_first) else {
                return Err(self.misshapen(
                    special,
                    form,
                    format!("each clause of `{}` goes in brackets", special.name()),
                ));
            };
            if let Some((otherwise, None, _)) = clauses.last() {
                let error = self.error_at(form, "this clause can never be reached", "");
                let error =
                    error.at(self.call_site(otherwise.origin), "`else` takes everything that is left");
                return Err(self.report(error));
            }
            clauses.push((form, (!test.is(Sym::ELSE)).then_some(test), body));
        }
        Ok(clauses)
    }

    /// `while`, and the forms that jump or are jumped to.
    pub(super) fn flow(&mut self, special: Special, whole: &Value, args: &[Value]) -> Fallible<Form> {
        if let Some((message, help)) = misplacement(special, self.scope.position) {
            self.fail(whole, format!("`{}` {message}", special.name()), help);
        }

        Ok(match special {
            Special::While => self.scoped(|this| {
                this.scope.position.in_loop = true;
                Form::While(this.boxed(&args[0]), Box::new(this.body(whole, &args[1..])))
            }),
            Special::Catch => {
                let tag = self.tag(special, &args[0])?;
                self.scoped(|this| {
                    this.scope.position.in_catch = true;
                    Form::Catch(tag, Box::new(this.body(whole, &args[1..])))
                })
            }
            Special::Throw => {
                Form::Throw(self.tag(special, &args[0])?, args.get(1).map(|value| self.boxed(value)))
            }
            Special::OnThrow => Form::OnThrow(self.boxed(&args[0]), self.boxed(&args[1])),
            Special::Break => Form::Break,
            Special::Continue => Form::Continue,
            Special::Return => Form::Return(args.first().map(|value| self.boxed(value))),
            Special::Yield => Form::Yield(self.boxed(&args[0])),
            Special::Wait => Form::Wait(self.boxed(&args[0])),
            _ => {
                let wait = Form::Wait(Box::new(self.placed(whole, Form::Int(1))));
                Form::While(Box::new(self.negated(&args[0])), Box::new(self.placed(whole, wait)))
            }
        })
    }

    fn tag(&mut self, special: Special, tag: &Value) -> Fallible<KeywordId> {
        match tag.data {
            Data::Keyword(name) => Ok(self.keyword(name)),
            _ => Err(self.misshapen(special, tag, "a tag is a keyword")),
        }
    }
}

/// Why a jump cannot stand at a position, and what to do about it.
fn misplacement(special: Special, position: Position) -> Option<(&'static str, &'static str)> {
    let crossing = match position.body {
        Body::Text => {
            ("cannot cross the braces of a text", "a text runs whenever it is printed; move this out of it")
        }
        _ => ("cannot cross a `fn`", "the function could be called from anywhere; write the loop with `for`"),
    };
    let is_inner = matches!(position.body, Body::Text | Body::Lambda);
    Some(match special {
        Special::Break | Special::Continue if position.in_loop => return None,
        Special::Break | Special::Continue if position.in_outer_loop && is_inner => crossing,
        Special::Break | Special::Continue => (
            "is outside any loop",
            "it belongs in the body of a `while` or a `for`; `return` leaves a function",
        ),
        Special::Return => match position.body {
            Body::Text => crossing,
            Body::Constant | Body::Default => ("is outside any function's body", "give the value itself"),
            _ => return None,
        },
        Special::Yield if position.body == Body::Iterator => return None,
        Special::Yield if position.outermost == Body::Iterator && is_inner => crossing,
        Special::Yield => ("is outside any iterator", "only the body of a `defiter` can yield"),
        Special::Wait | Special::WaitUntil => match position.body {
            Body::Script if !position.in_catch => return None,
            Body::Script => (
                "cannot stand inside `catch`",
                "a script keeps no stack while it waits; wait before or after",
            ),
            _ if position.outermost == Body::Script && is_inner => crossing,
            _ => ("is outside any script", "only the body of a `defscript` can wait; run one with `start!`"),
        },
        _ => return None,
    })
}
