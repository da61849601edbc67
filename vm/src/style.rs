//! How text looks: styles, colours and the character graphics font.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Style {
    pub reverse: bool,
    pub bold: bool,
    pub italic: bool,
    pub fixed_pitch: bool,
    /// Lines may break in the middle of a word.
    pub unwrapped: bool,
    pub foreground: Colour,
    pub background: Colour,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Colour {
    #[default]
    Default,
    Black,
    Red,
    Green,
    Yellow,
    Blue,
    Magenta,
    Cyan,
    White,
    Rgb(u8, u8, u8),
}

impl Style {
    /// The `set_text_style` opcode: styles add up until 0 clears them.
    pub(crate) fn apply(&mut self, bits: u16) {
        let flags = [&mut self.reverse, &mut self.bold, &mut self.italic, &mut self.fixed_pitch];
        for (bit, flag) in flags.into_iter().enumerate() {
            *flag = bits != 0 && (*flag || bits >> bit & 1 != 0);
        }
    }

    pub(crate) fn recolour(&mut self, foreground: Option<Colour>, background: Option<Colour>) {
        self.foreground = foreground.unwrap_or(self.foreground);
        self.background = background.unwrap_or(self.background);
    }

    /// The style of the space that erasing leaves.
    pub fn erased(self) -> Style {
        Style { background: self.background, ..Style::default() }
    }
}

impl Colour {
    /// The colour that `set_colour` means, or `None` to keep the current one.
    pub(crate) fn numbered(number: u16) -> Option<Colour> {
        use Colour::*;
        match number {
            1..=9 => Some(
                [Default, Black, Red, Green, Yellow, Blue, Magenta, Cyan, White][usize::from(number) - 1],
            ),
            10..=12 => Colour::exact([0x5ad6, 0x4631, 0x2d6b][usize::from(number) - 10]),
            _ => None,
        }
    }

    /// The colour that `set_true_colour` means, or `None` to keep the current one.
    pub(crate) fn exact(value: u16) -> Option<Colour> {
        let channel = |shift: u16| ((value >> shift & 31) * 255 / 31) as u8;
        match value as i16 {
            0.. => Some(Colour::Rgb(channel(0), channel(5), channel(10))),
            -1 => Some(Colour::Default),
            _ => None,
        }
    }
}

/// The nearest Unicode has to each character of font 3 (section 16), from the space onwards.
const GRAPHICS: &str = concat!(
    " ←→╱╲ ──││┴┬├┤└┌",
    "┐┘└┌┐┘█▀▄▌▐▄▀▌▐▝",
    "▗▖▘▝▗▖▘▝▗▖▘▔▁▏▕ ",
    "▏▎▍▌▋▊▉█▕▏╳┼↑↓↕□",
    "?ᚪᛒᛇᛞᛖᚠᚷᚻᛁᛄᛣᛚᛗᚾᚩ",
    "ᛈᚳᚱᛋᛏᚢᛠᚹᛉᚣᛟ↑↓↕?",
);

pub(crate) fn graphic(character: char) -> char {
    let index = (character as usize).checked_sub(32);
    index.and_then(|index| GRAPHICS.chars().nth(index)).unwrap_or(character)
}
