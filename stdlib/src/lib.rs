//! The libraries of zlisp, as embedded source text.
