#include "queue.h"

bool queue_push(struct queue *queue, uint8_t byte) {
    if (queue->count == QUEUE_SIZE) return false;
    queue->bytes[queue->count] = byte;
    queue->count++;
    return true;
}

bool queue_pop(struct queue *queue, uint8_t *byte) {
    if (queue->count == 0) return false;
    *byte = queue->bytes[0];
    queue->count--;
    for (int i = 0; i < QUEUE_SIZE - 1; i++) queue->bytes[i] = queue->bytes[i + 1];
    return true;
}
