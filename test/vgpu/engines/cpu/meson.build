tests += {'name': 'cpu/engine', 'sources': files('engine.c'), 'dependencies': [shell, test_kernels], 'depends': cmrt}
tests += {'name': 'cpu/reduction', 'sources': files('reduction.c'), 'dependencies': [rig, libcmrt_dep, util]}
