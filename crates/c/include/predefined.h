#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __STDC_VERSION__ 201710L
#define __STDC_UTF_16__ 1
#define __STDC_UTF_32__ 1
#define __WHEREFORE__ 1
#define __GNUC__ 12
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __GNUC_STDC_INLINE__ 1
#define __VERSION__ "12.2.0"
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __TIMESTAMP__ "Thu Jan  1 00:00:00 1970"
#define __USER_LABEL_PREFIX__
#define __REGISTER_PREFIX__
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __FLOAT_WORD_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#define __CPROVER_bool _Bool
#define __CPROVER_size_t __SIZE_TYPE__

#if defined __LP64__
#define _LP64 1
#define __SIZEOF_LONG__ 8
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_LONG_DOUBLE__ 16
#define __BIGGEST_ALIGNMENT__ 16
#define __LONG_MAX__ 9223372036854775807L
#define __PTRDIFF_TYPE__ long
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_MAX__ __LONG_MAX__
#define __SIZE_MAX__ 18446744073709551615UL
#define __INT64_TYPE__ long
#define __UINT64_TYPE__ unsigned long
#define __INT_FAST16_TYPE__ long
#define __UINT_FAST16_TYPE__ unsigned long
#define __INT_FAST32_TYPE__ long
#define __UINT_FAST32_TYPE__ unsigned long
#define __INT64_C(value) value##L
#define __UINT64_C(value) value##UL
#else
#define __SIZEOF_LONG__ 4
#define __SIZEOF_POINTER__ __SIZEOF_INT__
#define __LONG_MAX__ 2147483647L
#define __PTRDIFF_TYPE__ int
#define __SIZE_TYPE__ unsigned
#define __PTRDIFF_MAX__ __INT_MAX__
#define __SIZE_MAX__ (__INT_MAX__ * 2U + 1U)
#define __INT64_TYPE__ long long
#define __UINT64_TYPE__ unsigned long long
#define __INT_FAST16_TYPE__ int
#define __UINT_FAST16_TYPE__ unsigned
#define __INT_FAST32_TYPE__ __INT32_TYPE__
#define __UINT_FAST32_TYPE__ __UINT32_TYPE__
#define __INT64_C(value) value##LL
#define __UINT64_C(value) value##ULL
#endif

#if defined __ILP32__
#define _ILP32 1
#define __SIZEOF_LONG_DOUBLE__ 12
#define __BIGGEST_ALIGNMENT__ 16
#endif

#if defined __IP16__
#define __SIZEOF_INT__ 2
#define __SIZEOF_LONG_DOUBLE__ 8
#define __BIGGEST_ALIGNMENT__ 2
#define __INT_MAX__ 32767
#define __INT16_TYPE__ int
#define __UINT16_TYPE__ unsigned
#define __INT32_TYPE__ long
#define __UINT32_TYPE__ unsigned long
#define __UINT16_MAX__ 65535U
#define __INT32_C(value) value##L
#define __UINT32_C(value) value##UL
#define __UINT16_C(value) value##U
#else
#define __SIZEOF_INT__ 4
#define __INT_MAX__ 2147483647
#define __INT16_TYPE__ short
#define __UINT16_TYPE__ unsigned short
#define __INT32_TYPE__ int
#define __UINT32_TYPE__ unsigned
#define __UINT16_MAX__ 65535
#define __INT32_C(value) value
#define __UINT32_C(value) value##U
#define __UINT16_C(value) value
#endif

/* Only these two targets are x86. */
#if defined __LP64__ && !defined __CHAR_UNSIGNED__
#define __x86_64__ 1
#define __x86_64 1
#define __amd64__ 1
#define __amd64 1
#elif defined __ILP32__ && !defined __CHAR_UNSIGNED__
#define __i386__ 1
#define __i386 1
#endif

#define __CHAR_BIT__ 8
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_FLOAT__ 4
#define __SIZEOF_DOUBLE__ 8
#define __SIZEOF_SIZE_T__ __SIZEOF_POINTER__
#define __SIZEOF_PTRDIFF_T__ __SIZEOF_POINTER__
#define __SIZEOF_WCHAR_T__ 4
#define __SIZEOF_WINT_T__ 4
#define __SCHAR_MAX__ 127
#define __SHRT_MAX__ 32767
#define __LONG_LONG_MAX__ 9223372036854775807LL
#define __INT8_MAX__ 127
#define __UINT8_MAX__ 255
#define __INT16_MAX__ 32767
#define __INT32_MAX__ __INT32_C(2147483647)
#define __UINT32_MAX__ __UINT32_C(4294967295)
#define __INT64_MAX__ __INT64_C(9223372036854775807)
#define __UINT64_MAX__ __UINT64_C(18446744073709551615)
#define __INTMAX_MAX__ __INT64_MAX__
#define __UINTMAX_MAX__ __UINT64_MAX__
#define __INTPTR_MAX__ __PTRDIFF_MAX__
#define __UINTPTR_MAX__ __SIZE_MAX__
#define __WCHAR_MAX__ __INT32_MAX__
#define __WCHAR_MIN__ (-__WCHAR_MAX__ - 1)
#define __INT8_TYPE__ signed char
#define __UINT8_TYPE__ unsigned char
#define __INT_FAST8_TYPE__ signed char
#define __UINT_FAST8_TYPE__ unsigned char
#define __INT_FAST64_TYPE__ __INT64_TYPE__
#define __UINT_FAST64_TYPE__ __UINT64_TYPE__
#define __INTMAX_TYPE__ __INT64_TYPE__
#define __UINTMAX_TYPE__ __UINT64_TYPE__
#define __INTPTR_TYPE__ __PTRDIFF_TYPE__
#define __UINTPTR_TYPE__ __SIZE_TYPE__
#define __WCHAR_TYPE__ __INT32_TYPE__
#define __WINT_TYPE__ __UINT32_TYPE__
#define __CHAR16_TYPE__ __UINT16_TYPE__
#define __CHAR32_TYPE__ __UINT32_TYPE__
#define __INT_LEAST8_TYPE__ __INT8_TYPE__
#define __UINT_LEAST8_TYPE__ __UINT8_TYPE__
#define __INT_LEAST16_TYPE__ __INT16_TYPE__
#define __UINT_LEAST16_TYPE__ __UINT16_TYPE__
#define __INT_LEAST32_TYPE__ __INT32_TYPE__
#define __UINT_LEAST32_TYPE__ __UINT32_TYPE__
#define __INT_LEAST64_TYPE__ __INT64_TYPE__
#define __UINT_LEAST64_TYPE__ __UINT64_TYPE__
