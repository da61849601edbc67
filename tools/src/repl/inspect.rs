//! The commands that only look: at the world, at names, and at code.

use anyhow::{Result, anyhow, bail, ensure};
use zlisp_compiler::Kind;
use zlisp_compiler::debug_map::Routine;
use zlisp_compiler::index;
use zlisp_vm::Machine;
use zlisp_zcode::Instruction;
use zlisp_zcode::object::Link;

use super::Console;
use super::sitting::Sitting;
use crate::inspect::tree::{self, Drawing, Margin, Printer};
use crate::live::Live;
use crate::play::Symbols;
use crate::project::Report;

pub fn tree(sitting: &mut Sitting, root: &str, console: &mut dyn Console) -> Result<()> {
    let (live, machine) = (&sitting.live, &sitting.live.game().machine);
    let count = if live.has_source() {
        live.program().story().debug.objects.len() as u16
    } else {
        machine.object_count()
    };
    let roots = match root {
        "" => (1..=count).filter(|&it| machine.link(it, Link::Parent) == 0).collect(),
        _ => vec![live.object(root, console)?],
    };
    let mut printer = Printer::new(machine, count, Margin::Branches);
    for root in roots {
        let Drawing { rows, damage } = printer.draw(root);
        for (margin, object) in rows {
            console.lines(&(margin + &title(live, object)));
        }
        if let Some(object) = damage {
            bail!("the object table is damaged at object {object}");
        }
    }
    Ok(())
}

pub fn show(sitting: &mut Sitting, object: &str, console: &mut dyn Console) -> Result<()> {
    let (live, game) = (&sitting.live, sitting.live.game());
    let object = live.object(object, console)?;
    console.lines(&title(live, object));
    if live.has_source() {
        for (key, value) in live.properties(object, &live.source().index()) {
            console.lines(&format!("  :{key} {value}"));
        }
    } else {
        let parent = live.describe(Kind::Object, game.machine.link(object, Link::Parent));
        let lines =
            [format!("in: {parent}")].into_iter().chain(tree::describe(&game.machine, &game.symbols, object));
        lines.for_each(|line| console.lines(&format!("  {line}")));
    }
    Ok(())
}

fn title(live: &Live, object: u16) -> String {
    let (identifier, name) =
        (live.describe(Kind::Object, object), live.game().symbols.printed_name(&live.game().machine, object));
    match name.filter(|name| live.has_source() && !name.is_empty()) {
        Some(name) => format!("{identifier} \"{name}\""),
        None => identifier,
    }
}

pub fn scripts(sitting: &mut Sitting, _: &str, console: &mut dyn Console) -> Result<()> {
    let scripts = sitting.live.program().running_scripts(sitting.live.player.machine.memory());
    scripts.iter().for_each(|script| console.lines(script));
    if scripts.is_empty() {
        console.remark("no script is running");
    }
    Ok(())
}

pub fn screen(sitting: &mut Sitting, _: &str, console: &mut dyn Console) -> Result<()> {
    let rows = sitting.live.game().machine.screen().text();
    rows.iter().for_each(|row| console.lines(&format!("| {row}")));
    if rows.is_empty() {
        console.remark("there is no upper window");
    }
    Ok(())
}

pub fn doc(sitting: &mut Sitting, name: &str, console: &mut dyn Console) -> Result<()> {
    let index = sitting.live.source().index();
    let mut definitions: Vec<_> = index.lookup(name.trim_start_matches(':')).collect();
    // The compile-time Lisp has its own `map`, `first` and so on, which are seldom the ones meant.
    if definitions.iter().any(|it| !it.sort.is_comptime()) {
        definitions.retain(|it| !it.sort.is_comptime());
    }
    ensure!(!definitions.is_empty(), "nothing is called `{name}`");
    for definition in definitions {
        let place = match definition.span.filter(|span| !index.sources.is_library(span.file)) {
            Some(span) => format!("{}:{}", index.sources.name(span.file), index.sources.line_column(span).0),
            None => definition.module.clone(),
        };
        console.lines(&format!(
            "\x1b[1m{}\x1b[0m  ; {}, in {place}",
            definition.usage,
            definition.sort.noun()
        ));
        console.lines(&textwrap::indent(&textwrap::fill(&definition.doc, 76), "  "));
    }
    Ok(())
}

pub fn expand(sitting: &mut Sitting, form: &str, console: &mut dyn Console) -> Result<()> {
    let source = sitting.live.source();
    let mut options = source.options;
    options.explaining = false;
    match index::macroexpand(&source.entry, &*source.files, options, &source.definitions, form, false) {
        Ok(expansion) => console.lines(&expansion),
        Err((errors, sources)) => bail!(Report::of(&errors, &sources)),
    }
    Ok(())
}

/// A function that the story has no routine for is compiled now, as a form is.
pub fn disasm(sitting: &mut Sitting, form: &str, console: &mut dyn Console) -> Result<()> {
    let (live, name) = (&sitting.live, form.rsplit('/').next().unwrap_or(form));
    let routines = &live.program().story().debug.routines;
    let named: Vec<_> = routines.iter().filter(|it| &*it.name.text == name).collect();
    if !named.is_empty() {
        return list(&named, &live.player.machine, &live.player.symbols, console);
    }
    let is_name = !form.starts_with(['(', '"']);
    let no_routine = || anyhow!("`{form}` has no routine of its own; try a form that uses it");
    let (playable, addition) = match is_name {
        true if live.source().index().lookup(form).next().is_none() => bail!("nothing is called `{form}`"),
        true => live.compile(&format!("(as function {form})")).map_err(|_| no_routine())?,
        false => live.compile(form)?,
    };
    let first_new = if addition.is_appended { routines.len() } else { 0 };
    let routines = addition.program.story().debug.routines[first_new..].iter();
    let is_wanted = |routine: &&Routine| match is_name {
        true => &*routine.name.text == name,
        false => routine.value == addition.routine || &*routine.name.text == "<input>",
    };
    let routines: Vec<_> = routines.filter(is_wanted).collect();
    ensure!(!routines.is_empty(), no_routine());
    list(&routines, &Machine::new(&playable.story, Default::default()), &playable.symbols, console)
}

fn list(
    routines: &[&Routine],
    machine: &Machine,
    symbols: &Symbols,
    console: &mut dyn Console,
) -> Result<()> {
    for routine in routines {
        let name = if routine.name.text.starts_with('%') { "<input>" } else { &routine.name.text };
        console.lines(&format!("routine {name}, {} bytes", routine.range.len()));
        let mut address = machine.story().routine_body(routine.range.start).unwrap_or(routine.range.end);
        while address < routine.range.end {
            let instruction = Instruction::decode(machine.memory(), address, machine.story().version())?;
            console.lines(&format!("  {}", symbols.listing(machine, &instruction)));
            address = instruction.next;
        }
    }
    Ok(())
}
