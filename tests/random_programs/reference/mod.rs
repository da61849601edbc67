//! What a program should print, by the plainest reading of the language's definition.
//!
//! It shares nothing with the compiler or the core library. It walks the generator's tree, and
//! its iterators and scripts are real coroutines: futures, polled by hand.

mod coroutine;
mod forest;
mod forms;
mod functions;
mod iterators;
mod scripts;
mod value;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use self::coroutine::finish;
use self::forest::Forest;
use self::scripts::Slot;
use self::value::{Exit, Outcome, Scope, Value, undefined};
use crate::random_programs::tree::Node;

/// How many forms a program may evaluate.
const FUEL: u32 = 60_000;

/// The program's output, or the reason why the language promises none.
pub fn output(program: &Node) -> Result<String, String> {
    let world = Rc::new(World::default());
    let outcome = world.load(program).and_then(|()| world.apply(&Value::Named("main".into()), Vec::new()));
    // A waiting script refers to the world.
    world.slots.take();
    match outcome {
        Ok(_) => Ok(world.output.take()),
        Err(Exit::Undefined(reason)) => Err(reason),
        Err(_) => Err("an uncaught exit".into()),
    }
}

#[derive(Default)]
struct World {
    /// Each function, iterator and script.
    definitions: RefCell<BTreeMap<String, Node>>,
    /// Each global, constant, table and object.
    globals: RefCell<BTreeMap<String, Value>>,
    /// The flags and fields of each object, and at object 0 their defaults.
    members: RefCell<BTreeMap<(String, i16), Value>>,
    /// The table for each pair of brackets, by where its elements are.
    literals: RefCell<BTreeMap<*const Node, Value>>,
    forest: RefCell<Forest>,
    slots: RefCell<Vec<Slot>>,
    running_slot: Cell<Option<usize>>,
    ticks: Cell<i32>,
    /// What the coroutine that has just paused gave.
    handed: RefCell<Option<Value>>,
    output: RefCell<String>,
    steps: Cell<u32>,
}

impl World {
    fn load(self: &Rc<Self>, program: &Node) -> Outcome<()> {
        let of_form =
            |forms: &'static [&str]| program.items().iter().filter(|item| forms.contains(&item.head()));
        let constant = |node: &Node| finish(self.eval(node, &Scope::default()));
        for definition in of_form(&["defn", "defiter", "defscript"]) {
            self.definitions.borrow_mut().insert(definition.items()[1].name().into(), definition.clone());
        }
        of_form(&["defscript"]).for_each(|script| self.add_slots(script));
        for object in of_form(&["defobject"]) {
            let number = self.forest.borrow_mut().add(object.items()[2].items()[0].to_string());
            self.globals.borrow_mut().insert(object.items()[1].name().into(), Value::Word(number));
        }
        for definition in of_form(&["defconst", "defglobal", "deftable", "defbytes", "defattr", "defprop"]) {
            let name = definition.items()[1].name().to_owned();
            let value = definition.items().get(2).map_or(Ok(Value::NIL), constant)?;
            match definition.head() {
                "defattr" | "defprop" => self.members.borrow_mut().insert((name, 0), value),
                "defconst" | "defglobal" => self.globals.borrow_mut().insert(name, value),
                form => {
                    let table = Value::table(vec![0; value.word()? as usize], form == "defbytes");
                    self.globals.borrow_mut().insert(name, table)
                }
            };
        }
        for object in of_form(&["defobject"]) {
            let number = constant(&object.items()[1])?.word()?;
            for pair in object.items()[3..].chunks(2) {
                let value = constant(&pair[1])?;
                match &pair[0].name()[1..] {
                    "in" => self.forest.borrow_mut().move_last(number, value.word()?)?,
                    name => drop(self.members.borrow_mut().insert((name.into(), number), value)),
                }
            }
        }
        Ok(())
    }

    fn spend_fuel(&self) -> Outcome<()> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > FUEL { undefined("it runs too long") } else { Ok(()) }
    }

    fn write(&self, text: &str) {
        self.output.borrow_mut().push_str(text);
    }

    /// A word is shown by the kind that the generator gave its form.
    fn print(self: &Rc<Self>, value: &Value, kind: &str) -> Outcome<()> {
        match (value, kind.trim_end_matches("-literal")) {
            (Value::Text(text, scope), _) => finish(self.print_each(text.items(), scope))?,
            (Value::Keyword(name), _) => self.write(&name[1..]),
            (Value::Void, _) => {}
            (_, "int") => self.write(&value.word()?.to_string()),
            (_, "bool") => self.write(&value.is_true().to_string()),
            (_, "char") => self.write(&char::from(value.word()? as u8).to_string()),
            (_, "object" | "object?") => self.write(self.forest.borrow().name(value.word()?)),
            _ => return undefined("a value of no known kind is printed"),
        }
        Ok(())
    }
}
