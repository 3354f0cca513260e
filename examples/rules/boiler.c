/* A boiler's scan function, with no main loop: the platform calls `scan` once in each cycle.
 *
 *     wherefore check boiler.c --scan scan --properties boiler.ltl
 *
 * It has one planted bug: a hot boiler is not shut down while it is purging.
 */
#include <stdbool.h>
#include <stdio.h>

#define TOO_HOT 950 /* Tenths of a degree. */
#define WARM 700
#define COLD 600
#define PURGE_CYCLES 500

enum Phase { OFF, PURGE, BURN, LOCKOUT };

static enum Phase phase = OFF;
static int timer;
bool gas_valve;

void scan(int temperature, bool flame, bool reset) {
    if (phase == OFF && temperature < COLD) {
        phase = PURGE;
        timer = 0;
        puts("FAN_ON");
    } else if (phase == PURGE && ++timer >= PURGE_CYCLES) {
        phase = BURN;
        puts("IGNITE");
    } else if (phase == BURN && (!flame || temperature >= TOO_HOT)) {
        phase = LOCKOUT;
        puts("ALARM");
        puts("FAN_OFF");
    } else if (phase == BURN && temperature > WARM) {
        phase = OFF;
        puts("FAN_OFF");
    } else if (phase == LOCKOUT && reset) {
        phase = OFF;
    }
    gas_valve = phase == BURN;
}
