//! Phase 2: bodies and initial values expand, with every name known.

use rustc_hash::FxHashMap;

use super::declare::Declared;
use super::forms::Special;
use super::names::{Ident, Meaning, Space};
use super::scope::{Body, Bound, Scope};
use super::symbols::Sym;
use super::value::{Data, Origin, Value};
use super::{Expander, Fallible, Phase};
use crate::source::Span;
use crate::tree::{Contents, Definition, Expr, Form, Function, FunctionId, LocalId, ObjectId, Role};

type Params = Vec<(LocalId, Option<Expr>)>;

impl Expander<'_> {
    pub(super) fn define_all(&mut self) {
        self.phase = Phase::Define;
        self.reports.explain_early_uses(&self.names, &self.defs);
        let mut renames = Vec::new();
        for declared in std::mem::take(&mut self.declared) {
            if self.should_stop() {
                return;
            }
            if let (Special::Renamed, Some([_, old, new])) = (declared.special, declared.form.list()) {
                renames.push((old.clone(), new.clone()));
            }
            _ = self.define(declared);
        }
        self.check_procedures();
        self.find_entry_points();
        self.define_renames(&renames);
        self.define_upgrade_entry();
    }

    pub(super) fn define(&mut self, declared: Declared) -> Fallible<()> {
        let Declared { special, form, definition, contents_start, module, written, contexts } = declared;
        let items = form.list().unwrap_or_default();
        let contents = &items[contents_start..];
        let owner = items.get(1).and_then(Value::symbol).map_or(Sym::MAIN, |name| name.name);
        (self.module, self.written, self.scope) = (module, written, Scope::top_level(owner, contexts));
        let value = |this: &mut Self| this.body(&form, contents);
        match definition {
            Some(Definition::Function(function)) => {
                self.define_function(special, function, &form, contents)?
            }
            Some(Definition::Constant(constant)) => self.program.constants[constant].value = value(self),
            Some(Definition::Global(global)) => self.program.globals[global].value = value(self),
            Some(Definition::Field(field)) => self.program.fields[field].value = value(self),
            Some(Definition::Table(table)) if special == Special::Defpairs => {
                let Ok(parts) = self.exprs(contents).try_into() else {
                    return Err(self.misshapen(special, &form, "this has too few forms"));
                };
                self.program.tables[table].contents = Contents::Pairs(parts);
            }
            Some(Definition::Table(table)) => {
                self.program.tables[table].contents = Contents::Zeroed(value(self))
            }
            Some(Definition::Object(object)) => self.define_object(object, contents)?,
            _ if special == Special::Export => self.check_exports(contents),
            _ if special == Special::Support => self.define_support(contents),
            _ if special == Special::OnResume => {
                self.program.on_resume = Some(self.function_named(&contents[0])?)
            }
            _ if special == Special::OnUpgrade => {
                self.program.on_upgrade = Some(self.function_named(&contents[0])?)
            }
            _ if special == Special::AtLink => _ = self.expr(&form),
            _ => {}
        }
        Ok(())
    }

    fn define_function(
        &mut self,
        special: Special,
        id: FunctionId,
        form: &Value,
        contents: &[Value],
    ) -> Fallible<()> {
        let (params, mut forms) = match special {
            Special::Deftest => (&[][..], contents),
            _ => (contents[0].brackets().unwrap_or_default(), &contents[1..]),
        };
        if let (Special::Defscript, [option, value, rest @ ..]) = (special, forms)
            && let Data::Keyword(key) = option.data
        {
            if key != Sym::INSTANCES {
                self.misshapen(special, option, format!("a script has no option `{}`", self.show(option)));
            }
            self.program.functions[id].role = Role::Script { instances: Some(self.expr(value)) };
            forms = rest;
        }
        let body = match special {
            Special::Defiter => Body::Iterator,
            Special::Defscript => Body::Script,
            _ => Body::Function,
        };
        let (params, body) = self.function_parts(body, form, params, forms)?;
        let function = &mut self.program.functions[id];
        (function.params, function.body) = (params, body);
        Ok(())
    }

    pub(super) fn function_parts(
        &mut self,
        body: Body,
        whole: &Value,
        params: &[Value],
        forms: &[Value],
    ) -> Fallible<(Params, Expr)> {
        self.scoped(|this| {
            this.enter(Body::Default);
            let params = this.parameters(params)?;
            this.enter(body);
            Ok((params, this.body(whole, forms)))
        })
    }

    fn parameters(&mut self, written: &[Value]) -> Fallible<Params> {
        let first = self.scope.depth();
        let mut params = Vec::with_capacity(written.len());
        let mut optional = false;
        for param in written {
            let (name, default) = match param.brackets() {
                None if param.is(Sym::OPTIONAL) && !optional => {
                    optional = true;
                    continue;
                }
                Some([name, default]) if optional => (name, Some(self.expr(default))),
                _ => (param, optional.then(|| self.nil(param))),
            };
            let ident = self.parameter_name(name)?;
            if let Some(earlier) = self.scope.local(ident).filter(|local| local.depth >= first)
                && !self.symbols[ident.name].starts_with('_')
            {
                let message = format!("there are two parameters called `{}`", self.show(name));
                let error = self.error_at(name, message, "").at(earlier.span, "the first");
                self.report(error);
            }
            params.push((self.bind_local(ident, name), default));
        }
        Ok(params)
    }

    fn parameter_name(&mut self, param: &Value) -> Fallible<Ident> {
        let (message, help) = match param.symbol() {
            Some(ident) if !self.symbols[ident.name].starts_with('&') => return Ok(ident),
            Some(ident) if ident.name == Sym::REST || &*self.symbols[ident.name] == "&" => (
                "a function takes a fixed number of arguments",
                "give it `&optional` parameters, pass a table or an iterator, or write a macro with `&rest`",
            ),
            Some(_) => (
                "this is not a parameter",
                "write `&optional` once, before the parameters that may be left out",
            ),
            None if param.children().is_some() => {
                ("a parameter is a name", "one with a default comes after `&optional`: `[a &optional [b 1]]`")
            }
            None => return self.name_in(param),
        };
        Err(self.fail(param, message, help))
    }

    fn define_object(&mut self, id: ObjectId, contents: &[Value]) -> Fallible<()> {
        let (printed_name, pairs) = (&contents[0], &contents[1..]);
        if let Data::Keyword(_) = printed_name.data {
            return Err(self.misshapen(
                Special::Defobject,
                printed_name,
                "the object's printed name is missing",
            ));
        }
        self.program.objects[id].printed_name = self.expr(printed_name);
        // None is the parent.
        let mut given: Vec<(Option<Definition>, &Value)> = Vec::new();
        let mut positions = FxHashMap::default();
        for pair in pairs.chunks(2) {
            if pair[0].ident().is_none() {
                return Err(self.expected(&pair[0], "a `:key`"));
            }
            let [key, value] = pair else {
                let message = format!("`{}` has no value", self.show(&pair[0]));
                return Err(self.fail(
                    &pair[0],
                    message,
                    "each key is followed by its value, as in `:lit? true`",
                ));
            };
            if let Ok(key) = self.key(key) {
                let position = *positions.entry(key).or_insert(given.len());
                if position == given.len() { given.push((key, value)) } else { given[position].1 = value }
            }
        }
        for (key, value) in given {
            let value = self.expr(value);
            let object = &mut self.program.objects[id];
            match key {
                Some(Definition::Flag(flag)) => object.flags.push((flag, value)),
                Some(Definition::Field(field)) => object.fields.push((field, value)),
                _ => object.parent = Some(value),
            }
        }
        Ok(())
    }

    fn key(&mut self, key: &Value) -> Fallible<Option<Definition>> {
        if let Data::Keyword(Sym::IN) = key.data {
            return Ok(None);
        }
        let def = self.resolve(key, Space::Head)?;
        match self.defs[def].meaning {
            Meaning::Runtime(accessor @ (Definition::Flag(_) | Definition::Field(_))) => Ok(Some(accessor)),
            _ => Err(self.not_a_key(key, def)),
        }
    }

    pub(super) fn function_named(&mut self, name: &Value) -> Fallible<FunctionId> {
        self.name_in(name)?;
        match self.lookup(name, Space::Head)? {
            Bound::Def(def) if let Meaning::Runtime(Definition::Function(id)) = self.defs[def].meaning => {
                Ok(id)
            }
            _ => Err(self.fail(
                name,
                format!("`{}` is not a function", self.show(name)),
                "define it with `defn`",
            )),
        }
    }

    fn find_entry_points(&mut self) {
        let main = Ident { name: Sym::MAIN, mark: self.modules[Self::ENTRY].mark };
        let Some(def) = self.find(main, Space::Head).one() else { return };
        let Some(source) = &self.defs[def].source else { return };
        let name = source.name.holding(Data::Symbol(Sym::MAIN));
        self.mentions.roots.push(source.written);
        match self.defs[def].meaning {
            Meaning::Runtime(Definition::Function(id))
                if matches!(self.program.functions[id].role, Role::Function) =>
            {
                if self.arities[&id].0 > 0 {
                    self.fail(&name, "`main` takes no arguments", "a story starts with `(defn main [] …)`");
                }
                self.program.main = Some(id);
            }
            _ => _ = self.fail(&name, "`main` must be a function", "a story starts with `(defn main [] …)`"),
        }
    }

    /// Expands source text as the body of a function in the entry module.
    pub(super) fn define_expression(&mut self, text: &str) -> Option<FunctionId> {
        let (whole, forms) = self.read_input(text)?;
        let (params, body) = self.function_parts(Body::Function, &whole, &[], &forms).ok()?;
        let name = self.tree_name(self.scope.owner, &whole);
        Some(self.program.functions.push(Function { name, role: Role::Function, params, body }))
    }

    /// Reads text as if it stood at the end of the entry module: a place for it all, and its forms.
    pub(super) fn read_input(&mut self, text: &str) -> Option<(Value, Vec<Value>)> {
        self.modules[Self::ENTRY].files.first()?;
        self.phase = Phase::Afterwards;
        let file = self.add_file("<input>", text, false);
        let span = Span::new(file, 0, self.sources.text(file).len());
        let owner = self.symbols.intern("<input>");
        (self.module, self.written, self.scope) = (Self::ENTRY, span, Scope::top_level(owner, None));
        let origin = Origin { span, mark: self.modules[Self::ENTRY].mark };
        Some((origin.holding(Data::Nil), self.read_forms(file)))
    }

    pub(super) fn closure(&mut self, role: Role, whole: &Value, params: Params, body: Expr) -> Form {
        let name = self.tree_name(self.scope.owner, whole);
        Form::Closure(self.program.functions.push(Function { name, role, params, body }))
    }
}
