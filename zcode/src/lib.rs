//! The Z-machine story-file format, as zlisp reads and writes it.
