use std::collections::{BTreeMap, BTreeSet};

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use regex::Regex;
use support::{play, program};

use super::{Case, Folder, assert_has};

pub const CASES: &[Case] = &[
    ("compass", &[], rooms_lie_by_the_compass),
    ("signs", &[], each_sort_of_exit_is_marked),
    ("expressions", &[], exits_are_followed_through_functions_and_variables),
    ("grid", &[], a_grid_of_200_rooms_is_drawn_as_that_grid),
    ("tangle", &[], no_line_passes_through_a_room),
    ("dot", &["dot"], graphviz_reads_the_graph),
    ("refusals", &[], bad_input_is_refused),
    ("readme", &[], the_picture_in_the_manual_is_current),
];

const AWKWARD: &str = include_str!("awkward.zl");
const ADVENTURE: &str = include_str!("../../examples/adventure.zl");

const ROOM: (i32, i32) = (128, 64);
const DIRECTIONS: [&str; 12] = [
    "north",
    "south",
    "east",
    "west",
    "northeast",
    "southwest",
    "northwest",
    "southeast",
    "up",
    "down",
    "inside",
    "outside",
];

struct Drawing {
    svg: String,
    /// The top left corner of each room, by name.
    rooms: BTreeMap<String, (i32, i32)>,
    /// The markup of each link and stub, by its tooltip.
    ways: BTreeMap<String, String>,
}

