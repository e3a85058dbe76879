piglit = declare_dependency(dependencies: [libcmrt_dep, util, libm],
  link_with: static_library('piglit', 'argument.c', 'binaries.c', 'header.c', 'run.c', include_directories: test_inc,
    dependencies: [libcmrt_dep, util]))
executable('piglit-run', 'main.c', include_directories: test_inc, dependencies: piglit)
tests += {'name': 'piglit/sample', 'sources': files('sample.c'), 'dependencies': piglit, 'timeout': 600,
  'c_args': '-DPIGLIT_PACKAGE="@0@"'.format(meson.project_source_root() / 'unpacked/bookworm/piglit')}
