//! How deep the compiler may recurse.

/// Whether a recursion can be given more stack. In WebAssembly the calls are on the engine's stack, of
/// about a megabyte, and to pass its end stops the whole module. So the limits are lower there.
pub(crate) const CAN_GROW: bool = !cfg!(target_family = "wasm");
