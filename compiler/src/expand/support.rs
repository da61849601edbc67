//! `%support`, by which `core` says which of its definitions fills each role of the compiler's.

use super::forms::Special;
use super::names::{Meaning, Space};
use super::value::{Data, Value};
use super::{Expander, Fallible};
use crate::diagnostic::Diagnostic;
use crate::runtime::{self, Filler};
use crate::source::Span;
use crate::tree::{Definition, Role};

impl Expander<'_> {
    pub(super) fn define_support(&mut self, pairs: &[Value]) {
        for pair in pairs.chunks(2) {
            _ = self.fill_role(pair);
        }
    }

    fn fill_role(&mut self, pair: &[Value]) -> Fallible<()> {
        let (Data::Keyword(keyword), Some(name)) = (&pair[0].data, pair.get(1)) else {
            return Err(self.misshapen(Special::Support, &pair[0], "expected a `:role` and then a name"));
        };
        let keyword = self.symbols[*keyword].clone();
        let Some((role, filler)) = runtime::roles().find(|role| role.0 == &*keyword) else {
            let message = format!("the compiler has no role `:{keyword}`");
            return Err(self.fail(&pair[0], message, "this `core` may belong to another release"));
        };
        self.name_in(name)?;
        let def = self.resolve(name, Space::Head)?;
        let definition = match self.defs[def].meaning {
            Meaning::Runtime(definition) if self.fits(definition, filler) => definition,
            _ => {
                let wanted = match filler {
                    Filler::Function(1) => "a function of 1 parameter".into(),
                    Filler::Function(count) => format!("a function of {count} parameters"),
                    Filler::Global(_) => "a global".into(),
                    Filler::Table(_) => "a table".into(),
                    Filler::Field => "a property".into(),
                };
                let message = format!("the role `:{role}` needs {wanted}");
                return Err(self.report(self.error_at(name, message, "this is not one")));
            }
        };
        if self.program.roles.insert(role, definition).is_some() {
            return Err(self.report(self.error_at(name, format!("the role `:{role}` is filled twice"), "")));
        }
        Ok(())
    }

    fn fits(&self, definition: Definition, filler: Filler) -> bool {
        match (definition, filler) {
            (Definition::Function(id), Filler::Function(count)) => {
                matches!(self.program.functions[id].role, Role::Function)
                    && self.arities.get(&id) == Some(&(count, count))
            }
            (Definition::Global(_), Filler::Global(_))
            | (Definition::Table(_), Filler::Table(_))
            | (Definition::Field(_), Filler::Field) => true,
            _ => false,
        }
    }

    /// Only a program that goes on to be compiled needs this.
    pub(super) fn require_support(&mut self) {
        let missing = runtime::roles().filter(|role| !self.program.roles.contains_key(role.0));
        let missing: Vec<_> = missing.map(|role| format!("`:{}`", role.0)).collect();
        if missing.is_empty() || self.reports.has_errors() {
            return;
        }
        let mut error =
            Diagnostic::error(format!("the library `core` has nothing for {}", missing.join(", ")));
        if let Some(&file) = self.modules[Self::CORE].files.first() {
            error = error.at(Span::new(file, 0, 0), "");
        }
        self.report(error.note("it must fill each of the compiler's roles with `(%support :role name)`"));
    }
}

#[cfg(test)]
mod tests {
    use crate::{Loader, Options, compile};

    /// The bundled libraries, with one change to their text.
    struct Edited(Vec<(&'static str, String)>);

    impl Loader for Edited {
        fn library(&self, path: &str) -> Option<&str> {
            self.0.iter().find(|file| file.0 == path).map(|file| &*file.1)
        }

        fn file(&self, _: &str) -> Result<String, String> {
            Ok("(defn main [] (print 1))".into())
        }
    }

    fn errors_after(old: &str, new: &str) -> Vec<String> {
        let files = zlisp_stdlib::files().map(|(path, text)| (path, text.replace(old, new)));
        let build = compile("story.zl", &Edited(files.collect()), Options::default());
        build.diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect()
    }

    #[test]
    fn a_role_that_is_not_well_filled_is_named() {
        let cases = [
            (":prints-bool", ":prints-char", "the role `:prints-char` is filled twice"),
            (":prints-bool", ":prints-truth", "the compiler has no role `:prints-truth`"),
            (":prints-bool", ":checks-move", "the role `:checks-move` needs a function of 3 parameters"),
            (":prints-bool", ":script-slots", "the role `:script-slots` needs a table"),
            (":prints-bool", "5", "expected a `:role` and then a name"),
            (":status-line-left status-left", "", "the library `core` has nothing for `:status-line-left`"),
        ];
        for (old, new, error) in cases {
            assert_eq!(errors_after(old, new), [error]);
        }
    }
}
