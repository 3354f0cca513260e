#pragma once
typedef int sig_atomic_t;
#define SIGINT 2
#define SIGABRT 6
#define SIGALRM 14
#define SIGTERM 15
#define SIG_DFL ((void (*)(int))0)
#define SIG_IGN ((void (*)(int))1)
void (*signal(int, void (*)(int)))(int);
int raise(int);
