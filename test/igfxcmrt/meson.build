if not have_stand_in
  foreach name : ['clients', 'sample_vpp', 'slots']
    skipped += {'igfxcmrt/' + name: 'the stand-in is not built (-Digfxcmrt=disabled)'}
  endforeach
  subdir_done()
endif

stand_in_args = node_args + ['-DSTAND_IN_DIR="@0@"'.format(meson.project_build_root() / 'src/igfxcmrt')]
tests += {'name': 'igfxcmrt/sample_vpp', 'sources': files('sample_vpp.c'), 'c_args': stand_in_args,
  'dependencies': shell, 'depends': [node_programs, stand_in]}

if not igfxcmrt.found()
  foreach name : ['clients', 'slots']
    skipped += {'igfxcmrt/' + name: 'Intel\'s header and library are not installed (libigfxcmrt-dev)'}
  endforeach
  subdir_done()
endif

# The guards leave out x86intrin.h, which would take a third of the time to compile these.
intels_header = declare_dependency(dependencies: igfxcmrt.partial_dependency(compile_args: true, includes: true),
  compile_args: ['-std=c++20', '-O0', '-g1', '-DEXPECT_INTELS_HEADER', '-D_X86INTRIN_H_INCLUDED', '-D__X86INTRIN_H',
    '-DINTEL_INCLUDE="@0@"'.format(igfxcmrt.get_variable('includedir'))])
tests += {'name': 'igfxcmrt/slots', 'sources': files('slots.cpp'), 'dependencies': [intels_header, shell]}

stand_in_client = executable('client', 'client.cpp', include_directories: test_inc,
  dependencies: [intels_header, igfxcmrt, dependency('libva-drm'), threads])
tests += {'name': 'igfxcmrt/clients', 'sources': files('clients.c'),
  'c_args': [stand_in_args, '-DCLIENT="@0@"'.format(stand_in_client.full_path()),
    '-DKERNEL_CLIENT="@0@"'.format(optional['NEW_CLIENT'].full_path())],
  'dependencies': [corpus, shell, test_kernels],
  'depends': [node_programs, optional['NEW_CLIENT'], stand_in, stand_in_client]}
