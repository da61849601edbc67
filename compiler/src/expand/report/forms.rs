//! Checks of a form's shape, and errors about forms that stand in the wrong place.

use super::{count_mismatch, habits};
use crate::diagnostic::Diagnostic;
use crate::expand::forms::Special;
use crate::expand::names::Ident;
use crate::expand::print::prefixed;
use crate::expand::symbols::Sym;
use crate::expand::value::{Data, Value};
use crate::expand::{Expander, Failed, Fallible};
use crate::read::MAX_NESTING;
use crate::source::Span;

pub(super) const NOT_A_DEFINITION: &str = "only definitions can stand at top level";
pub(super) const WHERE_CODE_GOES: &str =
    "code runs from `(defn main [] …)`; if this belongs to the form above, that has a `)` too many";

impl Expander<'_> {
    pub(in crate::expand) fn check_shape(&mut self, special: Special, form: &Value) -> Fallible<()> {
        let given = form.children().map_or(0, |items| items.len() - 1);
        let (least, most) = special.arity();
        if (least..=most).contains(&given) {
            return Ok(());
        }
        let error = self.error_at(form, count_mismatch(special.name(), "form", (least, most), given), "");
        let mut error = error.note(format!("it is written `{}`", special.usage()));
        if special == Special::If && given > most {
            error = error.note("group several forms with `do`, or use `when` or `cond`");
        }
        Err(self.report(error))
    }

    pub(in crate::expand) fn misshapen(
        &mut self,
        special: Special,
        part: &Value,
        message: impl Into<String>,
    ) -> Failed {
        self.fail(part, message, format!("it is written `{}`", special.usage()))
    }

    /// The name that a form binds or defines.
    pub(in crate::expand) fn name_in(&mut self, form: &Value) -> Fallible<Ident> {
        if let Some(ident) = form.symbol() {
            return Ok(ident);
        }
        let help = match &form.data {
            _ if prefixed(form).is_some() => "leave out the quote or the comma",
            Data::Keyword(_) => "leave out the colon",
            Data::String(_) => "leave out the quotes",
            Data::List(_) => "a function's name comes before its parameters: `(defn name [a b] …)`",
            Data::Brackets(_) => {
                "only the compile-time Lisp takes lists apart; an element of a table is `(at t i)`"
            }
            _ => return Err(self.expected(form, "a name")),
        };
        Err(self.fail(form, format!("expected a name, but this is {}", form.description()), help))
    }

    pub(in crate::expand) fn params_in<'v>(
        &mut self,
        special: Special,
        form: &'v Value,
    ) -> Fallible<&'v [Value]> {
        form.brackets().ok_or_else(|| match form.list() {
            Some(params) if params.iter().all(|param| param.symbol().is_some()) => {
                let fixed = form.origin.holding(Data::Brackets(params.to_vec().into()));
                let error = self.error_at(
                    form,
                    "parameters go in square brackets",
                    &format!("write `{}`", self.show(&fixed)),
                );
                self.report(error.note(format!("it is written `{}`", special.usage())))
            }
            _ => self.misshapen(special, form, "expected the parameters, in brackets"),
        })
    }

    /// The names and values of `let` and its kin.
    pub(in crate::expand) fn pairs_in<'v>(
        &mut self,
        special: Special,
        form: &'v Value,
    ) -> Fallible<&'v [[Value; 2]]> {
        let items = form.children().map_or(&[][..], |items| items.as_slice());
        let is_pair = |item: &Value| {
            item.children()
                .is_some_and(|pair| matches!(pair.as_slice(), [name, _] if name.symbol().is_some()))
        };
        let all_pairs = !items.is_empty() && items.iter().all(is_pair);
        // `[[a b] (f x)]` is a pattern and its value.
        let is_nested = all_pairs
            && (form.list().is_some()
                || items[0].list().is_some()
                || self.evaluator.compiling == 0
                || items.len() % 2 == 1);
        if is_nested || form.list().is_some() {
            let flat = items.iter().flat_map(|item| {
                item.children()
                    .filter(|_| is_nested)
                    .map_or(std::slice::from_ref(item), |pair| pair.as_slice())
            });
            let fixed =
                self.show(&form.origin.holding(Data::Brackets(flat.cloned().collect::<Vec<_>>().into())));
            let message = format!("the bindings of `{}` go in one pair of square brackets", special.name());
            return Err(self.report(self.error_at(form, message, &format!("write `{fixed}`"))));
        }
        match items.as_chunks() {
            _ if form.brackets().is_none() => {
                Err(self.misshapen(special, form, "expected the bindings, in brackets"))
            }
            ([], []) if special == Special::For => {
                Err(self.misshapen(special, form, "`for` needs something to walk"))
            }
            (pairs, []) => Ok(pairs),
            (_, [last, ..]) => {
                Err(self.misshapen(special, last, "names and values come in pairs, and this is left over"))
            }
        }
    }

    pub(in crate::expand) fn not_a_definition(&mut self, form: &Value) -> Failed {
        if let Some((head, _)) = form.call()
            && let Some(failed) = self.hides_a_macro(head)
        {
            return failed;
        }
        let name = form.symbol().map(|ident| self.symbols[ident.name].clone()).unwrap_or_default();
        let Some(zil) = name.strip_prefix('<').filter(|rest| rest.starts_with(char::is_alphabetic)) else {
            let help = if form.list().is_some() { WHERE_CODE_GOES } else { "a comment starts with `;`" };
            return self.fail(form, NOT_A_DEFINITION, help);
        };
        let error = self
            .error_at(form, "this looks like ZIL", "")
            .note("zlisp's forms are in parentheses, and in lower case");
        // Every form after it would be an error too.
        self.halt(error.note(habits::zil_advice(zil)))
    }

    pub(in crate::expand) fn not_at_top_level(&mut self, special: Special, form: &Value) -> Failed {
        let help = match special {
            Special::Defn => "a local function is `(let [name (fn [x] …)] …)`; or is a `)` missing above?",
            Special::Defconst | Special::Defglobal => "a local is bound with `(let [name value] …)`",
            _ => "move it out of the form that it is in",
        };
        self.reports.lose_definition(form);
        self.fail(form, format!("`{}` belongs at top level", special.name()), help)
    }

    pub(in crate::expand) fn only_at_compile_time(&mut self, special: Special, form: &Value) -> Failed {
        let inner = prefixed(form).map(|(_, inner)| inner).filter(|inner| inner.symbol().is_some());
        let (message, help) = match (special, inner) {
            (Special::Unquote | Special::Splice, _) => (
                "this comma is outside any template",
                "arguments and elements are parted by spaces alone".into(),
            ),
            (Special::Context, _) => {
                ("`context` is for macros", "in the story's code, write the name itself".into())
            }
            (_, Some(name)) => {
                ("a story has no quoted names", format!("use a keyword: `:{}`", self.show(name)))
            }
            (_, None) => {
                ("a story has no lists", "a table is `[1 2 3]`; quotes and templates are for macros".into())
            }
        };
        self.fail(form, message, help)
    }

    pub(in crate::expand) fn not_callable(&mut self, form: &Value, head: &Value) -> Failed {
        let operator = form.list().and_then(|items| items.get(1)).filter(|second| {
            second.symbol().is_some_and(|ident| !self.symbols[ident.name].contains(char::is_alphanumeric))
        });
        let help = match (&head.data, operator) {
            (_, Some(operator)) => {
                format!("the operator comes first: `({} {} …)`", self.show(operator), self.show(head))
            }
            (Data::Keyword(name), _) => {
                format!("a flag or a field is read without the colon: `({} o)`", self.symbols[*name])
            }
            (Data::String(_) | Data::Text(_), _) => "a text is printed with `(print \"…\")`".into(),
            _ => "parentheses always make a call; a table is `[1 2 3]`".into(),
        };
        self.fail(head, format!("{} cannot be called", head.description()), help)
    }

    pub(in crate::expand) fn too_deep(&mut self, form: &Value) -> Failed {
        if let Some(made) = self.marks[form.origin.mark].expansion.filter(|_| self.is_deep_in_macros()) {
            return self.endless_expansion(made.call_site, made.called);
        }
        let site = self.call_site(form.origin);
        let opener = self.sources.excerpt(site).chars().next().map_or(0, char::len_utf8) as u32;
        let error = Diagnostic::error("this form is nested too deeply")
            .at(Span { end: site.start + opener, ..site }, "");
        self.halt(error.note(format!("the limit is {MAX_NESTING} levels; move some of it into a function")))
    }

    /// Whether a limit that has just been passed is best blamed on a macro that uses itself.
    pub(in crate::expand) fn is_deep_in_macros(&self) -> bool {
        self.macro_nesting > MAX_NESTING / 16
    }

    pub(in crate::expand) fn endless_expansion(&mut self, call_site: Span, called: Sym) -> Failed {
        let error = Diagnostic::error(format!("the expansion of `{}` does not seem to end", self.symbols[called]))
            .at(call_site, "")
            .note("a macro that uses itself must stop while compiling: an `if` in its template expands both branches");
        self.halt(error.note(format!("macros and forms may nest {MAX_NESTING} deep")))
    }
}
