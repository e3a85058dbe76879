clip = declare_dependency(dependencies: [shell, libm],
  link_with: static_library('clip', 'clip.c', include_directories: test_inc, dependencies: [cmocka, shell]))

foreach name, dependency : {'arithmetic': clip, 'builtin': shell, 'description': shell, 'examples': clip, 'kernels': shell,
    'library': [shell, libcmrt_video_dep, threads], 'pocl': [shell, workloads]}
  tests += {'name': 'filter/' + name, 'sources': files(name + '.c'), 'dependencies': dependency, 'depends': cmrt,
    'c_args': '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()), 'timeout': 900}
endforeach
