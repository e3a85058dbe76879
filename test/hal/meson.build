tests += {'name': 'hal/pattern', 'sources': files('pattern.c'), 'dependencies': hal}
