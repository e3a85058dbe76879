tests += {'name': 'util/error', 'sources': files('error.c'), 'dependencies': util}
tests += {'name': 'util/file', 'sources': files('file.c'), 'dependencies': util}
tests += {'name': 'util/cache', 'sources': files('cache.c'), 'dependencies': util}
tests += {'name': 'util/process', 'sources': files('process.c'), 'dependencies': util}
