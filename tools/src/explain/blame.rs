//! On whose behalf the story is running.

use zlisp_compiler::Span;
use zlisp_compiler::debug_map::Origin;
use zlisp_compiler::live::Program;
use zlisp_vm::Machine;

/// The place of each running routine, innermost first.
pub(super) struct Stack(Vec<usize>);

/// A place that the author wrote, and how many calls it is inside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Caller {
    pub span: Span,
    depth: usize,
}

impl Stack {
    pub fn of(machine: &Machine) -> Stack {
        Stack(machine.call_stack().iter().map(|frame| frame.address).collect())
    }

    /// As it was at an instruction of the routine that is running now.
    pub fn at(machine: &Machine, address: usize) -> Stack {
        let mut stack = Stack::of(machine);
        stack.0[0] = address;
        stack
    }

    /// With the calls that the compiler has replaced by their code.
    pub fn origins<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = &'a Origin> {
        self.0.iter().flat_map(|&address| program.story().debug.origins_at(address))
    }

    /// The author's forms that are running, innermost first.
    pub fn authors(&self, program: &Program) -> std::vec::IntoIter<Caller> {
        let origins: Vec<_> = self.origins(program).collect();
        let mut callers = Vec::new();
        for (index, origin) in origins.iter().enumerate() {
            callers.extend(
                authors_part(origin, program).map(|span| Caller { span, depth: origins.len() - index }),
            );
        }
        callers.into_iter()
    }
}

pub(super) fn authors_part(origin: &Origin, program: &Program) -> Option<Span> {
    let place = program.sources().authors_place(origin.span, origin.call_site)?;
    // A `story` form defines `main`, but is not to blame for all that the game does.
    (place == origin.span || &*origin.function != "main").then_some(place)
}
