//! Errors about names: unknown, ambiguous, or used as what they are not.

use super::{MAX_ERRORS, closest, count_mismatch, habits};
use crate::catalogue::Sort;
use crate::expand::comptime::Builtin;
use crate::expand::forms::{Special, describe};
use crate::expand::names::{DefId, Found, Ident, Meaning, ModuleId, Space};
use crate::expand::symbols::Sym;
use crate::expand::tools::{Exports, library_exports};
use crate::expand::value::{Data, Value};
use crate::expand::{Expander, Failed, Phase};
use crate::tree::{Definition, Primitive, Role};

impl Expander<'_> {
    pub(in crate::expand) fn unknown(&mut self, mention: &Value, space: Space) -> Failed {
        let Some(ident) = mention.ident() else { return self.expected(mention, "a name") };
        let is_echo = self.modules[self.module_of(mention.origin)].is_incomplete
            || self.phase != Phase::Declare && self.reports.lost_names.contains(&ident.name);
        if is_echo && self.reports.has_errors() || self.reports.errors > MAX_ERRORS || self.reports.halted {
            return Failed;
        }
        if let Data::Keyword(_) = mention.data {
            return self.unknown_key(mention, ident, format!("there is no key `{}`", self.show(mention)));
        }
        let name = self.symbols[ident.name].clone();
        let (message, help) = self.known_elsewhere(ident, space).unwrap_or_else(|| {
            let guess = || self.guess(ident, space).map(|guess| format!("did you mean `{guess}`?"));
            let habit = habits::advice(&name, space == Space::Comptime).map(String::from);
            let help = self
                .binding_advice(ident)
                .or_else(|| self.hygiene_advice(mention, ident))
                .or_else(|| self.library_advice(mention, ident))
                .or(habit)
                .or_else(guess);
            (format!("`{name}` is not defined"), help.unwrap_or_default())
        });
        let mut error = self.error_at(mention, message, "");
        error.notes.extend((!help.is_empty()).then_some(help));
        let position = self.reports.found.len();
        self.report(error);
        if self.phase == Phase::Declare && space == Space::Head && position < self.reports.found.len() {
            self.reports.early_uses.push((position, ident));
        }
        Failed
    }

    /// For a name that exists, but not for this position or this module: the message and its help.
    fn known_elsewhere(&self, ident: Ident, space: Space) -> Option<(String, String)> {
        let name = &self.symbols[ident.name];
        let from = self.marks[ident.mark].module;
        if space == Space::Comptime {
            let sort = match self.find(ident, Space::Value).one() {
                _ if self.scope.local(ident).is_some() => "local",
                Some(def) => self.sort_of(def),
                None => "",
            };
            if !sort.is_empty() {
                let help = match habits::advice(name, true) {
                    Some(advice) => advice,
                    None if sort == "function" => "a function for macros is defined with `defcomptime`",
                    None => "to put it in the story's code, write it in a template",
                };
                return Some((format!("the {sort} `{name}` exists only when the story runs"), help.into()));
            }
        } else if self.find(ident, Space::Comptime) != Found::Nothing {
            let help = "use it in a macro, or in `(comptime …)`; in a template, unquote it with `,`";
            return Some((format!("`{name}` exists only while compiling"), help.into()));
        } else if space == Space::Head && self.find(ident, Space::Value) != Found::Nothing {
            let help = format!("leave out the parentheses: in a text, write `{{{name}}}`");
            return Some((format!("`{name}` is an object, and cannot be called"), help));
        }
        let qualified = self.split_qualified(from, ident.name);
        let (modules, bare) = match qualified {
            Some((module, bare)) => (vec![module], self.symbols.find(bare)?),
            None => (self.modules[from].imports.clone(), ident.name),
        };
        let defines = |&&module: &&ModuleId| {
            self.names.contains_key(&Ident { name: bare, mark: self.modules[module].mark })
        };
        let module = &self.modules[*modules.iter().find(defines)?];
        let is_library = module.files.first().is_none_or(|&file| self.sources.is_library(file));
        // What a library keeps to itself is most likely the same name by chance.
        if is_library && qualified.is_none() {
            return None;
        }
        let help = if is_library { "" } else { "add it to that module's `export`" };
        Some((format!("`{}` is private to the module `{}`", self.symbols[bare], module.name), help.into()))
    }

    fn binding_advice(&self, ident: Ident) -> Option<String> {
        let advice = match self.scope.upcoming.iter().rfind(|upcoming| upcoming.0 == ident)?.1 {
            Special::For => {
                "the bindings of one `for` run in step, and cannot see each other; for a loop in a loop, nest two"
            }
            _ => "`let` binds a name after its value, so a function that calls itself needs `defn`",
        };
        Some(advice.into())
    }

    fn hygiene_advice(&self, mention: &Value, ident: Ident) -> Option<String> {
        let name = &self.symbols[ident.name];
        if self.evaluator.quoted_variables.contains(&mention.span()) {
            return Some(format!(
                "`{name}` is a variable of the macro: write `,{name}` to put its value in the template"
            ));
        }
        let is_twin = |other: &Ident| other.name == ident.name && other.mark != ident.mark;
        let made_by_author = |other: &Ident| {
            self.marks[other.mark].expansion.is_some() && {
                let module = &self.modules[self.marks[other.mark].module];
                module.files.first().is_some_and(|&file| !self.sources.is_library(file))
            }
        };
        let in_template = self.marks[ident.mark].expansion.is_some();
        let is_hidden =
            self.scope.idents().filter(is_twin).any(|other| in_template || made_by_author(&other))
                || self.names.keys().any(|other| is_twin(other) && made_by_author(other));
        is_hidden.then(|| {
            format!(
                "a macro's own names and its caller's are kept apart, and so is this `{name}` from the other\n\
                 pass the name to the macro, or write `,(symbol \"{name}\")` in its template"
            )
        })
    }

    fn library_advice(&self, mention: &Value, ident: Ident) -> Option<String> {
        if self.sources.is_library(mention.span().file) {
            return None;
        }
        let libraries = self
            .known
            .as_ref()
            .map_or(&self.reports.libraries, |known| &known.exports)
            .get_or_init(|| library_exports(self.loader, self.options));
        let imports = &self.modules[self.marks[ident.mark].module].imports;
        let is_used = |library: &str| imports.iter().any(|&it| *self.modules[it].name == *library);
        // A story has one front end, so a library that shares many names with one in use is no help.
        let rivals = |names: &Exports| {
            libraries
                .iter()
                .any(|(it, used)| is_used(it) && 4 * used.intersection(names).count() > names.len())
        };
        let (library, _) = libraries
            .iter()
            .find(|(_, names)| names.contains(&self.symbols[ident.name]) && !rivals(names))?;
        Some(format!("the library `{library}` has it: put `(use {library})` at the top of the file"))
    }

    fn guess(&self, ident: Ident, space: Space) -> Option<&str> {
        let spelling = |name| &*self.symbols[name];
        let module = self.marks[ident.mark].module;
        let locals = match space {
            Space::Comptime => self.evaluator.names_in_scope.clone(),
            _ => self.scope.idents().collect(),
        };
        let locals =
            locals.into_iter().filter(|local| local.mark == ident.mark).map(|local| spelling(local.name));
        let mut defs: Vec<DefId> = self.visible(module, space).collect();
        // The author's own names come last, and are the likeliest.
        defs.reverse();
        if self.phase == Phase::Declare && space == Space::Head {
            defs.retain(|&def| matches!(self.defs[def].meaning, Meaning::Special(_) | Meaning::Macro(_)));
        }
        let built_in = Builtin::all().filter(|_| space == Space::Comptime).map(|builtin| builtin.name());
        let literals = ["nil", "true", "false"].into_iter().filter(|_| space != Space::Head);
        let defs = defs.into_iter().map(|def| spelling(self.defs[def].name));
        closest(spelling(ident.name), locals.chain(defs).chain(built_in).chain(literals))
    }

    pub(in crate::expand) fn is_key(&self, def: DefId) -> bool {
        matches!(self.defs[def].meaning, Meaning::Runtime(Definition::Flag(_) | Definition::Field(_)))
    }

    fn unknown_key(&mut self, key: &Value, ident: Ident, message: String) -> Failed {
        let name = &self.symbols[ident.name];
        let keys = self.visible(self.marks[ident.mark].module, Space::Head).filter(|&def| self.is_key(def));
        let keys = keys.map(|def| &*self.symbols[self.defs[def].name]).chain(["in"]);
        let help = match closest(name, keys) {
            Some(guess) => format!("did you mean `:{guess}`?"),
            None if matches!(&**name, "parent" | "location" | "loc") => {
                "an object's place is given with `:in`".into()
            }
            None if name.ends_with('?') => format!("declare it with `(defattr {name})`"),
            None => format!("declare it with `(defprop {name} nil)`"),
        };
        self.fail(key, message, help)
    }

    pub(in crate::expand) fn not_a_key(&mut self, key: &Value, def: DefId) -> Failed {
        let (name, sort) = (self.defs[def].name, self.sort_of(def));
        let message = format!(
            "`{}` names the {sort} `{}`, not an attribute or a property",
            self.show(key),
            self.symbols[name]
        );
        match self.import_giving(key, name, |def| self.is_key(def)) {
            Some(module) => {
                let help = format!(
                    "the one that it hides is `:{}/{}`",
                    self.modules[module].name, self.symbols[name]
                );
                self.fail(key, message, help)
            }
            None => self.unknown_key(key, Ident { name, mark: key.origin.mark }, message),
        }
    }

    /// A module that is in use where `mention` is written, and whose `name` is of the wanted sort.
    fn import_giving(
        &self,
        mention: &Value,
        name: Sym,
        is_wanted: impl Fn(DefId) -> bool,
    ) -> Option<ModuleId> {
        let mut imports = self.modules[self.module_of(mention.origin)].imports.iter().copied();
        imports.find(|&module| self.exported(module, name, Space::Head).one().is_some_and(&is_wanted))
    }

    /// Reports it if `head` would have named a module's macro, but for a definition of the same name.
    pub(super) fn hides_a_macro(&mut self, head: &Value) -> Option<Failed> {
        let ident = head.symbol()?;
        let own = self.find(ident, Space::Head).one()?;
        let is_macro = |def: DefId| matches!(self.defs[def].meaning, Meaning::Macro(_));
        let module = self.import_giving(head, ident.name, is_macro)?;
        let (name, module) = (&self.symbols[ident.name], &self.modules[module].name);
        let message = format!("the {} `{name}` hides the form that `{module}` gives", self.sort_of(own));
        let help = format!("write `{module}/{name}` here, or give your own another name");
        Some(self.fail(head, message, help))
    }

    pub(in crate::expand) fn ambiguous(
        &mut self,
        mention: &Value,
        candidates: [(ModuleId, DefId); 2],
    ) -> Failed {
        let name = &self.symbols[self.defs[candidates[0].1].name];
        let [first, second] = candidates.map(|(module, _)| &self.modules[module].name);
        let message = format!("both `{first}` and `{second}` give the name `{name}`");
        self.fail(mention, message, format!("write `{first}/{name}` or `{second}/{name}`"))
    }

    pub(in crate::expand) fn not_a_value(&mut self, name: &Value, def: DefId) -> Failed {
        let message = format!("`{}` is a {}, and has no value", self.show(name), self.sort_of(def));
        let help = format!("call it, as in `{}`, or wrap such a call in a `fn`", self.usage_of(def));
        self.fail(name, message, help)
    }

    pub(in crate::expand) fn not_a_place(&mut self, form: &Value, def: Option<DefId>) -> Failed {
        let definition = def.and_then(|def| match self.defs[def].meaning {
            Meaning::Runtime(definition) => Some(definition),
            _ => None,
        });
        let name = def.map_or("", |def| &self.symbols[self.defs[def].name]);
        let help = match definition {
            Some(Definition::Constant(_)) if form.symbol().is_some() => {
                "a variable is defined with `defglobal`".into()
            }
            Some(Definition::Primitive(
                Primitive::Parent | Primitive::Child | Primitive::Sibling | Primitive::In,
            )) => "the forest is changed with `(move! o holder)` and `(remove! o)`".into(),
            Some(Definition::Flag(_) | Definition::Field(_)) => {
                format!("name one object: `(set! ({name} o) value)`")
            }
            Some(Definition::Table(_)) => format!("an element is set with `(set! (at {name} i) value)`"),
            _ => {
                "a place is a local, a global, `(at table i)`, or a flag or field such as `(weight o)`".into()
            }
        };
        let message = match def {
            Some(def) => format!("the {} `{name}` cannot be set", self.sort_of(def)),
            None => format!("`{}` cannot be set", self.show(form)),
        };
        self.fail(form, message, help)
    }

    pub(in crate::expand) fn wrong_count(
        &mut self,
        call: &Value,
        def: DefId,
        arity: (usize, usize),
        given: usize,
    ) -> Failed {
        let name = &self.symbols[self.defs[def].name];
        let mut error = self.error_at(call, count_mismatch(name, "argument", arity, given), "");
        error = error.note(format!("it is called as `{}`", self.usage_of(def)));
        if self.is_key(def) && given == 2 {
            error = error.note(format!("it is changed with `(set! ({name} o) value)`"));
        }
        self.report(error)
    }

    pub(in crate::expand) fn sort_of(&self, def: DefId) -> &'static str {
        self.sort(def).noun()
    }

    pub(in crate::expand) fn sort(&self, def: DefId) -> Sort {
        match self.defs[def].meaning {
            Meaning::Special(_) => Sort::SpecialForm,
            Meaning::Macro(_) => Sort::Macro,
            Meaning::Helper(_) => Sort::ComptimeFunction,
            Meaning::Known(_) => Sort::ComptimeValue,
            Meaning::Registry(_) => Sort::Registry,
            Meaning::Context(_) => Sort::Context,
            Meaning::Runtime(definition) => match definition {
                Definition::Function(function) => match self.program.functions[function].role {
                    Role::Iterator => Sort::Iterator,
                    Role::Script { .. } => Sort::Script,
                    _ if !self.arities.contains_key(&function) => Sort::Test,
                    _ => Sort::Function,
                },
                Definition::Primitive(_) => Sort::Function,
                Definition::Constant(_) => Sort::Constant,
                Definition::Global(_) => Sort::Global,
                Definition::Table(_) => Sort::Table,
                Definition::Flag(_) => Sort::Attribute,
                Definition::Field(_) => Sort::Property,
                Definition::Object(_) => Sort::Object,
            },
        }
    }

    /// How a name is used: a call with its parameters, or the name alone.
    pub(in crate::expand) fn usage_of(&self, id: DefId) -> String {
        let def = &self.defs[id];
        let mut usage = format!("({}", self.symbols[def.name]);
        match (&def.meaning, def.source.as_ref().and_then(|source| source.params.as_ref()?.brackets())) {
            (Meaning::Special(special), _) => return special.usage().into(),
            (Meaning::Runtime(Definition::Primitive(primitive)), _) => return describe(*primitive).0.into(),
            _ if self.is_key(id) => usage.push_str(" o"),
            (_, Some(params)) => {
                for param in params {
                    usage.push(' ');
                    self.write_form(&mut usage, param, 1000);
                }
            }
            _ => return self.symbols[def.name].to_string(),
        }
        usage + ")"
    }
}
