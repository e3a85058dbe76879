tests += {'name': 'cpu/engine', 'sources': files('engine.c'), 'dependencies': [shell, test_kernels], 'depends': cmrt}
tests += {'name': 'cpu/heat', 'sources': files('heat.c'), 'dependencies': [eu_rig]}
tests += {'name': 'cpu/reduction', 'sources': files('reduction.c'), 'dependencies': [rig, libcmrt_dep, util]}
tests += {'name': 'cpu/switching', 'sources': files('switching.c'), 'dependencies': [eu_rig]}
tests += {'name': 'cpu/tiers', 'sources': files('tiers.c'), 'dependencies': [shell, rig, libcmrt_dep, util], 'depends': cmrt}
