dnl Sets osc_rdma_CPPFLAGS, osc_rdma_LDFLAGS and osc_rdma_LIBS for UCX, as configure.m4 does in a tree.
dnl A process can hold only one UCX, so the one beside Open MPI comes before the system's.
AC_DEFUN([OSC_RDMA_FIND_UCX], [
    AC_ARG_WITH([ucx], [AS_HELP_STRING([--with-ucx@<:@=PREFIX@:>@],
                                       [build the ucx transport @<:@if UCX 1.10 or later is found@:>@])])
    AS_CASE([$with_ucx],
            [no | yes | ''], [osc_rdma_ucx=`AS_DIRNAME(["$OMPI_BINDIR"])`
                              test "$osc_rdma_ucx" != /usr && test -f "$osc_rdma_ucx/include/ucp/api/ucp.h" ||
                                  osc_rdma_ucx=],
            [osc_rdma_ucx=$with_ucx
             test -f "$osc_rdma_ucx/include/ucp/api/ucp.h" ||
                 AC_MSG_ERROR([--with-ucx: there is no $osc_rdma_ucx/include/ucp/api/ucp.h])])

    osc_rdma_CPPFLAGS=-DOSC_RDMA_HAVE_UCX osc_rdma_LDFLAGS= osc_rdma_LIBS="-lucp -luct -lucs"
    AS_IF([test -n "$osc_rdma_ucx" && test "$osc_rdma_ucx" != /usr], [
        osc_rdma_CPPFLAGS="$osc_rdma_CPPFLAGS -isystem $osc_rdma_ucx/include"
        osc_rdma_LDFLAGS="-L$osc_rdma_ucx/lib -Wl,-rpath,$osc_rdma_ucx/lib"])

    AC_MSG_CHECKING([for UCX])
    osc_rdma_saved_CPPFLAGS=$CPPFLAGS osc_rdma_saved_LIBS=$LIBS
    CPPFLAGS="$CPPFLAGS $osc_rdma_CPPFLAGS" LIBS="$osc_rdma_LDFLAGS $osc_rdma_LIBS $LIBS"
    osc_rdma_has_ucx=no
    AS_IF([test "$with_ucx" != no],
          [AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <ucp/api/ucp.h>],
                                           [ucp_atomic_op_nbx(0, UCP_ATOMIC_OP_ADD, 0, UCP_ATTR_FIELD_MEMORY_TYPES, 0, 0, 0);])],
                          [osc_rdma_has_ucx=yes])])
    CPPFLAGS=$osc_rdma_saved_CPPFLAGS LIBS=$osc_rdma_saved_LIBS
    AC_MSG_RESULT([$osc_rdma_has_ucx])

    AS_IF([test "$osc_rdma_has_ucx" = no], [
        AS_IF([test -n "$with_ucx" && test "$with_ucx" != no],
              [AC_MSG_ERROR([--with-ucx: no UCX 1.10 or later links; config.log says why.
On Debian and Ubuntu, install libucx-dev.])])
        osc_rdma_CPPFLAGS= osc_rdma_LDFLAGS= osc_rdma_LIBS=])
    AC_SUBST([osc_rdma_CPPFLAGS])
    AC_SUBST([osc_rdma_LDFLAGS])
    AC_SUBST([osc_rdma_LIBS])
])
