tests += {'name': 'checker/reports', 'sources': files('tasks.c'), 'dependencies': libcmrt_dep}
