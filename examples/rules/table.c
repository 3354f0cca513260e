/* A pump whose rules are the rows of a table.
 *
 *     wherefore rules table.c --scan scan --property 'G (mode == DRY -> !motor)'
 *
 * It has one planted bug: an earlier row hides the one that stops a pump that runs dry.
 */
#include <stdbool.h>
#include <stddef.h>

enum Mode { IDLE, RUNNING, DRY };
enum Event { START, STOP, TICK };

static enum Mode mode;
static bool is_dry;
bool motor, lamp;

static bool has_water(void) { return !is_dry; }
static bool runs_dry(void) { return is_dry; }

static const struct Rule {
    enum Mode from;
    enum Event event;
    bool (*guard)(void);
    enum Mode to;
} rules[] = {
    { IDLE,    START, has_water, RUNNING },
    { RUNNING, STOP,  NULL,      IDLE },
    { RUNNING, TICK,  NULL,      RUNNING },
    { RUNNING, TICK,  runs_dry,  DRY },
};

void scan(enum Event event, bool dry, bool lamp_test) {
    is_dry = dry;
    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        const struct Rule *rule = &rules[i];
        if (rule->from == mode && rule->event == event && (!rule->guard || rule->guard())) {
            mode = rule->to;
            break;
        }
    }
    motor = mode == RUNNING;
    lamp = motor;
    if (lamp_test) lamp = true;
}
