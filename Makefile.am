# Builds the component inside an Open MPI tree (configure.m4) and outside one (configure.ac).
include $(srcdir)/sources.am

EXTRA_DIST = LICENSE VERSION tools/write-build-header
BUILT_SOURCES = osc_rdma_build.h
CLEANFILES = osc_rdma_build.h

osc_rdma_componentdir = $(osc_rdma_plugin_directory)
osc_rdma_helpdir = $(osc_rdma_help_directory)
dist_osc_rdma_help_DATA = help-osc-rdma.txt

if MCA_BUILD_ompi_osc_rdma_DSO
osc_rdma_component_LTLIBRARIES = mca_osc_rdma.la
else
noinst_LTLIBRARIES = libmca_osc_rdma.la
endif

mca_osc_rdma_la_SOURCES = $(osc_rdma_sources)
mca_osc_rdma_la_LDFLAGS = -module -avoid-version $(osc_rdma_link_flags)
mca_osc_rdma_la_LIBADD = $(osc_rdma_libraries)
libmca_osc_rdma_la_SOURCES = $(osc_rdma_sources)

if OSC_RDMA_STANDALONE
include $(srcdir)/tools/standalone.am
else
AM_CPPFLAGS = -I$(builddir) -I$(srcdir)
osc_rdma_plugin_directory = $(ompilibdir)
osc_rdma_help_directory = $(ompidatadir)
osc_rdma_libraries = $(top_builddir)/ompi/lib$(OMPI_LIBMPI_NAME).la
endif

# The commit can change under any make, so the script always runs. It rewrites only on a change.
osc_rdma_build.h: osc-rdma-always
	@$(SHELL) $(srcdir)/tools/write-build-header $(srcdir) $@ $(osc_rdma_private_help_directory)

osc-rdma-always:
.PHONY: osc-rdma-always
