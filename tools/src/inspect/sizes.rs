//! `build --report`: where a story's bytes go, and how much room it has left.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use zlisp_compiler::Story;
use zlisp_compiler::debug_map::{DebugMap, Memory, Name, Part, PartKind, Routine};
use zlisp_zcode::object::Layout;
use zlisp_zcode::text::{self, Codec};
use zlisp_zcode::{Instruction, header};

use crate::play::PROMISED_STACK;

const FUNCTIONS_SHOWN: usize = 30;
const TEXTS_SHOWN: usize = 10;
/// As the Standard counts.
const WORDS_PER_CALL: usize = 4;

/// Ozmoo's limits on a Commodore 64, as it is built by default.
const OZMOO_DYNAMIC_MEMORY: usize = 35 * 1024;
const OZMOO_STACK: usize = 512;

#[derive(Clone, Copy, Default)]
struct Sizes {
    code: usize,
    text: usize,
    data: usize,
}

pub fn write_sizes(story: &Story, out: &mut impl Write) -> io::Result<()> {
    let parts = &story.debug.parts;
    writeln!(out, "version {}, {} bytes", story.bytes[header::VERSION], story.bytes.len())?;
    sizes(out, "kind", parts.iter().map(|part| (part.kind.to_string(), part)), usize::MAX)?;
    let group = |part: &Part, title: fn(&Name) -> String| {
        part.name.as_ref().map_or(format!("({})", part.kind), title)
    };
    let modules = parts.iter().map(|part| (group(part, |name| name.module.to_string()), part));
    sizes(out, "module", modules, usize::MAX)?;
    let definitions =
        parts.iter().map(|part| (group(part, |name| format!("{}/{}", name.module, name.text)), part));
    sizes(out, "definition", definitions, FUNCTIONS_SHOWN)?;
    largest_texts(out, story)?;
    room(out, story)?;
    let stack_words = stack(out, &story.debug)?;
    ozmoo(out, &story.bytes, stack_words)
}

fn sizes<'a>(
    out: &mut impl Write,
    heading: &str,
    parts: impl Iterator<Item = (String, &'a Part)>,
    most: usize,
) -> io::Result<()> {
    let mut groups: BTreeMap<String, Sizes> = BTreeMap::new();
    parts.for_each(|(group, part)| groups.entry(group).or_default().add(part));
    let mut rows: Vec<(String, Sizes)> = groups.into_iter().collect();
    rows.sort_by_key(|row| Reverse(row.1.total()));
    let rest = rows.split_off(rows.len().min(most));
    let others = rest.iter().map(|row| row.1).reduce(Sizes::plus);
    rows.extend(others.map(|sizes| (format!("{} others", rest.len()), sizes)));
    writeln!(out, "\n  bytes    code    text    data  by {heading}")?;
    rows.iter().try_for_each(|(name, it)| {
        writeln!(out, "{:>7} {:>7} {:>7} {:>7}  {name}", it.total(), it.code, it.text, it.data)
    })
}

fn largest_texts(out: &mut impl Write, Story { bytes, debug, .. }: &Story) -> io::Result<()> {
    let Some(codec) = Codec::of_story(bytes) else { return Ok(()) };
    let decoded = debug.instruction_addresses().flat_map(|at| Instruction::decode(bytes, at, bytes[0]));
    let inline = decoded.filter(|instruction| instruction.opcode.has_text()).map(|print| print.tail);
    let apart = debug.parts.iter().filter(|part| part.kind == PartKind::Text).map(|part| part.address);
    let size = |address: usize| text::end_of(bytes, address).map_or(0, |end| end - address);
    let mut texts: Vec<usize> = inline.chain(apart).collect();
    texts.sort_by_cached_key(|&address| Reverse(size(address)));
    writeln!(out, "\n  bytes  largest texts")?;
    for address in texts.into_iter().take(TEXTS_SHOWN) {
        let text = codec.string_at(bytes, address).unwrap_or_default();
        let opening: String = text.chars().take(60).collect();
        writeln!(out, "{:>7}  {opening:?}{}", size(address), if opening == text { "" } else { "..." })?;
    }
    Ok(())
}

fn room(out: &mut impl Write, Story { bytes, debug, .. }: &Story) -> io::Result<()> {
    const ADDRESSABLE: usize = 0xfffe;
    let version = bytes[header::VERSION];
    let below = |highest: &[Memory]| -> usize {
        debug.parts.iter().filter(|part| highest.contains(&part.memory)).map(|part| part.size).sum()
    };
    let mut limits = vec![
        ("bytes of file", bytes.len(), header::max_length(version)),
        ("bytes of dynamic memory", below(&[Memory::Dynamic]), ADDRESSABLE),
        ("bytes of dynamic and static memory", below(&[Memory::Dynamic, Memory::Static]), ADDRESSABLE),
    ];
    if version == 3 {
        limits.push(("objects", debug.objects.len(), Layout::of(version).max_objects.into()));
    }
    writeln!(out, "\n   used    left   limit")?;
    limits.into_iter().try_for_each(|(what, used, most)| {
        writeln!(out, "{used:>7} {:>7} {most:>7}  {what}", most.saturating_sub(used))
    })
}

