//! The zlisp compiler, from source text to a story file.
