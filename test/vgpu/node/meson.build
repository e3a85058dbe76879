node_programs = [cmrt, node_module]
node_args = ['-DSYSTEM_LIBRARIES="@0@"'.format(system_libdir)]
if get_option('b_sanitize') != 'none'
  node_args += '-DSANITIZED'
endif

# Programs that need more than the project does. A test is skipped where one of them could not be built.
optional = {}
igfxcmrt = dependency('igfxcmrt', required: false, include_type: 'system')
old_library = old_runtime_root / system_libdir.substring(1) / 'libcmrt.so.1'
intel_runtimes = {'NEW_CLIENT': igfxcmrt}
if import('fs').exists(old_library)
  intel_runtimes += {'OLD_CLIENT': declare_dependency(
    compile_args: ['-isystem', old_runtime_root / 'usr/include'],
    link_args: [old_library, '-Wl,-rpath,' + import('fs').parent(old_library)],
    dependencies: dependency('libdrm_intel', include_type: 'system'))}
endif
foreach name, intel_runtime : intel_runtimes
  if intel_runtime.found()
    optional += {name: executable(name.to_lower(), 'intel_client.cpp', cpp_args: '-DEXPECT_INTELS_HEADER',
      include_directories: test_inc, dependencies: [intel_runtime, dependency('libva')])}
  endif
endforeach
libavfilter = dependency('libavfilter', required: false)
if libavfilter.found()
  optional += {'EXAMPLE': executable('libavfilter_example', meson.project_source_root() / 'examples/libavfilter.c',
    dependencies: [libcmrt_dep, libavfilter, dependency('libavutil')])}
endif
# It loads Intel's driver, which the sanitizers refuse.
optional += {'MIPMAPS': executable('opencl_mipmaps', 'opencl_mipmaps.c', dependencies: dependency('OpenCL'),
  override_options: ['b_sanitize=none'])}

client_libraries = {'OPENCL_CLIENT': dependency('OpenCL', required: false, include_type: 'system'),
  'OPENCL_MISTAKES': dependency('OpenCL', required: false, include_type: 'system'),
  'OPENCL_MOTION': dependency('OpenCL', required: false, include_type: 'system'),
  'LEVEL_ZERO_CLIENT': dependency('level-zero', required: false, include_type: 'system'),
  'IGT_CLIENT': cc.find_library('igt', required: false)}
foreach name, library : client_libraries
  if library.found()
    optional += {name: executable(name.to_lower(), name.to_lower() + '.c', dependencies: library)}
  endif
endforeach

driver_args = node_args + ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DLIBRARY_DIR="@0@"'.format(meson.project_build_root() / 'src')]
driver_programs = node_programs
foreach name : ['NEW_CLIENT', 'OLD_CLIENT', 'EXAMPLE', 'MIPMAPS'] + client_libraries.keys()
  driver_args += '-D@0@="@1@"'.format(name, name in optional ? optional[name].full_path() : name.to_lower())
  driver_programs += optional.get(name, [])
endforeach

tests += {'name': 'node/command', 'sources': files('command.c'), 'dependencies': [shell, util],
  'depends': node_programs}
tests += {'name': 'node/compute_drivers', 'sources': files('compute_drivers.c'), 'c_args': driver_args,
  'dependencies': [gen, shell], 'depends': driver_programs}
tests += {'name': 'node/descriptors', 'sources': files('descriptors.c'), 'dependencies': [libdrm, util],
  'depends': node_programs}
tests += {'name': 'node/drivers', 'sources': files('drivers.c'), 'c_args': driver_args,
  'dependencies': [cisa_writer, corpus, shell, workloads], 'depends': driver_programs}
tests += {'name': 'node/reports', 'sources': files('reports.c'), 'c_args': driver_args,
  'dependencies': [shell, util], 'depends': driver_programs}
tests += {'name': 'node/video', 'sources': files('video.c'), 'dependencies': [shell, util],
  'c_args': node_args + ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root())], 'depends': node_programs}
