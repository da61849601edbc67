//! The top level of a program. A definition calls only those before it, or itself with a smaller
//! count, so that every program ends.

use super::Generator;
use super::context::Context;
use super::grammar::Rule;
use crate::random_programs::tree::{Bracket, Node};

const WORDS: [&str; 12] =
    ["int", "int", "int", "int", "int", "int", "bool", "object", "symbol", "text", "routine", "table"];
/// The kinds that exist only while compiling.
const STATICS: [&str; 6] = ["int->int", "int->int", "ints", "ints", "objects", "phrase"];
const STORED: [&str; 10] =
    ["int", "int", "int", "int", "bool", "symbol", "object", "text", "routine", "char"];

#[derive(Default)]
struct Outline {
    definitions: Vec<Node>,
    /// The statements that print the state at the end.
    dump: Vec<String>,
}

/// The parameters of a definition, and the holes of a call of it.
#[derive(Default)]
struct Signature {
    parameters: String,
    arguments: String,
}

impl Generator {
    pub(super) fn program(mut self) -> Node {
        let mut outline = Outline::default();
        let objects = self.between(3, 9);
        (1..objects).for_each(|n| self.offer("object-literal object", &format!("1 o{n}")));
        self.tables(&mut outline);
        self.globals(&mut outline);
        self.objects(objects, &mut outline);
        let scripts = if self.one_in(2) { self.declare_scripts(&mut outline) } else { Vec::new() };
        let shared = if scripts.is_empty() { "" } else { "scripts" };
        for _ in 0..self.between(1, 7) {
            let definition = match self.between(0, 9) {
                0..=1 => self.iterator(shared),
                2..=3 => self.recursive_function(),
                _ => self.function(shared),
            };
            outline.definitions.push(definition);
        }
        for (index, signature) in scripts.iter().enumerate() {
            outline.definitions.push(self.script(index, signature));
        }
        let mut items = outline.definitions;
        items.iter_mut().for_each(|definition| definition.is_optional = true);
        items.push(self.main(&scripts, &outline.dump));
        Node::group(Bracket::None, items)
    }

    fn offer(&mut self, kinds: &str, line: &str) {
        kinds.split(' ').for_each(|kind| self.add_rule(Rule::new(kind, line)));
    }

    fn define(&mut self, template: &str, outline: &mut Outline) {
        outline.definitions.push(self.make(template, Context::new(2, "effects")));
    }

    /// Now and then, more than the machine has room for.
    fn how_many(&mut self, usually: i32, limit: i32) -> i32 {
        if self.one_in(40) { limit + 8 } else { self.between(1, usually) }
    }

    fn tables(&mut self, outline: &mut Outline) {
        for (form, kind, stem) in [("deftable", "table", "t"), ("defbytes", "bytes", "b")] {
            for n in 0..self.between(1, 2) {
                self.define(&format!("({form} {stem}{n} #4..6)"), outline);
                self.offer(kind, &format!("6 {stem}{n}"));
                outline.dump.push(format!("(for [x: (items {stem}{n})] (print (as int x) \" \"))"));
            }
        }
        self.define("(defconst fixed [#int #int #0..9 #0..9 #int])", outline);
        self.offer("readable", "2 fixed");
        self.define("(defconst constant $int-literal)", outline);
        self.offer("int int-literal", "2 constant");
    }

    fn globals(&mut self, outline: &mut Outline) {
        self.define("(defglobal never false)", outline);
        for n in 0..self.how_many(7, 240) {
            let kind = if n == 0 || n > 8 { "int" } else { self.pick(&STORED) };
            self.define(&format!("(defglobal g{n} ${kind}-literal)"), outline);
            self.offer_place(kind, &format!("g{n}"), if n > 8 { 1 } else { 5 });
            outline.dump.push(format!("(println {})", shown(kind, &format!("g{n}"))));
        }
    }

    fn offer_place(&mut self, kind: &str, place: &str, weight: u32) {
        let needs = if matches!(kind, "text" | "routine") { "+stored" } else { "" };
        self.offer(kind, &format!("{weight} {needs} {place}"));
        match kind {
            _ if self.one_in(4) => {}
            _ if self.one_in(6) => {
                self.offer("void", &format!("1 +effects (when never (set! {place} ${kind}))"))
            }
            "int" => self.offer("int-place", &format!("{weight} {place}")),
            _ => self.offer("void", &format!("2 +effects (set! {place} ${kind})")),
        }
    }

