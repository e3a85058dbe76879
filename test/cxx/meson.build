cpp = meson.get_compiler('cpp')
clang = find_program('clang++', 'clang++-16', required: false)
clang_name = clang.found() ? clang.full_path() : 'clang++'

foreach which, folder : {
  'old': old_runtime_root / 'usr/include',
  'new': '/usr/include/igfxcmrt',
}
  test('cxx/' + which + '_header', find_program('intel_headers.py'), suite: 'install', timeout: 300,
    args: [which, folder, meson.project_source_root(), libcmrt, clang_name, cpp.cmd_array()])
endforeach

program_args = []
foreach name, value : {
  'SOURCE_DIR': meson.project_source_root(),
  'BUILD_DIR': meson.project_build_root(),
  'PREFIX': get_option('prefix'),
  'LIBDIR': get_option('libdir'),
  'C_COMPILER': ' '.join(cc.cmd_array()),
  'CXX_COMPILER': ' '.join(cpp.cmd_array()),
  'CLANG': clang_name,
  'SANITIZE': get_option('b_sanitize') == 'none' ? '' : '-fsanitize=' + get_option('b_sanitize'),
}
  program_args += '-D@0@="@1@"'.format(name, value)
endforeach
tests += {'name': 'install/programs', 'sources': files('programs.c'), 'c_args': program_args,
  'dependencies': [corpus, shell, test_kernels], 'depends': [cmrt, plugins, stand_in]}

# The guards leave out x86intrin.h, which would take a third of the time to compile these.
classes = declare_dependency(dependencies: [libcmrt_dep, libdrm, threads, cisa_writer, test_kernels],
  compile_args: ['-std=c++17', '-O1', '-g1', '-D_X86INTRIN_H_INCLUDED', '-D__X86INTRIN_H'])
foreach name : ['copies', 'device', 'events', 'kernels', 'spaces', 'surfaces', 'tasks']
  tests += {'name': 'cxx/' + name, 'sources': files(name + '.cpp'), 'dependencies': [classes, corpus]}
endforeach

libdrm_intel = dependency('libdrm_intel', required: false)
if libdrm_intel.found()
  tests += {'name': 'cxx/imports', 'sources': files('imports.cpp'), 'depends': node_programs,
    'dependencies': [classes, declare_dependency(compile_args: node_args), dependency('libva-drm'), libdrm_intel]}
else
  skipped += {'cxx/imports': 'libdrm_intel is not installed (it is for x86 only)'}
endif
