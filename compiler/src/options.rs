//! What kind of story to build.

/// A version of the Z-machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    Z3,
    #[default]
    Z5,
    Z8,
}

impl Target {
    pub fn version(self) -> u8 {
        match self {
            Self::Z3 => 3,
            Self::Z5 => 5,
            Self::Z8 => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub target: Target,
    /// Stop on run-time faults, and skip the passes that only save bytes.
    pub checked: bool,
    /// Keep every definition and assume that nothing is constant, so that code compiled later
    /// can join the running story.
    #[doc(hidden)]
    pub open: bool,
    /// Keep each `deftest`, as a function that the debug map exports.
    pub tests: bool,
    /// Accept a source with no `main`, and give a story that ends at once.
    pub main_is_optional: bool,
    /// Check the graph after each pass. This is slow, and is for testing the compiler.
    #[doc(hidden)]
    pub verify: bool,
    /// Have libraries look for what is legal but likely to disappoint a player.
    pub lint: bool,
    /// Print curly quotes, dashes and the like as ASCII, as version 3 always does.
    pub ascii: bool,
    /// Have libraries put in their answers to the explorer's questions.
    #[doc(hidden)]
    pub exploring: bool,
    /// Have libraries put in the notes from which a command is explained.
    #[doc(hidden)]
    pub explaining: bool,
}

impl Options {
    /// The ASCII that is printed in place of a character, if any is.
    pub(crate) fn stand_in(self, character: char) -> Option<&'static str> {
        let is_folded = self.ascii || self.target == Target::Z3;
        Some(match character {
            '\t' => " ",
            // Version 3 has these two, so they stay unless the author asks.
            '«' if self.ascii => "<<",
            '»' if self.ascii => ">>",
            _ if !is_folded => return None,
            '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' => " ",
            '‘' | '’' | '‚' | '‛' | '‹' | '›' | '′' | 'ʼ' => "'",
            '“' | '”' | '„' | '‟' | '″' => "\"",
            '‐' | '‑' | '‒' | '–' | '−' => "-",
            '—' | '―' => "--",
            '…' => "...",
            _ => return None,
        })
    }
}
