#undef assert
#ifdef NDEBUG
#define assert(condition) __builtin_disabled_assertion()
#else
/* A call of `assert` has its meaning without a definition. */
#define assert assert
#endif
#define static_assert _Static_assert
