//! What a form may do where it stands.

/// - `effects`: print and assign. `moves`: change the forest. `scripts`: mention a script.
/// - `stored`: read a stored function or text. Those cannot, so that they never call each other.
/// - `t0`, `t1`: throw that tag. The rest allow the form of that name.
const NAMES: [&str; 14] = [
    "effects",
    "moves",
    "scripts",
    "stored",
    "t0",
    "t1",
    "tick",
    "wait",
    "loop",
    "return",
    "return-int",
    "return-bool",
    "yield-int",
    "yield-object",
];

/// The permissions that no function or text passes on to one inside it.
const CONTROL: &str = "moves tick wait loop return return-int return-bool yield-int yield-object";

#[derive(Clone, Copy, Default)]
pub struct Permissions(u16);

impl Permissions {
    pub fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Permissions {
        let bit = |name| 1 << NAMES.iter().position(|&known| known == name).expect("a permission");
        Permissions(names.into_iter().fold(0, |bits, name| bits | bit(name)))
    }

    pub fn allow(self, needs: Permissions) -> bool {
        needs.0 & !self.0 == 0
    }
}

#[derive(Clone, Copy, Default)]
pub struct Context {
    pub permissions: Permissions,
    /// How much further forms may nest.
    pub depth: u32,
    /// The locals before this one are out of sight.
    pub first_local: usize,
}

impl Context {
    pub fn new(depth: u32, permissions: &str) -> Context {
        Context { depth, ..Context::default() }.with(permissions)
    }

    /// The context of a hole such as `$int/fn`.
    pub fn changed(self, change: &str, kind: &str, locals: usize) -> Context {
        match change {
            "fn" if matches!(kind, "int" | "bool") => self.without(CONTROL).with(&format!("return-{kind}")),
            "fn" | "text" => self.without(CONTROL),
            "closed" => Context { first_local: locals, ..self.without("stored t0 t1") },
            "pure" => self.without(CONTROL).without("effects t0 t1"),
            "loop" => self.with("loop"),
            "head" => self.without("loop"),
            "walk" => self.without("moves"),
            "unwaiting" => self.without("wait"),
            "t0" | "t1" => self.without("wait").with(change),
            _ => panic!("`/{change}` is no change of context"),
        }
    }

    fn with(mut self, names: &str) -> Context {
        self.permissions.0 |= Permissions::named(names.split_whitespace()).0;
        self
    }

    fn without(mut self, names: &str) -> Context {
        self.permissions.0 &= !Permissions::named(names.split_whitespace()).0;
        self
    }
}
