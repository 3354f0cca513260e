/* A queue of bytes between an interrupt handler and the main code. */
#include <stdbool.h>
#include <stdint.h>

#define QUEUE_SIZE 4

struct queue {
    uint8_t bytes[QUEUE_SIZE];
    uint8_t count;
};

bool queue_push(struct queue *queue, uint8_t byte);
bool queue_pop(struct queue *queue, uint8_t *byte);
