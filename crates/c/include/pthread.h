#pragma once
#include <time.h>
typedef unsigned long pthread_t;
typedef struct { int state; } pthread_attr_t, pthread_mutex_t, pthread_mutexattr_t, pthread_cond_t;
#define PTHREAD_MUTEX_INITIALIZER { 0 }
#define PTHREAD_COND_INITIALIZER { 0 }
