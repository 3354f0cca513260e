//! How much memory the process uses and the machine has.

/// The limit when the machine's memory cannot be read.
const FALLBACK_LIMIT: u64 = 4 << 30;

pub(crate) fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// Three quarters of the machine's memory, or of the container's if that is less.
pub fn default_memory_limit() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    match system.total_memory() {
        0 => FALLBACK_LIMIT,
        machine => system.cgroup_limits().map_or(machine, |limits| limits.total_memory) / 4 * 3,
    }
}
