//! What surrounds an expression: locals, contexts, and the forms that it could jump out of.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::forms::Special;
use super::names::{DefId, Ident, Meaning, Space};
use super::symbols::Sym;
use super::value::{Value, deeper};
use super::{Expander, Fallible};
use crate::source::Span;
use crate::tree::{GlobalId, LocalId};

#[derive(Clone)]
pub(super) struct Scope {
    /// The name of the top-level definition.
    pub owner: Sym,
    locals: Vec<Local>,
    innermost: FxHashMap<Ident, usize>,
    pub contexts: Contexts,
    pub position: Position,
    /// The names that the `let` and `for` forms around here will bind, but have not yet.
    pub upcoming: Vec<(Ident, Special)>,
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    ident: Ident,
    variable: Variable,
    pub span: Span,
    /// How many locals were bound before it.
    pub depth: usize,
    hides: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Local(LocalId),
    Static(GlobalId),
}

#[derive(Clone, Copy)]
pub(super) struct Position {
    pub body: Body,
    /// The body of the top-level definition.
    pub outermost: Body,
    pub in_loop: bool,
    /// There is a loop further out, beyond a `fn` or a text.
    pub in_outer_loop: bool,
    pub in_catch: bool,
    /// Locals below this depth are out of reach: the expression is part of a table.
    pub floor: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    /// An initial value, or an element of a table.
    Constant,
    /// A parameter's default.
    Default,
    Function,
    Iterator,
    Script,
    Lambda,
    Text,
}

pub(super) type Contexts = Option<Rc<Context>>;

pub(super) struct Context {
    name: DefId,
    pub form: Value,
    /// What the form meant where it was given, if it is the name of a local.
    local: Option<Local>,
    outer: Contexts,
}

impl Drop for Context {
    fn drop(&mut self) {
        deeper(|| drop(self.outer.take()));
    }
}

/// What a name stands for.
pub(super) enum Bound {
    Variable(Variable),
    Def(DefId),
    /// The form of a context, with the contexts that were around it.
    Form(Value, Contexts),
}

