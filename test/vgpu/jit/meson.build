tests += {'name': 'jit/engine', 'sources': files('engine.c'), 'dependencies': [shell, test_kernels], 'depends': cmrt}
