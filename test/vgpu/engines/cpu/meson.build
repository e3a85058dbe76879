tests += {'name': 'cpu/engine', 'sources': files('engine.c'), 'dependencies': [shell, test_kernels], 'depends': cmrt}
tests += {'name': 'cpu/private_sums', 'sources': files('private_sums.c'), 'dependencies': [rig, libcmrt_dep, util]}
