dnl OSC_RDMA_IF_COMPILES(WHAT, INCLUDES, ACTION-IF-NOT): compiles INCLUDES as the component is.
AC_DEFUN([OSC_RDMA_IF_COMPILES], [
    AC_MSG_CHECKING([for $1])
    osc_rdma_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$OMPI_CPPFLAGS -idirafter $srcdir/compat/include $CPPFLAGS"
    dnl AC_LANG_SOURCE would add our PACKAGE_ macros, which are not the component's.
    AC_COMPILE_IFELSE([AC_LANG_DEFINES_PROVIDED
#include "ompi_config.h"
$2
], [osc_rdma_compiled=yes], [osc_rdma_compiled=no])
    CPPFLAGS=$osc_rdma_saved_CPPFLAGS
    AC_MSG_RESULT([$osc_rdma_compiled])
    AS_IF([test $osc_rdma_compiled = no], [$3])
])

dnl --with-ompi-source: searched after the installation, and before compat/include.
AC_DEFUN([OSC_RDMA_ADD_SOURCE_HEADERS], [
    AC_ARG_WITH([ompi-source], [AS_HELP_STRING([--with-ompi-source=DIR],
                [that release's unpacked source, for headers that the installation lacks])])
    AS_IF([test -n "$with_ompi_source" && test "$with_ompi_source" != no], [
        osc_rdma_release=`$SED -n 's/^major=//p; s/^minor=/./p; s/^release=/./p' \
                          "$with_ompi_source/VERSION" 2> /dev/null | tr -d '\n'`
        AS_IF([test "$osc_rdma_release" != "$OMPI_VERSION"],
              [AC_MSG_ERROR([$with_ompi_source is not the source of Open MPI $OMPI_VERSION.
Give --with-ompi-source the release that is installed, or leave the option out.])])
        osc_rdma_source=`cd "$with_ompi_source" && pwd`
        for osc_rdma_dir in "" /opal/include /ompi/include; do
            OMPI_CPPFLAGS="$OMPI_CPPFLAGS -idirafter $osc_rdma_source$osc_rdma_dir"
        done
    ])
])

dnl Open MPI 5.0's modex macros call PMIx directly. A bundled PMIx is installed beside Open MPI.
AC_DEFUN([OSC_RDMA_ADD_PMIX], [
    AC_ARG_WITH([pmix], [AS_HELP_STRING([--with-pmix=PREFIX],
                [the PMIx that Open MPI 5.0 uses (default: beside it, or from pkg-config)])])
    AS_IF([test -n "$with_pmix" && test "$with_pmix" != yes], [
        OSC_RDMA_ADD_INCLUDE([$with_pmix/include])
        OMPI_LIBS="$OMPI_LIBS -L$with_pmix/lib -lpmix"
    ], [test ! -e "$OMPI_BINDIR/../include/pmix.h" && pkg-config --exists pmix 2> /dev/null], [
        for osc_rdma_dir in `pkg-config --cflags-only-I pmix | $SED 's/^-I//; s/ -I/ /g'`; do
            OSC_RDMA_ADD_INCLUDE([$osc_rdma_dir])
        done
        OMPI_LIBS="$OMPI_LIBS `pkg-config --libs-only-L pmix` -lpmix"
    ], [
        OMPI_LIBS="$OMPI_LIBS -lpmix"
    ])
    OSC_RDMA_IF_COMPILES([the headers of PMIx], [#include <pmix.h>],
        [AC_MSG_ERROR([the headers of the PMIx that Open MPI uses are missing.
Install them and pkg-config (Debian and Ubuntu: libpmix-dev pkg-config), or use --with-pmix=PREFIX.])])
])

dnl Completes OMPI_CPPFLAGS and OMPI_LIBS, and checks that a component compiles with them.
AC_DEFUN([OSC_RDMA_CHECK_HEADERS], [
    OSC_RDMA_ADD_SOURCE_HEADERS
    OSC_RDMA_IF_COMPILES([Open MPI's development headers], [],
        [AC_MSG_ERROR([the Open MPI in $OMPI_BINDIR has no development headers (ompi_config.h).
Install them (Debian and Ubuntu: libopenmpi-dev), or build Open MPI with --with-devel-headers.
Its source alone will not do: these headers record how it was configured.])])
    AS_CASE([$OMPI_VERSION], [5.*], [OSC_RDMA_ADD_PMIX])
    OSC_RDMA_IF_COMPILES([the headers that a component needs], [
#include "ompi/communicator/communicator.h"
#include "ompi/mca/bml/base/base.h"
#include "ompi/mca/osc/osc.h"
#include "ompi/op/op.h"
#include "ompi/win/win.h"],
        [AC_MSG_ERROR([Open MPI's development headers do not compile; config.log says why.
If one of Open MPI's is missing, add --with-ompi-source=DIR. If it is hwloc's or libevent's, install
those (Debian and Ubuntu: libhwloc-dev libevent-dev), or name their directory in CPPFLAGS.])])
    AC_SUBST([OSC_RDMA_CPPFLAGS], ['$(OMPI_CPPFLAGS) -idirafter $(top_srcdir)/compat/include'])
])
