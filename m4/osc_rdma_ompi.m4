dnl Finds the Open MPI to build for. Sets OMPI_BINDIR, OMPI_VERSION, OMPI_CPPFLAGS and OMPI_LIBS.
AC_DEFUN([OSC_RDMA_FIND_OMPI], [
    AC_ARG_WITH([ompi], [AS_HELP_STRING([--with-ompi=PREFIX],
                [the Open MPI to build for (default: the one on PATH)])])
    AS_CASE([$with_ompi], [""|yes], [osc_rdma_search=$PATH], [osc_rdma_search=$with_ompi/bin])

    dnl Where Debian has several MPIs, plain mpicc may be another's.
    AC_MSG_CHECKING([for Open MPI])
    OMPI_VERSION=
    for osc_rdma_name in mpicc mpicc.openmpi; do
        osc_rdma_mpicc=`PATH=$osc_rdma_search; command -v $osc_rdma_name` || continue
        OMPI_VERSION=`"$osc_rdma_mpicc" --showme:version 2>&1 |
                      $SED -n 's/.*Open MPI \(@<:@0-9.@:>@*\).*/\1/p'`
        test -n "$OMPI_VERSION" && break
    done
    AC_MSG_RESULT([${OMPI_VERSION:-no}])
    AS_CASE([$OMPI_VERSION],
        [4.1.*|5.0.*|6.*], [],
        [""], [AC_MSG_ERROR([Open MPI's mpicc is not in $osc_rdma_search.
Install Open MPI (Debian and Ubuntu: libopenmpi-dev), or name one with --with-ompi=PREFIX.])],
        [AC_MSG_ERROR([Open MPI $OMPI_VERSION is not supported: osc-rdma needs 4.1, 5.0 or 6.
Name one of those with --with-ompi=PREFIX.])])
    OMPI_BINDIR=`AS_DIRNAME(["$osc_rdma_mpicc"])`
    OMPI_BINDIR=`cd "$OMPI_BINDIR" && pwd`
    AC_SUBST([OMPI_MPICC], [$OMPI_BINDIR/$osc_rdma_name])
    AC_SUBST([OMPI_MPIRUN], [$OMPI_BINDIR/mpirun${osc_rdma_name#mpicc}])

    AC_SUBST([OMPI_SYSCONFDIR], [`"$OMPI_BINDIR/ompi_info" --path sysconfdir --parsable 2> /dev/null |
                                  $SED -n 's/^path:sysconfdir://p'`])

    OMPI_CPPFLAGS=
    for osc_rdma_dir in `"$osc_rdma_mpicc" --showme:incdirs`; do
        OSC_RDMA_ADD_INCLUDE([$osc_rdma_dir])
        OSC_RDMA_ADD_INCLUDE([$osc_rdma_dir/openmpi])
    done
    OMPI_LIBS="`"$osc_rdma_mpicc" --showme:link` -lopen-pal"
    AC_SUBST([OMPI_BINDIR])
    AC_SUBST([OMPI_VERSION])
    AC_SUBST([OMPI_CPPFLAGS])
    AC_SUBST([OMPI_LIBS])
])

dnl OSC_RDMA_ADD_INCLUDE(DIR): as a system directory, so that its warnings are not ours.
dnl Naming /usr/include would put it ahead of the compiler's own headers.
AC_DEFUN([OSC_RDMA_ADD_INCLUDE], [
    AS_CASE(["$OMPI_CPPFLAGS /usr/include "], [*" $1 "*], [],
            [AS_IF([test -d "$1"], [OMPI_CPPFLAGS="$OMPI_CPPFLAGS -isystem $1"])])
])

dnl Sets OSC_RDMA_PRELOAD to yes if the stock component is linked into libmpi. Open MPI then
dnl ignores a plugin of the same name, and only the preloaded shim can displace stock.
AC_DEFUN([OSC_RDMA_CHECK_STOCK], [
    AC_MSG_CHECKING([whether the stock component is linked into libmpi])
    osc_rdma_plugins=`"$OMPI_BINDIR/ompi_info" --path pkglibdir --parsable |
                      $SED -n 's/^path:pkglibdir://p'`
    AS_IF([test -z "$osc_rdma_plugins"],
          [AC_MSG_ERROR([$OMPI_BINDIR/ompi_info does not run: check that Open MPI installation.])])
    OSC_RDMA_PRELOAD=yes
    AS_IF([test -e "$osc_rdma_plugins/mca_osc_rdma.so"], [OSC_RDMA_PRELOAD=no])
    AC_MSG_RESULT([$OSC_RDMA_PRELOAD])
    AC_SUBST([OSC_RDMA_PRELOAD])

    osc_rdma_libdir=`test "$prefix" = NONE && prefix=$ac_default_prefix
                     test "$exec_prefix" = NONE && exec_prefix=$prefix
                     eval "echo $libdir"`
    AS_IF([test "$osc_rdma_libdir/openmpi" -ef "$osc_rdma_plugins"],
          [AC_MSG_ERROR([this would install into Open MPI's own $osc_rdma_plugins.
Give osc-rdma a directory of its own with --prefix=DIR.])])
])
