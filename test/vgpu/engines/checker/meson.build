tests += {'name': 'checker/checker', 'sources': files('checker.c'), 'dependencies': [libcmrt_dep, shell, util, test_kernels, workloads],
  'c_args': '-DSOURCE_DIR="@0@"'.format(meson.current_source_dir())}
tests += {'name': 'checker/planted', 'sources': files('planted.c'), 'dependencies': [libcmrt_dep, shell, util],
  'c_args': '-DSOURCE_DIR="@0@"'.format(meson.current_source_dir())}
