/* Every byte that the handler receives is either taken or still there. Without the critical
 * section (-D BUG), an update of the count is lost. */
#include <assert.h>

#include "queue.h"

uint8_t uart_data(void);
void __disable_irq(void), __enable_irq(void);

static struct queue inbox;
static uint8_t received;

void uart_isr(void) {
    if (queue_push(&inbox, uart_data())) received++;
}

int main(void) {
    __enable_irq();
    uint8_t byte;
#ifndef BUG
    __disable_irq();
#endif
    uint8_t taken = queue_pop(&inbox, &byte);
    __enable_irq();

    __disable_irq();
    assert(taken + inbox.count == received);
    return 0;
}
