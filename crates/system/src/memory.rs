//! How much memory the process uses and the machine has.

/// The limit when the machine's memory cannot be read.
const FALLBACK_LIMIT: u64 = 4 << 30;

pub(crate) fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// Three quarters of the machine's memory, or of the container's if that is less.
pub fn default_memory_limit() -> u64 {
    let read = |path| std::fs::read_to_string(path).ok();
    let machine = read("/proc/meminfo")
        .and_then(|info| info.split_whitespace().nth(1)?.parse::<u64>().ok())
        .map(|kibibytes| kibibytes << 10);
    let container = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .into_iter()
        .filter_map(|path| read(path)?.trim().parse::<u64>().ok());
    container.chain(machine).min().map_or(FALLBACK_LIMIT, |total| total / 4 * 3)
}
