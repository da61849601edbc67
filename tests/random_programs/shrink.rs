//! Makes a failing program smaller, keeping it well kinded.

use super::generate::simplest;
use super::tree::Node;

/// Takes every step that leaves `still_fails` true, until there is none.
pub fn shrink(mut program: Node, still_fails: &dyn Fn(&Node) -> bool) -> Node {
    loop {
        let before = program.to_string();
        program = shrink_part(program, still_fails);
        if program.to_string() == before {
            return program;
        }
    }
}

/// `fails_with` tries the whole program with another node in this one's place.
fn shrink_part(mut node: Node, fails_with: &dyn Fn(&Node) -> bool) -> Node {
    while let Some(smaller) = replacements(&node).into_iter().find(fails_with) {
        node = smaller;
    }
    // From the end, since later forms use earlier ones.
    for index in (0..node.items().len()).rev() {
        let Some(item) = node.items().get(index).cloned() else { continue };
        let spliced = |length: usize, new: &[Node]| {
            node.with_items([&node.items()[..index], new, &node.items()[index + length..]].concat())
        };
        let is_key = node.head() == "defobject" && item.name().starts_with(':') && index % 2 == 1;
        let without = spliced(if is_key { 2 } else { 1 }, &[]);
        node = if (item.is_optional || is_key) && fails_with(&without) {
            without
        } else {
            let fails_with_item = |item: &Node| fails_with(&spliced(1, std::slice::from_ref(item)));
            spliced(1, &[shrink_part(item, &fails_with_item)])
        };
    }
    node
}

fn replacements(node: &Node) -> Vec<Node> {
    let mut found = Vec::new();
    if !node.items().is_empty() {
        found.extend(simplest(&node.kind).filter(|simple| simple.size() < node.size()));
        collect_parts(node, node, &mut found);
    }
    if let ("let" | "for", [head, bindings, body @ ..]) = (node.head(), node.items()) {
        for index in (0..bindings.items().len()).step_by(2).filter(|_| bindings.items().len() > 2) {
            let fewer =
                bindings.with_items([&bindings.items()[..index], &bindings.items()[index + 2..]].concat());
            found.push(node.with_items([&[head.clone(), fewer], body].concat()));
        }
    }
    found.into_iter().map(|smaller| Node { is_optional: node.is_optional, ..smaller }).collect()
}

/// The outermost parts of `node` that can stand for `whole`.
fn collect_parts(node: &Node, whole: &Node, found: &mut Vec<Node>) {
    let is_statement = &*whole.kind == "void" || whole.is_optional && whole.kind.is_empty();
    for item in node.items() {
        let is_value = matches!(&*item.kind, "void" | "int" | "bool" | "object" | "object?");
        if is_statement && is_value && !whole.head().starts_with("def")
            || !item.kind.is_empty() && item.kind == whole.kind
        {
            found.push(if is_statement {
                Node { kind: "void".into(), ..item.clone() }
            } else {
                item.clone()
            });
        } else {
            collect_parts(item, whole, found);
        }
    }
}
