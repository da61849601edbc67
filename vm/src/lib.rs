//! The Z-machine interpreter of zlisp.
