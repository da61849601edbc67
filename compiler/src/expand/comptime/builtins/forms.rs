//! What macros ask about forms, names and the build, and how they report.

use zlisp_zcode::text::Codec;

use super::strings::{derived, plain};
use super::{Builtin, FUEL_PER_ALLOCATION, builtin};
use crate::diagnostic::Diagnostic;
use crate::expand::list::List;
use crate::expand::names::{DefId, MadeBy, MarkInfo, Meaning, RegistryId, Space};
use crate::expand::symbols::Sym;
use crate::expand::value::{Data, Origin, Value};
use crate::expand::{Expander, Fallible, Phase};
use crate::tree::{Definition, ObjectId};

macro_rules! is {
    ($usage:literal, $doc:literal, $pattern:pat) => {
        builtin($usage, $doc, |x, a| x.truth(matches!(a[0].data, $pattern)))
    };
}

pub(super) static KINDS: &[Builtin] = &[
    is!("(nil? x)", "Whether it is nil, and not false or 0.", Data::Nil),
    is!("(bool? x)", "Whether it is true or false.", Data::Bool(_)),
    is!("(int? x)", "Whether it is a number.", Data::Int(_)),
    is!("(char? x)", "Whether it is a character.", Data::Char(_)),
    is!("(string? x)", "Whether it is a string without braces.", Data::String(_)),
    is!("(text? x)", "Whether it is a string, with braces or without.", Data::String(_) | Data::Text(_)),
    is!("(keyword? x)", "Whether it is a keyword.", Data::Keyword(_)),
    is!("(symbol? x)", "Whether it is a name.", Data::Symbol(_)),
    is!("(list? x)", "Whether it is a list in parentheses.", Data::List(_)),
    is!("(brackets? x)", "Whether it is a list in brackets.", Data::Brackets(_)),
    is!("(map? x)", "Whether it is a map.", Data::Map(_)),
    is!("(fn? x)", "Whether it is a compile-time function.", Data::Closure(_) | Data::Builtin(_)),
];

#[rustfmt::skip]
pub(super) static NAMES: &[Builtin] = &[
    builtin("(name x)", "The spelling of a name, or of a keyword without its colon.", |x, a| {
        let name = spelling(x, &a[0])?;
        Ok(a[0].origin.holding(Data::String(x.symbols[name].clone())))
    }),
    builtin("(symbol s [like])", "A name as if the macro's caller had written it, or as if written where `like` was.", |x, a| {
        named(x, a, Data::Symbol)
    }),
    builtin("(keyword s [like])", "A keyword, placed as for `symbol`.", |x, a| named(x, a, Data::Keyword)),
    builtin("(gensym [hint] [form])", "A name that is unlike any other. The hint starts its spelling, and it counts as made by `form`.", gensym),
    builtin("(what-is name)", "What a name or a `:key` stands for, such as `:object`, `:function` or `:local`; or nil.", what_is),
    builtin("(same-definition? a b)", "Whether two names stand for the same thing.", |x, a| {
        let meaning = |name: &Value| x.peek(name, Space::Value).map_err(|local| local.depth);
        let head = |name: &Value| x.peek(name, Space::Head).ok().flatten();
        let same = match (meaning(&a[0]), meaning(&a[1])) {
            (Ok(None), Ok(None)) => a[0].ident().is_some() && a[0].ident() == a[1].ident(),
            (first, second) => first == second || head(&a[0]).is_some() && head(&a[0]) == head(&a[1]) && !both_objects(x, a),
        };
        x.truth(same)
    }),
    builtin("(object-number name)", "An object's value in the story, or nil. A constant is followed.", object_number),
    builtin("(object-count)", "How many objects the story has.", |x, _| Ok(x.counted(x.program.objects.len()))),
    builtin("(keyword-number k)", "A keyword's value in the story. They count from 1, in order of first use.", |x, a| {
        let Data::Keyword(name) = a[0].data else { return Err(x.wrong("a keyword", &a[0])) };
        let number = x.keyword(name).index() + 1;
        Ok(x.counted(number))
    }),
    builtin("(macroexpand-1 form)", "A macro call expanded by one step. Any other form is given back.", |x, a| {
        Ok(x.expand_once(&a[0])?.unwrap_or_else(|| a[0].clone()))
    }),
    builtin("(macroexpand form)", "A form expanded until it is no macro call. Its insides are left alone.", |x, a| {
        let mut form = a[0].clone();
        while let Some(expanded) = x.expand_once(&form)? {
            form = expanded;
        }
        Ok(form)
    }),
];