    fn objects(&mut self, count: i32, outline: &mut Outline) {
        let mut members = Vec::new();
        self.define("(defprop rank 0)", outline);
        for n in 0..self.how_many(3, 48) {
            self.define(&format!("(defattr a{n}?)"), outline);
            members.push((format!("a{n}?"), "bool"));
        }
        for n in 0..self.how_many(4, 63) {
            let kind = self.pick(&STORED);
            self.define(&format!("(defprop p{n} ${kind}-literal)"), outline);
            members.push((format!("p{n}"), kind));
        }
        for n in 0..count {
            let mut object = format!("(defobject o{n} \"thing{n}\" :rank {}", n * 7 % 11);
            if n > 0 && !self.one_in(6) {
                object += &format!(" :in o{}", self.between(-1, n - 1).max(0));
            }
            for (name, kind) in &members {
                if self.one_in(3) {
                    object += &format!(" :{name} ${kind}-literal");
                }
            }
            self.define(&(object + ")"), outline);
        }
        let weight = if members.len() > 8 { 1 } else { 3 };
        for (name, kind) in &members {
            self.offer_place(kind, &format!("({name} $object)"), weight);
            if matches!(*kind, "int" | "bool") {
                self.offer(&format!("object->{kind}"), &format!("{weight} {name}"));
            }
            let value = shown(kind, &format!("({name} x)"));
            outline.dump.push(format!("(for [x: (objects)] (print {value} \" \"))"));
        }
        outline.dump.push(
            "(for [x:object (objects)] (println x (as object (parent x)) (as object (sibling x))))".into(),
        );
    }

    fn signature(&mut self, kinds: &[&str], most: i32) -> Signature {
        let mut signature = Signature::default();
        let count = if self.one_in(10) { self.between(4, 12) } else { self.between(0, most) };
        for n in 0..count {
            let kind = self.pick(kinds);
            signature.parameters += &format!(" v{n}:{kind}");
            signature.arguments += &format!(" ${kind}");
        }
        signature
    }

    /// A body that ends with `last`, and may keep more locals alive than the machine has.
    fn crowded(&mut self, last: &str) -> String {
        if !self.one_in(8) {
            return last.into();
        }
        let names: Vec<_> = (0..self.between(10, 24)).map(|n| format!("w{n}")).collect();
        let bindings: String = names.iter().map(|name| format!(" {name}:int (+ (inc! g0) #int)")).collect();
        format!("(let [{bindings}] (let [kept:int {last}] (println {}) kept))", names.join(" \" \" "))
    }

    /// Some of the permissions that a caller must have too.
    fn needs(&mut self, shared: &str) -> String {
        let chosen = ["stored", "t0", "t1", shared].map(|name| if self.one_in(3) { name } else { "" });
        format!("effects {}", chosen.join(" "))
    }

    fn function(&mut self, shared: &str) -> Node {
        let name = self.fresh_name("function");
        let mut needs = self.needs(shared);
        let kinds = [&WORDS[..], &STATICS, &["cursor"]].concat();
        let mut signature =
            if self.one_in(2) { self.signature(&kinds, 3) } else { self.signature(&["int"], 2) };
        let result = self.pick(&[&WORDS[..], &STATICS, &["void"; 4]].concat());
        let is_routine = result == "int" && signature.arguments == " $int" && needs.trim() == "effects";
        let mut calls = vec![signature.arguments.clone()];
        if self.one_in(3) {
            signature.parameters += " &optional [first:int $int/text] [second:int (+ first #int)]";
            calls.extend([" $int", " $int $int"].map(|more| format!("{}{more}", signature.arguments)));
        }
        if self.one_in(3) && !is_routine {
            needs += " moves";
        }
        let (body, own) = match result {
            "int" => (self.crowded("$int"), "return-int"),
            "bool" => ("$bool".into(), "return-bool"),
            "void" => ("$void".into(), "return"),
            _ => (format!("${result}"), ""),
        };
        let template = format!("(defn {name} [{}] $void+ {body})", signature.parameters);
        let definition = self.make(&template, Context::new(3, &format!("{needs} {own}")));
        for arguments in calls {
            self.offer_call(result, &needs, &format!("({name}{arguments})"));
        }
        if is_routine {
            self.offer("routine int->int", &format!("6 +effects {name}"));
        }
        definition
    }

    /// Offers it as a statement too, or a call of a rare kind would seldom be made.
    fn offer_call(&mut self, kind: &str, needs: &str, call: &str) {
        let needs: String = needs.split_whitespace().map(|name| format!(" +{name}")).collect();
        self.offer(kind, &format!("10{needs} {call}"));
        let statement = match kind {
            "void" => call.into(),
            "ints" => format!("(for [x:int {call}] (print x \" \") $void/loop/walk*)"),
            "objects" => format!("(for [x:object {call}] (print x \" \") $void/loop/walk*)"),
            "int->int" => {
                format!("(let [f:int->int {call}] (println (as int (f 1)) \" \" (as int (f 2))) $void*)")
            }
            "table" => format!("(set! (at {call} 1) $int)"),
            _ => format!("(println {})", shown(kind, call)),
        };
        self.offer("void trial", &format!("3{needs} {statement}"));
    }

