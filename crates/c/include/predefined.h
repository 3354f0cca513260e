#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __STDC_VERSION__ 201710L
#define __WHEREFORE__ 1
#define __GNUC__ 12
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __CHAR_BIT__ 8
#define __INT_MAX__ 2147483647
#define __SIZEOF_INT__ 4
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_TYPE__ long
#ifdef __LP64__
#define _LP64 1
#define __x86_64__ 1
#define __x86_64 1
#define __amd64__ 1
#define __amd64 1
#define __LONG_MAX__ 9223372036854775807L
#define __SIZEOF_LONG__ 8
#else
#define _ILP32 1
#define __i386__ 1
#define __i386 1
#define __LONG_MAX__ 2147483647L
#define __SIZEOF_LONG__ 4
#endif
#define __SIZEOF_POINTER__ __SIZEOF_LONG__
#define __SIZEOF_SIZE_T__ __SIZEOF_LONG__
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_LONG_LONG__ 8
#define __SCHAR_MAX__ 127
#define __SHRT_MAX__ 32767
#define __LONG_LONG_MAX__ 9223372036854775807LL
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __CPROVER_bool _Bool
#define __CPROVER_size_t __SIZE_TYPE__
