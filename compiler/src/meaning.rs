//! What a word stands for, where its kind does not say: `(as int lamp)` is a number that still means the
//! lamp, and the next build may give the lamp another. No code depends on this. Only the schema does.

use serde::{Deserialize, Serialize};

use crate::kind::Kind;

/// The things that each build numbers afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    Object,
    Keyword,
    Script,
    /// Outside ASCII.
    Character,
    Word,
    /// A text without braces.
    String,
    /// A text with braces is one too.
    Function,
    Table,
}

/// Where a word may have come from, and what has been done to it since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Meaning {
    /// A bit for each `Class` in order, then `PLAIN` and `UNKNOWN`.
    sources: u16,
    #[serde(default, skip_serializing_if = "Form::is_itself")]
    pub form: Form,
}

/// How a word is made from the number of a thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    #[default]
    Itself,
    LessOne,
    /// Divided by eight: its byte in a bit set.
    Byte,
    /// The remainder of that.
    Bit,
    /// A byte in which that bit counts, from the lowest.
    Mask,
    /// By some sum that cannot be undone.
    WorkedOut,
}

const THINGS: u16 = 0xff;
/// A number that stands for nothing else.
const PLAIN: u16 = 1 << 8;
/// A word from `zop`, which may be anything.
const UNKNOWN: u16 = 1 << 9;

impl Class {
    pub const ALL: [Self; 8] = [
        Self::Object,
        Self::Keyword,
        Self::Script,
        Self::Character,
        Self::Word,
        Self::String,
        Self::Function,
        Self::Table,
    ];

    /// An address is unlikely to be mistaken for a number.
    pub fn is_address(self) -> bool {
        self >= Self::Word
    }

    const fn bit(self) -> u16 {
        1 << self as u16
    }
}

impl Form {
    fn is_itself(&self) -> bool {
        *self == Self::Itself
    }
}

impl Meaning {
    /// Of nil and of the numbers below one, which are never taken for a thing.
    pub const NOTHING: Self = Self { sources: 0, form: Form::Itself };
    pub const PLAIN: Self = Self { sources: PLAIN, form: Form::Itself };
    pub const UNKNOWN: Self = Self { sources: UNKNOWN, form: Form::Itself };

    pub const fn of(kind: Kind) -> Self {
        let sources = match kind {
            Kind::Never | Kind::Nil | Kind::Void | Kind::Zero => 0,
            Kind::Int | Kind::Bool | Kind::Any => PLAIN,
            Kind::Char => Class::Character.bit(),
            Kind::Symbol => Class::Keyword.bit(),
            Kind::Object => Class::Object.bit(),
            Kind::Text => Class::String.bit() | Class::Function.bit(),
            Kind::Word => Class::Word.bit(),
            Kind::Table | Kind::Bytes => Class::Table.bit(),
            Kind::Function => Class::Function.bit(),
            Kind::Script => Class::Script.bit(),
        };
        Self { sources, form: Form::Itself }
    }

    pub fn has_things(self) -> bool {
        self.sources & THINGS != 0
    }

    pub fn has(self, class: Class) -> bool {
        self.sources & class.bit() != 0
    }

    pub fn may_be_plain(self) -> bool {
        self.sources & (PLAIN | UNKNOWN) != 0
    }

    pub fn is_unknown(self) -> bool {
        self.sources & UNKNOWN != 0
    }

    /// The classes of thing that it may stand for.
    pub fn classes(self) -> impl Iterator<Item = Class> {
        let is_guessed = move |class| self.is_unknown() && !matches!(class, Class::Script | Class::Character);
        Class::ALL.into_iter().filter(move |&class| self.has(class) || is_guessed(class))
    }

    pub fn join(self, other: Self) -> Self {
        let form = match (self.has_things(), other.has_things()) {
            (true, true) if self.form != other.form => Form::WorkedOut,
            (true, _) => self.form,
            (false, _) => other.form,
        };
        Self { sources: self.sources | other.sources, form }
    }

    /// Once it has been cast to `kind`.
    pub fn cast(self, kind: Kind) -> Self {
        match kind {
            Kind::Any => self,
            Kind::Int if self.is_unknown() => Self { sources: self.sources & !UNKNOWN | PLAIN, ..self },
            Kind::Int => self,
            _ => Self::of(kind),
        }
    }

    /// As the index of a table. A loop over the whole table uses plain numbers, and says nothing against
    /// the rest; and an index that comes of addresses is the distance between two.
    pub fn as_index(self) -> Self {
        self.keeping(Class::Word.bit() - 1, self.form)
    }

    pub fn in_form(self, form: Form) -> Self {
        self.keeping(!0, form)
    }

    /// After a sum that cannot be undone. Sums on characters are sums on ASCII, which never moves.
    pub fn worked_out(self) -> Self {
        self.cast(Kind::Int).keeping(!Class::Character.bit(), Form::WorkedOut).join(Self::PLAIN)
    }

    /// Whether it is just the number of an object, a keyword or a script, or else no thing's at all.
    pub fn is_counted(self) -> bool {
        self.form == Form::Itself && self.sources & THINGS < Class::Character.bit()
    }

    fn keeping(self, wanted: u16, form: Form) -> Self {
        let sources = self.sources & wanted;
        Self { sources, form: if sources & THINGS == 0 { Form::Itself } else { form } }
    }
}

/// What a place holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Held {
    #[serde(with = "StoredKind")]
    pub kind: Kind,
    pub meaning: Meaning,
}

impl Held {
    pub const fn of(kind: Kind) -> Self {
        Self { kind, meaning: Meaning::of(kind) }
    }

    pub fn join(self, other: Self) -> Self {
        Self { kind: self.kind.join(other.kind), meaning: self.meaning.join(other.meaning) }
    }
}

/// Keeps the stored form out of `Kind`, which is public.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind", rename_all = "kebab-case")]
enum StoredKind {
    Never,
    Nil,
    Void,
    Zero,
    Int,
    Bool,
    Char,
    Symbol,
    Object,
    Text,
    Word,
    Table,
    Bytes,
    Function,
    Script,
    Any,
}
