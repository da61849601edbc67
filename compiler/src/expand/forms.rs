//! The one table of built-in forms: the expander, the manual, the formatter and editors all read it.

use crate::tree::Primitive;

/// How the lines of a form are indented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Indent {
    /// Two columns in.
    Body,
    /// Under the first argument, if that is on the first line.
    Call,
    /// As a call, unless it opens with a key.
    Alike,
}

macro_rules! special_forms {
    ($($variant:ident $least:tt..$most:tt $indent:ident $usage:literal $doc:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Special { $($variant),* }

        impl Special {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn usage(self) -> &'static str {
                match self { $(Self::$variant => $usage),* }
            }

            pub fn doc(self) -> &'static str {
                match self { $(Self::$variant => $doc),* }
            }

            pub fn indent(self) -> Indent {
                match self { $(Self::$variant => Indent::$indent),* }
            }

            /// The least and the most forms that may follow its name.
            pub fn arity(self) -> (usize, usize) {
                match self { $(Self::$variant => ($least, $most)),* }
            }
        }
    };
}

const N: usize = usize::MAX;

special_forms! {
    Defn 2..N Body "(defn name [a b &optional [c 1]] body…)"
        "Defines a function. It gives the value of its last form. A self call in tail position is a loop."
    Defconst 2..3 Body "(defconst name value)"
        "Defines a constant. Macros can read it too, if they can work out its value."
    Defglobal 1..3 Body "(defglobal name value)" "Defines a variable. Its first value must be constant."
    Deftable 2..3 Body "(deftable name size)" "Defines a writable table of words, all zero."
    Defbytes 2..3 Body "(defbytes name size)" "Defines a writable table of bytes, all zero."
    Defpairs 5..6 Body "(defpairs name rows columns held layout)"
        "Defines a writable table of bytes that says which pairs of objects hold. A reload or an upgrade carries each pair by name."
    Defattr 1..2 Body "(defattr name)"
        "Defines a flag on every object, false unless given. `(name o)` reads it, and is a place."
    Defprop 1..3 Body "(defprop name default)"
        "Defines a field on every object. `(name o)` reads it, and is a place."
    Defobject 2..N Body "(defobject name \"printed name\" :key value…)"
        "Defines an object. `:in` gives its parent; any other key names an attribute or a property."
    Defiter 2..N Body "(defiter name [args] body…)"
        "Defines an iterator: a loop that hands each element to `yield`."
    Defscript 2..N Body "(defscript name [args] [:instances n] body…)"
        "Defines a script: a coroutine that `start!` readies and `tick!` runs until it waits."
    Defmacro 2..N Body "(defmacro name [a &optional [b 1] &rest more] body…)"
        "Defines a macro: a compile-time function from forms to a form."
    Defcomptime 2..N Body "(defcomptime name [args] body…)"
        "Defines a function for macros to call. `(defcomptime name expr)` defines a value for them."
    Defregistry 1..2 Body "(defregistry name)"
        "Defines an empty list that macros add to with `register!` and read with `registered`."
    Defcontext 1..3 Body "(defcontext name [message])"
        "Declares a name that `with-context` gives a meaning. The message is the error for a use elsewhere."
    Deftest 1..N Body "(deftest name body…)"
        "Defines a unit test, which `zlisp test` runs on a fresh world. Builds leave it out."
    Use 1..N Call "(use name)" "Imports a library, or with `(use \"path.zl\")` a module of your own."
    Include 1..N Call "(include \"path.zl\")" "Adds a file to this module, unless it has been added already."
    Export 0..N Call "(export name…)"
        "Lists what importers may see, imported names included. Without it they see all the module's own."
    Support 2..N Alike "(%support :role name…)" "Says which definition of `core` fills each role of the compiler's."
    Renamed 2..2 Call "(renamed old new)"
        "Says what a definition or a keyword was called in an earlier release, so that players' saves still find it."
    OnUpgrade 1..1 Call "(on-upgrade f)"
        "Names the function that takes up a game saved in another release, whose number it may take. Without it, `on-resume` does."
    OnResume 1..1 Call "(on-resume f)"
        "Names the function that the REPL calls to take up the game again after a reload."
    Let 1..N Body "(let [name value…] body…)" "Binds locals in sequence, then runs the body."
    LetStatic 1..N Body "(let-static [name value…] body…)"
        "Binds globals that only the body sees, so that they keep their values from one run to the next."
    WithContext 1..N Body "(with-context [name form…] body…)"
        "Makes each name from `defcontext` stand for its form in the body, whoever wrote the mention."
    Set 2..2 Call "(set! place value)"
        "Stores a value. A place is a variable, `(at table i)`, or an object's flag or field."
    Settable 2..2 Call "(settable value setter)"
        "Gives `value`. As the place of a `set!`, it calls the function `setter` with the new value instead."
    Inc 1..2 Call "(inc! place [n])" "Adds `n`, or 1, to a place, and gives the new value."
    Dec 1..2 Call "(dec! place [n])" "Takes `n`, or 1, from a place, and gives the new value."
    If 2..3 Body "(if test then [else])" "Gives `then` if the test holds, and otherwise `else` or nil."
    When 1..N Body "(when test body…)" "Runs the body if the test holds."
    Unless 1..N Body "(unless test body…)" "Runs the body unless the test holds."
    Cond 0..N Call "(cond [test body…]… [else body…])" "Runs the body of the first clause whose test holds."
    Case 1..N Body "(case x [label body…]… [[label…] body…]… [else body…])"
        "Runs the body of the first clause with a label equal to `x`. Labels are constants."
    Do 0..N Call "(do form…)" "Runs forms in order and gives the last. At top level it splices them."
    And 0..N Call "(and x…)" "Gives the first false operand, or else the last. The rest are not evaluated."
    Or 0..N Call "(or x…)" "Gives the first true operand, or else the last. The rest are not evaluated."
    While 1..N Body "(while test body…)" "Runs the body for as long as the test holds."
    For 1..N Body "(for [name iterator…] body…)"
        "Runs the body for each element. Several iterators go in step, and the first to end ends the loop."
    Break 0..0 Call "(break)" "Leaves the nearest loop."
    Continue 0..0 Call "(continue)" "Goes on to the next round of the nearest loop."
    Return 0..1 Call "(return [value])" "Leaves the nearest function, iterator or script."
    Yield 1..1 Call "(yield value)" "In an iterator, hands over the next element."
    Wait 1..1 Call "(wait n)" "In a script, resumes `n` ticks later, or goes on if `n` is below 1."
    WaitUntil 1..1 Call "(wait-until test)"
        "In a script, goes on at once if the test holds, and otherwise tries it each tick."
    Catch 1..N Body "(catch :tag body…)" "Runs the body, and gives its value or one thrown to the tag."
    Throw 1..2 Call "(throw :tag [value])" "Leaves the nearest `catch` of the tag, at any depth of call."
    OnThrow 2..2 Body "(%on-throw body cleanup)" "Runs `cleanup` only when a `throw` passes out of `body`."
    ThreadFirst 1..N Call "(-> x step…)" "Passes `x` through the steps, as the first argument of each."
    ThreadLast 1..N Call "(->> x step…)" "Passes `x` through the steps, as the last argument of each."
    Fn 1..N Body "(fn [args] body…)" "Makes a function. It captures the locals around it by reference."
    As 2..2 Call "(as kind x)"
        "Asserts a kind at no cost: int, bool, char, symbol, object, text, word, table, bytes, function, \
         script, void or any."
    Assert 1..2 Call "(assert test [text])" "Stops a checked build if the test fails."
    Word 1..1 Call "(word \"lamp\")" "Gives the address of a word's dictionary entry."
    Bytes 0..N Call "(bytes x (wide y)…)"
        "Makes a read-only table of constant bytes. A `wide` element takes two, high byte first."
    Dictionary 1..N Body "(dictionary \"separators\" [\"word\" data…]…)"
        "Gives the dictionary's address, and puts in the words, each followed by its data as for `bytes`."
    Zop 1..N Call "(zop name operand…)"
        "Emits an opcode, named as in the Standard. It gives what the opcode stores, or whether it branches."
    Comptime 1..1 Body "(comptime expr)" "Evaluates `expr` while compiling, and stands for the form that it gives."
    AtLink 1..1 Body "(at-link expr)" "Like `comptime`, but runs after every macro, so it can read the registries."
    Context 1..1 Call "(context name)" "In a macro, gives the form that a context's name stands for, or nil."
    Quote 1..1 Call "(quote form)" "In a macro, gives the form itself. It is written `'form`."
    Template 1..1 Call "(quasiquote form)"
        "In a macro, gives the form with its unquoted parts filled in. It is written with a backquote."
    Unquote 1..1 Call "(unquote expr)" "In a template, stands for the value of `expr`. It is written `,expr`."
    Splice 1..1 Call "(unquote-splicing expr)"
        "In a template, stands for the elements of a list. It is written `,@expr`."
}

