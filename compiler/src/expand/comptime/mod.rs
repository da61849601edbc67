//! The compile-time Lisp, in which macros run.
//!
//! A macro or a helper is compiled when it is first called, to a tree in which every variable is a
//! slot and every other name is resolved. All evaluation in a build draws on one store of fuel,
//! which pays for memory as well as for steps.

mod builtins;
mod call;
mod code;
mod compile;
mod evaluate;
mod shortcuts;
mod special;
mod template;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use zlisp_zcode::text::Codec;

pub(crate) use self::builtins::Builtin;
pub(super) use self::code::Closure;
use self::compile::Mode;
use self::evaluate::Exit;
use super::list::List;
use super::names::{DefId, Ident, MadeBy, Mark, MarkInfo, Meaning};
use super::report::count_mismatch;
use super::scope::Scope;
use super::symbols::Sym;
use super::value::{Data, Origin, Value, deeper};
use super::{Expander, Failed, Fallible, Phase};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::{ConstantId, Definition};

/// The steps that any build may take. One macro call may take no more, however large the story.
const BASE_FUEL: usize = 15_000_000;
/// A large story gets more: for what its author wrote, and for its objects, which macros may make.
const FUEL_PER_BYTE: usize = 200;
const FUEL_PER_OBJECT: usize = 30_000;
/// For a name in a language that inflects it, which has many more forms than an English one.
const FUEL_PER_INFLECTED_NAME: usize = 250_000;
/// What a library's search for mistakes may take, apart from that.
const SPARE_FUEL: usize = 100_000_000;

pub(super) struct Evaluator {
    fuel: usize,
    depth: usize,
    run: Run,
    /// The place of the call being made, which the values that it makes will have.
    here: Span,
    exit: Exit,
    /// For a shortcut to look at, in place of what is missing.
    nil: Value,
    builtins: FxHashMap<Sym, &'static Builtin>,
    gensyms: usize,
    codec: Codec,
    pub constants: IndexVec<ConstantId, Rc<Deferred>>,
    /// Names that were unknown when their code was compiled, in phase 1.
    late_names: Vec<Value>,
    /// How many compilations are under way.
    pub compiling: usize,
    /// For a suggestion: the variables around an unknown name.
    pub names_in_scope: Vec<Ident>,
    /// Where a template has a variable's name with no comma, which may be a slip.
    pub quoted_variables: FxHashSet<Span>,
}

/// One call of a macro, or one `comptime` or `at-link`.
struct Run {
    /// The call's place, and the mark of its head.
    caller: Origin,
    call_site: Span,
    called: Sym,
    /// The mark of a template, and the one that stands for it in this run.
    marks: SmallVec<[(Mark, Mark); 2]>,
    /// The pair for the macro's own code.
    home: (Mark, Mark),
    /// The pair that was last looked for.
    latest: (Mark, Mark),
}

/// A macro or a helper.
pub(super) struct Procedure {
    name: Sym,
    params: Value,
    body: Vec<Value>,
    is_macro: bool,
    written: Span,
    compiled: Once<Rc<Closure>>,
}

/// A constant or a compile-time value.
pub(super) struct Deferred {
    name: Sym,
    form: Value,
    is_constant: bool,
    value: Once<Value>,
}

/// Something that is worked out when it is first needed, and must not need itself.
struct Once<T> {
    started: Cell<bool>,
    result: OnceCell<Option<T>>,
}

pub(super) struct Registry {
    pub name: Sym,
    pub entries: Vec<Value>,
    /// Where it was first read, and what was given.
    read: Option<(Span, List)>,
}

