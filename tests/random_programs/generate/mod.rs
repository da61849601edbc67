//! Makes random, well-kinded programs by filling the templates of a grammar.
//!
//! Each name that comes into scope adds rules of its own. Each program also reweights the rules,
//! so that it leaves some out and leans on others.

mod context;
mod definitions;
mod grammar;

use std::collections::BTreeMap;
use std::rc::Rc;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use self::context::Context;

pub use self::grammar::simplest;
use self::grammar::{RULES, Rule};
use crate::random_programs::tree::{Bracket, Form, Node};

const EDGES: [i32; 16] =
    [-32768, -32767, -256, -2, -1, 0, 1, 15, 16, 127, 128, 255, 256, 16384, 32767, 65535];

/// The programs of a seed. The odd one runs too long, or does what the language leaves open.
pub fn programs(seed: u64) -> impl Iterator<Item = Node> {
    (0..).map(move |attempt| Generator::new(Pcg32::new(seed, attempt)).program())
}

struct Generator {
    random: Pcg32,
    rules: BTreeMap<Rc<str>, Vec<Rule>>,
    /// The rules of the locals in scope.
    locals: Vec<Rule>,
    names_made: usize,
}

/// The locals of the template that is being filled.
#[derive(Default)]
struct Binders {
    names: BTreeMap<String, Node>,
    /// Those that come into scope when their brackets close.
    waiting: Vec<Node>,
}

impl Generator {
    fn new(random: Pcg32) -> Generator {
        let mut generator = Generator { random, rules: BTreeMap::new(), locals: Vec::new(), names_made: 0 };
        RULES.with(|rules| rules.iter().for_each(|rule| generator.add_rule(rule.clone())));
        generator
    }

    fn add_rule(&mut self, mut rule: Rule) {
        rule.weight *= self.pick(&[1, 16, 16, 16, 16, 64]);
        self.rules.entry(rule.kind.clone()).or_default().push(rule);
    }

    fn make(&mut self, template: &str, context: Context) -> Node {
        self.fill(&grammar::read(template), context, &mut Binders::default())
    }

    fn form_of(&mut self, kind: &str, context: Context) -> Node {
        let roll = self.random.next_u32();
        let locals = self.locals[context.first_local..].iter().filter(|rule| *rule.kind == *kind);
        let all = self.rules.get(kind).into_iter().flatten().chain(locals);
        let mut rules: Vec<_> = all.filter(|rule| context.permissions.allow(rule.needs)).collect();
        if context.depth == 0 && rules.iter().any(|rule| !rule.has_holes) {
            // An empty statement would be a waste.
            let prints = kind == "void" && context.permissions.allow(Context::new(0, "effects").permissions);
            if prints {
                return Node { kind: kind.into(), ..self.form_of("last-statement", context) };
            }
            rules.retain(|rule| !rule.has_holes);
        } else if context.depth == 0 {
            rules.retain(|rule| !rule.recurs);
        }
        let mut roll = roll % rules.iter().map(|rule| rule.weight).sum::<u32>();
        let rule =
            rules.into_iter().find(|rule| roll.checked_sub(rule.weight).map(|rest| roll = rest).is_none());
        let rule = rule.unwrap().clone();
        if rule.template.name().starts_with('$') {
            return self.fill(&rule.template, context, &mut Binders::default());
        }
        let depth = context.depth.saturating_sub(self.pick(&[1, 1, 2]));
        let node = self.fill(&rule.template, Context { depth, ..context }, &mut Binders::default());
        Node { kind: rule.kind, ..node }
    }

    fn fill(&mut self, template: &Node, context: Context, binders: &mut Binders) -> Node {
        let Form::Group(bracket, parts) = &template.form else {
            return self.fill_atom(template, context, binders);
        };
        let (scope, waiting) = (self.locals.len(), binders.waiting.len());
        let mut items = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            if let Some(hole) = part.name().strip_prefix('$').and_then(|hole| hole.strip_suffix(['*', '+'])) {
                let least = usize::from(part.name().ends_with('+'));
                for count in 0..least + self.pick(&[0, 0, 1, 1, 2]) {
                    let is_optional = count >= least || hole.starts_with("void");
                    items.push(Node { is_optional, ..self.fill_hole(hole, context) });
                }
                continue;
            }
            items.push(self.fill(part, context, binders));
            if *bracket == Bracket::Round && index > 0 {
                for local in binders.waiting.split_off(waiting) {
                    self.bring_into_scope(local.name(), &local.kind, template.head() != "for");
                }
            }
        }
        self.locals.truncate(scope);
        let kind = if template.head() == "as" { items[1].name().into() } else { "".into() };
        Node { kind, ..Node::group(*bracket, items) }
    }

    fn fill_atom(&mut self, template: &Node, context: Context, binders: &mut Binders) -> Node {
        let text = template.name();
        if let Some(hole) = text.strip_prefix('$') {
            self.fill_hole(hole, context)
        } else if text == "#int" {
            let choices = [self.pick(&EDGES), self.between(-20, 100), self.between(-32768, 32767)];
            Node::atom(self.pick(&choices))
        } else if let Some((low, high)) = text.strip_prefix('#').and_then(|range| range.split_once("..")) {
            Node::atom(self.between(low.parse().unwrap(), high.parse().unwrap()))
        } else if let Some((name, kind)) = text.split_once(':').filter(|binder| !binder.0.is_empty()) {
            let local = Node { kind: kind.into(), ..Node::atom(self.fresh_name(name)) };
            binders.names.insert(name.into(), local.clone());
            binders.waiting.extend((!kind.is_empty()).then(|| local.clone()));
            Node::atom(local)
        } else {
            binders.names.get(text).unwrap_or(template).clone()
        }
    }

    fn fill_hole(&mut self, hole: &str, context: Context) -> Node {
        let mut words = hole.split('/');
        let kind = words.next().unwrap();
        let inner = words.fold(context, |context, change| context.changed(change, kind, self.locals.len()));
        self.form_of(kind, inner)
    }

    fn bring_into_scope(&mut self, name: &str, kind: &str, is_assignable: bool) {
        let mut add = |kind: &str, weight: u32, rest: &str| {
            self.locals.push(Rule::new(kind, &format!("{} {}", weight * 16, rest.replace('@', name))));
        };
        match kind {
            "int" => {
                add(kind, 14, "@");
                if is_assignable {
                    add("int-place", 4, "@");
                }
            }
            "cursor" => {
                add(kind, 9, "+effects @");
                add("int", 12, "+effects (if (advance! @) (as int (current @)) -1)");
                add("void", 12, "+effects (when (advance! @) (println (as int (current @))) $void*)");
                add("bool", 4, "+effects (advance! @)");
            }
            "int->int" | "pure-function" => {
                add("int->int", 8, "+effects @");
                add("int", 12, "+effects (@ $int)");
            }
            "ints" | "objects" | "phrase" => add(kind, 20, "+effects @"),
            _ => {
                add(kind, 10, "@");
                if is_assignable {
                    add("void", 2, &format!("+effects (set! @ ${kind})"));
                }
            }
        }
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        self.names_made += 1;
        format!("{stem}-{}", self.names_made)
    }

    fn between(&mut self, low: i32, high: i32) -> i32 {
        low + (self.random.next_u32() % (high - low + 1) as u32) as i32
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.next_u32() as usize % choices.len()]
    }

    fn one_in(&mut self, n: i32) -> bool {
        self.between(1, n) == 1
    }
}
