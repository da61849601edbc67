//! Programs that pass a limit which the compiler hides, each with what it must print.

use std::ops::Range;

use support::stories::TARGETS;
use zlisp_compiler::Target;

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub source: String,
    pub expected: String,
    pub targets: &'static [Target],
}

/// `(hide x)` gives `x`, in a way that the optimiser cannot see through.
pub const HIDE: &str = "(defn hide [x] (* x (as int (zop random 1))))\n";

pub fn cases() -> Vec<Case> {
    let mut cases = vec![unicode(20), unicode(97), unicode(300), long_name(), own_stack(), high_texts()];
    cases.extend([14, 15, 16, 40, 300].map(locals));
    cases.extend([3, 4, 7, 8, 12, 20].map(arguments));
    cases.extend([228, 240, 241, 400].map(globals));
    cases.extend([32, 33, 48, 49, 100].map(flags));
    cases.extend([31, 32, 63, 64, 100].map(fields));
    cases.extend([255, 256, 2000].map(objects));
    cases.extend([4, 40, 900, 4000].map(long_branches));
    cases.extend([1, 7].map(wide_case));
    cases
}

pub fn each(range: Range<i32>, item: impl Fn(i32) -> String) -> String {
    range.map(item).collect::<Vec<_>>().join(" ")
}

fn case(name: String, source: String, expected: String) -> Case {
    Case { name, source: format!("{HIDE}{source}"), expected, targets: &TARGETS }
}

fn wrapped(numbers: impl Iterator<Item = i32>) -> i16 {
    numbers.fold(0, |sum: i16, number| sum.wrapping_add(number as i16))
}

