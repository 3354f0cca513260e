"""Reading a C project: the time against `gcc -fsyntax-only`, and how it grows with the code.

The project is generated. Every function is within reach of `main`, so none can be left out.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BINARY, Command, measure

LINES_PER_FILE = 1000
MAX_RATIO_TO_GCC = 2
MAX_GROWTH = 13

COMMON = """\
#ifndef COMMON_H
#define COMMON_H
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
typedef enum { IDLE, BUSY, DONE, FAILED } phase;
typedef struct { uint8_t bytes[16]; size_t length; } frame;
static inline uint32_t mix(uint32_t a, uint32_t b) { return (a << 5 | a >> 27) ^ b; }
#endif
"""

HEADER = """\
#ifndef MODULE_{m}_H
#define MODULE_{m}_H
#include "common.h"
typedef struct device_{m} {{
    phase phase;
    uint32_t total;
    frame inbox;
    char name[8];
    uint32_t (*hook)(struct device_{m} *, uint32_t);
}} device_{m};
extern uint32_t events_{m};
uint32_t run_{m}(frame *input, uint32_t seed);
#endif
"""

# Each is a function `{name}` that calls the one before it, `{last}`.
FUNCTIONS = [
    """\
static uint32_t {name}(device_{m} *device, uint32_t seed) {{
    uint32_t sum = {k};
    for (size_t i = 0; i < MIN(device->inbox.length, COUNT(device->inbox.bytes)); i++) {{
        sum = mix(sum, device->inbox.bytes[i] + table[(seed + i) % COUNT(table)]);
    }}
    assert(device->phase <= FAILED);
    return {last}(device, sum);
}}
""",
    """\
static uint32_t {name}(device_{m} *device, uint32_t seed) {{
    switch (device->phase) {{
    case IDLE:
        device->phase = seed & {k} ? BUSY : IDLE;
        break;
    case BUSY:
        if (++device->total > {k}u && seed % 3 == 0) device->phase = DONE;
        break;
    default:
        events_{m}++;
    }}
    return {last}(device, seed + device->total);
}}
""",
    """\
static uint32_t {name}(device_{m} *device, uint32_t seed) {{
    frame copy = {{.length = {k} % 16}};
    memcpy(copy.bytes, device->inbox.bytes, copy.length);
    const uint8_t *at = copy.bytes, *end = at + copy.length;
    while (at < end && *at != (uint8_t)seed) at++;
    if (strcmp(device->name, "d{k}") == 0) seed ^= (uint32_t)(end - at);
    return {last}(device, seed) + 1;
}}
""",
    """\
static uint32_t {name}(device_{m} *device, uint32_t seed) {{
    int32_t level = (int32_t)(seed & 0x3ff) - {k};
    bool is_high = level > 200 || (level < -50 && device->phase != IDLE);
    do {{
        level /= 2;
    }} while (level > 7);
    if (is_high && device->hook) seed = device->hook(device, seed);
    return {last}(device, mix(seed, (uint32_t)level));
}}
""",
]

START = """\
{includes}
uint32_t events_{m};
static const uint16_t table[] = {{{table}}};
static uint32_t step_0(device_{m} *device, uint32_t seed) {{ return device->total ^ seed; }}
"""

END = """\
uint32_t run_{m}(frame *input, uint32_t seed) {{
    static device_{m} device = {{.name = "d{m}", .hook = step_0}};
    device.inbox = *input;
    seed = {last}(&device, seed);
{calls}    return seed;
}}
"""

MAIN = """\
#include "module_0.h"
int main(void) {
    frame input = {{1, 2, 3}, 3};
    return run_0(&input, 1) == 0;
}
"""


def module(number: int, files: int, rng: random.Random) -> str:
    """The modules call each other as a binary tree."""
    children = [child for child in (2 * number + 1, 2 * number + 2) if child < files]
    includes = "\n".join(f'#include "module_{it}.h"' for it in [number, *children])
    table = ", ".join(str(rng.randrange(1 << 16)) for _ in range(32))
    text, count = START.format(includes=includes, m=number, table=table), 0
    while text.count("\n") < LINES_PER_FILE:
        count += 1
        names = {"name": f"step_{count}", "last": f"step_{count - 1}"}
        text += rng.choice(FUNCTIONS).format(m=number, k=rng.randrange(1, 500), **names)
    calls = "".join(f"    seed = run_{child}(input, seed);\n" for child in children)
    return text + END.format(m=number, last=f"step_{count}", calls=calls)


def write_project(directory: Path, files: int) -> list[Path]:
    """Gives the C files, the one with `main` first."""
    rng = random.Random(1)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "common.h").write_text(COMMON)
    (directory / "main.c").write_text(MAIN)
    for number in range(files):
        (directory / f"module_{number}.h").write_text(HEADER.format(m=number))
        (directory / f"module_{number}.c").write_text(module(number, files, rng))
    return [directory / "main.c", *(directory / f"module_{it}.c" for it in range(files))]


def reading(paths: list[Path]) -> Command:
    """An id that no property has is refused once the program is read, before any engine starts."""
    links = [word for path in paths[1:] for word in ("--link", str(path))]
    budget = ["--timeout", "600", "--memory", "2G"]
    command: Command = [BINARY, "check", paths[0], *links, "--only", "none", *budget]
    message = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    if "there is no property `none`" not in message:
        sys.exit(f"the project was not read:\n{message}")
    return command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100, help="of 1,000 lines each")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="write the projects to this directory")
    arguments = parser.parse_args()
    print("| Files | Lines | Wherefore | `gcc -fsyntax-only` | Ratio |\n|---|---|---|---|---|")
    seconds, ratio = [], 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for files in (max(arguments.files // 10, 1), arguments.files):
            paths = write_project((arguments.keep or Path(scratch)) / str(files), files)
            lines = sum(path.read_text().count("\n") for path in paths)
            gcc: Command = ["gcc", "-fsyntax-only", *paths]
            own, other = measure(reading(paths), gcc, runs=arguments.runs, exit_codes=(0, 2))
            seconds.append(own.processor_seconds)
            ratio = own.seconds / other.seconds
            costs = f"{own.seconds:.2f} s, {own.megabytes:.0f} MB | {other.seconds:.2f} s"
            print(f"| {files} | {lines:,} | {costs} | {ratio:.2f} |", flush=True)
    growth = seconds[1] / seconds[0]
    print(f"\nTen times the code takes {growth:.1f} times the processor time.")
    if ratio > MAX_RATIO_TO_GCC or growth > MAX_GROWTH:
        sys.exit(f"the limits are a ratio of {MAX_RATIO_TO_GCC} and a growth of {MAX_GROWTH}")


if __name__ == "__main__":
    main()
