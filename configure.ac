dnl The build outside an Open MPI source tree. Inside one, configure.m4 takes this file's place.
AC_PREREQ([2.69])
AC_INIT([osc-rdma], m4_esyscmd_s([cat VERSION]))
AC_CONFIG_SRCDIR([osc_rdma.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-define tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_SED
LT_INIT([disable-static])

OSC_RDMA_COMPILER_FLAGS
OSC_RDMA_FIND_OMPI
OSC_RDMA_CHECK_HEADERS
OSC_RDMA_CHECK_STOCK
OSC_RDMA_FIND_UCX
OSC_RDMA_FIND_LIBBACKTRACE

AM_CONDITIONAL([OSC_RDMA_STANDALONE], [true])
AM_CONDITIONAL([MCA_BUILD_ompi_osc_rdma_DSO], [true])
AC_SUBST([CONFIGURE_DEPENDENCIES], ['$(top_srcdir)/VERSION'])
AC_CONFIG_FILES([Makefile tests/Makefile])

dnl Empties DEFS: Autoconf's PACKAGE_ and HAVE_ macros would clash with those of ompi_config.h.
: > confdefs.h
AC_OUTPUT

AC_MSG_NOTICE([osc-rdma $PACKAGE_VERSION will be built for Open MPI $OMPI_VERSION in $OMPI_BINDIR])