/// Gives the words that are needed, short of recursion.
fn stack(out: &mut impl Write, map: &DebugMap) -> io::Result<usize> {
    let graph = CallGraph::of(map);
    let names = |path: &[usize]| -> String {
        let name = |&node: &usize| map.routines.get(node).map_or("(a value)", |routine| &routine.name.text);
        path.iter().map(name).collect::<Vec<_>>().join(" > ")
    };
    let words = graph.depths.iter().flatten().map(|depth| depth.0).max().unwrap_or(0);
    writeln!(out, "\nstack: every interpreter has {PROMISED_STACK} words")?;
    match &graph.cycle {
        None => writeln!(out, "  this story needs at most {words}")?,
        Some(cycle) => {
            writeln!(out, "  there is no bound, since this may recur: {}", names(cycle))?;
            writeln!(out, "  the deepest chain of calls found without recursion needs {words}")?;
        }
    }
    writeln!(out, "  {}", names(&graph.deepest_path()))?;
    Ok(words)
}

fn ozmoo(out: &mut impl Write, story: &[u8], stack_words: usize) -> io::Result<()> {
    writeln!(out, "\n   used    left   limit  on a Commodore 64, with Ozmoo")?;
    let dynamic = header::field(story, header::STATIC_MEMORY).into();
    let limits = [
        ("bytes of dynamic memory (about 35 KB)", dynamic, OZMOO_DYNAMIC_MEMORY),
        ("words of stack, short of recursion", stack_words, OZMOO_STACK),
    ];
    for (what, used, most) in limits {
        let verdict = if used > most { ": too many" } else { "" };
        writeln!(out, "{used:>7} {:>7} {most:>7}  {what}{verdict}", most.saturating_sub(used))?;
    }
    let extras = Codec::of_story(story).map(|codec| codec.extras().to_vec()).unwrap_or_default();
    let unusual: String = extras.into_iter().filter(|&it| !text::DEFAULT_EXTRAS.contains(it)).collect();
    if !unusual.is_empty() {
        writeln!(out, "  it cannot print {unusual}; `--ascii` replaces quotes and dashes")?;
    }
    if story.get(usize::from(header::field(story, header::DICTIONARY))) == Some(&0) {
        writeln!(out, "  it hangs on a dictionary with no separators: give `dictionary` at least one")?;
    }
    if header::field(story, header::FLAGS_2) & header::flags_2::UNDO != 0 {
        writeln!(out, "  it has no undo, unless it is built with that")?;
    }
    Ok(())
}

/// A node is a routine's index. One more node stands for a call by value.
struct CallGraph {
    /// The words that each node needs with its callees, and the callee that needs most.
    depths: Vec<Option<(usize, Option<usize>)>>,
    /// One recursion. A direct one is preferred, as a call by value may never make it.
    cycle: Option<Vec<usize>>,
}

impl CallGraph {
    fn of(map: &DebugMap) -> Self {
        let by_value = map.routines.len();
        let index = |value: &u16| map.routines.binary_search_by_key(value, |routine| routine.value).ok();
        let callees_of = |it: &Routine| -> Vec<usize> {
            it.callees.iter().filter_map(index).chain(it.calls_values.then_some(by_value)).collect()
        };
        let mut callees: Vec<Vec<usize>> = map.routines.iter().map(callees_of).collect();
        callees.push((0..by_value).filter(|&node| map.routines[node].is_value).collect());

        let mut graph = Self { depths: vec![None; callees.len()], cycle: None };
        let mut is_called = vec![false; callees.len()];
        callees.iter().flatten().for_each(|&callee| is_called[callee] = true);
        let mut roots: Vec<usize> = (0..by_value).collect();
        roots.sort_by_key(|&node| is_called[node]);
        let mut seen = vec![false; callees.len()];
        for root in roots {
            let mut path = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then_some((root, 0)));
            while let Some((node, next)) = path.last_mut() {
                let (node, callee) = (*node, callees[*node].get(*next));
                *next += 1;
                match callee {
                    Some(&callee) if !std::mem::replace(&mut seen[callee], true) => path.push((callee, 0)),
                    Some(&callee) if graph.depths[callee].is_none() => graph.note_cycle(&path, callee),
                    Some(_) => {}
                    None => {
                        let own = map.routines.get(node).map_or(0, |it| WORDS_PER_CALL + it.stack_words);
                        let known =
                            callees[node].iter().filter_map(|&it| Some((graph.depths[it]?.0, Some(it))));
                        let (below, through) = known.max().unwrap_or_default();
                        graph.depths[node] = Some((own + below, through));
                        path.pop();
                    }
                }
            }
        }
        graph
    }

    fn note_cycle(&mut self, path: &[(usize, usize)], callee: usize) {
        let by_value = self.depths.len() - 1;
        let rank = |cycle: &Vec<usize>| (cycle.contains(&by_value), cycle.len());
        let nodes = path.iter().map(|step| step.0).skip_while(|&node| node != callee);
        self.cycle = self.cycle.take().into_iter().chain([nodes.chain([callee]).collect()]).min_by_key(rank);
    }

    fn deepest_path(&self) -> Vec<usize> {
        let first = (0..self.depths.len()).max_by_key(|&node| self.depths[node]);
        std::iter::successors(first, |&node| self.depths[node]?.1).collect()
    }
}

impl Sizes {
    fn add(&mut self, part: &Part) {
        let rest = if part.kind == PartKind::Code { &mut self.code } else { &mut self.data };
        *rest += part.size - part.text_size;
        self.text += part.text_size;
    }

    fn plus(self, other: Self) -> Self {
        Self { code: self.code + other.code, text: self.text + other.text, data: self.data + other.data }
    }

    fn total(self) -> usize {
        self.code + self.text + self.data
    }
}
