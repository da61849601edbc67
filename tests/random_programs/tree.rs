//! A generated program, and its source text.

use std::fmt::{self, Display};
use std::rc::Rc;

const WIDTH: usize = 100;

#[derive(Clone, Debug)]
pub struct Node {
    pub form: Form,
    /// The section of the grammar that made it, or empty for a fixed part of a template.
    pub kind: Rc<str>,
    /// Whether its parent is as well formed without it.
    pub is_optional: bool,
}

#[derive(Clone, Debug)]
pub enum Form {
    Atom(Rc<str>),
    /// The characters of a text between its braces.
    Prose(Rc<str>),
    Group(Bracket, Rc<[Node]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Quotes,
    /// The top level.
    None,
}

impl Node {
    pub fn new(form: Form) -> Node {
        Node { form, kind: "".into(), is_optional: false }
    }

    pub fn atom(text: impl Display) -> Node {
        Node::new(Form::Atom(text.to_string().into()))
    }

    pub fn group(bracket: Bracket, items: Vec<Node>) -> Node {
        Node::new(Form::Group(bracket, items.into()))
    }

    /// Empty unless this is an atom.
    pub fn name(&self) -> &str {
        if let Form::Atom(name) = &self.form { name } else { "" }
    }

    pub fn items(&self) -> &[Node] {
        if let Form::Group(_, items) = &self.form { items } else { &[] }
    }

    pub fn head(&self) -> &str {
        self.items().first().map_or("", Node::name)
    }

    pub fn with_items(&self, items: Vec<Node>) -> Node {
        let Form::Group(bracket, _) = self.form else { return self.clone() };
        Node { form: Form::Group(bracket, items.into()), ..self.clone() }
    }

    pub fn size(&self) -> usize {
        1 + self.items().iter().map(Node::size).sum::<usize>()
    }

    /// The source text, with long forms broken into lines.
    pub fn source(&self) -> String {
        self.items().iter().map(|definition| definition.indented(0) + "\n").collect()
    }

    fn indented(&self, column: usize) -> String {
        let flat = self.to_string();
        let (open, close, on_first_line) = match self.form {
            _ if column + flat.len() <= WIDTH => return flat,
            Form::Group(Bracket::Round, _) if matches!(self.head(), "defn" | "defiter" | "defscript") => {
                ('(', ')', 3)
            }
            Form::Group(Bracket::Round, _) => ('(', ')', if self.head() == "do" { 1 } else { 2 }),
            Form::Group(Bracket::Square, _) => ('[', ']', 2),
            _ => return flat,
        };
        let mut text = String::from(open);
        for (index, item) in self.items().iter().enumerate() {
            if index >= on_first_line {
                text += &format!("\n{}{}", " ".repeat(column + 2), item.indented(column + 2));
            } else {
                text += if index > 0 { " " } else { "" };
                text += &item.indented(column + text.len().min(12));
            }
        }
        text.push(close);
        text
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spaced = |node: &Node| node.items().iter().map(Node::to_string).collect::<Vec<_>>().join(" ");
        match &self.form {
            Form::Atom(text) | Form::Prose(text) => f.write_str(text),
            Form::Group(Bracket::Round, _) => write!(f, "({})", spaced(self)),
            Form::Group(Bracket::Square, _) => write!(f, "[{}]", spaced(self)),
            Form::Group(Bracket::None, _) => f.write_str(&spaced(self)),
            Form::Group(Bracket::Quotes, parts) => {
                f.write_str("\"")?;
                for part in parts.iter() {
                    match &part.form {
                        Form::Prose(text) => f.write_str(text)?,
                        Form::Group(Bracket::Round, call) if call.len() > 1 => {
                            write!(f, "{{{}}}", spaced(part))?
                        }
                        _ => write!(f, "{{{part}}}")?,
                    }
                }
                f.write_str("\"")
            }
        }
    }
}