    fn recursive_function(&mut self) -> Node {
        let (name, count) = (self.fresh_name("recursive"), self.fresh_name("count"));
        let needs = self.needs("");
        let mut signature = self.signature(&WORDS, 3);
        let mut own_arguments = signature.arguments.clone();
        if self.one_in(4) {
            let passed = self.fresh_name("passed");
            signature.parameters += &format!(" {passed}");
            signature.arguments += " $pure-function";
            own_arguments += &format!(" {passed}");
            self.bring_into_scope(&passed, "pure-function", false);
        }
        self.locals.push(Rule::new("self", &format!("1 ({name} (- {count} 1){own_arguments})")));
        self.bring_into_scope(&count, "int", false);
        let (step, most) =
            if self.one_in(2) { ("$tail".into(), 15) } else { (self.crowded("$recursion"), 3) };
        let template =
            format!("(defn {name} [{count}{}] (if (<= {count} 0) $int {step}))", signature.parameters);
        let definition = self.make(&template, Context::new(3, &format!("{needs} return-int")));
        self.locals.clear();
        for count in [format!("#0..{most}"), format!("(bit-and $int {most})")] {
            self.offer_call("int", &needs, &format!("({name} {count}{})", signature.arguments));
        }
        definition
    }

    fn iterator(&mut self, shared: &str) -> Node {
        let (name, needs) = (self.fresh_name("iterator"), self.needs(shared));
        let element = self.pick(&["int", "int", "int", "object"]);
        let signature = self.signature(&[&WORDS[..8], &STATICS].concat(), 3);
        let template =
            format!("(defiter {name} [{}] $void* (yield ${element}) $void+)", signature.parameters);
        let definition = self.make(&template, Context::new(3, &format!("{needs} return yield-{element}")));
        self.offer_call(&format!("{element}s"), &needs, &format!("({name}{})", signature.arguments));
        definition
    }

    /// Any definition may start or stop any script. The first takes one number, and can be stored.
    fn declare_scripts(&mut self, outline: &mut Outline) -> Vec<Signature> {
        self.define("(defglobal chosen s0)", outline);
        self.offer_place("script", "chosen", 9);
        let mut signatures = Vec::new();
        for n in 0..self.between(1, 4) {
            let signature = if n == 0 || self.one_in(3) {
                self.offer("script", &format!("5 s{n}"));
                Signature { parameters: "v:int".into(), arguments: " $int".into() }
            } else {
                self.signature(&WORDS, 3)
            };
            self.offer("void bool", &format!("2 +effects +scripts (start! s{n}{})", signature.arguments));
            self.offer("void", &format!("1 +effects +scripts (when $test (stop! s{n}))"));
            outline.dump.push(format!("(println (as bool (running? s{n})))"));
            signatures.push(signature);
        }
        signatures
    }

    fn script(&mut self, index: usize, signature: &Signature) -> Node {
        let instances = self.pick(&["", "", ":instances 2", ":instances 3"]);
        let (parameters, last) = (&signature.parameters, self.crowded("(do $void+ $int)"));
        let template = format!("(defscript s{index} [{parameters}] {instances} $void+ {last})");
        let definition =
            self.make(&template, Context::new(3, "effects moves scripts stored wait return-int"));
        self.offer_call("int", "effects wait", &format!("(s{index}{})", signature.arguments));
        definition
    }

    fn main(&mut self, scripts: &[Signature], dump: &[String]) -> Node {
        let needs =
            if scripts.is_empty() { "effects moves stored" } else { "effects moves stored scripts tick" };
        let mut templates = Vec::new();
        for (n, signature) in scripts.iter().enumerate() {
            let start = format!("(println (as bool (start! s{n}{})))", signature.arguments);
            templates.extend(vec![start; self.pick(&[0, 1, 1, 2])]);
        }
        for _ in 0..self.between(3, 7) {
            templates.push(self.pick(&["$void", "(println $printable)"]).into());
            templates.push("(println (as int (catch :t0 (catch :t1 $trial/t0/t1 0))))".into());
            if !scripts.is_empty() {
                templates.push("(for [_: (range 0 #1..3)] (println \"tick\") (tick!))".into());
            }
        }
        // What is never printed may be optimised away, which is worth testing too.
        templates.extend(dump.iter().filter(|_| !self.one_in(8)).cloned());
        let mut items =
            vec![Node::atom("defn"), Node::atom("main"), Node::group(Bracket::Square, Vec::new())];
        for template in templates {
            let depth = self.pick(&[2, 3, 3, 4]);
            items.push(Node { is_optional: true, ..self.make(&template, Context::new(depth, needs)) });
        }
        Node::group(Bracket::Round, items)
    }
}

/// A form that prints as `form` does, or shows which function that is.
fn shown(kind: &str, form: &str) -> String {
    match kind {
        "routine" => format!("(as int ({form} 5))"),
        "text" | "phrase" => form.into(),
        _ => format!("(as {kind} {form})"),
    }
}
