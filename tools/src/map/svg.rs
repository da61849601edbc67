//! The map as an SVG picture.

use std::collections::BTreeSet;

use html_escape::encode_text;

use super::geometry::{Point, bounds};
use super::labels::{self, LINE_HEIGHT, Label};
use super::route::{HALF_ROOM, Port, Route, Routes};
use super::{Compass, Door, Link, Map, Room, Stub, StubEnd, Way, place};

/// The pixels between two points of the lattice. All else here is in pixels.
const UNIT: i32 = 16;
const MARGIN: i32 = 48;
const LEGEND_ENTRY: Point = Point::new(160, 26);

const STYLE: &str = "\
text { font-family: Verdana, 'DejaVu Sans', sans-serif; fill: #26221c; text-anchor: middle }
.paper { fill: #fdfbf6 }
.title { font-size: 20px; font-weight: bold; text-anchor: start }
.legend { font-size: 11px; text-anchor: start }
.room rect { fill: #fff; stroke: #4a443a; stroke-width: 1.5 }
.dark rect { fill: #3d3a44 }
.dark text { fill: #fff }
.start rect { stroke: #c2571a; stroke-width: 4 }
.way, .halo { fill: none; stroke: #4a443a; stroke-width: 2; stroke-linejoin: round }
.halo { stroke: #fdfbf6; stroke-width: 7 }
.head { fill: #4a443a }
.stairs .way { stroke: #2563a8 }
.stairs .head, .tag rect { fill: #2563a8 }
.conditional { stroke-dasharray: 4 4; stroke-dashoffset: 2 }
.tag text { fill: #fff; font-size: 9px }
.mark { fill: #fdfbf6; stroke: #4a443a; stroke-width: 1.5 }
.door { fill: #fff; stroke: #8a4b14; stroke-width: 2 }
.locked { fill: #8a4b14 }
.door-name text { fill: #8a4b14 }
.door-name .backing { fill: #fdfbf6; stroke: #fdfbf6; stroke-width: 3 }
";

/// What the legend may have to explain, in its order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Start,
    Dark,
    Door,
    LockedDoor,
    OneWay,
    Conditional,
    Refusal,
    Unknown,
    SameRoom,
    Broken,
}

#[derive(Default)]
struct Picture {
    lines: String,
    /// These go over all the lines.
    marks: String,
    signs: BTreeSet<Sign>,
    broken_links: usize,
}

pub fn write(map: &Map) -> String {
    let routes = Routes::find(map, &place::cells(map));
    let mut picture = Picture::default();
    for (room, &centre) in map.rooms.iter().zip(&routes.centres) {
        picture.room(room, centre * UNIT);
    }
    for (link, route) in map.links.iter().zip(&routes.links) {
        picture.link(map, link, route);
    }
    for (stub, &port) in map.stubs.iter().zip(&routes.stubs) {
        picture.stub(map, stub, port);
    }

    let corners = routes.centres.iter().flat_map(|&centre| [centre - HALF_ROOM, centre + HALF_ROOM]);
    let lines =
        routes.links.iter().flat_map(|route| if let Route::Line(points) = route { &points[..] } else { &[] });
    let (least, most) = bounds(corners.chain(lines.copied()));
    let (least, most) = (least * UNIT, most * UNIT);
    let title = map.title.as_deref().unwrap_or("Map");
    let width = (most.x - least.x).max(2 * LEGEND_ENTRY.x).max((23.0 * labels::ems(title)) as i32);
    let legend_end = picture.legend(Point::new(least.x, most.y + MARGIN + 16), width);
    let (x, y) = (least.x - MARGIN, least.y - 2 * MARGIN);
    let (width, height) = (width + 2 * MARGIN, legend_end - y);
    let title = encode_text(title);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"{x} {y} {width} {height}\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n\
         <rect class=\"paper\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"/>\n\
         <text class=\"title\" x=\"{}\" y=\"{}\">{title}</text>\n{}{}</svg>\n",
        least.x,
        y + 40,
        picture.lines,
        picture.marks,
    )
}

impl Picture {
    fn room(&mut self, room: &Room, centre: Point) {
        let mut class = String::from("room");
        for (is_so, name, sign) in
            [(room.is_start, " start", Sign::Start), (room.is_dark, " dark", Sign::Dark)]
        {
            if is_so {
                class += name;
                self.signs.insert(sign);
            }
        }
        let half = HALF_ROOM * UNIT;
        let (width, height) = (2.0 * half.x as f32 - 10.0, 2.0 * half.y as f32 - 6.0);
        let label = labels::fit(&room.name, width, height, &[14.0, 12.0, 10.0, 8.5]);
        self.marks +=
            &group(&class, &room.name, &(rectangle("", centre, half, 3) + &text(&label, centre, "")));
    }

    fn link(&mut self, map: &Map, link: &Link, route: &Route) {
        let mut body = String::new();
        match route {
            Route::Line(points) => {
                let points: Vec<_> = points.iter().map(|&point| point * UNIT).collect();
                let middle = points.len() / 2;
                let from_far_end: Vec<_> = points[middle..].iter().rev().copied().collect();
                // Lines that leave by one port must not cut each other where they fork.
                body += &path("halo", &points[middle.min(2)..points.len() - 2]);
                body += &self.half(&points[..=middle], Some(link.out), link.out);
                body += &self.half(&from_far_end, link.back, link.out);
                if let Some(door) = &link.door {
                    self.door(door, points[middle], (points[middle + 1] - points[middle]).signum());
                }
            }
            &Route::Broken(start, end) => {
                self.broken_links += 1;
                self.signs.insert(Sign::Broken);
                for (port, way) in [(start, Some(link.out)), (end, link.back)] {
                    let points = short_line(port);
                    body += &self.half(&points, way, link.out);
                    self.marks += &disc(points[2], &self.broken_links.to_string());
                    if let Some(door) = link.door.as_ref().filter(|_| port == start) {
                        self.door(door, points[0] + port.facing * 10, port.facing);
                    }
                }
            }
        }
        let (from, to) = (&map.rooms[link.from].name, &map.rooms[link.to].name);
        let back = link.back.map_or("one way".into(), |back| format!("back {}", back.name()));
        let about = format!("{from}: {} to {to}, {back}", link.out.name());
        self.lines += &group(if link.bearing().is_some() { "link" } else { "link stairs" }, &about, &body);
    }

    /// The part of a line that is nearest one room, starting there. It shows the `way` out of that
    /// room, or if there is none, the arrival of the `other`.
    fn half(&mut self, points: &[Point], way: Option<Way>, other: Way) -> String {
        let is_conditional = way.unwrap_or(other).is_conditional;
        self.signs.extend(is_conditional.then_some(Sign::Conditional));
        let line = path(if is_conditional { "way conditional" } else { "way" }, points);
        let outwards = (points[1] - points[0]).signum();
        let Some(way) = way else {
            self.signs.insert(Sign::OneWay);
            return line + &arrowhead(points[0], -outwards);
        };
        if let Some(label) = way.tag() {
            let half = Point::new(4 + (4.5 * labels::ems(&label)) as i32, 6);
            let centre = points[0] + Point::new(outwards.x * (half.x + 2), outwards.y * (half.y + 5));
            let label = format!("<text x=\"{}\" y=\"{}\">{label}</text>", centre.x, centre.y + 3);
            self.marks += &format!("<g class=\"tag\">{}{label}</g>\n", rectangle("", centre, half, 6));
        }
        line
    }

    fn door(&mut self, door: &Door, at: Point, along: Point) {
        self.signs.insert(if door.is_locked { Sign::LockedDoor } else { Sign::Door });
        let label = labels::fit(&door.name, 56.0, 22.0, &[9.0, 8.0]);
        let width = label.lines.iter().map(|line| label.size * labels::ems(line)).fold(0.0, f32::max);
        let offset = match along.y {
            0 => Point::new(0, -11 - 5 * label.lines.len() as i32),
            _ => Point::new(-14 - width as i32 / 2, 0),
        };
        let name = text(&label, at + offset, " class=\"backing\"") + &text(&label, at + offset, "");
        let about = format!("{}{}", door.name, if door.is_locked { " (locked)" } else { "" });
        self.marks += &group("door-name", &about, &(name + &door_mark(at, along, door.is_locked)));
    }

    fn stub(&mut self, map: &Map, stub: &Stub, port: Port) {
        let (sign, about) = match stub.end {
            StubEnd::Refusal => (Sign::Refusal, "only gives a reply"),
            StubEnd::Unknown => (Sign::Unknown, "is worked out in play"),
            StubEnd::SameRoom => (Sign::SameRoom, "leads back here"),
        };
        self.signs.insert(sign);
        let way = Way { is_conditional: stub.way.is_conditional && sign != Sign::Refusal, ..stub.way };
        let mut points = short_line(port);
        let is_tagged = way.direction.step().is_none();
        points[2] = points[0] + port.facing * if is_tagged { 30 + 12 * port.facing.x.abs() } else { 20 };
        let body = self.half(&points, Some(way), way) + &stub_end(sign, points[2], port.facing);
        let about = format!("{}: {} {about}", map.rooms[stub.room].name, way.direction.name());
        self.lines += &group(if is_tagged { "stub stairs" } else { "stub" }, &about, &body);
    }

    /// Explains the signs that were used. Gives the bottom of the picture.
    fn legend(&mut self, corner: Point, width: i32) -> i32 {
        let (columns, east, mut bottom) = (width / LEGEND_ENTRY.x, Point::new(1, 0), corner.y - 16);
        for (index, &sign) in (0..).zip(&self.signs) {
            let start =
                corner + Point::new(index % columns * LEGEND_ENTRY.x, index / columns * LEGEND_ENTRY.y);
            let (middle, end) = (start + east * 15, start + east * 30);
            let line = |end| path("way", &[start, end]);
            let room = |class| {
                format!("<g class=\"room {class}\">{}</g>", rectangle("", middle, Point::new(13, 7), 2))
            };
            let stub = || line(start + east * 22) + &stub_end(sign, start + east * 22, east);
            let (sample, meaning) = match sign {
                Sign::Start => (room("start"), "the start"),
                Sign::Dark => (room("dark"), "dark"),
                Sign::Door => (line(end) + &door_mark(middle, east, false), "door"),
                Sign::LockedDoor => (line(end) + &door_mark(middle, east, true), "locked door"),
                Sign::OneWay => (line(end) + &arrowhead(end, east), "one way"),
                Sign::Conditional => (path("way conditional", &[start, end]), "conditional"),
                Sign::Refusal => (stub(), "only a reply"),
                Sign::Unknown => (stub(), "decided in play"),
                Sign::SameRoom => (stub(), "leads back"),
                Sign::Broken => (line(middle) + &disc(start + east * 22, "1"), "continues at its pair"),
            };
            let (x, y) = (end.x + 8, end.y + 4);
            self.marks += &format!("{sample}<text class=\"legend\" x=\"{x}\" y=\"{y}\">{meaning}</text>\n");
            bottom = start.y + 28;
        }
        bottom
    }
}

fn short_line(port: Port) -> [Point; 3] {
    [0, 12, 28].map(|length| port.at * UNIT + port.facing * length)
}

/// A viewer shows `about` when the pointer rests on the group.
pub(crate) fn group(class: &str, about: &str, body: &str) -> String {
    format!("<g class=\"{class}\"><title>{}</title>{body}</g>\n", encode_text(about))
}

fn path(class: &str, points: &[Point]) -> String {
    let is_corner = |index: usize| match (index.checked_sub(1), points.get(index + 1)) {
        (Some(before), Some(&after)) => {
            (points[index] - points[before]).signum() != (after - points[index]).signum()
        }
        _ => true,
    };
    let corners = (0..points.len()).filter(|&index| is_corner(index));
    let corners: Vec<_> = corners.map(|index| format!("{} {}", points[index].x, points[index].y)).collect();
    format!("<path class=\"{class}\" d=\"M{}\"/>", corners.join("L"))
}

pub(crate) fn rectangle(attributes: &str, centre: Point, half: Point, radius: i32) -> String {
    let (Point { x, y }, Point { x: width, y: height }) = (centre - half, half * 2);
    format!("<rect{attributes} x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\"/>")
}

pub(crate) fn text(label: &Label, centre: Point, attributes: &str) -> String {
    let (x, size) = (centre.x, label.size);
    let line = |(index, line): (usize, &String)| {
        let rows_down = index as f32 - (label.lines.len() - 1) as f32 / 2.0;
        let y = centre.y as f32 + size * (rows_down * LINE_HEIGHT + 0.35);
        format!("<text{attributes} x=\"{x}\" y=\"{y:.1}\" font-size=\"{size}\">{}</text>", encode_text(line))
    };
    label.lines.iter().enumerate().map(line).collect()
}

/// Draws a shape that points east from the origin, at a point and with a heading.
fn turned(at: Point, heading: Point, shape: &str) -> String {
    let degrees = (heading.y as f32).atan2(heading.x as f32).to_degrees();
    format!("<g transform=\"translate({} {}) rotate({degrees:.0})\">{shape}</g>", at.x, at.y)
}

fn arrowhead(tip: Point, heading: Point) -> String {
    turned(tip, heading, "<path class=\"head\" d=\"M0 0L-13 -6V6Z\"/>")
}

fn door_mark(at: Point, along: Point, is_locked: bool) -> String {
    let class = if is_locked { " class=\"door locked\"" } else { " class=\"door\"" };
    turned(at, along, &rectangle(class, Point::ZERO, Point::new(4, 8), 1))
}

fn disc(Point { x, y }: Point, label: &str) -> String {
    let size = if label.len() > 2 { 7 } else { 9 };
    format!(
        "<circle class=\"mark\" cx=\"{x}\" cy=\"{y}\" r=\"8\"/>\
         <text x=\"{x}\" y=\"{}\" font-size=\"{size}\">{label}</text>\n",
        y + 3
    )
}

fn stub_end(sign: Sign, at: Point, heading: Point) -> String {
    match sign {
        Sign::Unknown => disc(at, "?"),
        Sign::SameRoom => turned(
            at,
            heading,
            "<path class=\"way\" d=\"M0 0a4 4 0 0 1 0 8h-5\"/><path class=\"head\" d=\"M-12 8l8 -4v8Z\"/>",
        ),
        _ => turned(at, heading, "<path class=\"way\" d=\"M0 -7V7\"/>"),
    }
}
