//! Forms that are close to the machine: tables, the dictionary, opcodes and kinds.

use std::rc::Rc;

use zlisp_zcode::Opcode;

use super::forms::Special;
use super::report::{closest, count_mismatch};
use super::scope::Body;
use super::symbols::Sym;
use super::value::Value;
use super::{Expander, Fallible};
use crate::kind::Kind;
use crate::tree::{Contents, Definition, Expr, Form, Table, Width};

const KINDS: [(&str, Kind); 13] = [
    ("int", Kind::Int),
    ("bool", Kind::Bool),
    ("char", Kind::Char),
    ("symbol", Kind::Symbol),
    ("object", Kind::Object),
    ("text", Kind::Text),
    ("word", Kind::Word),
    ("table", Kind::Table),
    ("bytes", Kind::Bytes),
    ("function", Kind::Function),
    ("script", Kind::Script),
    ("void", Kind::Void),
    ("any", Kind::Any),
];

impl Expander<'_> {
    /// Expands a form that is stored in the story, where no local is in reach.
    pub(super) fn constant(&mut self, form: &Value) -> Expr {
        self.scoped(|this| {
            this.enter(Body::Constant);
            this.expr(form)
        })
    }

    pub(super) fn word_table(&mut self, whole: &Value, elements: &[Value]) -> Form {
        let elements = elements.iter().map(|element| (Width::Word, self.constant(element))).collect();
        self.table(whole, Width::Word, elements)
    }

    pub(super) fn byte_table(&mut self, whole: &Value, elements: &[Value]) -> Form {
        let elements = self.bytes(elements);
        self.table(whole, Width::Byte, elements)
    }

    fn table(&mut self, whole: &Value, width: Width, elements: Vec<(Width, Expr)>) -> Form {
        let name = self.tree_name(self.scope.owner, whole);
        let table = self.program.tables.push(Table { name, width, contents: Contents::Literal(elements) });
        Form::Definition(Definition::Table(table))
    }

    fn bytes(&mut self, elements: &[Value]) -> Vec<(Width, Expr)> {
        let element = |element: &Value| match element.call() {
            Some((head, [inner])) if head.is(Sym::WIDE) => (Width::Word, self.constant(inner)),
            _ => (Width::Byte, self.constant(element)),
        };
        elements.iter().map(element).collect()
    }

    pub(super) fn dictionary_word(&mut self, form: &Value) -> Fallible<Rc<str>> {
        let word = self.literal_string(form)?;
        if word.is_empty() || word.contains(char::is_whitespace) {
            let message = format!("{} is not one word", self.show(form));
            return Err(self.fail(
                form,
                message,
                "the player's input is split at spaces, so it could never match",
            ));
        }
        Ok(word.to_lowercase().into())
    }

    /// A string, or a macro call that gives one.
    fn literal_string(&mut self, form: &Value) -> Fallible<Rc<str>> {
        match self.expr(form).form {
            Form::String(string) => Ok(string),
            _ => Err(self.expected(form, "a string without braces")),
        }
    }

    pub(super) fn dictionary(&mut self, whole: &Value, args: &[Value]) -> Fallible<Form> {
        if let Some(first) = self.dictionary.replace(self.call_site(whole.origin)) {
            let error = self.error_at(whole, "a story has only one dictionary", "").at(first, "the first");
            return Err(self.report(error.note("`(word \"lamp\")` adds a word to it")));
        }
        let separators = self.literal_string(&args[0])?;
        let mut entries = Vec::with_capacity(args.len());
        for entry in &args[1..] {
            let Some([word, data @ ..]) = entry.brackets() else {
                return Err(self.misshapen(
                    Special::Dictionary,
                    entry,
                    "each entry is a word and its data, in brackets",
                ));
            };
            entries.push((self.dictionary_word(word)?, self.bytes(data)));
        }
        Ok(Form::Dictionary { separators, entries })
    }

    pub(super) fn zop(&mut self, whole: &Value, args: &[Value]) -> Fallible<Form> {
        let ident = self.name_in(&args[0])?;
        let name = self.symbols[ident.name].clone();
        let Some(opcode) = Opcode::named_in(&name, self.options.target.version()).or(Opcode::named(&name))
        else {
            let help = match closest(&name, Opcode::all().map(Opcode::name)) {
                Some(guess) => format!("did you mean `{guess}`?"),
                None => "opcodes are named as in the Z-machine Standard, such as `get_child`".into(),
            };
            return Err(self.fail(&args[0], format!("there is no opcode `{name}`"), help));
        };
        let operands = &args[1..];
        let (least, most) = if opcode.has_text() { (1, 1) } else { opcode.operands().into_inner() };
        if !(least..=most).contains(&operands.len()) {
            let message = count_mismatch(&name, "operand", (least, most), operands.len());
            return Err(self.fail(
                whole,
                message,
                "a result or a branch is not an operand: it is the value of the `zop`",
            ));
        }
        if opcode.has_text() {
            let text = Form::String(self.literal_string(&operands[0])?);
            return Ok(Form::Zop(opcode, vec![self.placed(&operands[0], text)]));
        }
        Ok(Form::Zop(opcode, self.exprs(operands)))
    }

    pub(super) fn kind_named(&mut self, form: &Value) -> Fallible<Kind> {
        let name = self.show(form);
        if let Some(&(_, kind)) = KINDS.iter().find(|(spelling, _)| *spelling == name) {
            return Ok(kind);
        }
        let help = format!("the kinds are {}", KINDS.map(|(spelling, _)| spelling).join(", "));
        Err(self.fail(form, format!("there is no kind `{name}`"), help))
    }
}
