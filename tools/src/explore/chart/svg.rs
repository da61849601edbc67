//! The chart as an SVG picture. Like the map, it brings its own paper, so it reads on any page.

use html_escape::encode_text;

use super::grid::Grid;
use super::place::BOX_WIDTH;
use super::rows::Arrows;
use super::{Chart, Puzzle, Sort};
use crate::map::geometry::Point;
use crate::map::labels::{self, LINE_HEIGHT, Label};
use crate::map::svg::{group, rectangle, text};

const MARGIN: i32 = 32;
const HEADING: i32 = 108;
const PADDING: i32 = 7;
const LEAST_GAP: i32 = 34;
const MOST_GAP: i32 = 96;
const ARROWHEAD: i32 = 8;

const STYLE: &str = "\
text { font-family: Verdana, 'DejaVu Sans', sans-serif; fill: #26221c; text-anchor: middle }
.paper { fill: #fdfbf6 }
.title { font-size: 20px; font-weight: bold; text-anchor: start }
.legend { font-size: 11px; text-anchor: start }
.where { fill: #5f584c }
.rule { stroke: #26221c; stroke-opacity: 0.18 }
.need { fill: none; stroke: #7a7366; stroke-width: 1.5 }
.head { fill: #7a7366 }
.find rect { fill: #fbefc8; stroke: #b08a2a }
.deed rect { fill: #dfeaf7; stroke: #4f7cb0 }
.passage rect { fill: #e0f0da; stroke: #5a8f50 }
.win rect { fill: #f9ddcb; stroke: #c2571a; stroke-width: 3 }
";

/// What a box says: its commands, and then its room.
struct Card {
    labels: Vec<(Label, &'static str)>,
    height: i32,
}

/// Lines bend only between the bands that the rows take up, so none can touch a box.
#[derive(Clone, Copy)]
struct Band {
    top: i32,
    bottom: i32,
}

struct Picture<'a> {
    grid: &'a Grid,
    centres: &'a [i32],
    cards: Vec<Card>,
    bands: Vec<Band>,
}

pub fn write(chart: &Chart, arrows: &Arrows, grid: &Grid, centres: &[i32]) -> String {
    let cards: Vec<_> = chart.boxes.iter().map(Card::new).collect();
    let picture = Picture { grid, centres, bands: bands(grid, centres, &cards), cards };
    let mut body = String::new();
    for slot in 0..grid.slots.len() {
        body += &picture.lines_into(slot);
    }
    for (slot, puzzle) in chart.boxes.iter().enumerate() {
        body += &picture.puzzle(slot, puzzle, &arrows_in_words(chart, slot, &arrows.into[slot]));
    }

    let (mut left, mut right) = (0, 0);
    for (slot, centre) in grid.slots.iter().zip(centres) {
        let half = if slot.is_box { BOX_WIDTH / 2 } else { 0 };
        (left, right) = (left.min(centre - half), right.max(centre + half));
    }
    let title = one_line(&chart.title);
    let (legend, legend_width) = legend(chart);
    let width = (right - left).max(legend_width).max((23.0 * labels::ems(&title)) as i32) + 2 * MARGIN;
    let height = picture.bands.last().map_or(HEADING, |band| band.bottom) + MARGIN;
    let (shift, title) = ((width - left - right) / 2, encode_text(&title));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n\
         <rect class=\"paper\" width=\"{width}\" height=\"{height}\"/>\n\
         <text class=\"title\" x=\"{MARGIN}\" y=\"44\">{title}</text>\n{legend}\
         <g transform=\"translate({shift} 0)\">\n{body}</g>\n</svg>\n"
    )
}

impl Sort {
    /// The corners tell the sorts apart for a reader who cannot tell the colours.
    fn class_and_radius(self) -> (&'static str, i32) {
        match self {
            Sort::Find => ("find", 6),
            Sort::Deed => ("deed", 0),
            Sort::Passage => ("passage", 16),
            Sort::Win => ("win", 6),
        }
    }
}

impl Card {
    fn new(puzzle: &Puzzle) -> Card {
        let fit = |words: &str, size: f32, most_lines: f32| {
            let height = (most_lines + 0.5) * size * LINE_HEIGHT;
            labels::fit(&one_line(words), (BOX_WIDTH - 2 * PADDING) as f32, height, &[size])
        };
        let mut labels = Vec::from_iter(puzzle.commands.iter().map(|command| (fit(command, 12.0, 4.0), "")));
        if !puzzle.room.is_empty() {
            labels.push((fit(&puzzle.room, 9.0, 2.0), " class=\"where\""));
        }
        let half: i32 = labels.iter().map(|(label, _)| half_height(label)).sum();
        Card { labels, height: 2 * (half + PADDING) }
    }
}

/// With some space around it.
fn half_height(label: &Label) -> i32 {
    (label.lines.len() as f32 * label.size * LINE_HEIGHT / 2.0) as i32 + 3
}

fn bands(grid: &Grid, centres: &[i32], cards: &[Card]) -> Vec<Band> {
    let (mut bands, mut top) = (Vec::new(), HEADING);
    for row in &grid.rows {
        let (mut height, mut widest_step) = (0, 0);
        for &slot in row {
            height = height.max(cards.get(slot).map_or(0, |card| card.height));
            for &lower in &grid.slots[slot].below {
                widest_step = widest_step.max((centres[slot] - centres[lower]).abs());
            }
        }
        bands.push(Band { top, bottom: top + height });
        // Lines that go far sideways need more depth to be told apart.
        top += height + (LEAST_GAP + widest_step / 8).min(MOST_GAP);
    }
    bands
}

impl Picture<'_> {
    fn puzzle(&self, slot: usize, puzzle: &Puzzle, description: &str) -> String {
        let (card, (class, radius)) = (&self.cards[slot], puzzle.sort.class_and_radius());
        let (centre, half) = (self.centre(slot), Point::new(BOX_WIDTH / 2, card.height / 2));
        let mut body = rectangle("", centre, half, radius);
        let mut y = centre.y - half.y + PADDING;
        for (index, (label, attributes)) in card.labels.iter().enumerate() {
            // Without a rule between them, two commands read as one that is wrapped.
            if (1..puzzle.commands.len()).contains(&index) {
                body += &format!("<path class=\"rule\" d=\"M{} {y}h{}\"/>", centre.x - half.x / 2, half.x);
            }
            body += &text(label, Point::new(centre.x, y + half_height(label)), attributes);
            y += 2 * half_height(label);
        }
        body += description;
        group(class, &one_line(&format!("{}: {}", puzzle.room, puzzle.commands.join(". "))), &body)
    }

    fn lines_into(&self, slot: usize) -> String {
        let mut uppers = self.grid.slots[slot].above.clone();
        uppers.sort_by_key(|&upper| self.centres[upper]);
        let (count, mut lines) = (uppers.len() as i32, String::new());
        for (index, upper) in (0..).zip(uppers) {
            let start = self.centre(upper) + Point::new(0, self.half_height(upper));
            let mut end = self.centre(slot) - Point::new(0, self.half_height(slot));
            let (leaves, mut arrives) = (self.band(upper).bottom, self.band(slot).top);
            if self.grid.slots[slot].is_box {
                // Each arrow has its own point on the box, and is upright before its head begins.
                end.x += (2 * index + 1 - count) * (BOX_WIDTH * 2 / 5 / count).min(18);
                lines += &format!("<path class=\"head\" d=\"M{} {}l-4 -{ARROWHEAD}h8Z\"/>", end.x, end.y);
                end.y -= ARROWHEAD;
                arrives -= ARROWHEAD;
            }
            let (middle, Point { x, y }) = (leaves.midpoint(arrives), start);
            let bend = match end.x {
                to if to == x => String::new(),
                to => format!("V{leaves}C{x} {middle} {to} {middle} {to} {arrives}"),
            };
            lines += &format!("<path class=\"need\" d=\"M{x} {y}{bend}V{}\"/>\n", end.y);
        }
        lines
    }

    fn band(&self, slot: usize) -> Band {
        self.bands[self.grid.slots[slot].row]
    }

    fn centre(&self, slot: usize) -> Point {
        let Band { top, bottom } = self.band(slot);
        Point::new(self.centres[slot], top.midpoint(bottom))
    }

    fn half_height(&self, slot: usize) -> i32 {
        self.cards.get(slot).map_or(0, |card| card.height / 2)
    }
}

/// The arrows into a box, for a screen reader.
fn arrows_in_words(chart: &Chart, index: usize, needs: &[usize]) -> String {
    if needs.is_empty() {
        return String::new();
    }
    let quoted = |&index: &usize| format!("“{}”", chart.boxes[index].commands.join(". "));
    let words =
        format!("{} needs {}", quoted(&index), Vec::from_iter(needs.iter().rev().map(quoted)).join(", "));
    format!("<desc>{}</desc>", encode_text(&one_line(&words)))
}

/// Explains the sorts that are used, under the title. Gives its width too.
fn legend(chart: &Chart) -> (String, i32) {
    let (mut legend, mut x) = (String::new(), MARGIN);
    for (sort, meaning) in [
        (Sort::Find, "gets a thing"),
        (Sort::Deed, "changes the world"),
        (Sort::Passage, "reaches a place"),
        (Sort::Win, "wins"),
    ] {
        if chart.boxes.iter().any(|puzzle| puzzle.sort == sort) {
            let (class, radius) = sort.class_and_radius();
            let sample = rectangle("", Point::new(x + 12, 70), Point::new(12, 7), radius / 2);
            legend += &format!("<g class=\"{class}\">{sample}</g>");
            legend += &format!("<text class=\"legend\" x=\"{}\" y=\"74\">{meaning}</text>\n", x + 31);
            x += 48 + (11.0 * labels::ems(meaning)) as i32;
        }
    }
    (legend, x - MARGIN)
}

/// XML has no way at all to write most control characters.
fn one_line(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ")
}