/// All are live across a recursive call, one by value, and one that throws through deeper calls.
fn locals(count: i32) -> Case {
    let bindings = each(0..count, |i| format!("v{i} (hide (+ depth {i}))"));
    let sum = each(0..count, |i| format!("(* v{i} {i})"));
    let source = format!(
        "(defglobal again nil)
         (defn walk [depth throws?]
           (let [{bindings}]
             (cond [(> depth 1) (walk (- depth 1) false) (catch :out (again (- depth 1) true))]
                   [(= depth 1) (again 0 throws?)]
                   [throws? (throw :out)])
             (print (+ {sum}) \" \")))
         (defn main [] (when (hide 1) (set! again walk)) (walk (hide 2) false))"
    );
    let total = |depth: i32| wrapped((0..count).map(|i| (depth + i) * i));
    case(format!("{count} locals"), source, format!("{} {} {} ", total(0), total(1), total(2)))
}

fn arguments(count: i32) -> Case {
    let params = each(0..count, |i| format!("a{i}"));
    let rotated = each(1..count, |i| format!("a{i}"));
    let sum = each(0..count, |i| format!("(* a{i} {})", i + 1));
    let given = each(0..count, |i| format!("(hide {})", count - 1 - i));
    let source = format!(
        "(defglobal chosen nil)
         (defn weigh [{params}] (+ (if a0 (weigh {rotated} a0) 0) {sum}))
         (defn main []
           (when (hide 1) (set! chosen weigh))
           (println (weigh {given}) \" \" (as int (chosen {given}))))"
    );
    let turn = |turn: i32| (0..count).map(move |i| (count - 1 - (i + turn) % count) * (i + 1));
    let total = wrapped((0..count).flat_map(turn));
    case(format!("{count} arguments"), source, format!("{total} {total}\n"))
}

fn globals(count: i32) -> Case {
    let source = format!(
        "{} (defn bump [n] (when n {} (bump (- n 1)) (hide 0)))
         (defn main [] (bump (hide 2)) (bump (hide 1)) (println (+ {})))",
        each(0..count, |i| format!("(defglobal g{i} {i})")),
        each(0..count, |i| format!("(inc! g{i} n)")),
        each(0..count, |i| format!("(* g{i} {i})")),
    );
    case(format!("{count} globals"), source, format!("{}\n", wrapped((0..count).map(|i| (i + 4) * i))))
}

fn flags(count: i32) -> Case {
    let source = format!(
        "{} (defobject a \"a\" {}) (defobject b \"b\")
         (defn flip [o] {})
         (defn show [o] {} (println))
         (defn main [] (for [o (objects)] (show o) (flip o) (show o)))",
        each(0..count, |i| format!("(defattr f{i}?)")),
        each(0..count, |i| format!(":f{i}? {}", i % 3 == 0)),
        each(0..count, |i| if i % 2 == 0 { format!("(set! (f{i}? o) (not (f{i}? o)))") } else { "".into() }),
        each(0..count, |i| format!("(print (if (f{i}? o) \"x \" \"- \"))")),
    );
    let row =
        |is_set: &dyn Fn(i32) -> bool| each(0..count, |i| if is_set(i) { "x" } else { "-" }.into()) + " \n";
    let rows =
        [row(&|i| i % 3 == 0), row(&|i| (i % 3 == 0) != (i % 2 == 0)), row(&|_| false), row(&|i| i % 2 == 0)];
    case(format!("{count} flags"), source, rows.concat())
}

/// `count` sparse fields that never change, and two that are set on objects that did not give them.
fn fields(count: i32) -> Case {
    const OBJECTS: i32 = 120;
    let source = format!(
        "{} (defprop anywhere 5) (defprop by-name 6) {}
         (defn main []
           (set! (by-name o7) (hide 700))
           (for [o (objects)]
             (when (= (anywhere o) 5) (set! (anywhere o) (hide (as int o))))
             (println (+ {}) \" \" (anywhere o) \" \" (by-name o))))",
        each(0..count, |i| format!("(defprop p{i} {i})")),
        each(0..OBJECTS, |o| match o < count {
            true => format!("(defobject o{o} \"o\" :p{o} {})", 100 * o),
            false => format!("(defobject o{o} \"o\")"),
        }),
        each(0..count, |i| format!("(p{i} o)")),
    );
    let line = |o: i32| {
        let sum = wrapped((0..count).map(|i| if i == o { 100 * i } else { i }));
        format!("{sum} {} {}\n", o + 1, if o == 7 { 700 } else { 6 })
    };
    case(format!("{count} fields"), source, (0..OBJECTS).map(line).collect())
}

pub fn many_objects(count: i32) -> String {
    format!(
        "(defprop mark 0) (defobject o0 \"first\") {}
         (defn main []
           (for [o (descendants o0)] (set! (mark o) (parent o)))
           (println (count (descendants o0)) \" \" o{last} \" \" (as object (mark o{last}))))",
        each(1..count, |o| format!("(defobject o{o} \"n{o}\" :in o{})", o - 1)),
        last = count - 1,
    )
}

fn objects(count: i32) -> Case {
    let expected = format!("{} n{} n{}\n", count - 1, count - 1, count - 2);
    let targets = if count > 255 { &TARGETS[1..] } else { &TARGETS };
    Case { targets, ..case(format!("{count} objects"), many_objects(count), expected) }
}

/// A loop whose body is skipped once and repeated once. The longest is beyond the reach of `jump`.
fn long_branches(statements: i32) -> Case {
    let source = format!(
        "(defn main []
           (let [x (hide 1) turn (hide 0)]
             (while (< turn 3) (inc! turn) (when (not= turn 2) {}))
             (println x)))",
        each(0..statements, |i| format!("(set! x (+ (* x {}) turn))", 1001 + 2 * i)),
    );
    let pass = |x: i16, turn: i16| {
        (0..statements).fold(x, |x, i| x.wrapping_mul(1001 + 2 * i as i16).wrapping_add(turn))
    };
    case(format!("a branch over {statements} statements"), source, format!("{}\n", pass(pass(1, 1), 3)))
}

/// Dense labels become a jump table, and sparse ones a search.
fn wide_case(step: i32) -> Case {
    let source = format!(
        "(defn main [] (for [n (range -200 500)] (case n {} [[450 451 452 453 454 460] (print \"r \")] [else nil])))",
        each(-20..60, |i| format!("[{} (print \"c{i} \")]", i * step)),
    );
    case(
        format!("a case of 80 labels, {step} apart"),
        source,
        each(-20..60, |i| format!("c{i}")) + " r r r r r r ",
    )
}

/// The Unicode table has 97 places. The rest are printed one by one, in names and values too.
fn unicode(count: i32) -> Case {
    let text = each(0..count, |i| char::from_u32(0x4e00 + i as u32).unwrap().into());
    let source = format!(
        "(defobject sign \"{text} é\") (defobject post \"post\") (defglobal note \"plain\")
         (defn main []
           (println \"“{text}”\")
           (for [o (objects)] (println o \" \" note) (set! note \"{text}!\")))"
    );
    let expected = format!("“{text}”\n{text} é plain\npost {text}!\n");
    Case { targets: &TARGETS[1..], ..case(format!("{count} characters beyond ZSCII"), source, expected) }
}

fn long_name() -> Case {
    let name = each(0..300, |i| format!("n{i}"));
    let source = format!(
        "(defobject a \"{name}\") (defobject b \"\") (defn main [] (for [o (objects)] (println \"<\" o \">\")))"
    );
    case("a long name and an empty one".into(), source, format!("<{name}>\n<>\n"))
}

fn own_stack() -> Case {
    let source = "(defn main []
        (let [x 0 y 0]
          (for [n (range 0 3)] (zop push (* n (hide 10))))
          (println (- (hide 100) (do (zop pull x) (zop pull y) (+ x y))))
          (zop pull x)
          (println (as int x))))";
    case("the author's own use of the stack".into(), source.into(), "70\n0\n".into())
}

/// Text that abbreviations cannot shrink, of about `size` bytes in a story.
pub fn noise(seed: i32, size: usize) -> String {
    let mut state = seed as u32;
    let letter = |index: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if index % 20 == 19 { ' ' } else { char::from(b'a' + ((state >> 16) % 26) as u8) }
    };
    (0..size * 3 / 2).map(letter).collect()
}

/// Packed addresses above 0x7FFF are negative, and must still be told apart.
fn high_texts() -> Case {
    let source = format!(
        "(defglobal shown nil)
         (defn main []
           (unless (hide 1) {})
           (for [n (range 0 4)] (print (as text (at [\"a \" \"{{(hide 2)}} \" nil \"b\"] n)))))",
        each(0..200, |i| format!("(print \"{}\" (hide 1))", noise(i, 380))),
    );
    Case {
        targets: &TARGETS[..1],
        ..case("texts in the upper half of memory".into(), source, "a 2 b".into())
    }
}
