//! Where the caret stands in the form that is being typed. The reader cannot say, since it mends
//! a half-typed form by guessing.

pub struct Caret<'a> {
    /// Where the top-level form starts.
    pub form_start: usize,
    /// The part of a name or a keyword that is before the caret.
    pub typed: &'a str,
    /// The outermost comes first.
    open: Vec<Open<'a>>,
}

/// A bracket, a brace or a string that is not closed yet.
struct Open<'a> {
    opener: char,
    head: &'a str,
    /// How many of its elements are complete.
    elements: usize,
}

impl<'a> Caret<'a> {
    /// The caret at the end of `text`. None in a comment or in the prose of a string.
    pub fn after(text: &'a str) -> Option<Caret<'a>> {
        let form_start = text.rfind("\n(").map_or(0, |at| at + 1);
        let mut caret = Caret { form_start, typed: "", open: Vec::new() };
        let mut rest = &text[form_start..];
        while let Some(next) = rest.chars().next() {
            let mut length = next.len_utf8();
            let escaped = |skip: usize| skip + rest[skip..].chars().next().map_or(0, char::len_utf8);
            match (caret.is_in_prose(), next) {
                (true, '\\') => length = escaped(1),
                (false, '#') if rest.starts_with("#\\") => length = escaped(2),
                (true, '"') | (false, ')' | ']' | '}') => {
                    caret.open.pop();
                    caret.complete("");
                }
                (true, '{') | (false, '(' | '[' | '"') => {
                    caret.open.push(Open { opener: next, head: "", elements: 0 });
                }
                (false, ';') => length = rest.find(['\r', '\n'])?,
                (false, _) if !is_delimiter(next) && !"'@".contains(next) => {
                    length = rest.find(is_delimiter).unwrap_or(rest.len());
                    if length == rest.len() { caret.typed = rest } else { caret.complete(&rest[..length]) }
                }
                _ => {}
            }
            rest = &rest[length..];
        }
        (!caret.is_in_prose()).then_some(caret)
    }

    /// Whether it is on the first element of a list.
    pub fn is_at_head(&self) -> bool {
        self.open.last().is_some_and(|it| it.opener == '(' && it.elements == 0)
    }

    /// The head of the nearest call, and which of its elements the caret is in: 1 for the first argument.
    pub fn call(&self) -> (&'a str, usize) {
        self.open.iter().rfind(|it| it.opener != '[').map_or(("", 0), |it| (it.head, it.elements))
    }

    pub fn is_within(&self, heads: &[&str]) -> bool {
        self.open.iter().any(|it| heads.contains(&it.head))
    }

    fn is_in_prose(&self) -> bool {
        self.open.last().is_some_and(|it| it.opener == '"')
    }

    fn complete(&mut self, element: &'a str) {
        if let Some(open) = self.open.last_mut() {
            open.head = if open.elements == 0 { element } else { open.head };
            open.elements += 1;
        }
    }
}

fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || "()[]{}\";`,\u{feff}".contains(character)
}