impl Evaluator {
    pub fn new(nowhere: Span, version: u8) -> Self {
        let mark = Mark::new(0);
        let (marks, home) = (SmallVec::new(), (mark, mark));
        Self {
            fuel: BASE_FUEL,
            depth: 0,
            run: Run {
                caller: Origin { span: nowhere, mark },
                call_site: nowhere,
                called: Sym::CORE,
                marks,
                home,
                latest: home,
            },
            here: nowhere,
            exit: Exit::Failed,
            nil: Origin { span: nowhere, mark }.holding(Data::Nil),
            builtins: FxHashMap::default(),
            gensyms: 0,
            codec: Codec::new(version),
            constants: IndexVec::new(),
            late_names: Vec::new(),
            compiling: 0,
            names_in_scope: Vec::new(),
            quoted_variables: FxHashSet::default(),
        }
    }

    pub fn allow_for_object(&mut self) {
        self.fuel = self.fuel.saturating_add(FUEL_PER_OBJECT);
    }

    pub fn allow_for_inflected_names(&mut self, count: usize) {
        self.fuel = self.fuel.saturating_add(count.saturating_mul(FUEL_PER_INFLECTED_NAME));
    }

    pub fn allow_for(&mut self, source_bytes: usize) {
        self.fuel = self.fuel.saturating_add(source_bytes.saturating_mul(FUEL_PER_BYTE));
    }

    /// Gives an expression at the REPL as much as a small program has.
    pub fn refuel(&mut self) {
        self.fuel = BASE_FUEL;
    }
}

impl Procedure {
    /// `contents` are the parameters and the body.
    pub fn new(name: Sym, contents: &[Value], is_macro: bool, written: Span) -> Self {
        Self {
            name,
            params: contents[0].clone(),
            body: contents[1..].to_vec(),
            is_macro,
            written,
            compiled: Once::new(),
        }
    }
}

impl Deferred {
    pub fn new(name: Sym, form: &Value, is_constant: bool) -> Self {
        Self { name, form: form.clone(), is_constant, value: Once::new() }
    }
}

impl<T> Once<T> {
    fn new() -> Self {
        Self { started: Cell::new(false), result: OnceCell::new() }
    }
}

impl Registry {
    pub fn new(name: Sym) -> Self {
        Self { name, entries: Vec::new(), read: None }
    }
}

