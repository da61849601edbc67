//! A generated game: its source, and what a plain search needs to know of it.

pub const WON: &str = "You have won";
pub const LOST: &str = "You have lost";

#[derive(Default)]
pub struct Game {
    /// The first is the room where play starts.
    pub objects: Vec<Object>,
    /// Variables and rules at top level.
    pub forms: Vec<String>,
    /// Every command that can make a difference.
    pub commands: Vec<String>,
    /// Expressions that give numbers. Together they tell apart any two states that play differently.
    pub state: Vec<String>,
}

pub struct Object {
    pub kind: &'static str,
    /// Its identifier, and also the word that the player types.
    pub name: &'static str,
    /// Keys with their values, and rules.
    pub parts: Vec<String>,
}

impl Game {
    pub fn define(&mut self, kind: &'static str, name: &'static str) {
        self.objects.push(Object { kind, name, parts: Vec::new() });
    }

    pub fn has(&self, name: &str) -> bool {
        self.objects.iter().any(|object| object.name == name)
    }

    /// Gives an object a key or a rule.
    pub fn add(&mut self, name: &str, part: impl Into<String>) {
        let object = self.objects.iter_mut().find(|object| object.name == name).unwrap();
        object.parts.push(part.into());
        object.parts.sort_by_key(|part| part.starts_with('('));
    }

    pub fn allow(&mut self, command: impl Into<String>) {
        let command = command.into();
        if !self.commands.contains(&command) {
            self.commands.push(command);
        }
    }

    /// Makes a test part of the state.
    pub fn watch(&mut self, test: &str) {
        self.state.push(format!("(if {test} 1 0)"));
    }

    pub fn variable(&mut self, name: &str, start: usize) {
        self.forms.push(format!("(defglobal {name} {start})"));
        self.state.push(name.into());
    }

    pub fn source(&self) -> String {
        let mut source = format!("(use adventure)\n(story \"Generated\" :start {})\n", self.objects[0].name);
        for Object { kind, name, parts } in &self.objects {
            source += &format!("({kind} {name} \"{name}\"");
            for part in parts {
                source += if part.starts_with('(') { "\n  " } else { " " };
                source += part;
            }
            source += ")\n";
        }
        source + &self.forms.join("\n") + "\n"
    }
}