fn draw(source: &str) -> Drawing {
    let folder = Folder::with(source);
    folder.run("map game.zl", 0);
    let svg = folder.text("game.svg");
    let room = Regex::new(r#"class="room[^>]*><title>(.*?)</title><rect x="(-?\d+)" y="(-?\d+)""#).unwrap();
    let way = Regex::new(r#"(?s)class="(?:link|stub)[^>]*><title>(.*?)</title>(.*?)</g>\n"#).unwrap();
    let corner = |it: regex::Captures| (it[1].into(), (it[2].parse().unwrap(), it[3].parse().unwrap()));
    let rooms = room.captures_iter(&svg).map(corner).collect();
    let ways = way.captures_iter(&svg).map(|it| (it[1].into(), it[2].into())).collect();
    let drawing = Drawing { svg, rooms, ways };
    drawing.assert_nothing_overlaps();
    drawing
}

impl Drawing {
    fn bearing(&self, from: &str, to: &str) -> (i32, i32) {
        let (from, to) = (self.rooms[from], self.rooms[to]);
        ((to.0 - from.0).signum(), (to.1 - from.1).signum())
    }

    fn assert_nothing_overlaps(&self) {
        assert_eq!(self.rooms.values().collect::<BTreeSet<_>>().len(), self.rooms.len());
        let line = Regex::new(r#"class="way[^"]*" d="M(-?\d+ -?\d+(?:L-?\d+ -?\d+)+)""#).unwrap();
        for (way, markup) in &self.ways {
            for found in line.captures_iter(markup) {
                let numbers: Vec<i32> = found[1].split([' ', 'L']).map(|it| it.parse().unwrap()).collect();
                for ends in numbers.windows(4).step_by(2) {
                    let length = (ends[2] - ends[0]).abs().max((ends[3] - ends[1]).abs());
                    for along in (0..length).step_by(8) {
                        let [x, y] =
                            [0, 1].map(|axis| ends[axis] + along * (ends[axis + 2] - ends[axis]).signum());
                        let is_inside =
                            |at: &(i32, i32)| at.0 < x && x < at.0 + ROOM.0 && at.1 < y && y < at.1 + ROOM.1;
                        assert!(!self.rooms.values().any(is_inside), "{way} passes through a room");
                    }
                }
            }
        }
    }
}

fn rooms_lie_by_the_compass() {
    let drawing = draw(AWKWARD);
    assert_eq!(drawing.rooms.len(), 22);
    let expected = [
        ("Gate", "Court", (1, 0)),
        ("Court", "Hall", (1, 0)),
        ("Hall", "Garden", (0, 1)),
        ("Garden", "Lane", (-1, 0)),
        ("Lane", "Gate", (0, -1)),
        ("Lane", "Sands", (-1, 1)),
        ("Garden", "Maze (maze-1)", (1, 1)),
        ("Gallery", "Attic", (-1, 0)),
        ("Café Rêve", "Waking", (1, 0)),
    ];
    for (from, to, bearing) in expected {
        assert_eq!(drawing.bearing(from, to), bearing, "{from} to {to}");
    }
    assert_eq!((drawing.bearing("Hall", "Gallery").1, drawing.bearing("Court", "Well").1), (-1, 1));
    assert_eq!(draw(&format!("\u{feff}{}", AWKWARD.replace('\n', "\r\n"))).svg, drawing.svg);
}

fn each_sort_of_exit_is_marked() {
    let Drawing { svg, ways, .. } = draw(AWKWARD);
    let marks = |way: &str| ["conditional", "head"].map(|class| ways[way].contains(&format!("{class}\"")));
    assert_eq!(marks("Gate: east or inside to Court, back west"), [false, false]);
    assert_eq!(marks("Lane: southwest to Sands, back northeast"), [true, false]);
    assert_eq!(marks("Attic: down to Court, one way"), [false, true]);
    for stub in [
        "Gate: west only gives a reply",
        "Sands: west leads back here",
        "WWW MMM WIDE WORDS: east is worked out in play",
    ] {
        assert!(ways.contains_key(stub), "{stub}");
    }
    assert_has(&svg, "<title>iron door (locked)</title>");
    assert_has(&svg, "<title>door of black oak</title>");
    assert_has(&svg, "class=\"room start\"><title>Gate<");
    assert_has(&svg, r#"class="room dark"><title>&lt;/svg&gt;&lt;script&gt;&amp;amp; \N "Vault"<"#);
    assert!(!svg.contains("<script") && !svg.contains("<Ways"));
}

fn exits_are_followed_through_functions_and_variables() {
    let expected = [
        "Pit Bottom: east to Low Gallery, back west",
        "Pithead Yard: north to The Cage, back south",
        "Pithead Yard: south only gives a reply",
        "Pithead Yard: west to Lamp Room, back east",
        "The Cage: south to Pit Bottom, back north",
    ];
    assert_eq!(Vec::from_iter(draw(ADVENTURE).ways.keys()), expected);

    let manual = include_str!("../../docs/map.md").split("```").find_map(|block| block.strip_prefix("lisp"));
    let expected = [
        "Ferry: south to Island, back north",
        "Quay: east to Sands, back west",
        "Quay: north to Ferry, back south",
    ];
    assert_eq!(Vec::from_iter(draw(manual.unwrap()).ways.keys()), expected);
}

/// Each exit is a direction's place in `DIRECTIONS`, and a room's number.
fn game_of(count: usize, mut exits: impl FnMut(usize) -> Vec<(usize, usize)>) -> String {
    let room = |number| {
        let exit = |(way, to): (usize, usize)| format!(" :{} r{to}", DIRECTIONS[way]);
        format!("(room r{number} \"R{number}\"{})\n", exits(number).into_iter().map(exit).collect::<String>())
    };
    format!("(use adventure) (story \"Made\" :start r0)\n{}", (0..count).map(room).collect::<String>())
}

fn a_grid_of_200_rooms_is_drawn_as_that_grid() {
    let drawing = draw(&game_of(200, |room| {
        let ways = [(room >= 20, -20), (room < 180, 20), (room % 20 < 19, 1), (room % 20 > 0, -1)];
        let open = ways.into_iter().enumerate().filter(|(_, way)| way.0);
        open.map(|(direction, way)| (direction, room.wrapping_add_signed(way.1))).collect()
    }));
    let (first, second) = (drawing.rooms["R0"], drawing.rooms["R21"]);
    for room in 0..200 {
        let expected =
            (first.0 + room % 20 * (second.0 - first.0), first.1 + room / 20 * (second.1 - first.1));
        assert_eq!(drawing.rooms[&format!("R{room}")], expected);
    }
    assert_eq!(drawing.ways.len(), 19 * 10 + 20 * 9);
}

fn no_line_passes_through_a_room() {
    for (count, seed) in [(2, 1), (9, 2), (16, 3)] {
        let (mut random, mut total) = (Pcg32::seed_from_u64(seed), 0);
        let drawing = draw(&game_of(count, |_| {
            let mut below = |limit: usize| random.next_u32() as usize % limit;
            let exits: BTreeMap<_, _> = (0..4).map(|_| (below(12), below(count))).collect();
            total += exits.len();
            exits.into_iter().collect()
        }));
        let exits_in = |way: &String| 1 + way.matches(", back ").count() + way.matches(" or ").count();
        assert_eq!((drawing.rooms.len(), drawing.ways.keys().map(exits_in).sum()), (count, total));
    }
}

fn graphviz_reads_the_graph() {
    let folder = Folder::with(AWKWARD);
    folder.run("map game.zl --dot", 0);
    let graph = play(program("dot").arg("-Tjson"), folder.read("game.dot"));
    let graph: serde_json::Value = serde_json::from_str(&graph).unwrap();
    let drawn = |part: &str| -> Vec<&str> {
        let operations = graph[part].as_array().unwrap().iter().filter_map(|it| it["_ldraw_"].as_array());
        operations.flatten().filter_map(|operation| operation["text"].as_str()).collect()
    };
    assert!(drawn("objects").contains(&r#"</svg><script>&amp; \N "Vault""#));
    assert!(drawn("edges").contains(&"iron door (locked)"));
    assert_eq!(graph["edges"].as_array().unwrap().len(), draw(AWKWARD).ways.len());
}

fn bad_input_is_refused() {
    let folder = Folder::with("(defn main [] nil)");
    assert_has(&folder.run("map game.zl", 1), "defines no `room`");
    assert_has(&folder.run("map game.z5", 1), "not a .zl source");
    assert_has(&folder.run("map absent.zl", 1), "absent.zl");
    folder.write("game.svg", "earlier");
    folder.write("game.zl", "(use adventure)\n(story \"A\" :start a)\n(room a \"A\" :north nowhere)");
    assert_has(&folder.run("map game.zl", 1), "game.zl:3:");
    assert_eq!(folder.text("game.svg"), "earlier");
    folder.write("game.zl", ADVENTURE);
    assert_has(&folder.run("map game.zl -o game.zl", 1), "would overwrite a source");
}

fn the_picture_in_the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/pictures/map.svg");
    let svg = draw(ADVENTURE).svg;
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &svg).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == svg, "{path} is out of date; BLESS=1 draws it again");
}
