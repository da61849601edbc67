//! Rules, and the reader of their templates. `grammar.txt` explains the notation.

use std::iter::Peekable;
use std::rc::Rc;
use std::str::Chars;

use super::context::Permissions;
use crate::random_programs::tree::{Bracket, Form, Node};

#[derive(Clone)]
pub struct Rule {
    pub kind: Rc<str>,
    pub weight: u32,
    pub needs: Permissions,
    pub template: Node,
    pub has_holes: bool,
    /// Whether it has a hole of its own kind.
    pub recurs: bool,
}

impl Rule {
    /// `line` is a weight, what the rule needs, and a template.
    pub fn new(kind: &str, line: &str) -> Rule {
        let items = read_items(&mut line.chars().peekable());
        let [weight, needs @ .., template] = &items[..] else { panic!("no template in `{line}`") };
        Rule {
            kind: kind.into(),
            weight: weight.name().parse().unwrap(),
            needs: Permissions::named(needs.iter().map(|need| &need.name()[1..])),
            template: template.clone(),
            has_holes: line.contains('$'),
            recurs: line.contains(&format!("${kind}")),
        }
    }
}

thread_local! {
    pub static RULES: Vec<Rule> = read_rules(include_str!("grammar.txt"));
}

/// The simplest form of a kind.
pub fn simplest(kind: &str) -> Option<Node> {
    RULES.with(|rules| {
        let rule = rules.iter().find(|rule| *rule.kind == *kind && !rule.has_holes)?;
        Some(Node { kind: rule.kind.clone(), ..rule.template.clone() })
    })
}

fn read_rules(text: &str) -> Vec<Rule> {
    let (mut rules, mut kinds) = (Vec::new(), "");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
        match line.strip_prefix("== ") {
            Some(names) => kinds = names,
            None => rules.extend(kinds.split(' ').map(|kind| Rule::new(kind, &line.replace('T', kind)))),
        }
    }
    rules
}

pub fn read(template: &str) -> Node {
    read_items(&mut template.chars().peekable()).remove(0)
}

/// Reads up to the closing bracket, and takes that too.
fn read_items(chars: &mut Peekable<Chars>) -> Vec<Node> {
    let mut items = Vec::new();
    while let Some(next) = chars.next() {
        items.push(match next {
            ' ' => continue,
            ')' | ']' | '}' => break,
            '(' => Node::group(Bracket::Round, read_items(chars)),
            '[' => Node::group(Bracket::Square, read_items(chars)),
            '"' => read_text(chars),
            _ => Node::atom(read_until(next, " )]}", chars)),
        });
    }
    items
}

fn read_text(chars: &mut Peekable<Chars>) -> Node {
    let mut parts = Vec::new();
    while let Some(next) = chars.next().filter(|&next| next != '"') {
        match next {
            '{' => parts.extend(read_items(chars)),
            _ => parts.push(Node::new(Form::Prose(read_until(next, "{\"", chars).into()))),
        }
    }
    Node::group(Bracket::Quotes, parts)
}

fn read_until(first: char, ends: &str, chars: &mut Peekable<Chars>) -> String {
    [first].into_iter().chain(std::iter::from_fn(|| chars.next_if(|&next| !ends.contains(next)))).collect()
}
