eu_rig = declare_dependency(dependencies: vgpu,
  link_with: static_library('eu_rig', 'emit.c', 'generator.c', 'iga.c', 'random_arithmetic.c', 'random_messages.c', 'rig.c',
    include_directories: test_inc, dependencies: [cmocka, vgpu]))

foreach name : ['bits', 'decode', 'math', 'random', 'semantics', 'threads']
  tests += {'name': 'eu' / name, 'sources': files(name + '.c'), 'dependencies': [eu_rig, corpus]}
endforeach

if have_vgpu
  executable('eu-replay', 'replay.c', include_directories: test_inc, dependencies: [eu_rig, cmocka])
endif
