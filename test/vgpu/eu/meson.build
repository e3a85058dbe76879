eu_rig = declare_dependency(dependencies: vgpu,
  link_with: static_library('eu_rig', 'emit.c', 'generator.c', 'iga.c', 'random_arithmetic.c', 'random_messages.c', 'rig.c',
    include_directories: test_inc, dependencies: [cmocka, vgpu]))

foreach name : ['decode', 'math', 'random', 'semantics', 'threads']
  tests += {'name': 'eu' / name, 'sources': files(name + '.c'), 'dependencies': [eu_rig, corpus]}
endforeach

tests += {'name': 'eu/checker', 'sources': files('checker.c'), 'dependencies': [libcmrt_dep, util, test_kernels, workloads],
  'c_args': '-DSOURCE_DIR="@0@"'.format(meson.current_source_dir())}
