units_rig = declare_dependency(dependencies: vgpu,
  link_with: static_library('units_rig', 'rig.c', include_directories: test_inc, dependencies: [cmocka, vgpu]))
vme_model = declare_dependency(link_with: static_library('vme_model', 'vme_messages.c', 'vme_model.c',
  include_directories: test_inc, dependencies: [cmocka, util]))
foreach name : ['bits', 'buffer', 'faults', 'media', 'mipmaps', 'sampler', 'scaler', 'typed', 'vme']
  tests += {'name': 'units/' + name, 'sources': files(name + '.c'), 'dependencies': [units_rig, vme_model]}
endforeach
tests += {'name': 'units/kernels', 'sources': files('kernels.c'), 'dependencies': [libcmrt_dep, util]}
tests += {'name': 'units/engines', 'sources': files('engines.c'), 'dependencies': eu_rig}
tests += {'name': 'units/vme_engines', 'sources': files('vme_engines.c'), 'dependencies': [eu_rig, vme_model]}
# The inner loops as other processors run them. This object takes the place of the library's.
tests += {'name': 'units/vme_plain_c', 'sources': files('vme.c', '../../../src/vgpu/units/vme/distortion.c'),
  'c_args': '-U__SSE2__', 'dependencies': [units_rig, vme_model]}
