//! The map as a graph for Graphviz.

use super::{Compass, Map, StubEnd, Way};

pub fn write(map: &Map) -> String {
    let mut lines = vec![
        format!(
            "graph [label={}, labelloc=t, fontname=Helvetica]",
            quote(map.title.as_deref().unwrap_or_default())
        ),
        "node [shape=box, style=rounded, fontname=Helvetica]".into(),
        "edge [fontname=Helvetica, fontsize=10, minlen=2]".into(),
    ];
    // A macro may give two rooms one identifier, so nodes are numbered.
    for (number, room) in map.rooms.iter().enumerate() {
        let attributes = [
            Some(format!("label={}", quote(&room.name))),
            Some(format!("tooltip={}", quote(&room.id))),
            room.is_start.then(|| "penwidth=3".into()),
            room.is_dark.then(|| "style=\"rounded,filled\", fillcolor=gray25, fontcolor=white".into()),
        ];
        lines.push(format!("r{number} {}", list(attributes)));
    }
    for link in &map.links {
        let door = link
            .door
            .as_ref()
            .map(|door| format!("{}{}", door.name, if door.is_locked { " (locked)" } else { "" }));
        let is_conditional = link.out.is_conditional || link.back.is_some_and(|back| back.is_conditional);
        let attributes = [
            Some(format!("taillabel={}", label(link.out))),
            link.back.map(|back| format!("headlabel={}, dir=none", label(back))),
            door.map(|door| format!("label={}", quote(&door))),
            is_conditional.then(|| "style=dashed".into()),
        ];
        lines.push(format!("r{} -> r{} {}", link.from, link.to, list(attributes)));
    }
    for (number, stub) in map.stubs.iter().enumerate() {
        let (room, name) = (stub.room, stub.way.direction.label());
        let style = if stub.way.is_conditional { "dashed" } else { "solid" };
        lines.push(match stub.end {
            StubEnd::SameRoom => format!("r{room} -> r{room} [label={name}, style={style}]"),
            StubEnd::Unknown => format!(
                "s{number} [label=\"?\", shape=plain]; r{room} -> s{number} [label={name}, style=dashed, minlen=1]"
            ),
            StubEnd::Refusal => format!(
                "s{number} [label=\"\", shape=plain]; r{room} -> s{number} [label={name}, arrowhead=tee, minlen=1]"
            ),
        });
    }
    format!("digraph map {{\n{}}}\n", lines.iter().map(|line| format!("  {line};\n")).collect::<String>())
}

fn label(way: Way) -> String {
    let labels: Vec<_> = way.directions().map(|direction| direction.label()).collect();
    quote(&format!(" {}{} ", labels.join("/"), if way.is_conditional { "?" } else { "" }))
}

fn list<const N: usize>(attributes: [Option<String>; N]) -> String {
    format!("[{}]", attributes.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

/// Graphviz gives a meaning to backslashes in a label, and also to HTML's entities.
fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
