tests += {'name': 'util/error', 'sources': files('error.c'), 'dependencies': util}
tests += {'name': 'util/file', 'sources': files('file.c'), 'dependencies': util}
