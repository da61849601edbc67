//! Our spelling of what people are used to in Scheme, Clojure, Common Lisp and ZIL.

/// Each row is some names, and what to write for them.
type Habits = &'static [(&'static str, &'static str)];

const ANYWHERE: Habits = &[
    (
        "define",
        "a function is `(defn name [args] …)`; a value is `(defconst name v)`, `(defglobal name v)` or a `let`",
    ),
    ("defun defn- define-function function", "a function is `(defn name [args] …)`"),
    (
        "def defvar defparameter defonce var global",
        "a variable is `(defglobal name value)`; a constant is `(defconst name value)`",
    ),
    ("defconstant const constant", "a constant is `(defconst name value)`"),
    (
        "define-syntax define-macro syntax-rules defsyntax",
        "a macro is `(defmacro name [args] …)`, and is hygienic",
    ),
    (
        "defstruct defrecord deftype defclass define-record-type struct",
        "data lives in objects: see `defobject`, `defprop` and `defattr`",
    ),
    (
        "require import load ns in-package",
        "write `(use library)`, `(use \"file.zl\")` or `(include \"file.zl\")`",
    ),
    ("provide", "write `(export name…)`"),
    ("lambda λ", "write `(fn [x] …)`"),
    ("let* letrec", "write `(let [a 1 b (+ a 1)] …)`, which binds in sequence"),
    ("flet labels letfn", "write `(let [name (fn [x] …)] …)`"),
    ("when-let if-let", "write `(let [x …] (when x …))`"),
    ("when-not if-not", "write `unless`"),
    ("begin progn prog", "write `do`"),
    ("setq setf set reset! setg", "write `(set! place value)`"),
    ("incf 1+ inc add1", "`(inc! place)` changes a place; `(+ n 1)` gives the next number"),
    ("decf 1- dec sub1", "`(dec! place)` changes a place; `(- n 1)` gives the number before"),
    ("loop recur", "write `while` or `for`; a function's call of itself in tail position is a loop too"),
    ("dotimes", "write `(for [i (range 0 n)] …)`"),
    ("dolist doseq for-each foreach mapc", "write `(for [x xs] …)`"),
    ("eq eq? eql eqv? equal equal? == string= string=? char=?", "write `=`"),
    ("!= /= <> neq", "write `not=`"),
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("! null null? zero? zerop false?", "write `not`: nil, false and 0 are all false"),
    ("pos? plusp positive?", "write `(> n 0)`"),
    ("neg? minusp negative?", "write `(< n 0)`"),
    ("even? evenp odd? oddp", "`(mod n 2)` is 0 for an even number, and 1 for an odd one"),
    ("% modulo", "write `mod`"),
    ("remainder", "write `rem`"),
    ("quot quotient truncate floor div", "write `/`, which truncates"),
    ("logand bitwise-and band", "write `bit-and`"),
    ("logior bitwise-ior bitwise-or bor", "write `bit-or`"),
    ("ash arithmetic-shift bit-shift-left bit-shift-right", "write `shift-left` or `shift-right`"),
    ("t", "write `true`; the last clause of `cond` is `[else …]`"),
    ("otherwise default", "the last clause of `cond` or `case` is `[else …]`"),
    ("else", "`else` starts the last clause of `cond` or `case`; `if` is `(if test then otherwise)`"),
    ("switch match condp ecase", "write `(case x [label …] [else …])`"),
    ("car head", "write `first`"),
    ("reduce foldl fold-left", "write `(fold f init xs)`"),
    ("mapcar", "write `map`"),
    ("mapcat mapcan append-map", "write `flat-map`"),
    ("remove-if-not keep", "write `filter`"),
    ("remove-if", "write `reject`"),
    ("remove", "`(remove! o)` takes an object out of the forest; `(reject p xs)` leaves elements out"),
    ("every every? andmap", "write `all?`"),
    ("some some? ormap", "write `any?` or `find`"),
    ("find-if", "write `find`"),
    ("length size", "write `len` for a table, or `count`"),
    ("iota", "write `(range lo hi)`"),
];

