dnl OSC_RDMA_TRY_FLAG(FLAG, [VARIABLE = OSC_RDMA_CFLAGS]): adds FLAG if it compiles and links.
AC_DEFUN([OSC_RDMA_TRY_FLAG], [
    AC_MSG_CHECKING([whether $CC accepts $1])
    osc_rdma_saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror $1"
    AC_LINK_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
                   [osc_rdma_accepted=yes
                    AS_VAR_APPEND(m4_default([$2], [OSC_RDMA_CFLAGS]), [" $1"])],
                   [osc_rdma_accepted=no])
    CFLAGS=$osc_rdma_saved_CFLAGS
    AC_MSG_RESULT([$osc_rdma_accepted])
])

dnl Sets OSC_RDMA_CFLAGS, which the user's CFLAGS follow and so override, and OSC_RDMA_LTO_FLAGS.
AC_DEFUN([OSC_RDMA_COMPILER_FLAGS], [
    AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
    AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--enable-assertions], [keep assert() checks])])
    AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [do not optimise across files])])

    dnl Open MPI's inline functions pun types, and its free lists use a 16-byte compare-and-swap.
    OSC_RDMA_CFLAGS="-std=gnu11 -O2 -Wall -Wextra -pthread -fvisibility=hidden -fno-strict-aliasing"
    OSC_RDMA_TRY_FLAG([-mcx16])
    OSC_RDMA_TRY_FLAG([-fno-plt])
    dnl GCC clears a small struct with a string instruction that takes as long as a small put.
    OSC_RDMA_TRY_FLAG([-mmemset-strategy=unrolled_loop:256:noalign,libcall:-1:noalign])
    AS_IF([test "$enable_werror" = yes], [OSC_RDMA_CFLAGS="$OSC_RDMA_CFLAGS -Werror"])
    AS_IF([test "$enable_assertions" != yes], [OSC_RDMA_CFLAGS="$OSC_RDMA_CFLAGS -DNDEBUG"])

    OSC_RDMA_LTO_FLAGS=
    AS_IF([test "$enable_lto" != no], [
        OSC_RDMA_TRY_FLAG([-flto=auto], [OSC_RDMA_LTO_FLAGS])
        AS_IF([test -z "$OSC_RDMA_LTO_FLAGS"], [OSC_RDMA_TRY_FLAG([-flto], [OSC_RDMA_LTO_FLAGS])])
    ])
    AC_SUBST([OSC_RDMA_CFLAGS])
    AC_SUBST([OSC_RDMA_LTO_FLAGS])

    dnl Before glibc 2.34 these have libraries of their own.
    AC_SEARCH_LIBS([dlopen], [dl])
    AC_SEARCH_LIBS([shm_open], [rt])
])
