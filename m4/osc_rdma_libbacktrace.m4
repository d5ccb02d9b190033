dnl Adds libbacktrace to osc_rdma_CPPFLAGS and osc_rdma_LIBS. It gives the race checker files and lines.
AC_DEFUN([OSC_RDMA_FIND_LIBBACKTRACE], [
    AC_ARG_WITH([libbacktrace],
                [AS_HELP_STRING([--without-libbacktrace],
                                [name no files and lines in the race checker's findings])])
    osc_rdma_has_libbacktrace=no
    AS_IF([test "$with_libbacktrace" != no], [
        AC_MSG_CHECKING([for a libbacktrace that a shared library can hold])
        osc_rdma_saved_CFLAGS=$CFLAGS osc_rdma_saved_LIBS=$LIBS
        CFLAGS="$CFLAGS -fPIC -shared" LIBS="-lbacktrace $LIBS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <backtrace.h>], [backtrace_create_state(0, 0, 0, 0);])],
                       [osc_rdma_has_libbacktrace=yes])
        CFLAGS=$osc_rdma_saved_CFLAGS LIBS=$osc_rdma_saved_LIBS
        AC_MSG_RESULT([$osc_rdma_has_libbacktrace])])

    AS_IF([test "$osc_rdma_has_libbacktrace" = yes],
          [osc_rdma_CPPFLAGS="$osc_rdma_CPPFLAGS -DOSC_RDMA_HAVE_LIBBACKTRACE"
           osc_rdma_LDFLAGS="$osc_rdma_LDFLAGS -Wl,--exclude-libs,libbacktrace.a"
           osc_rdma_LIBS="$osc_rdma_LIBS -lbacktrace"],
          [test "$with_libbacktrace" = yes],
          [AC_MSG_ERROR([--with-libbacktrace: it does not link; config.log says why.
On Debian and Ubuntu it comes with GCC. Elsewhere, name it in CPPFLAGS and LDFLAGS.])])
])
