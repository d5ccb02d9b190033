dnl The build inside an Open MPI source tree, as ompi/mca/osc/rdma. Outside one, see configure.ac.

m4_include([ompi/mca/osc/rdma/m4/osc_rdma_libbacktrace.m4])

dnl The component reaches its peers through the BML's endpoints.
AC_DEFUN([MCA_ompi_osc_rdma_POST_CONFIG], [
    AS_IF([test "$1" = "1"], [OMPI_REQUIRE_ENDPOINT_TAG([BML])])
])

dnl MCA_ompi_osc_rdma_CONFIG([action-if-can-compile], [action-if-cannot-compile])
AC_DEFUN([MCA_ompi_osc_rdma_CONFIG], [
    AM_CONDITIONAL([OSC_RDMA_STANDALONE], [false])
    AC_CONFIG_FILES([ompi/mca/osc/rdma/Makefile])
    OMPI_CHECK_UCX([osc_rdma], [osc_rdma_has_ucx=yes], [osc_rdma_has_ucx=no])
    dnl Open MPI accepts UCX 1.9, but we need 1.10.
    osc_rdma_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $osc_rdma_CPPFLAGS"
    AS_IF([test $osc_rdma_has_ucx = yes],
          [AC_CHECK_DECL([UCP_ATTR_FIELD_MEMORY_TYPES], [], [osc_rdma_has_ucx=no],
                         [#include <ucp/api/ucp.h>])])
    CPPFLAGS=$osc_rdma_saved_CPPFLAGS
    AS_IF([test $osc_rdma_has_ucx = yes], [osc_rdma_CPPFLAGS="$osc_rdma_CPPFLAGS -DOSC_RDMA_HAVE_UCX"],
          [osc_rdma_CPPFLAGS= osc_rdma_LDFLAGS= osc_rdma_LIBS=])
    OSC_RDMA_FIND_LIBBACKTRACE
    dnl Libtool hands a linked-in component's libraries on to libmpi, but not its linker flags.
    AS_IF([test $osc_rdma_has_libbacktrace = yes],
          [OMPI_LIBMPI_EXTRA_LDFLAGS="$OMPI_LIBMPI_EXTRA_LDFLAGS -Wl,--exclude-libs,libbacktrace.a"])
    dnl From version 6 libmpi holds only the bindings, and a program may have libmpi_abi instead.
    AS_IF([test "$OMPI_MAJOR_VERSION" -ge 6],
          [osc_rdma_host_library=open_mpi], [osc_rdma_host_library=$OMPI_LIBMPI_NAME])
    AC_SUBST([osc_rdma_host_library])
    AC_SUBST([osc_rdma_CPPFLAGS])
    AC_SUBST([osc_rdma_LDFLAGS])
    AC_SUBST([osc_rdma_LIBS])
    $1
])
