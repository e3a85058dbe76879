foreach name : ['builtin', 'pocl']
  tests += {'name': 'filter/' + name, 'sources': files(name + '.c'), 'dependencies': [shell, workloads],
    'depends': cmrt, 'timeout': 900}
endforeach
tests += {'name': 'filter/binaries', 'sources': files('binaries.c'), 'dependencies': shell, 'depends': cmrt,
  'c_args': '-DSOURCE_DIR="@0@"'.format(meson.project_source_root())}
