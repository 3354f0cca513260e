#pragma once
#include <stddef.h>
typedef long time_t, clock_t;
struct timespec { time_t tv_sec; long tv_nsec; };
struct timeval { time_t tv_sec; long tv_usec; };
#define CLOCKS_PER_SEC 1000000L
time_t time(time_t *);
clock_t clock(void);