#[rustfmt::skip]
pub(super) static BUILD: &[Builtin] = &[
    builtin("(register! registry value)", "Adds a value to a registry, and gives its index.", register),
    builtin("(registered registry)", "All that is in a registry. Nothing can be added afterwards.", |x, a| {
        let (id, here) = (registry(x, &a[0])?, x.evaluator.run.call_site);
        let registry = &mut x.registries[id];
        let list = registry.read.get_or_insert_with(|| (here, List::from(registry.entries.clone()))).1.clone();
        Ok(x.made(Data::List(list)))
    }),
    builtin("(error form [message] [help])", "Stops with an error at `form`. `(error message)` is placed at the macro's call.", |x, a| {
        let error = report(x, a, Diagnostic::error)?;
        Err(x.report(error))
    }),
    builtin("(warning form [message] [help])", "Gives a warning, placed as for `error`.", |x, a| {
        let warning = report(x, a, Diagnostic::warning)?;
        x.spend(100 * FUEL_PER_ALLOCATION)?;
        x.report(warning);
        Ok(x.nothing())
    }),
    builtin("(position form)", "Where a form was written, as `\"file:line\"`, without the file's folder.", |x, a| {
        let span = x.call_site(a[0].origin);
        let file = x.sources.name(span.file).rsplit(['/', '\\']).next().unwrap_or_default();
        derived(x, &a[0], &format!("{file}:{}", x.sources.line_column(span).0))
    }),
    builtin("(word-key s)", "The part of a word that the target's dictionary keeps. Words with one key are one entry.", |x, a| {
        let key = word_key(&x.str(&a[0])?.to_lowercase(), &x.evaluator.codec);
        derived(x, &a[0], &key)
    }),
    builtin("(word-bytes s)", "The bytes that a word's dictionary entry begins with, in the usual alphabets.", |x, a| {
        let (word, codec) = (x.str(&a[0])?.to_lowercase(), &x.evaluator.codec);
        let key = codec.dictionary_key(&zscii_of(&word, codec));
        let bytes = key.into_iter().map(|byte| x.counted(byte.into())).collect();
        x.list_of(bytes)
    }),
    builtin("(target-version)", "3, 5 or 8.", |x, _| Ok(x.counted(x.options.target.version().into()))),
    builtin("(checked-build?)", "Whether this build stops on faults.", |x, _| x.truth(x.options.checked)),
    builtin("(linting?)", "Whether this is `zlisp check --lint`.", |x, _| x.truth(x.options.lint)),
];

impl Expander<'_> {
    /// The object that a definition is, or that it names by way of constants.
    pub(in crate::expand) fn object_behind(&self, def: DefId) -> Option<(DefId, ObjectId)> {
        let next = |&def: &DefId| self.find(self.constant_named(def)?.form.symbol()?, Space::Value).one();
        // Constants that name each other in a ring are reported later.
        let def = std::iter::successors(Some(def), next).take(self.evaluator.constants.len() + 1).last()?;
        let Meaning::Runtime(Definition::Object(object)) = self.defs[def].meaning else { return None };
        Some((def, object))
    }

    /// None if the form is no macro call.
    pub(in crate::expand) fn expand_once(&mut self, form: &Value) -> Fallible<Option<Value>> {
        let Some((head, _)) = form.call().filter(|(head, _)| head.symbol().is_some()) else {
            return Ok(None);
        };
        let Ok(Some(def)) = self.peek(head, Space::Head) else { return Ok(None) };
        let Meaning::Macro(procedure) = self.defs[def].meaning.clone() else { return Ok(None) };
        self.note_mention(head, def);
        self.spend(4 * FUEL_PER_ALLOCATION)?;
        self.within_macro(form, |this| this.call_macro(&procedure, form)).map(Some)
    }
}

fn spelling(x: &mut Expander, value: &Value) -> Fallible<Sym> {
    match &value.data {
        Data::Symbol(name) | Data::Keyword(name) => Ok(*name),
        Data::String(string) => {
            x.spend(FUEL_PER_ALLOCATION + string.len() / 4)?;
            Ok(x.symbols.intern(string))
        }
        _ => Err(x.wrong("a name, a keyword or a string", value)),
    }
}

fn named(x: &mut Expander, args: &[Value], make: fn(Sym) -> Data) -> Fallible<Value> {
    let caller = x.evaluator.run.caller;
    let span = if x.is_macro_made(args[0].origin) { caller.span } else { args[0].span() };
    let origin = args.get(1).map_or(Origin { span, ..caller }, |like| like.origin);
    Ok(origin.holding(make(spelling(x, &args[0])?)))
}

