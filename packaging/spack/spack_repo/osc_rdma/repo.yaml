repo:
  namespace: osc_rdma
  api: v2.0