impl Expander<'_> {
    pub(super) fn add_comptime_built_ins(&mut self) {
        self.evaluator.builtins = Builtin::all()
            .chain(Builtin::unlisted())
            .map(|builtin| (self.symbols.intern(builtin.name()), builtin))
            .collect();
    }

    /// Expands a macro call by one step.
    pub(super) fn call_macro(&mut self, procedure: &Procedure, call: &Value) -> Fallible<Value> {
        let closure = self.compiled(procedure)?;
        let args = call.call().map_or(&[][..], |(_, args)| args);
        let arity = closure.code.params.arity();
        if args.len() < arity.0 || args.len() > arity.1 {
            let name = self.symbols[procedure.name].clone();
            let params = procedure
                .params
                .brackets()
                .unwrap_or_default()
                .iter()
                .map(|it| format!(" {}", self.show(it)));
            let help = format!("it is written `({name}{})`", params.collect::<String>());
            return Err(self.fail(call, count_mismatch(&name, "form", arity, args.len()), help));
        }
        self.running(call, procedure.name, procedure.params.origin.mark, |this| {
            this.call_closure(&closure, args)
        })
    }

    /// Does work that the story does not need, and so should not pay for.
    pub(super) fn with_spare_fuel(&mut self, work: impl FnOnce(&mut Self)) {
        let fuel = std::mem::replace(&mut self.evaluator.fuel, SPARE_FUEL);
        work(self);
        self.evaluator.fuel = fuel;
    }

    /// Evaluates the code of a `comptime` or an `at-link`.
    pub(super) fn evaluate_inline(&mut self, whole: &Value, code: &Value) -> Fallible<Value> {
        let name = whole.call().and_then(|(head, _)| head.symbol()).map_or(Sym::CORE, |head| head.name);
        let closure = self.compile_expression(name, code, Mode::Inline)?;
        self.running(whole, name, whole.origin.mark, |this| this.call_closure(&closure, &[]))
    }

    fn running<T>(&mut self, call: &Value, called: Sym, home: Mark, work: impl FnOnce(&mut Self) -> T) -> T {
        let caller = Origin { mark: call.call().map_or(call, |(head, _)| head).origin.mark, ..call.origin };
        let (call_site, called) = match self.marks[call.origin.mark].expansion {
            Some(outer) => (outer.call_site, outer.called),
            None => (call.span(), called),
        };
        let run = Run {
            caller,
            call_site,
            called,
            marks: SmallVec::new(),
            home: (home, home),
            latest: (home, home),
        };
        let outer = (std::mem::replace(&mut self.evaluator.run, run), self.evaluator.here);
        self.evaluator.here = call.span();
        self.evaluator.run.home.1 = self.renew(home);
        let held_back =
            if self.phase == Phase::Link { 0 } else { self.evaluator.fuel.saturating_sub(BASE_FUEL) };
        self.evaluator.fuel -= held_back;
        let result = work(self);
        self.evaluator.fuel += if self.reports.halted { 0 } else { held_back };
        (self.evaluator.run, self.evaluator.here) = outer;
        result
    }

    /// The mark that a template's mark becomes in this run.
    fn renew(&mut self, replaces: Mark) -> Mark {
        let run = &mut self.evaluator.run;
        if let Some(&(_, mark)) = run.marks.iter().find(|(old, _)| *old == replaces) {
            run.latest = (replaces, mark);
            return mark;
        }
        let expansion = Some(MadeBy { replaces, call_site: run.call_site, called: run.called });
        let mark = self.marks.push(MarkInfo::new(self.marks[replaces].module, expansion));
        run.marks.push((replaces, mark));
        run.latest = (replaces, mark);
        mark
    }

    fn compiled(&mut self, procedure: &Procedure) -> Fallible<Rc<Closure>> {
        self.once(&procedure.compiled, procedure.name, &procedure.params, |this| {
            let written = std::mem::replace(&mut this.written, procedure.written);
            let closure = this.compile_procedure(procedure);
            this.written = written;
            closure
        })
    }

    fn forced(&mut self, deferred: &Deferred) -> Fallible<Value> {
        let Deferred { name, form, .. } = deferred;
        self.once(&deferred.value, *name, form, |this| {
            let mode = if deferred.is_constant { Mode::Constant } else { Mode::Procedure };
            let closure = this.compile_expression(*name, form, mode)?;
            let call = form.origin.holding(Data::Nil);
            this.running(&call, *name, form.origin.mark, |this| this.call_closure(&closure, &[]))
        })
    }

    fn once<T: Clone>(
        &mut self,
        once: &Once<T>,
        name: Sym,
        at: &Value,
        work: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        if let Some(result) = once.result.get() {
            return result.clone().ok_or(Failed);
        }
        if once.started.replace(true) {
            let message = format!("`{}` is needed to work out itself", self.symbols[name]);
            return Err(self.fail(
                at,
                message,
                "a macro can use itself only in a template; a helper can call itself",
            ));
        }
        let scope = std::mem::replace(&mut self.scope, Scope::top_level(name, None));
        let result = deeper(|| work(self)).ok();
        self.scope = scope;
        once.result.get_or_init(|| result).clone().ok_or(Failed)
    }

    /// Finds the errors in the macros and helpers that nothing has called. A library is trusted,
    /// unless the compiler is being tested.
    pub(super) fn check_procedures(&mut self) {
        self.check_procedures_in(|this, written| {
            this.options.verify || !this.sources.is_library(written.file)
        });
    }

    /// Compiles the macros and helpers of the top-level forms that are wanted.
    pub(super) fn check_procedures_in(&mut self, is_wanted: impl Fn(&Self, Span) -> bool) {
        self.scope = Scope::top_level(Sym::MAIN, None);
        for def in self.defs.indices() {
            let Some(written) = self.defs[def].source.as_ref().map(|source| source.written) else { continue };
            if !is_wanted(self, written) {
                continue;
            }
            self.written = written;
            match self.defs[def].meaning.clone() {
                Meaning::Macro(procedure) | Meaning::Helper(procedure) => _ = self.compiled(&procedure),
                Meaning::Known(known) if !known.value.started.get() => {
                    _ = self.compile_expression(known.name, &known.form, Mode::Procedure);
                }
                _ => {}
            }
        }
        for name in std::mem::take(&mut self.evaluator.late_names) {
            _ = self.late_definition(&name);
        }
    }

    #[inline(never)]
    fn value_of(&mut self, def: DefId) -> Fallible<Value> {
        let data = match &self.defs[def].meaning {
            Meaning::Helper(it) if let Some(Some(closure)) = it.compiled.result.get() => {
                Data::Closure(closure.clone())
            }
            Meaning::Known(it) if let Some(Some(value)) = it.value.result.get() => return Ok(value.clone()),
            Meaning::Helper(procedure) => Data::Closure(self.compiled(&procedure.clone())?),
            Meaning::Registry(registry) => Data::Registry(*registry),
            Meaning::Known(deferred) => return self.forced(&deferred.clone()),
            _ => match self.constant_named(def) {
                Some(deferred) => return self.forced(&deferred),
                None => Data::Nil,
            },
        };
        Ok(self.made(data))
    }

    fn constant_named(&self, def: DefId) -> Option<Rc<Deferred>> {
        let Meaning::Runtime(Definition::Constant(constant)) = self.defs[def].meaning else { return None };
        Some(self.evaluator.constants[constant].clone())
    }

    /// A new value, placed at the call that makes it.
    #[inline]
    fn made(&self, data: Data) -> Value {
        Origin { span: self.evaluator.here, mark: self.evaluator.run.home.1 }.holding(data)
    }

    #[inline]
    fn spend(&mut self, fuel: usize) -> Fallible<()> {
        match self.evaluator.fuel.checked_sub(fuel) {
            Some(left) => self.evaluator.fuel = left,
            None => return Err(self.run_out_of_fuel()),
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn run_out_of_fuel(&mut self) -> Failed {
        self.out_of_fuel(self.evaluator.run.call_site, self.evaluator.run.called)
    }

    pub(super) fn spend_on(&mut self, form: &Value, fuel: usize) -> Fallible<()> {
        if self.reports.halted {
            return Err(Failed);
        }
        if self.evaluator.fuel < fuel {
            let made = self.marks[form.origin.mark].expansion;
            let run = &self.evaluator.run;
            let (call_site, called) =
                made.map_or((run.call_site, run.called), |made| (made.call_site, made.called));
            return Err(self.out_of_fuel(call_site, called));
        }
        self.spend(fuel)
    }

    #[cold]
    fn out_of_fuel(&mut self, call_site: Span, called: Sym) -> Failed {
        self.evaluator.fuel = 0;
        if self.is_deep_in_macros() {
            return self.endless_expansion(call_site, called);
        }
        let called = &self.symbols[called];
        let error = Diagnostic::error(format!("`{called}` does not seem to end"))
            .at(call_site, "stopped while expanding this")
            .note(
                "look for a loop or a recursion that never stops, or for a form that doubles each time round",
            )
            .note(format!("a macro may take {} million steps", BASE_FUEL / 1_000_000));
        self.halt(error)
    }

    /// An error in compile-time code that is running. It is placed in that code if the author
    /// wrote it, and otherwise at the author's call.
    #[cold]
    fn fault(&mut self, message: impl Into<String>) -> Failed {
        let error = self.fault_here(message);
        self.report(error)
    }

    fn fault_here(&self, message: impl Into<String>) -> Diagnostic {
        let (here, run) = (self.evaluator.here, &self.evaluator.run);
        let during = format!("while expanding this `{}`", self.symbols[run.called]);
        let error = Diagnostic::error(message);
        if run.call_site.contains(here) {
            error.at(here, "")
        } else if self.sources.is_library(here.file) {
            error.at(run.call_site, during).at(here, "in the library's code")
        } else {
            error.at(here, "").at(run.call_site, during)
        }
    }
}
