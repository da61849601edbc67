use roxmltree::{Document, Node};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::grid::Grid;
use super::rows::Arrows;
use super::{Chart, Puzzle, Sort, order};

fn chart(needs: &[&[usize]]) -> Chart {
    let mut boxes = Vec::new();
    for (index, needs) in needs.iter().enumerate() {
        boxes.push(Puzzle {
            commands: vec!["unlock the iron gate with the key".into(); 1 + index % 3],
            room: "Hall".into(),
            sort: [Sort::Find, Sort::Deed, Sort::Passage, Sort::Win][index % 4],
            needs: needs.to_vec(),
        });
    }
    Chart { title: "Test".into(), boxes }
}

/// Each box needs up to three of the `reach` before it.
fn tangle(count: usize, reach: usize) -> Chart {
    let mut needs = vec![Vec::new(); count];
    for (index, needs) in needs.iter_mut().enumerate().skip(1) {
        let roll = |seed| xxh3_64_with_seed(&[index as u8, reach as u8], seed) as u16 as usize;
        needs.extend((0..roll(9) as u64 % 4).map(|seed| index - 1 - roll(seed) % reach.min(index)));
    }
    chart(&Vec::from_iter(needs.iter().map(Vec::as_slice)))
}

fn samples() -> Vec<Chart> {
    let treasures = Vec::from_iter(0..40);
    let mut hoard: Vec<&[usize]> = vec![&[]; 40];
    hoard.push(&treasures);
    vec![
        chart(&[]),
        chart(&[&[]]),
        chart(&hoard),
        tangle(20, 4),
        tangle(60, 12),
        tangle(150, 6),
        tangle(150, 150),
    ]
}

fn grid(chart: &Chart) -> Grid {
    let arrows = Arrows::new(&chart.boxes);
    let mut grid = Grid::new(&arrows, &arrows.rows());
    order::untangle(&mut grid);
    grid
}

fn numbers(text: &str) -> Vec<i32> {
    text.split(|it: char| it != '-' && !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}

/// The left, top, right and bottom of each box.
fn frames(document: &Document) -> Vec<[i32; 4]> {
    let mut frames = Vec::new();
    for node in document.descendants() {
        if node.has_tag_name("rect") && node.prev_sibling().is_some_and(|it| it.has_tag_name("title")) {
            let [x, y, width, height] =
                ["x", "y", "width", "height"].map(|name| numbers(node.attribute(name).unwrap())[0]);
            frames.push([x, y, x + width, y + height]);
        }
    }
    frames
}

fn overlap(one: [i32; 4], other: [i32; 4]) -> bool {
    one[0] < other[2] && other[0] < one[2] && one[1] < other[3] && other[1] < one[3]
}

#[test]
fn needs_that_are_implied_repeated_or_not_earlier_have_no_arrow() {
    let arrows = Arrows::new(&chart(&[&[0, 9], &[0, 0], &[0, 1, 3], &[0], &[0, 1, 2, 3]]).boxes);
    assert_eq!(arrows.into, [vec![], vec![0], vec![1], vec![0], vec![3, 2]]);
}

#[test]
fn a_box_is_just_above_what_needs_it() {
    let arrows = Arrows::new(&chart(&[&[], &[], &[1], &[2], &[0, 3]]).boxes);
    assert_eq!(arrows.rows(), [2, 0, 1, 2, 3]);
}

#[test]
fn chains_that_are_played_in_turns_do_not_cross() {
    let chart = chart(&[&[], &[], &[], &[2], &[0], &[1], &[5], &[3], &[4], &[7, 8], &[6, 9]]);
    assert_eq!(order::crossings(&grid(&chart)), 0);
}

#[test]
fn shared_lines_lead_only_where_there_are_arrows() {
    for chart in samples() {
        let grid = grid(&chart);
        for (from, targets) in Arrows::new(&chart.boxes).out_of.iter().enumerate() {
            let (mut waiting, mut reached) = (grid.slots[from].below.clone(), Vec::new());
            while let Some(slot) = waiting.pop() {
                match grid.slots[slot].is_box {
                    true => reached.push(slot),
                    false => waiting.extend(&grid.slots[slot].below),
                }
            }
            reached.sort_unstable();
            assert_eq!(&reached, targets);
        }
    }
}

#[test]
fn boxes_are_on_the_paper_and_clear_of_each_other() {
    for chart in samples() {
        let svg = chart.svg();
        assert_eq!(svg, chart.svg());
        let document = Document::parse(&svg).unwrap();
        let paper = numbers(document.root_element().attribute("viewBox").unwrap());
        let shift = numbers(document.descendants().find_map(|it| it.attribute("transform")).unwrap())[0];
        let frames = frames(&document);
        assert_eq!(frames.len(), chart.boxes.len());
        for (index, &frame) in frames.iter().enumerate() {
            assert!(frame[0] + shift > 0 && frame[2] + shift < paper[2] && frame[3] < paper[3]);
            assert!(frames[..index].iter().all(|&other| !overlap(frame, other)));
            assert!(chart.boxes[index].needs.iter().all(|&need| frames[need][3] < frame[1]));
        }
    }
}

#[test]
fn no_line_passes_through_a_box() {
    for chart in samples() {
        let svg = chart.svg();
        let document = Document::parse(&svg).unwrap();
        let frames = frames(&document);
        for line in document.descendants().filter(|it| it.attribute("class") == Some("need")) {
            let parts = match numbers(line.attribute("d").unwrap())[..] {
                [x, top, bottom] => vec![[x, top, x, bottom]],
                [x, top, leaves, _, _, _, _, to, arrives, bottom] => {
                    vec![
                        [x, top, x, leaves],
                        [x.min(to), leaves, x.max(to), arrives],
                        [to, arrives, to, bottom],
                    ]
                }
                _ => panic!("{line:?}"),
            };
            assert!(parts.iter().all(|&part| frames.iter().all(|&frame| !overlap(part, frame))), "{line:?}");
        }
    }
}

#[test]
fn an_authors_text_stays_text() {
    let long = "W".repeat(500);
    for words in
        ["<script>a</script>", "\"'&amp; ]]> <!--", "a\0\u{1b}\n\u{ffff}b", "", " ", "鍵を取る", &long]
    {
        let puzzle =
            |needs| Puzzle { commands: vec![words.into()], room: words.into(), sort: Sort::Win, needs };
        let svg = Chart { title: words.into(), boxes: vec![puzzle(vec![]), puzzle(vec![0])] }.svg();
        let document = Document::parse(&svg).unwrap();
        for element in document.descendants().filter(Node::is_element) {
            assert!(
                ["svg", "title", "desc", "style", "rect", "path", "text", "g"]
                    .contains(&element.tag_name().name())
            );
        }
        if !words.contains('\0') {
            let title = document.root_element().first_element_child().unwrap();
            assert_eq!(title.text().unwrap_or_default(), words);
        }
    }
}
