//! Expressions: literals, names, calls and macros, and which special form goes where.

use super::forms::Special;
use super::names::{DefId, Meaning, Space};
use super::scope::{Body, Bound, Variable};
use super::symbols::Sym;
use super::value::{Data, Value, deeper, deeper_at};
use super::{Expander, Fallible};
use crate::read::MAX_NESTING;
use crate::tree::{Definition, Expr, Form, KeywordId, Primitive, Role};

/// What expanding one form costs, in steps of the compile-time Lisp. This is what stops a macro
/// that doubles its output.
const FUEL_PER_FORM: usize = 24;

impl Expander<'_> {
    /// A form with an error becomes nil.
    pub(super) fn expr(&mut self, form: &Value) -> Expr {
        self.nested(form, |this| this.try_expr(form)).unwrap_or_else(|_| self.nil(form))
    }

    pub(super) fn exprs(&mut self, forms: &[Value]) -> Vec<Expr> {
        forms.iter().map(|form| self.expr(form)).collect()
    }

    pub(super) fn boxed(&mut self, form: &Value) -> Box<Expr> {
        Box::new(self.expr(form))
    }

    pub(super) fn body(&mut self, whole: &Value, forms: &[Value]) -> Expr {
        match forms {
            [only] => self.expr(only),
            _ => {
                let exprs = self.exprs(forms);
                forms
                    .iter()
                    .zip(&exprs)
                    .rev()
                    .skip(1)
                    .for_each(|(form, expr)| self.check_statement(form, expr));
                self.placed(whole, if exprs.is_empty() { Form::Nil } else { Form::Do(exprs) })
            }
        }
    }

    fn check_statement(&mut self, form: &Value, expr: &Expr) {
        if let Form::Call(callee, _) = &expr.form
            && let Form::Definition(Definition::Function(function)) = callee.form
            && matches!(self.program.functions[function].role, Role::Iterator)
        {
            self.warn(
                form,
                "this iterator is never run",
                "calling an iterator runs nothing; loop over it with `(for [x …] …)`",
            );
        }
    }

    pub(super) fn placed(&self, at: &Value, form: Form) -> Expr {
        Expr { span: at.span(), call_site: self.call_site(at.origin), form }
    }

    pub(super) fn nil(&self, at: &Value) -> Expr {
        self.placed(at, Form::Nil)
    }

    /// Goes one level into a form, unless that is too deep.
    pub(super) fn nested<T>(
        &mut self,
        form: &Value,
        work: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        self.descend(form)?;
        let result = deeper_at(self.nesting, || work(self));
        self.nesting -= 1;
        result
    }

    pub(super) fn descend(&mut self, form: &Value) -> Fallible<()> {
        self.spend_on(form, FUEL_PER_FORM)?;
        if self.nesting > MAX_NESTING {
            return Err(self.too_deep(form));
        }
        self.nesting += 1;
        Ok(())
    }

    /// Expands what a macro call gave, unless macros have led to macros too many times.
    pub(super) fn within_macro<T>(
        &mut self,
        call: &Value,
        work: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        if self.macro_nesting >= MAX_NESTING {
            return Err(self.too_deep(call));
        }
        self.macro_nesting += 1;
        let result = deeper(|| work(self));
        self.macro_nesting -= 1;
        result
    }

    fn try_expr(&mut self, form: &Value) -> Fallible<Expr> {
        let result = match &form.data {
            Data::Nil => Form::Nil,
            Data::Bool(truth) => Form::Bool(*truth),
            Data::Int(number @ -32768..=65535) => Form::Int(*number as i16),
            Data::Int(number) => {
                let message = format!("{number} does not fit in 16 bits");
                return Err(self.fail(form, message, "a story's numbers go from -32768 to 65535"));
            }
            Data::Char(character) => Form::Char(*character),
            Data::Keyword(name) => Form::Keyword(self.keyword(*name)),
            Data::String(string) => Form::String(string.clone()),
            Data::Text(parts) => self.text(form, parts.as_slice()),
            Data::Brackets(elements) => self.word_table(form, elements.as_slice()),
            Data::Symbol(_) => {
                let bound = self.lookup(form, Space::Value)?;
                return self.mention(form, bound);
            }
            Data::List(_) => return self.list(form),
            _ => {
                let message = format!("{} cannot be part of a story", form.description());
                return Err(self.fail(
                    form,
                    message,
                    "it exists only while compiling; give a form, or a table in brackets",
                ));
            }
        };
        Ok(self.placed(form, result))
    }

    pub(super) fn keyword(&mut self, name: Sym) -> KeywordId {
        *self.keywords.entry(name).or_insert_with(|| self.program.keywords.push(self.symbols[name].clone()))
    }

    fn text(&mut self, whole: &Value, parts: &[Value]) -> Form {
        let parts = self.scoped(|this| {
            this.enter(Body::Text);
            this.exprs(parts)
        });
        let print = self.placed(whole, Form::Definition(Definition::Primitive(Primitive::Print)));
        let body = self.placed(whole, Form::Call(Box::new(print), parts));
        self.closure(Role::Text, whole, Vec::new(), body)
    }

    pub(super) fn mention(&mut self, name: &Value, bound: Bound) -> Fallible<Expr> {
        let form = match bound {
            Bound::Variable(Variable::Local(local)) => Form::Local(local),
            Bound::Variable(Variable::Static(global)) => Form::Definition(Definition::Global(global)),
            Bound::Form(form, contexts) => return Ok(self.among(contexts, |this| this.expr(&form))),
            Bound::Def(def) => match self.defs[def].meaning {
                Meaning::Runtime(definition) => Form::Definition(definition),
                _ if let Some(function) = self.function_behind(def) => Form::Definition(function),
                _ => return Err(self.not_a_value(name, def)),
            },
        };
        Ok(self.placed(name, form))
    }

    fn list(&mut self, form: &Value) -> Fallible<Expr> {
        let Some((head, args)) = form.call() else {
            let help = if self.scope.position.body == Body::Text {
                "put code in the braces, or write `\\{` to print one"
            } else {
                "write `nil` for nothing, or `[]` for an empty table"
            };
            return Err(self.fail(form, "this form is empty", help));
        };
        let callee = match head.data {
            // The arguments of an unknown head are left alone: it may have been meant as a macro.
            Data::Symbol(_) => match self.lookup(head, Space::Head)? {
                Bound::Def(def) if let Meaning::Special(special) = self.defs[def].meaning => {
                    return self.special(special, form, args);
                }
                Bound::Def(def) if let Meaning::Macro(procedure) = &self.defs[def].meaning => {
                    let expanded = self.call_macro(&procedure.clone(), form)?;
                    return self.within_macro(form, |this| this.try_expr(&expanded));
                }
                bound => {
                    if let Bound::Def(def) = bound {
                        self.check_call(def, form, head, args.len());
                    }
                    self.mention(head, bound)?
                }
            },
            Data::List(_) => self.expr(head),
            _ => return Err(self.not_callable(form, head)),
        };
        let call = Form::Call(Box::new(callee), self.exprs(args));
        Ok(self.placed(form, call))
    }

    fn check_call(&mut self, def: DefId, form: &Value, head: &Value, given: usize) {
        let arity = match self.defs[def].meaning {
            Meaning::Runtime(Definition::Function(function)) => self.arities[&function],
            Meaning::Runtime(Definition::Primitive(primitive)) => primitive.arity(),
            Meaning::Runtime(Definition::Flag(_) | Definition::Field(_)) => (1, 1),
            Meaning::Runtime(Definition::Table(_)) => {
                let name = self.show(head);
                let help = format!("an element is `(at {name} i)`");
                self.fail(head, format!("`{name}` is a table, and cannot be called"), help);
                return;
            }
            _ => return,
        };
        if given < arity.0 || given > arity.1 {
            self.wrong_count(form, def, arity, given);
        }
    }

    fn special(&mut self, special: Special, whole: &Value, args: &[Value]) -> Fallible<Expr> {
        use Special::*;
        if special.is_top_level() {
            return Err(self.not_at_top_level(special, whole));
        }
        self.check_shape(special, whole)?;
        let form = match special {
            Do => return Ok(self.body(whole, args)),
            WithContext => return self.with_contexts(&args[0], |this| this.body(whole, &args[1..])),
            LetStatic => return self.let_static(whole, args),
            Comptime => return self.embed(whole, &args[0]),
            ThreadFirst | ThreadLast => {
                let threaded = self.threaded(special, args)?;
                return self.within_macro(whole, |this| this.try_expr(&threaded));
            }
            AtLink => self.leave_hole(whole),
            Let | For => self.binding_form(special, whole, args)?,
            Fn => {
                let params = self.params_in(special, &args[0])?;
                let (params, body) = self.function_parts(Body::Lambda, whole, params, &args[1..])?;
                self.closure(Role::Lambda, whole, params, body)
            }
            Set | Inc | Dec => self.assignment(special, args)?,
            Settable => self.expr(&args[0]).form,
            If | When | Unless | Cond | Case | And | Or => self.conditional(special, whole, args)?,
            While | Break | Continue | Return | Yield | Wait | WaitUntil | Catch | Throw | OnThrow => {
                self.flow(special, whole, args)?
            }
            As => Form::As(self.kind_named(&args[0])?, self.boxed(&args[1])),
            Assert => Form::Assert(self.boxed(&args[0]), args.get(1).map(|text| self.boxed(text))),
            Word => Form::Word(self.dictionary_word(&args[0])?),
            Bytes => self.byte_table(whole, args),
            Dictionary => self.dictionary(whole, args)?,
            Zop => self.zop(whole, args)?,
            _ => return Err(self.only_at_compile_time(special, whole)),
        };
        Ok(self.placed(whole, form))
    }

    /// Evaluates the code of a `comptime` or an `at-link`, and expands what it gives.
    pub(super) fn embed(&mut self, whole: &Value, code: &Value) -> Fallible<Expr> {
        let value = self.evaluate_inline(whole, code)?;
        let value = self.tabulated(&value)?;
        self.within_macro(whole, |this| this.try_expr(&value))
    }

    /// A list that cannot be a call is meant as a table, and so are those inside it.
    fn tabulated(&mut self, value: &Value) -> Fallible<Value> {
        let Some(items) = value.list().or(value.brackets()) else { return Ok(value.clone()) };
        let head = std::iter::successors(Some(value), |form| form.list()?.first()).last().unwrap_or(value);
        let is_object = |name| {
            self.peek(name, Space::Head).is_ok_and(|it| it.is_none())
                && self.peek(name, Space::Value).is_ok_and(|it| it.is_some())
        };
        if head.symbol().is_some() && !is_object(head) {
            return Ok(value.clone());
        }
        let items: Fallible<Vec<_>> =
            items.iter().map(|item| self.nested(item, |this| this.tabulated(item))).collect();
        Ok(value.origin.holding(Data::Brackets(items?.into())))
    }

    /// Rewrites `->` or `->>` as nested calls.
    pub(super) fn threaded(&mut self, special: Special, args: &[Value]) -> Fallible<Value> {
        args[1..].iter().try_fold(args[0].clone(), |so_far, step| {
            let mut call = match &step.data {
                Data::Symbol(_) => vec![step.clone()],
                Data::List(list) if list.len() > 0 => list.as_slice().to_vec(),
                _ => return Err(self.expected(step, "a call or a function's name")),
            };
            call.insert(if special == Special::ThreadFirst { 1 } else { call.len() }, so_far);
            Ok(step.origin.list(call))
        })
    }
}
