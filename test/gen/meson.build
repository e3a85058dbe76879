tests += {'name': 'gen/tiling', 'sources': files('tiling.c'), 'dependencies': gen}
