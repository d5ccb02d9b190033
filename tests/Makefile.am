# "make check", or some of it: make check TESTS='unit/datatype.c cases/error_classes.c'
TEST_EXTENSIONS = .c
C_LOG_COMPILER = $(srcdir)/support/run-check
AM_C_LOG_FLAGS = $(OMPI_MPIRUN) $(abs_builddir)/built
check_DATA = $(TESTS:%.c=built/%) built/route_check.so

# build.mk sets TESTS. With the dash it is make that reads it, and not Automake, which has no
# wildcards.
TESTS =
-include $(srcdir)/build.mk
EXTRA_DIST = build.mk

clean-local:
	rm -rf built
