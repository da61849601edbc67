//! Work that is shared among the threads of the caller's pool. Without the feature `threads`, it is
//! done in order on the caller's own thread, with the same results.

pub use self::chosen::*;

#[cfg(feature = "threads")]
mod chosen {
    use rayon::prelude::*;

    /// What `work` gives for each item, in their order.
    pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
        items.par_iter().map(work).collect()
    }

    pub fn find_last<T: Sync>(items: &[T], is_wanted: impl Fn(&T) -> bool + Sync + Send) -> Option<&T> {
        items.par_iter().find_last(|item| is_wanted(item))
    }

    pub fn count() -> usize {
        rayon::current_num_threads()
    }

    /// Which thread this is: a number below [`count`].
    pub fn index() -> usize {
        rayon::current_thread_index().unwrap_or(0)
    }
}

#[cfg(not(feature = "threads"))]
mod chosen {
    pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
        items.iter().map(work).collect()
    }

    pub fn find_last<T: Sync>(items: &[T], is_wanted: impl Fn(&T) -> bool + Sync + Send) -> Option<&T> {
        items.iter().rfind(|item| is_wanted(item))
    }

    pub fn count() -> usize {
        1
    }

    pub fn index() -> usize {
        0
    }
}
