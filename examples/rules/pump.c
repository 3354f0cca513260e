/* A pump with a drain valve, as a scan function on structs that the platform keeps.
 * The bug: a start is not refused while the tank drains. */
#include <stdbool.h>
#include <stdint.h>

enum valve { INLET, DRAIN };

typedef struct { bool start, stop, drain; uint16_t level; } Inputs;
typedef struct { bool running, draining; } Pump;

extern const uint16_t full_level; /* set at calibration */
void set_valve(enum valve valve, bool open);

void setup(Pump *pump) {
    pump->running = pump->draining = false;
    set_valve(DRAIN, false);
}

void scan(Pump *pump, const Inputs *in) {
    pump->draining = in->drain && !pump->running;
    if (in->stop || in->level >= full_level)
        pump->running = false;
    else if (in->start)
        pump->running = true;
    set_valve(INLET, pump->running);
    set_valve(DRAIN, pump->draining);
}
