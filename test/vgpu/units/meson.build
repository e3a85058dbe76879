units_rig = declare_dependency(dependencies: vgpu,
  link_with: static_library('units_rig', 'rig.c', include_directories: test_inc, dependencies: [cmocka, vgpu]))
foreach name : ['bits', 'buffer', 'faults', 'media', 'mipmaps', 'sampler', 'scaler', 'typed']
  tests += {'name': 'units/' + name, 'sources': files(name + '.c'), 'dependencies': units_rig}
endforeach
tests += {'name': 'units/kernels', 'sources': files('kernels.c'), 'dependencies': [libcmrt_dep, util]}
tests += {'name': 'units/engines', 'sources': files('engines.c'), 'dependencies': eu_rig}
