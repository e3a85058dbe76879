tests += {'name': 'gen/tiling', 'sources': files('tiling.c'), 'dependencies': gen}
tests += {'name': 'gen/commands', 'sources': files('commands.c'), 'dependencies': gen}
tests += {'name': 'gen/refusal', 'sources': files('refusal.c'), 'dependencies': gen}
tests += {'name': 'gen/platform', 'sources': files('platform.c'), 'dependencies': gen}
