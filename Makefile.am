# Builds the component inside an Open MPI tree (configure.m4) and outside one (configure.ac).
osc_rdma_sources = \
	osc_rdma.h \
	osc_rdma_accumulate.c \
	osc_rdma_comm.c \
	osc_rdma_component.c \
	osc_rdma_lock.h \
	osc_rdma_peer.c \
	osc_rdma_sync.c \
	sync/acquire.c \
	sync/epoch.h \
	sync/fence.c \
	sync/flush.c \
	sync/lock_all.c \
	sync/passive.c \
	sync/pscw.c \
	sync/sync.h \
	window/access.c \
	window/access.h \
	window/attach.c \
	window/check.c \
	window/create.c \
	window/error.c \
	window/error.h \
	window/info.c \
	window/lenient.c \
	window/lenient.h \
	window/memory.c \
	window/negotiate.c \
	window/params.c \
	window/params.h \
	window/plan.c \
	window/query.c \
	window/request.c \
	window/request.h \
	window/setup.h \
	window/staging.c \
	window/table.c \
	window/typed.c \
	window/window.h \
	observe/clock.c \
	observe/clock.h \
	observe/counters.c \
	observe/observe.c \
	observe/observe.h \
	observe/process.c \
	observe/process.h \
	observe/windows.c \
	observe/windows.h \
	observe/check/buffers.c \
	observe/check/check.c \
	observe/check/check.h \
	observe/check/checker.h \
	observe/check/clash.c \
	observe/check/complete.c \
	observe/check/digest.c \
	observe/check/digest.h \
	observe/check/finding.c \
	observe/check/finding.h \
	observe/check/frame.c \
	observe/check/frame.h \
	observe/check/history.c \
	observe/check/issue.c \
	observe/check/log.c \
	observe/check/mail.c \
	observe/check/mail.h \
	observe/check/pace.c \
	observe/check/pace.h \
	observe/check/probe.c \
	observe/check/python.c \
	observe/check/python.h \
	observe/check/record.c \
	observe/check/record.h \
	observe/check/request.c \
	observe/check/site.c \
	observe/check/site.h \
	observe/check/spans.c \
	observe/check/spans.h \
	observe/check/stack.c \
	observe/check/stack.h \
	observe/check/stores.c \
	observe/check/sync.c \
	observe/report/job.c \
	observe/report/report.h \
	observe/report/table.c \
	observe/report/table.h \
	observe/report/window.c \
	observe/stall/graph.c \
	observe/stall/graph.h \
	observe/stall/roots.c \
	observe/stall/stall.h \
	observe/stall/state.c \
	observe/stall/state.h \
	observe/stall/watch.c \
	observe/trace/file.c \
	observe/trace/file.h \
	observe/trace/trace.c \
	observe/trace/trace.h \
	transport/copy/copy.c \
	transport/copy/copy.h \
	transport/copy/cross.c \
	transport/copy/cross.h \
	transport/copy/inbox.c \
	transport/copy/inbox.h \
	transport/copy/mailbox.h \
	transport/copy/neighbour.c \
	transport/copy/neighbour.h \
	transport/copy/origin.c \
	transport/copy/origin.h \
	transport/copy/outbox.c \
	transport/copy/outbox.h \
	transport/direct/direct.c \
	transport/direct/direct.h \
	transport/message/async.c \
	transport/message/calls.c \
	transport/message/channel.h \
	transport/message/fragment.h \
	transport/message/message.c \
	transport/message/message.h \
	transport/message/origin.c \
	transport/message/outbox.c \
	transport/message/receive.c \
	transport/message/target.c \
	transport/rdma/rdma.c \
	transport/rdma/rdma.h \
	transport/ucx/ucx.c \
	transport/ucx/ucx.h \
	engine/accumulate.c \
	engine/batch.c \
	engine/batch.h \
	engine/control.c \
	engine/engine.h \
	engine/iface.c \
	engine/move.c \
	engine/nic.c \
	engine/nic.h \
	engine/spans.c \
	engine/steps.c \
	engine/transfer.c \
	engine/words.c \
	protocol/apply.c \
	protocol/apply.h \
	protocol/attached.c \
	protocol/attached.h \
	protocol/backoff.h \
	protocol/control.c \
	protocol/control.h \
	protocol/encode.c \
	protocol/encode.h \
	protocol/fetches.c \
	protocol/fetches.h \
	protocol/gate.c \
	protocol/gate.h \
	protocol/indirect.c \
	protocol/indirect.h \
	protocol/lease.c \
	protocol/lease.h \
	protocol/lock.c \
	protocol/lock.h \
	protocol/mapped.c \
	protocol/mapped.h \
	protocol/pieces.c \
	protocol/pieces.h \
	protocol/record.h \
	protocol/region_cache.c \
	protocol/region_cache.h \
	protocol/regions.c \
	protocol/regions.h \
	protocol/signal.c \
	protocol/signal.h \
	protocol/split.c \
	protocol/split.h \
	net/btl_rdma.c \
	net/btl_send.c \
	net/carrier.h \
	net/device.h \
	net/pml_send.c \
	net/ucp.c \
	net/uct_survey.c \
	net/uct_survey.h \
	memory/arena.c \
	memory/arena.h \
	memory/descriptors.c \
	memory/descriptors.h \
	memory/heap.c \
	memory/heap.h \
	memory/mapping.c \
	memory/mapping.h \
	memory/segment.c \
	memory/segment.h \
	common/access.h \
	common/context.c \
	common/context.h \
	common/mix.h \
	common/peer.c \
	common/peer.h \
	common/settings.h \
	common/thread_lock.h \
	common/transport.h \
	common/wait.c \
	common/wait.h \
	common/words.c \
	common/words.h \
	datatype/cursor.c \
	datatype/cursor.h \
	datatype/element.c \
	datatype/element.h \
	datatype/list.c \
	datatype/list.h \
	datatype/pack.c \
	datatype/pack.h \
	datatype/reduce.c \
	datatype/reduce.h \
	compat/accelerator.c \
	compat/accelerator.h \
	compat/base.h \
	compat/btl.c \
	compat/btl.h \
	compat/collectives.c \
	compat/collectives.h \
	compat/host.c \
	compat/host.h \
	compat/memory_checker.h \
	compat/runtime.c \
	compat/runtime.h \
	compat/values.c \
	compat/values.h \
	compat/world.c \
	compat/world.h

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
mca_osc_rdma_la_LDFLAGS = -module -avoid-version $(osc_rdma_link_flags) $(osc_rdma_LDFLAGS)
mca_osc_rdma_la_LIBADD = $(osc_rdma_libraries) $(osc_rdma_LIBS)
libmca_osc_rdma_la_SOURCES = $(osc_rdma_sources)
libmca_osc_rdma_la_LDFLAGS = $(osc_rdma_LDFLAGS)
libmca_osc_rdma_la_LIBADD = $(osc_rdma_LIBS)

if OSC_RDMA_STANDALONE
include $(srcdir)/tools/standalone.am
else
AM_CPPFLAGS = -I$(builddir) -I$(srcdir) $(osc_rdma_CPPFLAGS)
osc_rdma_plugin_directory = $(ompilibdir)
osc_rdma_help_directory = $(ompidatadir)
osc_rdma_libraries = $(top_builddir)/ompi/lib$(osc_rdma_host_library).la
endif

# The commit can change under any make, so the script always runs. It rewrites only on a change.
osc_rdma_build.h: osc-rdma-always
	@$(SHELL) $(srcdir)/tools/write-build-header $(srcdir) $@

osc-rdma-always:
.PHONY: osc-rdma-always
