/* A kiln with a scan every 10 ms. It purges for five minutes before it lights, and locks out after
 * three failed trials. Switching it off and on again also ends a lockout, which is the bug. */
#include <stdbool.h>
#include <stdint.h>

#define PURGE_SCANS 30000
#define TRIAL_SCANS 300
#define MAX_TRIES 3

enum Phase { OFF, PURGE, TRIAL, FIRING, LOCKOUT } phase;
bool fan, gas;
uint8_t tries;
uint16_t timer;
uint16_t aired; /* For how long the air has been flowing. */

static void enter(enum Phase next) {
    phase = next;
    timer = 0;
}

void scan(bool on, bool air_flows, bool flame, bool door_open, bool reset) {
    if (!fan || !air_flows) aired = 0;
    else if (aired < PURGE_SCANS) aired++;

    if (!on || door_open) enter(OFF);
    else if (phase == OFF) enter(PURGE);
    else if (phase == LOCKOUT) {
        if (reset) {
            tries = 0;
            enter(OFF);
        }
    } else if (!air_flows) enter(PURGE);
    else if (phase == PURGE) {
        if (++timer >= PURGE_SCANS) enter(TRIAL);
    } else if (flame) {
        tries = 0;
        enter(FIRING);
    } else if (phase == FIRING) enter(PURGE);
    else if (++timer >= TRIAL_SCANS) enter(++tries >= MAX_TRIES ? LOCKOUT : PURGE);

    gas = phase == TRIAL || phase == FIRING;
    fan = gas || phase == PURGE;
}
