//! The special forms.

use std::rc::Rc;

use super::World;
use super::coroutine::Coroutine;
use super::value::{Exit, Outcome, Scope, Value, undefined};
use crate::random_programs::tree::{Bracket, Form, Node};

impl World {
    pub(super) fn eval<'a>(self: &'a Rc<Self>, node: &'a Node, scope: &'a Scope) -> Coroutine<'a> {
        Box::pin(async move {
            self.spend_fuel()?;
            match &node.form {
                Form::Atom(atom) => Ok(self.atom(atom, scope)),
                Form::Group(Bracket::Quotes, _) => Ok(Value::Text(node.clone(), scope.clone())),
                Form::Group(Bracket::Square, items) => {
                    let elements = self.eval_each(items, scope).await?;
                    let table =
                        Value::table(elements.iter().map(Value::word).collect::<Outcome<_>>()?, false);
                    // Each pair of brackets is one table, however often it is met.
                    Ok(self.literals.borrow_mut().entry(items.as_ptr()).or_insert(table).clone())
                }
                _ => self.form(node, scope).await,
            }
        })
    }

    fn atom(&self, atom: &Rc<str>, scope: &Scope) -> Value {
        match &**atom {
            "nil" | "false" => Value::NIL,
            "true" => Value::Word(1),
            _ if atom.starts_with(':') => Value::Keyword(atom.clone()),
            _ if atom.starts_with("#\\") => Value::Word(atom.as_bytes()[2].into()),
            _ if let Ok(number) = atom.parse::<i32>() => Value::Word(number as i16),
            _ if let Some(local) = scope.find(atom) => local.borrow().clone(),
            _ => self.globals.borrow().get(&**atom).cloned().unwrap_or(Value::Named(atom.clone())),
        }
    }

    async fn form(self: &Rc<Self>, node: &Node, scope: &Scope) -> Outcome {
        let holds = async |test: &Node| Ok(self.eval(test, scope).await?.is_true());
        match (node.head(), &node.items()[1..]) {
            ("do", body) => self.body(body, scope).await,
            ("as", [_, value]) => self.eval(value, scope).await,
            ("fn", _) => Ok(Value::Closure(node.clone(), scope.clone())),
            ("let", [bindings, body @ ..]) => {
                let mut scope = scope.clone();
                for pair in bindings.items().chunks(2) {
                    scope = scope.with(pair[0].name(), self.eval(&pair[1], &scope).await?);
                }
                self.body(body, &scope).await
            }
            ("if", [test, yes, no]) => self.eval(if holds(test).await? { yes } else { no }, scope).await,
            (form @ ("when" | "unless"), [test, body @ ..]) => {
                self.body(if holds(test).await? == (form == "when") { body } else { &[] }, scope).await
            }
            (form @ ("and" | "or"), operands) => {
                let mut value = Value::NIL;
                for operand in operands {
                    value = self.eval(operand, scope).await?;
                    if value.is_true() == (form == "or") {
                        break;
                    }
                }
                Ok(value)
            }
            ("cond", clauses) => {
                for clause in clauses {
                    if clause.head() == "else" || holds(&clause.items()[0]).await? {
                        return self.body(&clause.items()[1..], scope).await;
                    }
                }
                Ok(Value::NIL)
            }
            ("case", [value, clauses @ ..]) => {
                self.case(self.eval(value, scope).await?, clauses, scope).await
            }
            ("while", [test, body @ ..]) => {
                while holds(test).await? && goes_on(self.body(body, scope).await)? {}
                Ok(Value::Void)
            }
            ("for", [bindings, body @ ..]) => self.for_each(bindings.items(), body, scope).await,
            ("break", []) => Err(Exit::Break),
            ("continue", []) => Err(Exit::Continue),
            ("return", value) => Err(Exit::Return(self.body(value, scope).await?)),
            ("throw", [tag, value @ ..]) => {
                Err(Exit::Throw(tag.name().into(), self.body(value, scope).await?))
            }
            ("catch", [tag, body @ ..]) => match self.body(body, scope).await {
                Err(Exit::Throw(thrown, value)) if thrown == tag.name() => Ok(value),
                outcome => outcome,
            },
            ("yield", [value]) => {
                self.pause(self.eval(value, scope).await?).await;
                Ok(Value::Void)
            }
            ("wait", [ticks]) => {
                let ticks = self.eval(ticks, scope).await?;
                if ticks.word()? >= 1 {
                    self.pause(ticks).await;
                }
                Ok(Value::Void)
            }
            ("wait-until", [test]) => {
                while !holds(test).await? {
                    self.pause(Value::Word(1)).await;
                }
                Ok(Value::Void)
            }
            ("assert", [test]) if holds(test).await? => Ok(Value::Void),
            (form @ ("set!" | "inc!" | "dec!"), [place, value @ ..]) => {
                self.assign(form, place, value, scope).await
            }
            (form @ ("print" | "println"), items) => {
                self.print_each(items, scope).await?;
                self.write(if form == "println" { "\n" } else { "" });
                Ok(Value::Void)
            }
            ("print-list", args) => {
                let kind = if &*args[0].kind == "objects" { "object" } else { "int" };
                self.print_list(&self.eval_each(args, scope).await?, kind)
            }
            (form @ ("->" | "->>"), [first, steps @ ..]) => {
                let threaded = steps.iter().fold(first.clone(), |inner, step| {
                    let mut items = step.items().to_vec();
                    items.insert(if form == "->" { 1 } else { items.len() }, inner);
                    step.with_items(items)
                });
                self.eval(&threaded, scope).await
            }
            _ => {
                let mut args = self.eval_each(node.items(), scope).await?;
                self.call(&args.remove(0), args).await
            }
        }
    }

    pub(super) async fn body(self: &Rc<Self>, forms: &[Node], scope: &Scope) -> Outcome {
        Ok(self.eval_each(forms, scope).await?.pop().unwrap_or(Value::NIL))
    }

    async fn eval_each(self: &Rc<Self>, forms: &[Node], scope: &Scope) -> Outcome<Vec<Value>> {
        let mut values = Vec::new();
        for form in forms {
            values.push(self.eval(form, scope).await?);
        }
        Ok(values)
    }

    pub(super) async fn print_each(self: &Rc<Self>, items: &[Node], scope: &Scope) -> Outcome<()> {
        for item in items {
            match &item.form {
                Form::Prose(text) => self.write(text),
                _ => self.print(&self.eval(item, scope).await?, &item.kind)?,
            }
        }
        Ok(())
    }

    async fn case(self: &Rc<Self>, value: Value, clauses: &[Node], scope: &Scope) -> Outcome {
        for clause in clauses {
            let (first, body) = clause.items().split_at(1);
            let labels = if clause.head().is_empty() { first[0].items() } else { first };
            for label in labels {
                if label.name() == "else" || self.eval(label, scope).await?.equals(&value)? {
                    return self.body(body, scope).await;
                }
            }
        }
        Ok(Value::NIL)
    }

    async fn for_each(self: &Rc<Self>, bindings: &[Node], body: &[Node], scope: &Scope) -> Outcome {
        let mut sources = Vec::new();
        for pair in bindings.chunks(2) {
            sources.push((pair[0].name(), self.begin(&self.eval(&pair[1], scope).await?)));
        }
        loop {
            let mut inner = scope.clone();
            for (name, source) in &mut sources {
                let Some(element) = self.resume(source)? else { return Ok(Value::Void) };
                inner = inner.with(name, element);
            }
            if !goes_on(self.body(body, &inner).await)? {
                return Ok(Value::Void);
            }
        }
    }

    /// From left to right: the place's operands, its old value, and then the form's own operand.
    async fn assign(self: &Rc<Self>, form: &str, place: &Node, value: &[Node], scope: &Scope) -> Outcome {
        let operands = self.eval_each(place.items(), scope).await?;
        let old = match operands.split_first() {
            Some((accessor, args)) => self.apply(accessor, args.to_vec())?,
            None => self.eval(place, scope).await?,
        };
        let value = if value.is_empty() { Value::Word(1) } else { self.body(value, scope).await? };
        let mut new = match form {
            "inc!" => Value::Word(old.word()?.wrapping_add(value.word()?)),
            "dec!" => Value::Word(old.word()?.wrapping_sub(value.word()?)),
            _ => value,
        };
        match &operands[..] {
            [] if let Some(local) = scope.find(place.name()) => *local.borrow_mut() = new.clone(),
            [] if let Some(global) = self.globals.borrow_mut().get_mut(place.name()) => *global = new.clone(),
            [_, object] => {
                self.members.borrow_mut().insert((place.head().into(), object.object()?), new.clone());
            }
            [_, table, index] => {
                let (table, word) = (table.as_table()?, new.word()?);
                let index = table.index(index)?;
                let kept = if table.holds_bytes { word & 0xFF } else { word };
                table.elements.borrow_mut()[index] = kept;
                new = Value::Word(kept);
            }
            _ => return undefined("this is not a place"),
        }
        Ok(if form == "set!" { Value::Void } else { new })
    }
}

/// Whether a loop goes on after its body has ended so.
fn goes_on(outcome: Outcome) -> Outcome<bool> {
    match outcome {
        Ok(_) | Err(Exit::Continue) => Ok(true),
        Err(Exit::Break) => Ok(false),
        Err(exit) => Err(exit),
    }
}
