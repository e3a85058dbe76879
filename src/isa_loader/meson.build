isa_loader_lib = static_library('isa_loader', files(
    'build.c',
    'build_opencl.c',
    'cisa.c',
    'cisa_body.c',
    'cisa_bundle.c',
    'compile.c',
    'debug.c',
    'dwarf_lines.c',
    'finalize.c',
    'helper_reply.c',
    'includes.c',
    'options.c',
    'platforms.c',
    'program.c',
    'yaml_reader.c',
    'zebin.c',
    'zeinfo.c',
    'zeinfo_args.c',
  ),
  dependencies: [gen, util, dependency('libelf'), dependency('yaml-0.1')], pic: true)
isa_loader = declare_dependency(link_with: isa_loader_lib, dependencies: [gen, util])

helper_libraries_src = files('helper_libraries.c')
igc_helper_src = helper_libraries_src + files(
  'helper.c',
  'helper_back_end.c',
  'helper_finalizer.c',
  'helper_ocloc.c',
  'helper_reply.c',
  'ocloc.c',
)
