//! What the libraries ask of the compiler for a story's language.

use super::{Builtin, builtin, forms::registry};
use crate::expand::Phase;

#[rustfmt::skip]
pub(super) static ALL: &[Builtin] = &[
    builtin("(%allow-for-names! count)", "Gives the build the steps to inflect that many names.", |x, a| {
        let count = x.int(&a[0])?;
        x.evaluator.allow_for_inflected_names(count.try_into().unwrap_or(0));
        Ok(x.nothing())
    }),
    builtin("(%closed? registry)", "Whether it is too late to add to a registry.", |x, a| {
        let id = registry(x, &a[0])?;
        x.truth(x.registries[id].read.is_some() && x.phase != Phase::Afterwards)
    }),
];
