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

dnl --with-ompi-source: sets osc_rdma_source to that directory, or to nothing.
AC_DEFUN([OSC_RDMA_FIND_SOURCE], [
    AC_ARG_WITH([ompi-source], [AS_HELP_STRING([--with-ompi-source=DIR],
                [that release's unpacked source, for an Open MPI without development headers])])
    osc_rdma_source=
    AS_IF([test -n "$with_ompi_source" && test "$with_ompi_source" != no], [
        osc_rdma_release=`$SED -n 's/^major=//p; s/^minor=/./p; s/^release=/./p' \
                          "$with_ompi_source/VERSION" 2> /dev/null | tr -d '\n'`
        test -f "$with_ompi_source/ompi/mca/osc/osc.h" || osc_rdma_release=
        AS_IF([test "$osc_rdma_release" != "$OMPI_VERSION"],
              [AC_MSG_ERROR([$with_ompi_source is not the source of Open MPI $OMPI_VERSION${osc_rdma_release:+, but of $osc_rdma_release}.
Unpack openmpi-$OMPI_VERSION.tar.bz2, and give that directory to --with-ompi-source.])])
        osc_rdma_source=`cd "$with_ompi_source" && pwd`
    ])
    AC_SUBST([OMPI_SOURCE], [$osc_rdma_source])
])

dnl For an installation that lacks a few: searched after it, and before compat/include. The link
dnl keeps the source's name, which may hold spaces, out of the flags.
AC_DEFUN([OSC_RDMA_ADD_SOURCE_HEADERS], [
    rm -rf ompi-headers
    ln -s "$osc_rdma_source" ompi-headers
    for osc_rdma_dir in "" /opal/include /ompi/include; do
        OMPI_CPPFLAGS="$OMPI_CPPFLAGS -idirafter $ac_pwd/ompi-headers$osc_rdma_dir"
    done
])

dnl For an installation that has none.
AC_DEFUN([OSC_RDMA_MAKE_HEADERS], [
    AS_IF([test -z "$osc_rdma_source"],
          [AC_MSG_ERROR([the Open MPI in $OMPI_BINDIR has no development headers (ompi_config.h).
Unpack the source of Open MPI $OMPI_VERSION and add --with-ompi-source=DIR; scripts/quickstart can fetch it.
Or install them (Debian and Ubuntu: libopenmpi-dev), or build Open MPI with --with-devel-headers.])])
    AS_IF([test ! -x "$osc_rdma_source/configure"],
          [AC_MSG_ERROR([$osc_rdma_source has no configure script.
Use the release's tarball, or run autogen.pl there.])])
    AC_MSG_NOTICE([making the headers from $osc_rdma_source, which takes a minute or two])
    osc_rdma_dirs=`CC=$CC $SHELL "$srcdir/tools/make-ompi-headers" "$OMPI_BINDIR/ompi_info" \
                   "$osc_rdma_source" ompi-headers` ||
        AC_MSG_ERROR([cannot make the headers of the Open MPI in $OMPI_BINDIR])
    for osc_rdma_dir in $osc_rdma_dirs; do
        OSC_RDMA_ADD_INCLUDE([$osc_rdma_dir])
    done
])

dnl From 5.0 the modex macros call PMIx directly, and it must be the one that Open MPI has loaded.
AC_DEFUN([OSC_RDMA_ADD_PMIX], [
    AC_ARG_WITH([pmix], [AS_HELP_STRING([--with-pmix=PREFIX],
                [the PMIx that Open MPI 5 or 6 uses (default: as Open MPI was configured)])])
    AS_CASE([$with_pmix], [""|yes], [
        with_pmix=`"$OMPI_BINDIR/ompi_info" --parsable --config 2> /dev/null |
                   $SED -n "s|^config:cli:.*'--with-pmix=\(/@<:@^'@:>@*\)'.*|\1|p"`
        test -e "$with_pmix/lib/libpmix.so" && test "$with_pmix" != /usr || with_pmix=])
    AS_IF([test -n "$with_pmix"], [
        OSC_RDMA_ADD_INCLUDE([$with_pmix/include])
        OMPI_LIBS="$OMPI_LIBS -L$with_pmix/lib"
    ], [test ! -e "$OMPI_BINDIR/../lib/libpmix.so" && pkg-config --exists pmix 2> /dev/null], [
        for osc_rdma_dir in `pkg-config --cflags-only-I pmix | $SED 's/^-I//; s/ -I/ /g'`; do
            OSC_RDMA_ADD_INCLUDE([$osc_rdma_dir])
        done
        OMPI_LIBS="$OMPI_LIBS `pkg-config --libs-only-L pmix`"
    ])
    OMPI_LIBS="$OMPI_LIBS -lpmix"
])

dnl Completes OMPI_CPPFLAGS and OMPI_LIBS, and checks that a component compiles with them.
AC_DEFUN([OSC_RDMA_CHECK_HEADERS], [
    OSC_RDMA_FIND_SOURCE
    AS_CASE([$OMPI_VERSION], [4.*], [], [OSC_RDMA_ADD_PMIX])
    OSC_RDMA_IF_COMPILES([Open MPI's development headers], [], [:])
    AS_IF([test $osc_rdma_compiled = no], [OSC_RDMA_MAKE_HEADERS],
          [test -n "$osc_rdma_source"], [OSC_RDMA_ADD_SOURCE_HEADERS])
    AS_CASE([$OMPI_VERSION], [4.*], [], [
        OSC_RDMA_IF_COMPILES([the headers of PMIx], [#include <pmix.h>],
            [AC_MSG_ERROR([the headers of the PMIx that Open MPI uses are missing.
Install them and pkg-config (Debian and Ubuntu: libpmix-dev pkg-config), or use --with-pmix=PREFIX.])])])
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

    dnl From version 6 libmpi holds only the bindings, and a program may have libmpi_abi instead.
    AS_CASE([$OMPI_VERSION], [4.*|5.*], [OMPI_PLUGIN_LIBS=$OMPI_LIBS],
            [OMPI_PLUGIN_LIBS=`echo "$OMPI_LIBS" | $SED 's/-lmpi /-lopen_mpi /'`])
    AC_SUBST([OMPI_PLUGIN_LIBS])
])
