tests += {'name': 'jit/engine', 'sources': files('engine.c'), 'dependencies': [shell, test_kernels], 'depends': cmrt}
tests += {'name': 'jit/addressing', 'sources': [files('addressing.c'), embed_kernels.process('addressing.cl')],
  'dependencies': [corpus, workloads], 'depends': cmrt}
tests += {'name': 'jit/sums', 'sources': files('sums.c'), 'dependencies': [rig, libcmrt_dep, util]}
tests += {'name': 'jit/tiling', 'sources': [files('tiling.c'), embed_kernels.process('tiling.cl')],
  'dependencies': [corpus, workloads], 'depends': cmrt}
tests += {'name': 'jit/shortcuts', 'sources': files('shortcuts.c'), 'dependencies': [eu_rig, corpus]}