/// The name is new by its mark. Its spelling is new too, so that `=` and maps tell it apart.
fn gensym(x: &mut Expander, args: &[Value]) -> Fallible<Value> {
    let hint = args.first().map_or(Ok("g".into()), |hint| plain(x, hint))?;
    x.spend(4 * FUEL_PER_ALLOCATION)?;
    x.evaluator.gensyms += 1;
    let name = x.symbols.intern(&format!("{hint}#{}", x.evaluator.gensyms));
    let run = &x.evaluator.run;
    let replaces = run.home.0;
    let call_site = args.get(1).map_or(run.call_site, Value::span);
    let expansion = Some(MadeBy { replaces, call_site, called: run.called });
    let mark = x.marks.push(MarkInfo::new(x.marks[replaces].module, expansion));
    Ok(Origin { span: x.evaluator.here, mark }.holding(Data::Symbol(name)))
}

fn what_is(x: &mut Expander, args: &[Value]) -> Fallible<Value> {
    let space = if args[0].symbol().is_some() { Space::Value } else { Space::Head };
    let sort = match x.peek(&args[0], space) {
        Err(_) => "local",
        Ok(None) => return Ok(x.nothing()),
        Ok(Some(def)) => {
            x.note_mention(&args[0], def);
            match x.defs[def].meaning {
                Meaning::Special(_) => "macro",
                Meaning::Context(_) => return Ok(x.nothing()),
                _ => x.sort_of(def),
            }
        }
    };
    let sort = x.symbols.intern(sort);
    Ok(x.made(Data::Keyword(sort)))
}

fn object_named(x: &Expander, name: &Value) -> Option<DefId> {
    let def = x.peek(name, Space::Value).ok()??;
    matches!(x.defs[def].meaning, Meaning::Runtime(Definition::Object(_))).then_some(def)
}

fn both_objects(x: &Expander, names: &[Value]) -> bool {
    names.iter().all(|name| object_named(x, name).is_some())
}

fn object_number(x: &mut Expander, args: &[Value]) -> Fallible<Value> {
    let def = args[0].symbol().and_then(|_| x.peek(&args[0], Space::Value).ok()?);
    def.inspect(|&def| x.note_mention(&args[0], def));
    x.maybe(def.and_then(|def| x.object_behind(def)).map(|(_, object)| x.counted(object.index() + 1)))
}

pub(super) fn registry(x: &mut Expander, value: &Value) -> Fallible<RegistryId> {
    if let Data::Registry(registry) = value.data { Ok(registry) } else { Err(x.wrong("a registry", value)) }
}

fn register(x: &mut Expander, args: &[Value]) -> Fallible<Value> {
    let id = registry(x, &args[0])?;
    x.spend(FUEL_PER_ALLOCATION)?;
    let registry = &mut x.registries[id];
    if let Some((read, _)) = registry.read {
        if x.phase == Phase::Afterwards {
            let length = registry.entries.len();
            return Ok(x.counted(length));
        }
        let message =
            format!("the registry `{}` has been read, so nothing can be added", x.symbols[registry.name]);
        let error = x.fault_here(message).at(read, "read here");
        return Err(
            x.report(error.note("read it in an `at-link` that comes after everything that adds to it"))
        );
    }
    registry.entries.push(args[1].clone());
    let length = registry.entries.len();
    x.check_length(length)?;
    Ok(x.counted(length - 1))
}

fn report(x: &mut Expander, args: &[Value], make: fn(String) -> Diagnostic) -> Fallible<Diagnostic> {
    let (span, words) = match args {
        [form, words @ ..] if !words.is_empty() => (x.call_site(form.origin), words),
        _ => (x.evaluator.run.call_site, args),
    };
    let mut report = make(plain(x, &words[0])?.into()).at(span, "");
    if let Some(help) = words.get(1).filter(|help| help.is_true()) {
        report = report.note(plain(x, help)?);
    }
    Ok(report)
}

/// The shortest word with the same dictionary key. A key can end part-way through a character,
/// and then the first character that starts alike stands for all of them.
fn word_key(word: &str, codec: &Codec) -> String {
    let zscii = zscii_of(word, codec);
    let key = codec.dictionary_key(&zscii);
    let room = key.len() / 2 * 3;
    let ends = zscii.iter().scan(0, |used, &code| {
        *used += codec.cost(code);
        Some(*used)
    });
    let whole = ends.take_while(|&end| end <= room).count();
    let mut kept: String = word.chars().take(whole).collect();
    if whole < zscii.len() && codec.dictionary_key(&zscii[..whole]) != key {
        let starts_alike = |&code: &u8| codec.dictionary_key(&[&zscii[..whole], &[code]].concat()) == key;
        kept.extend((b'!'..=u8::MAX).find(starts_alike).and_then(|code| codec.character(code.into())));
    }
    kept
}

fn zscii_of(word: &str, codec: &Codec) -> Vec<u8> {
    word.chars().map(|it| codec.zscii(it).unwrap_or(b'?')).collect()
}
