tests += {'name': 'util/error', 'sources': files('error.c'), 'dependencies': util}