impl Special {
    pub fn name(self) -> &'static str {
        self.usage()[1..].split([' ', ')']).next().unwrap_or_default()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|special| special.name() == name)
    }

    /// Whether it belongs at top level, and nowhere else.
    pub fn is_top_level(self) -> bool {
        self as u8 <= Self::OnResume as u8
    }
}

/// The usage and the description of a built-in function.
pub(crate) fn describe(primitive: Primitive) -> (&'static str, &'static str) {
    match primitive.name() {
        "+" => ("(+ n…)", "Adds. Like all arithmetic, it wraps at 16 bits."),
        "-" => ("(- n m…)", "Subtracts from the first number, or negates a lone one."),
        "*" => ("(* n…)", "Multiplies."),
        "/" => ("(/ n m…)", "Divides, rounding towards zero."),
        "rem" => ("(rem n m)", "The remainder of `/`, with the sign of `n`."),
        "mod" => ("(mod n m)", "The remainder with the sign of `m`."),
        "min" => ("(min n…)", "The least of the numbers."),
        "max" => ("(max n…)", "The greatest of the numbers."),
        "abs" => ("(abs n)", "The size of a number, without its sign."),
        "=" => ("(= a b…)", "Whether all are the same value."),
        "not=" => ("(not= a b…)", "Whether they are not all the same value."),
        "<" => ("(< a b…)", "Whether each number is less than the next."),
        "<=" => ("(<= a b…)", "Whether no number is greater than the next."),
        ">" => ("(> a b…)", "Whether each number is greater than the next."),
        ">=" => ("(>= a b…)", "Whether no number is less than the next."),
        "not" => ("(not x)", "Whether `x` is nil, false or 0."),
        "bit-and" => ("(bit-and a b…)", "The bits that are set in all."),
        "bit-or" => ("(bit-or a b…)", "The bits that are set in any."),
        "bit-xor" => ("(bit-xor a b…)", "The bits that are set in an odd number of them."),
        "bit-not" => ("(bit-not a)", "Flips every bit."),
        "shift-left" => ("(shift-left n places)", "Moves the bits up, filling with zeros."),
        "shift-right" => ("(shift-right n places)", "Moves the bits down, filling with zeros."),
        "random" => ("(random n)", "A number from 1 to `n`."),
        "at" => ("(at table i)", "An element of a table, counted from 0. It is a place."),
        "len" => ("(len table)", "The number of elements in a table."),
        "parent" => ("(parent o)", "The object that holds `o`, or nil."),
        "child" => ("(child o)", "The first object in `o`, or nil."),
        "sibling" => ("(sibling o)", "The object after `o` in its parent, or nil."),
        "in?" => ("(in? o holder)", "Whether `o` is directly in `holder`."),
        "move!" => ("(move! o holder)", "Makes `o` the first child of `holder`."),
        "remove!" => ("(remove! o)", "Takes `o` out of its parent. It keeps what it holds."),
        "print" => ("(print x…)", "Prints each value as its kind decides. A void prints nothing."),
        "println" => ("(println x…)", "Prints as `print` does, then ends the line."),
        "cursor" => {
            ("(cursor xs)", "Suspends an iterator before its first element, for `advance!` and `current`.")
        }
        "advance!" => ("(advance! c)", "Moves a cursor on, and tells whether it reached another element."),
        "current" => ("(current c)", "The element that a cursor has reached."),
        "start!" => {
            ("(start! script arg…)", "Readies a script for the next tick, or gives false if it is running.")
        }
        name => (name, "Internal to `core`."),
    }
}
