# Builds the tests, for "make check" and for scripts/test. A new file needs no entry here.
#
#   make -C tests built/programs/model

sources_in = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(addprefix $(srcdir)/,$1))))
objects_in = $(patsubst %.c,built/%.o,$(call sources_in,$1))

# "make check" runs the unit tests, and each program whose header asks for nothing but ranks.
TESTS = $(call sources_in,unit/*.c) $(shell cd $(srcdir) && grep -LE \
    '^/\* (setups|hosts|mca|routes|expect-[a-z]*|slow|long|alone)[: ]' cases/*.c programs/*.c)

# Programs see only MPI's public interface. MPI 4 deprecates calls for which 4.1 has no successor.
program_compiler = OMPI_CC='$(CC)' $(OMPI_MPICC) -std=gnu11 -O2 -Wall -Wextra \
    -Wno-deprecated-declarations -pthread $(CFLAGS)
# Unit tests and plugins see Open MPI as the component does.
component_compiler = $(CC) -I$(top_builddir) -I$(top_srcdir) $(OSC_RDMA_CPPFLAGS) $(CPPFLAGS) \
    $(OSC_RDMA_CFLAGS) -UNDEBUG $(CFLAGS)
compile = $(MKDIR_P) $(@D) && $(compiler) -I$(srcdir)/lib -I$(srcdir)/cases -MD -MP -fPIC

compiler = $(program_compiler)
built/unit/%.o built/simnic/%.o built/accelerator/%.o: compiler = $(component_compiler)
built/support/tsan/%.o: compiler = $(component_compiler)
built/programs/uct_claims.o built/programs/stall_keeps_fast_paths.o: compiler = $(component_compiler)

built/%.o: $(srcdir)/%.c Makefile $(srcdir)/build.mk
	$(AM_V_GEN)$(compile) -c $< -o $@

built/libtests.a: $(call objects_in,lib/*.c lib/*/*.c)
	$(AM_V_GEN)rm -f $@ && $(AR) rcs $@ $^

$(patsubst %.c,built/%,$(call sources_in,cases/*.c programs/*.c)): %: %.o built/libtests.a
	$(AM_V_GEN)$(program_compiler) $(LDFLAGS) $^ $(exports) -lm -ldl -o $@

$(patsubst %.c,built/%,$(call sources_in,unit/*.c)): %: %.o built/libtests.a ../libcomponent.a
	$(AM_V_GEN)$(component_compiler) $(LDFLAGS) $^ $(OMPI_LIBS) $(osc_rdma_LDFLAGS) \
	    $(osc_rdma_LIBS) $(LIBS) -lm -o $@

# It counts these calls, so the plugin must see its definitions of them.
built/cases/maxloc_array_to_busy_neighbour: exports = '-Wl,--export-dynamic-symbol=process_vm_*'

built/route_check.so built/yielding_poll.so: built/%.so: built/support/%.o
	$(AM_V_GEN)$(program_compiler) $(LDFLAGS) -shared $^ -o $@

built/last_release.so: built/support/tsan/last_release.o
	$(AM_V_GEN)$(component_compiler) $(LDFLAGS) -shared $^ $(OMPI_LIBS) -o $@

# Open MPI 4.1 has no accelerator framework.
plugins: built/plugins/mca_btl_sim.so \
    $(if $(filter 4.%,$(OMPI_VERSION)),,built/plugins/mca_accelerator_sim.so)
built/plugins/mca_btl_sim.so: $(call objects_in,simnic/*.c)
built/plugins/mca_accelerator_sim.so: $(call objects_in,accelerator/*.c)
built/plugins/%.so:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	    $(component_compiler) $(LDFLAGS) -shared -Wl,-z,defs $^ $(OMPI_LIBS) -o $@

.PHONY: plugins
-include $(wildcard built/*/*.d built/*/*/*.d)