impl Scope {
    pub fn top_level(owner: Sym, contexts: Contexts) -> Self {
        let body = Body::Constant;
        let position = Position {
            body,
            outermost: body,
            in_loop: false,
            in_outer_loop: false,
            in_catch: false,
            floor: 0,
        };
        Self {
            owner,
            locals: Vec::new(),
            innermost: FxHashMap::default(),
            contexts,
            position,
            upcoming: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.locals.len()
    }

    pub fn local(&self, ident: Ident) -> Option<Local> {
        Some(self.locals[*self.innermost.get(&ident)?])
    }

    pub fn idents(&self) -> impl Iterator<Item = Ident> {
        self.locals.iter().rev().map(|local| local.ident)
    }
}

pub(super) fn context_named(contexts: &Contexts, name: DefId) -> Option<&Rc<Context>> {
    std::iter::successors(contexts.as_ref(), |context| context.outer.as_ref())
        .find(|context| context.name == name)
}

impl Expander<'_> {
    /// Does `work`, then forgets the locals that it bound and the forms that it entered.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (depth, position) = (self.scope.depth(), self.scope.position);
        let result = work(self);
        for local in self.scope.locals.drain(depth..).rev() {
            match local.hides {
                Some(hidden) => self.scope.innermost.insert(local.ident, hidden),
                None => self.scope.innermost.remove(&local.ident),
            };
        }
        self.scope.position = position;
        result
    }

    pub(super) fn enter(&mut self, body: Body) {
        let depth = self.scope.depth();
        let position = &mut self.scope.position;
        position.in_outer_loop |= position.in_loop;
        (position.body, position.in_loop, position.in_catch) = (body, false, false);
        match body {
            Body::Constant => position.floor = depth,
            Body::Function | Body::Iterator | Body::Script => position.outermost = body,
            Body::Default | Body::Lambda | Body::Text => {}
        }
    }

    pub(super) fn bind_local(&mut self, ident: Ident, name: &Value) -> LocalId {
        let local = self.program.locals.push(self.tree_name(ident.name, name));
        self.bind_variable(ident, name, Variable::Local(local));
        local
    }

    pub(super) fn bind_variable(&mut self, ident: Ident, name: &Value, variable: Variable) {
        let depth = self.scope.depth();
        let hides = self.scope.innermost.insert(ident, depth);
        self.scope.locals.push(Local { ident, variable, span: name.span(), depth, hides });
        self.note_local(name, name.span());
    }

    /// Finds what a symbol stands for here, or reports that it stands for nothing.
    pub(super) fn lookup(&mut self, mention: &Value, space: Space) -> Fallible<Bound> {
        if let Some(local) = mention.symbol().and_then(|ident| self.scope.local(ident)) {
            self.note_local(mention, local.span);
            return self.reach(mention, local);
        }
        let def = self.resolve(mention, space)?;
        let Meaning::Context(message) = &self.defs[def].meaning else { return Ok(Bound::Def(def)) };
        let Some(context) = context_named(&self.scope.contexts, def).cloned() else {
            let help = message.as_deref().unwrap_or("it is given one by `with-context`").to_owned();
            return Err(self.fail(mention, format!("`{}` has no meaning here", self.show(mention)), help));
        };
        if let Some(local) = context.local {
            return self.reach(mention, local);
        }
        if context.form.symbol().is_none() {
            return Ok(Bound::Form(context.form.clone(), context.outer.clone()));
        }
        // The name was no local where it was given, so no local may capture it now.
        let outer = Scope::top_level(self.scope.owner, context.outer.clone());
        let inner = std::mem::replace(&mut self.scope, outer);
        let bound = deeper(|| self.lookup(&context.form, space));
        self.scope = inner;
        bound
    }

    fn reach(&mut self, mention: &Value, local: Local) -> Fallible<Bound> {
        if local.depth < self.scope.position.floor && matches!(local.variable, Variable::Local(_)) {
            let message = format!("`{}` is a local, but only a constant can stand here", self.show(mention));
            let help = "a table in brackets is fixed when the story is built; `deftable` makes one that can be filled in";
            return Err(self.fail(mention, message, help));
        }
        Ok(Bound::Variable(local.variable))
    }

    /// What a name means at top level, through any contexts. `Err` if it is a local.
    pub(super) fn peek(&self, name: &Value, space: Space) -> Result<Option<DefId>, Local> {
        if let Some(local) = name.symbol().and_then(|ident| self.scope.local(ident)) {
            return Err(local);
        }
        let (mut name, mut contexts) = (name, &self.scope.contexts);
        loop {
            let def = name.ident().and_then(|ident| self.find(ident, space).one());
            let Some(context) = def.and_then(|def| context_named(contexts, def)) else { return Ok(def) };
            if let Some(local) = context.local {
                return Err(local);
            }
            (name, contexts) = (&context.form, &context.outer);
        }
    }

    /// Does `work` inside `(with-context bindings …)`.
    pub(super) fn with_contexts<T>(
        &mut self,
        bindings: &Value,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Fallible<T> {
        let mut contexts = self.scope.contexts.clone();
        for [name, form] in self.pairs_in(Special::WithContext, bindings)? {
            let name = self.context_name(name)?;
            let local = form.symbol().and_then(|ident| self.scope.local(ident));
            contexts = Some(Rc::new(Context { name, form: form.clone(), local, outer: contexts }));
        }
        Ok(self.among(contexts, work))
    }

    pub(super) fn among<T>(&mut self, contexts: Contexts, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.contexts, contexts);
        let result = work(self);
        self.scope.contexts = outer;
        result
    }

    pub(super) fn context_name(&mut self, name: &Value) -> Fallible<DefId> {
        self.name_in(name)?;
        let def = self.resolve(name, Space::Head)?;
        if let Meaning::Context(_) = self.defs[def].meaning {
            return Ok(def);
        }
        Err(self.fail(
            name,
            format!("`{}` is not a context", self.show(name)),
            "declare one with `defcontext`",
        ))
    }
}
