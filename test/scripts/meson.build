test('scripts/boundaries', find_program('boundaries'), suite: 'scripts', timeout: 120)
tests += {'name': 'scripts/binaries', 'sources': files('binaries.c'), 'dependencies': shell,
  'depends': [cmrt, kernel_programs],
  'c_args': ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
    '-DBUILD_DIR="@0@"'.format(meson.project_build_root())]}
