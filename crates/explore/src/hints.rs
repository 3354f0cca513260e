//! Hints to the processor and the kernel. A search waits for memory more than for anything else.

#[inline]
pub(crate) fn prefetch(word: Option<&u64>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(word) = word {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch reads nothing that the program can see, and x86-64 always has SSE.
        unsafe { _mm_prefetch(std::ptr::from_ref(word).cast(), _MM_HINT_T0) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = word;
}

/// With small pages, each random access to a large table also misses the address cache.
pub(crate) fn prefer_large_pages(words: &Vec<u64>) {
    #[cfg(target_os = "linux")]
    if words.capacity() >= 1 << 19 {
        const PAGE: usize = 4096;
        let before = words.as_ptr().addr() % PAGE;
        let (start, length) = (
            words.as_ptr().wrapping_byte_sub(before),
            before + words.capacity() * size_of::<u64>(),
        );
        // SAFETY: this advice changes no content and no permission, and may be refused.
        unsafe { libc::madvise(start.cast_mut().cast(), length, libc::MADV_HUGEPAGE) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = words;
}

/// Gives each large array pages of its own. Left to itself, glibc moves arrays of up to 32 MB to its
/// heaps, where growing copies them and freeing leaves them resident. Searches that share the
/// memory need what one of them frees.
pub fn map_large_arrays() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these settings only choose where later allocations are placed.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, crate::tuning::MAPPED_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * crate::tuning::MAPPED_BYTES);
    }
}

/// Hands freed memory back, which would otherwise count against the limit.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only returns free pages to the system, and takes the allocator's locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
