//! Phase 1: top-level forms expand in order, and declare names.

use std::rc::Rc;

use super::comptime::{Deferred, Procedure, Registry};
use super::forms::Special;
use super::names::{Def, DefId, DefSource, Ident, Meaning, ModuleId, Space};
use super::scope::Contexts;
use super::symbols::Sym;
use super::value::{Data, Origin, Value};
use super::{Expander, Fallible};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::{Contents, Definition, Function, FunctionId, Name, Object, Role, Table, Variable, Width};

/// No story has room for this many. Stopping here ends a macro that would make them for ever.
const MAX_OBJECTS: usize = 5000;

/// A top-level form whose insides are left for phase 2.
pub(super) struct Declared {
    pub special: Special,
    pub form: Value,
    pub definition: Option<Definition>,
    /// Where in the form its contents start, past its name and docstring.
    pub contents_start: usize,
    pub module: ModuleId,
    pub written: Span,
    pub contexts: Contexts,
}

impl Expander<'_> {
    /// Declares the forms of a file. What macros can read goes first, so that its order does not
    /// matter.
    pub(super) fn declare_written(&mut self, forms: Vec<Value>) {
        let forms = self.spliced(forms);
        let forms = self.replaced(forms);
        if !self.sources.is_library(self.modules[self.module].files[0]) {
            self.mentions.written.extend(forms.iter().cloned());
        }
        let mut early = Vec::with_capacity(forms.len());
        for form in &forms {
            use Special::{Defcomptime, Defconst, Defcontext, Defregistry};
            early.push(
                matches!(self.special_at_head(form), Some(Defcomptime | Defconst | Defcontext | Defregistry))
                    .then(|| {
                        let before = self.declared.len();
                        self.written = form.span();
                        self.declare(form);
                        self.declared.split_off(before)
                    }),
            );
        }
        let mut after_stray_atom = false;
        for (form, early) in forms.iter().zip(early) {
            if self.should_stop() {
                return;
            }
            self.written = form.span();
            let errors = self.reports.errors;
            match early {
                Some(declared) => self.declared.extend(declared),
                // Prose, or another language, would give an error for each word.
                None if after_stray_atom && form.list().is_none() => {}
                None => self.declare(form),
            }
            self.note_replacement(form, self.reports.errors > errors);
            after_stray_atom = form.list().is_none();
        }
        // Only now is it known, as one of these forms says so.
        if forms.first().is_some_and(|form| self.sources.is_bundled_extension(form.span().file)) {
            self.mentions.extending.extend(forms);
        }
    }

    /// Opens each `do` that is written at top level.
    fn spliced(&self, mut pending: Vec<Value>) -> Vec<Value> {
        let mut forms = Vec::with_capacity(pending.len());
        pending.reverse();
        while let Some(form) = pending.pop() {
            match form.call() {
                Some((_, inner)) if self.special_at_head(&form) == Some(Special::Do) => {
                    pending.extend(inner.iter().rev().cloned());
                }
                _ => forms.push(form),
            }
        }
        forms
    }

    pub(super) fn special_at_head(&self, form: &Value) -> Option<Special> {
        let def = self.find(form.call()?.0.symbol()?, Space::Head).one()?;
        if let Meaning::Special(special) = self.defs[def].meaning { Some(special) } else { None }
    }

    fn declare(&mut self, form: &Value) {
        if self.nested(form, |this| this.try_declare(form)).is_err() {
            self.reports.lose_definition(form);
        }
    }

    fn try_declare(&mut self, form: &Value) -> Fallible<()> {
        if form.is_nil() {
            return Ok(());
        }
        let Some((head, args)) = form.call().filter(|(head, _)| head.symbol().is_some()) else {
            return Err(self.not_a_definition(form));
        };
        let def = self.resolve(head, Space::Head)?;
        let special = match self.defs[def].meaning.clone() {
            Meaning::Special(special) => special,
            Meaning::Macro(procedure) => {
                let expanded = self.call_macro(&procedure, form)?;
                return self.within_macro(form, |this| this.try_declare(&expanded));
            }
            _ => return Err(self.not_a_definition(form)),
        };
        self.check_shape(special, form)?;
        match special {
            Special::Do => args.iter().for_each(|form| self.declare(form)),
            Special::WithContext => {
                self.with_contexts(&args[0], |this| args[1..].iter().for_each(|form| this.declare(form)))?;
            }
            Special::Comptime => {
                let expanded = self.evaluate_inline(form, &args[0])?;
                return self.within_macro(form, |this| this.try_declare(&expanded));
            }
            Special::Use => args.iter().for_each(|target| self.declare_use(target)),
            Special::Include => args.iter().for_each(|target| self.declare_include(target)),
            Special::Export => {
                self.declare_exports(args);
                self.postpone(special, form, None, 1);
            }
            Special::Support
            | Special::Renamed
            | Special::OnUpgrade
            | Special::OnResume
            | Special::AtLink => self.postpone(special, form, None, 1),
            _ if special.is_top_level() => self.declare_definition(special, form, args)?,
            _ => return Err(self.not_a_definition(form)),
        }
        Ok(())
    }

    fn declare_definition(&mut self, special: Special, form: &Value, args: &[Value]) -> Fallible<()> {
        use Special::*;
        let ident = match &args[0].data {
            Data::String(title) if special == Deftest => {
                Ident { name: self.symbols.intern(title), mark: args[0].origin.mark }
            }
            _ => self.name_in(&args[0])?,
        };
        let stands_alone = matches!(special, Defattr | Defregistry);
        let has_doc = special != Defobject
            && args.get(1).is_some_and(Value::is_text)
            && (stands_alone || args.len() > 2);
        let contents = &args[1 + usize::from(has_doc)..];
        let room = match special {
            Defattr | Defregistry => 0,
            Defconst | Defglobal | Deftable | Defbytes | Defprop | Defcontext => 1,
            Defpairs => 4,
            _ => usize::MAX,
        };
        if let Some(extra) = contents.get(room) {
            return Err(self.misshapen(
                special,
                extra,
                format!("this is one form too many for `{}`", special.name()),
            ));
        }
        let has_params = matches!(special, Defn | Defiter | Defscript | Defmacro)
            || special == Defcomptime && contents.len() > 1;
        if has_params {
            self.params_in(special, &contents[0])?;
        }
        let meaning = self.new_meaning(special, ident.name, &args[0], contents)?;
        if let Meaning::Runtime(definition) = meaning {
            self.postpone(special, form, Some(definition), 2 + usize::from(has_doc));
        }
        let source = DefSource {
            module: self.module,
            name: args[0].origin,
            written: self.written,
            doc: has_doc.then(|| args[1].clone()),
            params: has_params.then(|| contents[0].clone()),
        };
        let def = self.defs.push(Def { name: ident.name, meaning, source: Some(source) });
        if special != Deftest {
            self.bind(ident, def, &args[0]);
        }
        Ok(())
    }

    /// Makes the thing that a definition names. Its insides are nil until phase 2.
    fn new_meaning(
        &mut self,
        special: Special,
        spelling: Sym,
        at: &Value,
        contents: &[Value],
    ) -> Fallible<Meaning> {
        let (name, nil) = (self.tree_name(spelling, at), self.nil(at));
        let procedure = |this: &Self| {
            Rc::new(Procedure::new(spelling, contents, special == Special::Defmacro, this.written))
        };
        Ok(Meaning::Runtime(match special {
            Special::Defmacro => return Ok(Meaning::Macro(procedure(self))),
            Special::Defcomptime if contents.len() > 1 => return Ok(Meaning::Helper(procedure(self))),
            Special::Defcomptime => {
                return Ok(Meaning::Known(Rc::new(Deferred::new(spelling, &contents[0], false))));
            }
            Special::Defregistry => {
                return Ok(Meaning::Registry(self.registries.push(Registry::new(spelling))));
            }
            Special::Defcontext => match contents {
                [message] if !message.is_text() => return Err(self.expected(message, "a message")),
                _ => return Ok(Meaning::Context(contents.first().map(|message| self.prose(message).into()))),
            },
            Special::Defconst => {
                self.evaluator.constants.push(Rc::new(Deferred::new(spelling, &contents[0], true)));
                Definition::Constant(self.program.constants.push(Variable { name, value: nil }))
            }
            Special::Defglobal => {
                Definition::Global(self.program.globals.push(Variable { name, value: nil }))
            }
            Special::Defprop => Definition::Field(self.program.fields.push(Variable { name, value: nil })),
            Special::Defattr => Definition::Flag(self.program.flags.push(name)),
            Special::Deftable | Special::Defbytes | Special::Defpairs => {
                let width = if special == Special::Deftable { Width::Word } else { Width::Byte };
                Definition::Table(self.program.tables.push(Table {
                    name,
                    width,
                    contents: Contents::Zeroed(nil),
                }))
            }
            Special::Defobject => {
                if self.program.objects.len() == MAX_OBJECTS {
                    let error =
                        self.error_at(at, format!("the story has more than {MAX_OBJECTS} objects"), "");
                    return Err(self.halt(
                        error.note("objects, tables and the dictionary share 64 KB. That holds about 1,200 rooms and things\n\
                             with names and words, so make the least important of them `:scenery` entries"),
                    ));
                }
                self.evaluator.allow_for_object();
                // A library's macro may make up the name, but the author's call is where the object is.
                let span = if self.sources.is_library(name.span.file) { name.call_site } else { name.span };
                let object = Object {
                    name: Name { span, ..name },
                    printed_name: nil,
                    parent: None,
                    flags: Vec::new(),
                    fields: Vec::new(),
                };
                Definition::Object(self.program.objects.push(object))
            }
            _ => {
                let role = match special {
                    Special::Defiter => Role::Iterator,
                    Special::Defscript => Role::Script { instances: None },
                    _ => Role::Function,
                };
                let function =
                    self.program.functions.push(Function { name, role, params: Vec::new(), body: nil });
                match contents.first().and_then(Value::brackets) {
                    Some(params) if special != Special::Deftest => self.note_arity(function, params),
                    _ => self.program.tests.push(function),
                }
                Definition::Function(function)
            }
        }))
    }

    fn note_arity(&mut self, function: FunctionId, params: &[Value]) {
        let arity = match params.iter().position(|param| param.is(Sym::OPTIONAL)) {
            _ if params.iter().any(|param| param.is(Sym::REST)) => (0, usize::MAX),
            Some(required) => (required, params.len() - 1),
            None => (params.len(), params.len()),
        };
        self.arities.insert(function, arity);
    }

    fn postpone(
        &mut self,
        special: Special,
        form: &Value,
        definition: Option<Definition>,
        contents_start: usize,
    ) {
        let (module, written, contexts) = (self.module, self.written, self.scope.contexts.clone());
        self.declared.push(Declared {
            special,
            form: form.clone(),
            definition,
            contents_start,
            module,
            written,
            contexts,
        });
    }

    fn bind(&mut self, ident: Ident, def: DefId, name: &Value) {
        let mut meanings = self.names.get(&ident).copied().unwrap_or_default();
        // An object may share its name with anything that is mostly seen at the head of a form.
        let is_variable = |def: &DefId| {
            use Definition::{Constant, Global, Table};
            matches!(
                self.defs[*def].meaning,
                Meaning::Runtime(Constant(_) | Global(_) | Table(_)) | Meaning::Context(_)
            )
        };
        let (slot, rival) = match self.defs[def].meaning {
            Meaning::Runtime(Definition::Object(_)) => {
                (&mut meanings.object, meanings.other.filter(is_variable))
            }
            Meaning::Helper(_) | Meaning::Known(_) | Meaning::Registry(_) => (&mut meanings.comptime, None),
            _ => (&mut meanings.other, meanings.object.filter(|_| is_variable(&def))),
        };
        if let Some(first) = slot.or(rival).and_then(|first| self.defs[first].source.as_ref()) {
            match self.replacements.settle(first.written, self.written) {
                Some(true) => {}
                Some(false) => return,
                None => return self.defined_twice(name, first.name),
            }
        }
        *slot = Some(def);
        self.names.insert(ident, meanings);
        self.marks[ident.mark].has_names = true;
        self.defined[usize::from(meanings.comptime == Some(def))].insert(ident.name);
    }

    fn defined_twice(&mut self, name: &Value, first: Origin) {
        let mut places = [self.call_site(first), self.call_site(name.origin)];
        if places[0].file == places[1].file {
            places.sort();
        }
        let message = format!("`{}` is defined twice", self.show(name));
        let error = Diagnostic::error(message).at(places[1], "defined again here");
        self.report(error.at(places[0], "first defined here"));
    }
}