const IN_A_STORY: Habits = &[
    ("display princ prin1 write write-string pr prn tell say", "write `print` or `println`"),
    (
        "format printf str string-append concatenate",
        "put the values in a text: `(println \"You have {n} coins.\")`",
    ),
    ("newline terpri crlf", "write `(println)`"),
    ("nil?", "write `not`: nil, false and 0 are all false"),
    (
        "list cons cdr rest vector conj append concat",
        "a story has no lists: use a table `[1 2 3]`, an iterator, or the object forest",
    ),
    ("make-array make-vector", "write `(deftable name size)` at top level"),
    ("aref elt svref vector-ref list-ref aget get", "write `(at table i)`"),
    ("vector-set! aset put", "write `(set! (at table i) value)`"),
    ("funcall apply", "call a function value directly: `(f x)`"),
    ("rand rand-int", "write `(random n)`, which is from 1 to `n`"),
    ("rand-nth", "write `(pick xs)`"),
    ("error raise", "write `(throw :tag)`, or `(assert test \"why\")`"),
    ("return-from", "write `(return value)`"),
    ("loc location", "write `(parent o)`"),
    ("fset fclear fset?", "a flag is read as `(lit? o)`, and changed with `(set! (lit? o) true)`"),
    ("getp putp", "a field is read as `(weight o)`, and changed with `(set! (weight o) 3)`"),
    ("rtrue rfalse", "write `(return true)` or `(return false)`"),
];

const IN_A_MACRO: Habits = &[
    ("cdr next", "write `rest`"),
    ("cadr", "write `second`"),
    ("conj snoc", "write `(append xs x)`"),
    ("vector vec", "write `(brackets x…)`, or `(apply brackets xs)`"),
    ("string-append format symbol->string number->string", "write `str`"),
    ("string->symbol intern", "write `symbol`"),
    ("list-ref elt aref at", "write `(nth n xs)`"),
    ("print println display", "`(warning form message)` shows something while compiling"),
    ("throw raise", "write `(error form message)`"),
    ("funcall", "call a function value directly: `(f x)`"),
];

pub(super) fn advice(name: &str, in_macro: bool) -> Option<&'static str> {
    if name.starts_with('<') && name[1..].starts_with(char::is_alphabetic) {
        return Some("zlisp's forms are in parentheses, not angle brackets, and in lower case");
    }
    if name.starts_with('~') {
        return Some("a template unquotes with `,x` and `,@xs`");
    }
    find(if in_macro { IN_A_MACRO } else { IN_A_STORY }, name).or_else(|| find(ANYWHERE, name))
}

/// For the head of a top-level ZIL form.
pub(super) fn zil_advice(head: &str) -> &'static str {
    match head.to_lowercase().as_str() {
        "object" => {
            "`<OBJECT …>` is `(defobject lamp \"brass lamp\" :in shed)`, or `thing` with `(use adventure)`"
        }
        "room" => "`<ROOM …>` is `(room yard \"Yard\" \"Description.\" :north lane)`, with `(use adventure)`",
        "global" => "`<GLOBAL …>` is `(defglobal name value)`",
        "constant" => "`<CONSTANT …>` is `(defconst name value)`",
        "syntax" => "`<SYNTAX …>` is `defaction` or `understand`, with `(use adventure)`",
        "defmac" => "`<DEFMAC …>` is `(defmacro name [args] …)`",
        "insert-file" => "`<INSERT-FILE …>` is `(include \"file.zl\")`",
        _ => "`<ROUTINE NAME (ARGS) …>` is `(defn name [args] …)`, and a story starts at `main`",
    }
}

fn find(habits: Habits, name: &str) -> Option<&'static str> {
    habits.iter().find(|(names, _)| names.split(' ').any(|it| it == name)).map(|&(_, advice)| advice)
}
